// What makes a large report readable, and that nothing is lost by it.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import { createApiServer } from '../../src/library/api-server.ts';
import { diff } from '../../src/library/index.ts';
import { joinPlaces } from '../../src/report/parts/places.ts';
import { wordDiff } from '../../src/report/parts/word-diff.ts';
import { render } from '../../src/report/render.ts';
import { offlinePlan } from '../support/offline-plan.ts';
import { configMap, deployment, object, thingCrd } from '../workflows/diff/sets.ts';
import { SECRET, mixedPlan } from './hostile.ts';

const textOf = async (left, right, layout = {}) => render((await diff(left, right)) as any, 'text', layout);
const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const thing = (spec, name = 'a', kind = 'Thing') => object(kind, name, { apiVersion: 'example.com/v1', spec });
const crd = (properties, ...versions) => thingCrd({ spec: { type: 'object', properties } }, ...versions);

describe('the overview', async () => {
  const plan = await mixedPlan();
  const withObject = (name, change) =>
    ({ ...plan, objects: plan.objects.map((one) => (one.name === name ? { ...one, ...change } : one)) }) as any;

  test('is last in text, and first in Markdown', () => {
    expect(render(plan, 'text')).toMatch(
      /Plan for Kubernetes.*\n {2}Refused \(\d\): Deployment default\/contested[^]*\n {2}Restarts pods \(1\): Deployment default\/rolls\n$/,
    );
    expect(render(plan, 'markdown')).toMatch(
      /^### .*\n\nPlan for.*\n\n- \*\*Refused \(\d\):\*\* `Deployment default\/contested`/,
    );
  });

  test('a workload with a warning is among the restarts too', () => {
    const warned = withObject('rolls', { warnings: [{ code: 'SERVER_WARNING', message: 'old' }] });
    expect(render(warned, 'text')).toContain('Restarts pods (1): Deployment default/rolls');
    expect(render(warned, 'markdown')).toMatch(
      /#### With warnings \(1\)[^]*#### Restarts pods \(1\)\n\n`Deployment default\/rolls`/,
    );
  });

  test('a workload whose pods are refused is among the refused, and does not restart', () => {
    const text = render(withObject('rolls', { pods: { outcome: 'refused', errors: [] } }), 'text');
    expect(text).toMatch(/Refused \(\d\): Deployment default\/rolls/);
    expect(text).not.toContain('Restarts pods');
  });

  test('it names what is deleted and what is recreated', () => {
    expect(render(withObject('texts', { action: 'delete' }), 'text')).toContain('Deleted (1): ConfigMap default/texts');
    expect(render(withObject('rolls', { recreated: true }), 'text')).toMatch(
      /created again \(1\): .*rolls\n {2}Restarts pods \(1\)/,
    );
  });

  test('a summary has one line an object, and leaves JSON whole', () => {
    const lines = render(plan, 'text', { summary: true }).split('\n\n')[0].split('\n');
    expect(lines).toHaveLength(plan.objects.filter(({ action }) => action !== 'unchanged').length);
    expect(lines).toContain('Deployment default/rolls: update, restarts pods');
    expect(render(plan, 'json', { summary: true })).toBe(render(plan, 'json'));
  });
});

test("a CRD's change is told as a schema change, and JSON keeps the descriptions", async () => {
  const text = { type: 'string' };
  const before = {
    gone: text,
    size: { type: 'integer', maximum: 9, description: 'old words' },
    mode: { ...text, enum: ['a', 'b'] },
    low: { ...text, minLength: 2 },
  };
  const after = {
    description: { ...text, default: 'x' },
    size: { type: 'integer', maximum: 5, description: 'new words' },
    mode: { ...text, enum: ['a'] },
    low: text,
  };
  const report: any = await diff([crd(before, 'v0')], [crd(after, 'v2')]);
  expect(
    render(report, 'text')
      .split('\n')
      .slice(1, 9)
      .map((line) => line.trim()),
  ).toEqual([
    '- version v0 is removed (served)',
    '~ schema of v1: 1 field removed, 2 fields tightened, 1 field added, 1 field loosened, 1 description reworded',
    '- removed: .spec.gone (string)',
    '~ tightened, enum loses b, at .spec.mode',
    '~ tightened, maximum 9 -> 5, at .spec.size',
    '+ added: .spec.description (string, default x)',
    '~ loosened, minLength is no longer 2, at .spec.low',
    '+ version v2 is added (served)',
  ]);
  for (const format of ['text', 'markdown', 'html'] as const) expect(render(report, format)).not.toContain('new words');
  for (const whole of [render(report, 'json'), render(report, 'text', { full: true })])
    expect(whole).toContain('new words');
});

