// Every place in which a manifest can hold a secret.
import { formatYaml } from '../../src/model/yaml/write.ts';
import { configMap, object } from '../workflows/diff/sets.ts';

// Each is base64 as it stands, and starts like the other in every encoding.
export const [OLD, NEW] = ['hunter2hunter2AA', 'hunter2hunter2BB'];
export const LEAK = new RegExp(`hunter2|${btoa('hunter2hu')}`);

export const secret = (rest: object, metadata?: object) => object('Secret', 's', rest, metadata);
export const plain = (value: string) => secret({ data: { key: value } });
const annotated = (key: string, value: unknown) => secret({}, { annotations: { [key]: value } });
export const custom = (rest: object) => object('Wrapper', 'w', { apiVersion: 'example.com/v1', ...rest });

export const PLACES: Record<string, (value: string) => object> = {
  data: plain,
  stringData: (value) => secret({ stringData: { key: value } }),
  'a document in a value': (value) => secret({ stringData: { key: `${value}: 1\nb: ${value}\n` } }),
  'data that is not base64': (value) => plain(`${value}!`),
  'a typed Secret': (value) =>
    secret({ type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': value } }),
  'an immutable Secret': (value) => ({ ...plain(value), immutable: true }),
  'data as a string': (value) => secret({ data: value }),
  'data as a list': (value) => secret({ data: [{ name: value }, { name: 'x' }] }),
  'a misspelt key': (value) => secret({ stringdata: { key: value } }),
  'a misspelt kind': (value) => ({ ...plain(value), kind: 'Secrte' }),
  'a wrong apiVersion': (value) => ({ ...plain(value), apiVersion: 'apps/v1' }),
  'no kind': (value) => ({ metadata: { name: 's' }, data: { key: value } }),
  'a key indented too little': (value) => secret({ data: null, key: value }),
  'a key in the metadata': (value) => secret({}, { key: value }),
  'data in the metadata': (value) => secret({}, { data: { key: value } }),
  'data in the labels': (value) => secret({}, { labels: { data: { key: value } } }),
  'data in the annotations': (value) => annotated('stringData', { key: value }),
  'data in the type': (value) => secret({ type: { data: { key: value } } }),
  "kubectl's copy": (value) =>
    annotated('kubectl.kubernetes.io/last-applied-configuration', JSON.stringify(plain(value))),
  "kubectl's copy, cut short": (value) => annotated('kubectl.kubernetes.io/last-applied-configuration', `${value}"}}`),
  "another tool's copy": (value) => annotated('example.com/copy', formatYaml(plain(value))),
  'a compressed copy': (value) => annotated('objectset.rio.cattle.io/applied', value),
  "OpenShift's token": (value) => annotated('openshift.io/token-secret.value', value),
  'a Helm record': (value) => configMap('r', { release: value }, { labels: { owner: 'helm' } }),
  'a List': (value) => ({ apiVersion: 'v1', kind: 'List', items: [plain(value)] }),
  'a SecretList': (value) => ({
    apiVersion: 'v1',
    kind: 'SecretList',
    items: [{ metadata: { name: 's' }, data: { key: value } }],
  }),
  "Jsonnet's output": (value) => ({ app: { secret: plain(value) } }),
  'plain data': (value) => ({ note: 'x', app: [plain(value)] }),
  'a custom resource': (value) => custom({ objects: [plain(value)] }),
  'text in a custom resource': (value) => custom({ spec: { manifest: JSON.stringify(plain(value)) } }),
  'text in a ConfigMap': (value) => configMap('addon', { 'secret.yaml': formatYaml(plain(value)) }),
};
