// Sends the model's kind of request to a real server.
import type { Write } from '../../src/model/apiserver/requests.ts';
import { type Identity, identityOf } from '../../src/model/object/identity.ts';
import { formatJson, goJson } from '../../src/model/object/json-text.ts';
import type { JsonMap } from '../../src/model/object/value.ts';
import type { Cluster } from './control-plane.ts';

/** What a server said to a write. */
export type Answer =
  | { readonly status: 'stored'; readonly object: JsonMap }
  | { readonly status: 'conflict'; readonly conflicts: readonly string[] }
  | { readonly status: 'invalid'; readonly message: string };

const PATCH_TYPES: Record<string, string> = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

/** The URL path of an object. Its kind's plural is regular, as that of every built-in kind is. */
export function pathOf({ apiVersion, kind, namespace, name }: Identity): string {
  const plural = kind === 'Endpoints' ? kind : kind.replace(/s$/, 'se').replace(/y$/, 'ie') + 's';
  const scope = namespace && `/namespaces/${namespace}`;
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${plural.toLowerCase()}/${name}`;
}

/** Whether storing this could make the server call out, or stop serving. Such a write is only ever a dry run. */
export function isHazard(write: Write, { kind }: Identity): boolean {
  if (kind === 'CustomResourceDefinition') return formatJson(write).includes('"webhook"');
  return kind === 'APIService' || kind.endsWith('WebhookConfiguration');
}

export async function send(cluster: Cluster, write: Write, target: Identity, dryRun = false): Promise<Answer> {
  const path = pathOf(target);
  const query = new URLSearchParams({
    fieldManager: write.manager,
    ...((dryRun || isHazard(write, target)) && { dryRun: 'All' }),
    ...(write.verb === 'apply' ? write.force && { force: 'true' } : write.strict && { fieldValidation: 'Strict' }),
  }).toString();
  const url = `${path}${write.subresource ? `/${write.subresource}` : ''}?${query}`;
  // The server compares a free-form value by its bytes, so those must be the ones that kubectl would send.
  const sent = goJson(write.verb === 'patch' ? write.patch : write.object);
  const { ok, code, body } = await (write.verb === 'patch'
    ? cluster.request('PATCH', url, sent, PATCH_TYPES[write.type])
    : write.verb === 'create'
      ? cluster.request('POST', `${path.slice(0, path.lastIndexOf('/'))}?${query}`, sent)
      : cluster.request(write.verb === 'apply' ? 'PATCH' : 'PUT', url, sent));
  if (ok) return { status: 'stored', object: write.subresource === 'scale' ? await read(cluster, target) : body };

  const causes: { reason: string; field: string; message: string }[] = body.details?.causes ?? [];
  if (code !== 409 || causes[0]?.reason !== 'FieldManagerConflict') {
    return { status: 'invalid', message: String(body.message ?? body) };
  }
  const conflicts = causes.map(({ field, message }) => `${/"(.*?)"/.exec(message)?.[1]} ${field}`);
  return { status: 'conflict', conflicts: conflicts.sort() };
}

/** The stored object, or undefined. */
export async function read(cluster: Cluster, target: Identity): Promise<any> {
  const { ok, body } = await cluster.request('GET', pathOf(target));
  return ok ? body : undefined;
}

/** Applies CRDs, and waits until each version that they serve can be listed. */
export async function installCrds(cluster: Cluster, crds: readonly any[]): Promise<void> {
  for (const crd of crds) {
    const answer = await send(cluster, { verb: 'apply', manager: 'test', object: crd, force: true }, identityOf(crd));
    if (answer.status !== 'stored') throw new Error(`cannot install a CRD: ${JSON.stringify(answer)}`);
  }
  for (const { spec } of crds) {
    for (const { name } of spec.versions.filter((version: any) => version.served)) {
      while (!(await cluster.request('GET', `/apis/${spec.group}/${name}/${spec.names.plural}`)).ok) {
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
    }
  }
}
