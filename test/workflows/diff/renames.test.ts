import { expect, test } from 'vitest';
import { renderDiffText } from '../../../src/report/kinds/diff.ts';
import { redactDiff } from '../../../src/workflows/redact/diff.ts';
import { configMap, deployment, diffOf, object, service } from './sets.ts';

const renames = (left: object[], right: object[]) =>
  diffOf(left, right).objects.flatMap(({ from, name }) => (from ? [`${from} ${name}`] : []));

const account = (name: string, app: string) => object('ServiceAccount', name, {}, { labels: { app } });

test.each([
  ['the label of the application loses its prefix too', account('demo-web', 'demo-web'), account('web', 'web')],
  ['a prefix goes', deployment('mimir-ingester'), deployment('ingester', { image: 'shop:2' })],
  ['only the name changes', configMap('one', { a: 'x' }), configMap('two', { a: 'x' })],
  ['a content hash changes', configMap('env-5tk9h24bmd', { a: 'x' }), configMap('env-g8hc7f6m2k', { b: 'y' })],
  ['there is nothing but a name', object('ServiceAccount', 'demo-web'), object('ServiceAccount', 'web')],
])('it is a rename when %s', (_, left, right) => {
  const { objects } = diffOf([left], [right]);
  expect(objects).toMatchObject([{ status: 'renamed', name: right.metadata.name, from: left.metadata.name }]);
  expect(objects[0]?.changes.map(({ field }) => field)).not.toContain('.metadata.name');
  expect(diffOf([left], [right], { renames: false }).summary).toMatchObject({ added: 1, removed: 1, renamed: 0 });
});

test.each([
  ['other programs', deployment('shop-web', { image: 'nginx' }), deployment('shop-db', { image: 'postgres' })],
  ['other data', configMap('web-config', { a: 'x' }), configMap('db-config', { b: 'y' })],
  ['the same port', service('web'), service('api')],
  ['nothing but names', object('ServiceAccount', 'web'), object('ServiceAccount', 'db')],
  ['the names of other applications', service('store-frontend', 'store-ui'), service('frontend')],
  ['the labels of other applications', account('lb-controller', 'lb'), account('controller', 'backup')],
  ['other kinds', configMap('demo-web', {}), object('Secret', 'web')],
  [
    'other namespaces',
    configMap('a', { a: 'x' }, { namespace: 'one' }),
    configMap('a', { a: 'x' }, { namespace: 'two' }),
  ],
])('objects with %s stay added and removed', (_, left, right) => expect(renames([left], [right])).toEqual([]));

test('a sure rename vouches for a doubtful one that drops the same prefix', () => {
  const [old, now] = [service('demo-web', 'a', 80), service('web', 'b', 81)];
  expect(renames([old], [now])).toEqual([]);
  expect(renames([old, deployment('demo-db')], [now, deployment('db')])).toEqual(['demo-web web', 'demo-db db']);
});

test('each of many lookalikes finds its own partner', () => {
  const names = Array.from({ length: 900 }, (_, at) => `app-a${at % 30}-b${Math.floor(at / 30)}`);
  const left = names.map((name) => configMap(`old-${name}`, { a: 'x' }));
  const { objects, caveats } = diffOf(
    left.reverse(),
    names.map((name) => configMap(name, { a: 'x' })),
  );
  expect([objects.map(({ from }) => from), caveats]).toEqual([names.map((name) => `old-${name}`), []]);
});

test('the report says when the search was cut short', () => {
  const side = (word: string) => Array.from({ length: 200 }, (_, at) => configMap(`${word}${at}`, { a: 'x' }));
  expect(diffOf(side('old'), side('new')).caveats).toMatchObject([{ code: 'RENAME_SEARCH_LIMITED' }]);
});

function release(prefix: string, port = 80) {
  const name = `${prefix}web`;
  const container = { args: [`--peer=${name}.default.svc:80`, `--self=${name}:${port}`] };
  const pod = { serviceAccountName: name, volumes: [{ name: 'v', configMap: { name } }] };
  const binding = object('RoleBinding', 'binding', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name }],
  });
  return [deployment('app', container, pod, name), binding, service(name, 'app'), object('ServiceAccount', name)];
}

test('only a reference to what was renamed follows the rename', () => {
  const result = diffOf(release('demo-'), release('', 81));
  const rest = result.objects.flatMap(({ changes }) => changes.filter(({ follows }) => !follows));
  expect(rest.map(({ field }) => field)).toEqual([
    '.spec.selector.matchLabels.app',
    '.spec.template.spec.containers[name="main"].args[1]',
    '.spec.template.spec.volumes[name="v"].configMap.name',
    '.roleRef.name',
  ]);
  expect(result.objects[1]?.changes.at(-1)?.follows).toEqual([{ from: 'demo-web', to: 'web' }]);
  const text = renderDiffText(redactDiff(result));
  expect(text).toContain('    = 1 reference follows demo-web -> web\n');
  expect(text).not.toContain('serviceAccountName');
});

test('a container with a new name reads as what differs in it', () => {
  const result = diffOf([deployment('a')], [deployment('a', { name: 'other' })]);
  expect(renderDiffText(redactDiff(result))).toContain('containers[name="other"].name: main -> other\n\n');
});