test("a chart's labels are shown once, and any other label with its object", async () => {
  const side = (version) =>
    many(4, (index) =>
      configMap(
        `c${index}`,
        {},
        { labels: { 'helm.sh/chart': `shop-${version}`, ...(index ? {} : { tier: version }) } },
      ),
    );
  const text = await textOf(side('a'), side('b'));
  expect(text.match(/shop-a -> shop-b/g)).toHaveLength(1);
  expect(text).toContain('.metadata.labels.tier: a -> b');
  expect(text).toContain('Nothing else changes in ConfigMap default/c1, ConfigMap default/c2, ConfigMap default/c3');
});

test('caveats are grouped, and only for what changed', async () => {
  const side = (size) => [thing({ size }, 'a', 'Ant'), thing({ size }, 'b', 'Bee'), thing({}, 'c', 'Cat')];
  expect((await textOf(side(1), side(2))).match(/^caveat.*/gm)).toEqual([
    expect.stringContaining('the CRDs of Ant.example.com and Bee.example.com were not found'),
  ]);
  const [server, things] = [await createApiServer(), many(45, (index) => thing({}, 'a', `Kind${index}`))];
  for (const one of things) server.apply(one, { fieldManager: 'kubectl' });
  const plan = await offlinePlan(things, server.list() as any, kubectlServerSide('kubectl', false), {
    showSecrets: false,
  });
  expect(render(plan, 'text')).toContain('caveats for 45 unchanged objects, which --full shows: NO_SCHEMA');
  expect(render(plan, 'text')).not.toContain('Kind44');
  expect(render(plan, 'text', { full: true })).toContain('Kind44');
});

test('cut Markdown keeps the details of RBAC before those of a CRD', async () => {
  const side = (verb, fields) => [
    crd(Object.fromEntries(many(fields, (index) => [`field${index}`, { type: 'string' }]))),
    object('Role', 'r', {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: [verb] }],
    }),
  ];
  const report: any = await diff(side('get', 1), side('delete', 60));
  const text = render(report, 'markdown', { maxLength: render(report, 'markdown').length - 1 });
  expect(text).toContain('get -> delete');
  expect(text).not.toContain('field59');
});

test('alerts pair by likeness when one is added and all the others change', async () => {
  const rules = (names, more = {}) =>
    thing({ rules: names.map((alert) => ({ alert, expr: `up_${alert} == 0`, ...more })) });
  const { objects } = await diff([rules(['A', 'B', 'C'])], [rules(['New', 'A', 'B', 'C'], { for: '5m' })]);
  expect(objects[0].changes.map(({ type, field, within }) => [type, field, within])).toEqual([
    ['added', '.spec.rules[0]', undefined],
    ...['A', 'B', 'C'].map((name, index) => ['added', `.spec.rules[${index + 1}].for`, name]),
  ]);
});

test('a change within a long line is marked, and so is a trailing space', async () => {
  const query = (limit) => `sum(rate(http_requests_total{job="shop", code=~"5.."}[5m])) by (route) > ${limit}`;
  const text = await textOf(
    [configMap('c', { query: query(10), hosts: 'a\nb\n' })],
    [configMap('c', { query: query(99), hosts: 'a\nb \n' })],
  );
  expect(text).toContain('by (route) > [-10-]{+99+}');
  expect(text).toContain('+ b␣\n');
});

test('the marks of a line give back both of its versions', () => {
  const words = fc
    .array(fc.constantFrom('a', 'long', ' ', '1.2', '(', '😀'), { maxLength: 30, size: 'max' })
    .map((all) => all.join(''));
  fc.assert(
    fc.property(words, words, words, (shared, left, right) => {
      const [before, after] = [left, right].map((part) => `${'start '.repeat(30)}${part}${shared}`);
      const stretches = wordDiff(before, after)!;
      expect(stretches.map(({ same, removed }) => same + removed).join('')).toBe(before);
      expect(stretches.map(({ same, added }) => same + added).join('')).toBe(after);
    }),
    { seed: 1 },
  );
});

test('joined fields expand to exactly the fields that were given', () => {
  const expand = (text): string[] => {
    const [, head, steps, tail] = /^(.*?)\.\{(.*?)\}(.*)$/.exec(text) ?? [];
    return steps ? steps.split(',').flatMap((step) => expand(`${head}.${step}${tail}`)) : [text];
  };
  const place = fc.array(fc.constantFrom('.a', '.b', '.c'), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.uniqueArray(place, { selector: String, maxLength: 30 }), (places) => {
      expect(joinPlaces(places).flatMap(expand).sort()).toEqual(places.map((steps) => steps.join('')).sort());
    }),
    { seed: 1 },
  );
});

