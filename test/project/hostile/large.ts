// Input past each limit, and large input below them. The tests hold the results, and the benchmark times them.
import { gzipSync } from 'node:zlib';
import { recordOf } from '../../support/helm/records.ts';

const MIB = 2 ** 20;

export const times = (count: number, make: (index: number) => any) =>
  Array.from({ length: count }, (_, index) => make(index));
export const keyed = (count: number, value: unknown) =>
  Object.fromEntries(times(count, (index) => [`k${index}`, value]));

/** A record that inflates to 257 MiB, in this many gzip members. Only a single one states the whole size at its end. */
function hugeRecord(members: number) {
  const member = gzipSync(Buffer.alloc((257 * MIB) / members, 'x'));
  const packed = Buffer.concat(times(members, () => member)).toString('base64');
  const release = { name: 'web', namespace: 'default', version: 1, info: { status: 'deployed' } };
  return JSON.stringify(recordOf(release, { packed }));
}

const yaml = (words: RegExp, text: () => string) => ({ command: ['defaults', '-f'], words, text });
const record = (members: number) => ({
  command: ['helm', 'status', '--live'],
  words: /inflates past 256 MiB/,
  text: () => hugeRecord(members),
});

export const PAST_LIMITS = {
  'nested YAML': yaml(/more than 1000 levels/, () => times(1001, (depth) => `${' '.repeat(depth)}a:`).join('\n')),
  'nested JSON': yaml(/more than 1000 levels/, () => '['.repeat(1e6)),
  aliases: yaml(/more than 100 times/, () =>
    times(12, (n) => `a${n}: &a${n} [${times(9, () => (n ? `*a${n - 1}` : 'x')).join()}]`).join('\n'),
  ),
  merges: yaml(
    /more than 100 times/,
    () => `a: &a ${JSON.stringify(keyed(20_000, 1))}\nb:\n${'- <<: *a\n'.repeat(50_000)}`,
  ),
  'a large YAML document': yaml(/larger than 64 MiB/, () => `# 李\r\na:\r\n${'- x\r\n'.repeat(24 * MIB)}`),
  'a large JSON document': yaml(/larger than 64 MiB/, () => `[${'[1],'.repeat(16 * MIB)}1]`),
  'a Helm record': record(1),
  'a Helm record that hides its size': record(257),
};

const configMap = (data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'c', namespace: 'shop' },
  data,
});

function crdWithResource(value: string, count: number) {
  const size = { type: 'integer', default: 3 };
  const part = { type: 'object', description: `${'word '.repeat(480)}${value}`, properties: { size } };
  const schema = { type: 'object', properties: { spec: { type: 'object', properties: keyed(count, part) } } };
  const spec = {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }],
  };
  const type = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  return [
    { ...type, metadata: { name: 'widgets.example.com' }, spec },
    { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', namespace: 'shop' }, spec: { k7: {} } },
  ];
}

/** `value` stands all through the objects, and `share` scales their size. */
export const REAL_INPUTS = {
  'a CRD of 5 MB': { objects: (value: string, share = 1): any[] => crdWithResource(value, 2000 * share) },
  '20,000 keys in one map': { objects: (value: string, share = 1): any[] => [configMap(keyed(20_000 * share, value))] },
  'a string of 1 MB': {
    objects: (value: string, share = 1): any[] => [
      configMap({ text: times(62_000 * share, (line) => `line ${line} ${line % 9 ? 'same' : value}\n`).join('') }),
    ],
  },
};
