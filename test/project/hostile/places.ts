// Every place in which a manifest can hold a secret.
import { formatYaml } from '../../../src/model/yaml/write.ts';
import { configMap, deployment, object } from '../../workflows/diff/sets.ts';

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

const web = (container: object) => deployment('web', container);
const env = (name: string, value: string) => web({ env: [{ name, value }] });
const file = (name: string, text: string) => configMap('c', { [name]: text });

/** Places in objects that are not secret as a whole. Reports mask these, and snapshots keep them. */
export const CREDENTIAL_PLACES: Record<string, (value: string) => object> = {
  'a ClusterSecret': (value) => custom({ kind: 'ClusterSecret', data: { p: value } }),
  "a Secret-like resource's spec": (value) => custom({ kind: 'SopsSecret', spec: { all: [{ data: { p: value } }] } }),
  'nested stringData': (value) => custom({ spec: { templates: [{ name: 'x', stringData: { p: value } }] } }),
  'data after a stray separator': (value) => ({ data: { p: value } }),
  'data joined to another object': (value) => object('ServiceAccount', 'web', { data: { p: value } }),
  "a generator's literals": (value) => custom({ secretGenerator: [{ name: 'g', literals: [`p=${value}`] }] }),
  env: (value) => env('DB_PASSWORD', value),
  'env with a repeated name': (value) => web({ env: ['x', value].map((one) => ({ name: 'API_TOKEN', value: one })) }),
  'a URL': (value) => env('DATABASE_URL', `postgres://app:${value}@db:5432/shop`),
  'an argument': (value) => web({ args: ['--port=1', `--password=${value}`] }),
  'two arguments': (value) => web({ args: ['--password', value, '--port', '1'] }),
  'an argument whose flag ends the command': (value) => web({ command: ['app', '--password'], args: [value] }),
  "a custom resource's arguments": (value) => custom({ spec: { extraArgs: ['--api-key', value] } }),
  'a script': (value) => web({ command: ['sh', '-c', `PGPASSWORD=${value} psql\nlogin --token ${value}\n`] }),
  'a header': (value) =>
    web({
      livenessProbe: { httpGet: { port: 1, httpHeaders: [{ name: 'Authorization', value: `Bearer ${value}` }] } },
    }),
  'a setting': (value) => custom({ spec: { oidc: { clientSecret: value } } }),
  "a list item's key": (value) => custom({ spec: { remotes: [{ name: `https://me:${value}@git`, depth: 1 }] } }),
  "a set's member": (value) => configMap('c', {}, { finalizers: [`example.com/token=${value}`] }),
  'an annotation of a Secret': (value) => annotated('example.com/source', `https://me:${value}@vault`),
  "a ConfigMap's key": (value) => file('ADMIN_PASSWORD', value),
  'a document under such a key': (value) => file('credentials.json', `{"${value}": "${value}"}`),
  YAML: (value) => file('a.yaml', `db:\n  password: ${value}\nenv:\n- name: TOKEN\n  value: ${value}\n`),
  JSON: (value) => file('a.json', JSON.stringify({ args: ['--token', value], apiKey: value }, null, 2)),
  properties: (value) => file('a.properties', `db.user=app\ndb.password=${value}\n`),
  'a private key': (value) => file('a', `-----BEGIN EC PRIVATE KEY-----\n${value}\n-----END EC PRIVATE KEY-----\n`),
};