test('an edit in many places is given once, and the odd one out stays', async () => {
  const side = (unit, odd) => [thing({ panels: many(50, (id) => ({ id, unit: id === 2 ? odd : unit })) })];
  const lines = (await textOf(side('B', 'B'), side('b', 'kb'))).split('\n');
  expect(lines.length).toBeLessThan(12);
  expect(lines).toContain('    ~ .spec.panels[2].unit: B -> kb');
  expect(lines[1]).toMatch(/^ {4}~ \.spec\.panels\[0,1,3,[\d,]+\]\.unit: B -> b$/);
});

test('diff marks an immutable field, and not a claim that grows', async () => {
  const claim = (storage) =>
    object('PersistentVolumeClaim', 'data', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    });
  const text = await textOf(
    [deployment('web', {}, {}, 'a'), claim('1Gi')],
    [deployment('web', {}, {}, 'b'), claim('2Gi')],
  );
  expect(text.match(/.*\(immutable\)/g)).toEqual(['    ~ .spec.selector.matchLabels.app: a -> b (immutable)']);
  expect(text).toContain('Changes an immutable field (1): Deployment default/web');
  expect(await textOf([claim('2Gi')], [claim('1Gi')])).toContain('2Gi -> 1Gi (immutable)');
});

test("a hook's Job is created anew, so its template is not marked as immutable", async () => {
  const job = (image, annotations) => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } };
    return [object('Job', 'migrate', { apiVersion: 'batch/v1', spec: { template } }, { annotations })];
  };
  const hook = { 'helm.sh/hook': 'pre-upgrade' };
  expect(await textOf(job('a', {}), job('b', {}))).toContain('a -> b (immutable)');
  expect(await textOf(job('a', hook), job('b', hook))).not.toContain('immutable');
});

test('a new object can be unfolded, with its secrets masked', async () => {
  const added = [configMap('c', { greeting: 'hello' }), object('Secret', 's', { stringData: { login: SECRET } })];
  const plan = await offlinePlan(added, [], kubectlServerSide('kubectl', false), { showSecrets: false });
  for (const report of [await diff([], added), plan] as any[]) {
    expect(render(report, 'text')).not.toContain('hello');
    for (const format of ['text', 'markdown', 'html', 'json'] as const) {
      const text = render(report, format, { full: format === 'text' });
      expect(text).toMatch(/greeting.*hello[^]*login.*\*\*\*/);
      expect(text).not.toMatch(new RegExp(`${SECRET}|${btoa(SECRET).slice(0, 16)}`));
    }
  }
});

test.each(['**.note', '/**/note', '.spec.**.note'])('%s hides a field at any depth', async (field) => {
  const side = (note) => [thing({ note, size: note, a: [{ b: { note } }] })];
  const { objects } = await diff(side('old'), side('new'), { ignore: [field] });
  expect(objects[0].changes.map((change) => change.field)).toEqual(['.spec.size']);
  const rules = `name: notes\nsteps:\n- {op: remove, path: '${field}'}\n`;
  const ruled = await diff(side('old'), side('new'), { rules: `patch_rules:\n- ${rules.replaceAll('\n', '\n  ')}` });
  expect(ruled.objects[0].changes.map((change) => change.field)).toEqual(['.spec.size']);
});

test("Helm's progress lines in a pipe are named", async () => {
  const piped =
    'Pulled: example.com/shop:1\nDigest: sha256:00\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n';
  await expect(diff([], piped)).rejects.toThrow(/Helm's "Pulled:"/);
});

test('a change in an RBAC rule names the resources that it is for', async () => {
  const role = (...verbs) =>
    object('Role', 'a', {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      rules: [{ apiGroups: [''], resources: ['pods', 'secrets'], verbs }],
    });
  expect(await textOf(role('get'), role('get', 'delete'))).toContain(
    '+ .rules[0].verbs[1] (in the rule for pods, secrets): delete',
  );
});

test('a no-break space and a zero-width space are spelt out in a value', async () => {
  const text = await textOf(thing({ a: 'x y', b: 'xy' }), thing({ a: 'x\u00a0y', b: 'x\u200by' }));
  expect(text).toContain('x y -> "x\\u00a0y"');
  expect(text).toContain('xy -> "x\\u200by"');
});
