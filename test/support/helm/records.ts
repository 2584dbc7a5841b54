import { gunzipSync, gzipSync } from 'node:zlib';

export const pack = (text: string | Buffer) => gzipSync(text).toString('base64');

/** A record as Helm stores it, around Helm's release JSON. */
export function recordOf(release: any, { kind = 'Secret', packed = pack(JSON.stringify(release)) } = {}) {
  const { name, namespace, version, info } = release;
  return {
    apiVersion: 'v1',
    kind,
    metadata: {
      name: `sh.helm.release.v1.${name}.v${version}`,
      namespace,
      labels: { owner: 'helm', name, version: String(version), status: info.status },
    },
    ...(kind === 'Secret' && { type: 'helm.sh/release.v1' }),
    data: { release: kind === 'Secret' ? Buffer.from(packed).toString('base64') : packed },
  };
}

export const isRecord = (object: any) => object.metadata.name.startsWith('sh.helm.release.v1.');

export function decodeRecord({ kind, data }: any) {
  const inner = kind === 'Secret' ? Buffer.from(data.release, 'base64').toString() : data.release;
  return JSON.parse(gunzipSync(Buffer.from(inner, 'base64')).toString());
}
