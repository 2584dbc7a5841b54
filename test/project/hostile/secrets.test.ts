import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { withAt } from '../../../src/model/object/value.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { suggestRules } from '../../../src/workflows/diff/suggest/rules.ts';
import { redactFileDiff } from '../../../src/workflows/redact/diff.ts';
import { reportOnRules } from '../../../src/workflows/rewrite/rewrite.ts';
import { applyRules } from '../../../src/workflows/rules/apply.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';
import { folder, runBuilt } from '../../support/cli.ts';
import { configMap, diffOf } from '../../workflows/diff/sets.ts';
import { helmCalls, ownershipCalls, snapshotOf, syncCalls } from './commands.ts';
import { CREDENTIAL_PLACES, LEAK, NEW, OLD, PLACES, custom, plain, secret } from './places.ts';
import {
  CLIENTS,
  YAML_WORDS,
  applied,
  bundle,
  defaultsOf,
  diffReports,
  garbled,
  planReports,
  read,
  resultOrRefusal,
  runs,
} from './support.ts';

const RULES = [
  '',
  '{todo: true, remove_field: /*}',
  '{todo: true, steps: [{op: add, path: /kind, value: ConfigMap}, {op: remove, path: /metadata/*/*}]}',
  '{rename_field: {from: /data, to: /spec}}, {todo: true, remove_field: /spec/*}',
  `{match: [{op: test, path: /stringData/other, value: ${OLD}}]}`,
  `{steps: [{op: replace, path: /*/key, value: ${OLD}}, {op: test, path: /absent, value: ${OLD}}]}`,
];

const ENTRY = {
  manager: 'kubectl',
  operation: 'Apply',
  apiVersion: 'v1',
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:data': {} },
};

/** All that the commands would print for a change from one manifest to another, less the manifests that they write. */
async function everythingSaid(before: object, after: object, ruleText: string, client, applier = CLIENTS[2]) {
  const [left, right] = [read([before]), read([after])];
  const rules = parseRules(`patch_rules: [${ruleText}]`, 'rules.yaml');
  const [ignore, stored] = [[parsePattern('.x')], (await applied([before], applier)).filter(Boolean)];
  const options = { rules, filter: { rules, ignore } };
  // What no server would store can still stand in a file of saved objects.
  const live = stored.length
    ? stored
    : left.map(({ object }) => withAt(object, ['metadata', 'managedFields'], [ENTRY]));
  const undoRecords: unknown[] = [];
  const calls = [
    ...syncCalls(right, live, options.filter),
    ...helmCalls(left, right, live, options.filter),
    ...ownershipCalls(live, right, undoRecords),
    () => diffReports(left, right, options),
    () => diffReports(left, [], { ...options, contents: true }),
    () => suggestRules({ bundle, left, right, ...options }),
    () => planReports(right, stored.length ? read(stored) : left, client, options),
    () => planReports(right, [], client, { ...options, previous: left }),
    () => defaultsOf(right, 'fill').map(({ errors, caveats }) => [errors, caveats]),
    () =>
      reportOnRules(
        rules,
        right.map((one) => applyRules(rules, one)),
        false,
      ),
  ];
  const reports = await Promise.all(calls.map((call) => resultOrRefusal<unknown>(call)));
  // Snapshots and undo records are no reports: they leave out only the values of sensitive objects.
  const isSensitive = left.every(({ sensitive }) => sensitive) && !JSON.stringify(before).includes('://');
  return JSON.stringify([...reports, ...(isSensitive ? [[snapshotOf(live)], undoRecords] : [])]);
}

test.each(Object.entries(PLACES))('a secret in %s is in no report, unless it is asked for', async (_, place) => {
  expect(await everythingSaid(place(OLD), place(NEW), '', CLIENTS[0])).not.toMatch(LEAK);
  expect(JSON.stringify(diffOf([], [], { left: read([place(OLD)]), right: read([place(NEW)]) }))).toMatch(LEAK);
});

test.each(Object.entries(CREDENTIAL_PLACES))(
  'a credential in %s is in no report, which shows a change',
  async (_, place) => {
    const rules = parseRules(`patch_rules: [${RULES[1]}]`, 'rules.yaml');
    const todos = reportOnRules(
      rules,
      read([place(OLD)]).map((one) => applyRules(rules, one)),
      false,
    );
    const said = (await everythingSaid(place(OLD), place(NEW), '', CLIENTS[0])) + JSON.stringify(todos);
    expect(said).not.toMatch(LEAK);
    const [text] = diffReports(read([place(OLD)]), read([place(NEW)]));
    expect(text).toMatch(/\*\*\* \(before\)[^]*\*\*\* \(after\)|- .*\*\*\*[^]*\+ .*\*\*\*/);
  },
);

