// The fixtures were saved from a real server.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUILT_IN_MANAGERS, parseManagerTable } from '../../../src/appliers/managers/table.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { withoutEntries } from '../../../src/model/fields/entries.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { renderBlameText } from '../../../src/report/kinds/blame.ts';
import { renderWhyText } from '../../../src/report/kinds/why.ts';
import { audit } from '../../../src/workflows/ownership/audit/audit.ts';
import { blame, extract, why } from '../../../src/workflows/ownership/ownership.ts';
import { proposeRepair } from '../../../src/workflows/ownership/repairs/repair.ts';
import { ROOT, fieldwise, run, runBuilt } from '../../support/cli.ts';
import fc from 'fast-check';

const LIVE = 'test/workflows/ownership/fixtures/live.yaml';
const saved = parseManifests(readFileSync(LIVE, 'utf8'), LIVE).map(({ object }) => object as any);
const bundle = await loadBundle();
const inputOf = (objects: any[]) => ({ objects, clusterState: savedObjectsState(objects, { bundle }) });
const pick = (kind: string, name?: string) =>
  inputOf(saved.filter((one) => one.kind === kind && (!name || one.metadata.name === name)));
const yamlIn = (text: string) => text.replace(/^[^]*?\n\n/, '').replace(/^.*? \| /gm, '');

test('blame tells owners, defaults and what the server assigned apart', async () => {
  const text = renderBlameText(await blame(pick('Deployment')), {
    by: 'line',
    now: Date.parse('2027-01-04T12:00:00Z'),
  });
  expect(text).toMatch(/^Deployment default\/web is applied server-side, by ci\n/);
  expect(text).toMatch(/^ci +10d \| {3}replicas: 3$/m);
  expect(text).toMatch(/^kubectl-set +10d \| +- name: DEBUG$/m);
  expect(text).toMatch(/^\(default\) +\| +dnsPolicy: ClusterFirst$/m);
  const services = renderBlameText(await blame(pick('Service', 'web')), { by: 'category', now: 0 });
  expect(services).toMatch(/^server: [^]*\.spec\.clusterIP$/m);
});

test('the lines of a blame are the object in YAML', async () => {
  const leaf = fc.oneof(fc.string(), fc.integer(), fc.constantFrom(null, 'two\nlines\n', {}, []));
  const mapOf = (value: fc.Arbitrary<unknown>) =>
    fc.dictionary(fc.string(), value, { noNullPrototype: true, maxKeys: 4 });
  const map = mapOf(fc.oneof(leaf, mapOf(leaf), fc.array(mapOf(leaf), { maxLength: 3 })));
  const widget = (spec: object) => ({ ...saved[0], apiVersion: 'example.com/v1', kind: 'Widget', spec });
  for (const object of [...saved, ...fc.sample(map, { seed: 1, numRuns: 20 }).map(widget)]) {
    const text = renderBlameText(await blame({ ...inputOf([object]), showSecrets: true }), { by: 'line', now: 0 });
    expect(parseManifests(yamlIn(text), '')[0]?.object).toEqual(withoutEntries(object));
  }
});

test('why, which traces only the fields that it is asked for, says of each what blame says of the whole', async () => {
  let defaults = 0;
  for (const object of saved) {
    const input = inputOf([object]);
    const [{ fields, managers }] = (await blame(input)).objects;
    for (const { pointer, field, origin, isDefault, owners } of fields) {
      const [explained] = (await why({ ...input, field: parsePattern(pointer) })).objects[0].fields;
      expect(explained).toMatchObject({ field, origin, isDefault, owners: owners.map((index) => managers[index]) });
      defaults += Number(isDefault);
    }
  }
  expect(defaults).toBeGreaterThan(10);
});

test('why offers no way to remove a default, but does for a field that the server holds under two names', async () => {
  const [web] = pick('Deployment').objects;
  const pod = { ...web.spec.template.spec, serviceAccount: 'old', serviceAccountName: 'old' };
  const input = inputOf([{ ...web, spec: { ...web.spec, template: { ...web.spec.template, spec: pod } } }]);
  const explain = async (name) =>
    (await why({ ...input, field: parsePattern(`.spec.template.spec.${name}`) })).objects[0].fields[0];
  expect(await explain('dnsPolicy')).toMatchObject({
    ifDropped: { outcome: 'kept', otherwise: [] },
    removal: undefined,
  });
  expect((await explain('serviceAccount')).removal?.command).toMatch(/serviceAccountName".*serviceAccount"/);
});

test('no report shows a secret, and extract keeps it', async () => {
  const input = pick('Secret');
  const explained = await why({ ...input, field: parsePattern('.*') });
  const repair = await proposeRepair({ ...input, request: { command: 'takeover', to: 'ci', from: [], fields: [] } });
  const shown = JSON.stringify([await blame(input), explained, renderWhyText(explained, 0), repair.report]);
  expect(shown).toContain('.data.token');
  expect(shown).not.toMatch(/hunter|aHVudGVy/);
  expect((await extract({ ...input, manager: 'ci' })).map(({ object }) => object['data'])).toEqual([
    { password: btoa('hunter2') },
  ]);
});