test('a snapshot keeps a credential, so that a plan against it is exact', () => {
  expect(snapshotOf([CREDENTIAL_PLACES['env']!(OLD)])).toContain(OLD);
});

test.each([
  '/spec/template/spec/containers/0/env/0/value',
  '.spec.template.spec.containers[*].env[name="DB_PASSWORD"].value',
  '/spec/clientSecret',
])('a stale test of %s does not show its value', (path) => {
  const rules = parseRules(JSON.stringify({ ignore_rules: [{ match: [{ op: 'test', path, value: OLD }] }] }), 'r.yaml');
  const said = diffReports(read([CREDENTIAL_PLACES['env']!(NEW)]), [], { rules }).join();
  expect(said).toContain('***');
  expect(said).not.toMatch(LEAK);
});

test('every command gets as far as a report on a Secret', async () => {
  const said = JSON.parse(await everythingSaid(plain(OLD), plain(NEW), '', CLIENTS[0]));
  expect(said.filter((one) => typeof one === 'string' && !one.includes('patch_rules'))).toEqual([]);
});

test('no pair of places, rule or client brings a secret into a report', async () => {
  const name = fc.constantFrom(...Object.keys(PLACES));
  const clients = fc.constantFrom(...CLIENTS);
  const cases = fc.tuple(name, fc.option(name), fc.constantFrom(...RULES), clients, clients);
  const property = fc.asyncProperty(cases, async ([from, to, rules, client, applier]) => {
    const said = await everythingSaid(PLACES[from]!(OLD), PLACES[to ?? from]!(NEW), rules, client, applier);
    expect(said).not.toMatch(LEAK);
  });
  await fc.assert(property, runs(60));
});

test('the error for a broken file does not quote a secret, and git is not shown its lines', async () => {
  const text = `kind: Secret\nstringData:\n  key: ${OLD}\n  other: "${NEW}"\n`;
  const property = fc.asyncProperty(garbled(text, YAML_WORDS), async (broken) => {
    const answer = await resultOrRefusal(() => parseManifests(broken, 'in'));
    if (typeof answer === 'string') expect(answer).not.toMatch(/hunt|ter2/);
    expect(redactFileDiff({ path: 'in', texts: { before: text, after: broken } }, {}).texts).toBeUndefined();
  });
  await fc.assert(property, runs(500));
});

test.each([
  ['/stringData/key', false],
  ['/data/key', false],
  ['/data/key', true],
])('a stale test of %s is shown, with no Secret at hand, only if it asks for a ConfigMap: %s', (path, asks) => {
  const tests = [
    ...(asks ? [{ op: 'test', path: '/kind', value: 'ConfigMap' }] : []),
    { op: 'test', path, value: OLD },
  ];
  const rules = parseRules(JSON.stringify({ ignore_rules: [{ match: tests }] }), 'rules.yaml');
  expect(LEAK.test(diffReports(read([configMap('c', {})]), [], { rules }).join())).toBe(asks);
});

test('an object that only refers to a Secret is not masked, and neither are the labels of a Secret', () => {
  const refers = (name: string) => custom({ spec: { data: name, ref: { apiVersion: 'v1', kind: 'Secret', name } } });
  expect(diffOf([refers('a')], [refers('b')]).objects).toMatchObject([{ sensitive: false }]);
  const labelled = (tier: string) => read([secret({}, { labels: { tier }, annotations: { team: tier } })]);
  const [text] = diffReports(labelled('web'), labelled('db'));
  expect(text?.match(/web -> db/g)).toHaveLength(2);
});

test.each([':', '=', ' '])('a value joined to its key by "%s" is refused without being quoted', async (joint) => {
  const text = `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {password${joint}${OLD}}\n`;
  const answer = await resultOrRefusal(() => parseManifests(text, 'in'));
  expect(answer).toContain('has no value');
  expect(answer).not.toMatch(LEAK);
});

test.each([
  ['k8s-mf', 'categories -f in/a.yaml'],
  ['yaml-patch', '-input-dir in -output-dir out -rules rules.yaml -print-todo'],
])('%s refuses such a key too', async (program, line) => {
  const cwd = folder({
    'in/a.yaml': `kind: Secret\nstringData: {password:${OLD}}\n`,
    'rules.yaml': 'patch_rules: [{todo: true, remove_field: /stringData}]',
  });
  const { code, stdout, stderr } = await runBuilt(program, line.split(' '), { cwd });
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('has no value')]);
  expect(stdout + stderr).not.toMatch(LEAK);
});