test('the rehearsed fixes of audit and why show no secret', async () => {
  const input = pick('Secret');
  const { findings } = await audit(input);
  expect(findings[0].steps.at(-1)?.result?.changes).toMatchObject([{ field: '.data.token', type: 'removed' }]);
  const explained = await why({ ...input, field: parsePattern('.data.token') });
  expect(explained.objects[0].fields[0].ifDropped?.otherwise.at(-1)?.result?.changes).toHaveLength(1);
  expect(JSON.stringify([findings, explained])).not.toMatch(/hunter|aHVudGVy/);
});

test('a clean manifest keeps what its author meant', async () => {
  const [allocated, headless] = (await extract({ ...pick('Service'), clean: true })).map(({ object }) => object);
  expect(allocated?.['spec']).toEqual({ ports: [{ name: '80', port: 80 }], selector: { app: 'web' } });
  expect(headless).toEqual({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'headless', namespace: 'default', annotations: { 'argocd.argoproj.io/sync-wave': '1' } },
    spec: { clusterIP: 'None', ports: [{ port: 80 }] },
  });
});

test("a user's table of managers comes before the built-in one", async () => {
  const file = 'test/workflows/ownership/fixtures/managers-version-1.yaml';
  const managers = [...parseManagerTable(readFileSync(file, 'utf8'), file), ...BUILT_IN_MANAGERS];
  const { clusterState } = inputOf(saved);
  const codes = async (table = BUILT_IN_MANAGERS) =>
    (await audit({ clusterState, managers: table })).findings
      .filter(({ name }) => name === 'web')
      .map(({ code }) => code);
  expect([await codes(), await codes(managers)]).toEqual([['HAND_EDIT', 'AUTOSCALER_FIGHT'], ['AUTOSCALER_FIGHT']]);
  expect((await blame({ ...pick('Deployment'), managers })).objects[0]?.managers[0]).toMatchObject({
    product: 'Acme',
    guessed: false,
  });
  expect(() => parseManagerTable('formatVersion: 1\nmanagers:\n- {name: a, category: tool}\n', 'm.yaml')).toThrow(
    /^m\.yaml:3: category/,
  );
});

test('objects that were saved without managedFields are an error, not a clean bill', async () => {
  const input = inputOf(saved.map(withoutEntries));
  for (const attempt of [blame, audit, extract])
    await expect(attempt(input)).rejects.toMatchObject({ code: 'NO_MANAGED_FIELDS' });
});

test('saved objects are named as in a cluster', async () => {
  const [found, missing] = await Promise.all([
    fieldwise(['why', '-f', LIVE, 'deploy', 'web', '/spec/replicas']),
    fieldwise(['blame', '-f', LIVE, 'svc/nope']),
  ]);
  expect(found).toMatchObject({ code: 0, stdout: expect.stringContaining('If ci drops it: it becomes 1\n') });
  expect(missing).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('no Service nope') });
});

test('extract --include-defaults adds the defaults, and nothing that the server assigned', async () => {
  const input = { ...pick('Service', 'web'), clean: true, includeDefaults: true };
  const [{ object }] = (await extract(input)) as any;
  expect(object.spec).toMatchObject({ sessionAffinity: 'None', type: 'ClusterIP' });
  expect(object.spec).not.toHaveProperty('clusterIP');
});

test('the completion script of k8s-mf offers its commands', async () => {
  const script = `k8s-mf() { "${process.execPath}" "${join(ROOT, 'dist/k8s-mf.js')}" "$@"; }
    eval "$(k8s-mf completion bash)"
    COMP_WORDS=(k8s-mf c) COMP_CWORD=1
    _k8s_mf
    echo "\${COMPREPLY[@]}"`;
  const { stdout } = await run('bash', ['-c', script]);
  expect(stdout.trim().split(' ').sort()).toEqual(['categories', 'cleanup', 'completion', 'conflicts']);
});

test("k8s-mf keeps the original's layout, and its way of failing", async () => {
  const input = JSON.stringify(saved.find(({ metadata }) => metadata.name === 'login'));
  const mf = (...args: string[]) => runBuilt('k8s-mf', [...args, '-f', '-'], { input });
  const [categories, values, cleanup, wrong] = await Promise.all([
    mf('categories', '--by-manager'),
    mf('values', '--manager', 'kubectl-patch', '-o', 'json'),
    mf('cleanup'),
    mf('values', 'secret', 'login'),
  ]);
  expect(categories.stdout).toBe(`Resource: Secret/default/login

APPLIER — 2 manager(s): ci [guessed], kubectl-patch (kubectl)
  ci (op=Apply) — 1 field(s)
    .stringData.password
  kubectl-patch (op=Update) — 1 field(s)
    .data.token

DEFAULT FIELDS (present on the object but owned by no manager — API-server defaults):
  .data.password
  .type
`);
  const owned = {
    apiVersion: 'v1',
    data: { token: btoa('hunter3') },
    kind: 'Secret',
    metadata: { name: 'login', namespace: 'default' },
  };
  expect(values.stdout).toBe(`${JSON.stringify(owned, undefined, 2)}\n`);
  expect(parseManifests(cleanup.stdout, '')[0]?.object).toEqual(owned);
  expect(wrong).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d .*\n$/),
  });
});
