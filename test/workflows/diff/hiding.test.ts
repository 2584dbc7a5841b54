import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { renderDiffText } from '../../../src/report/kinds/diff.ts';
import { redactDiff } from '../../../src/workflows/redact/diff.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { configMap, deployment, diffOf, object, rulesIn } from './sets.ts';

test('rules run before defaults are filled in', () => {
  const rules = rulesIn('patch_rules: [{remove_field: ".spec.template.spec.containers[*].imagePullPolicy"}]');
  const result = diffOf([deployment('a', { imagePullPolicy: 'Never' })], [deployment('a')], { rules });
  expect(result).toMatchObject({ objects: [], staleRules: [], hidden: { by: ['rules'], patchedFields: 1 } });
});

test('the report counts what each means hid', () => {
  const hook = configMap('test', {}, { annotations: { 'helm.sh/hook': 'test' } });
  const left = [configMap('a', { x: '1' }, { labels: { 'helm.sh/chart': 'a-1' } }), hook, configMap('b', {})];
  const result = diffOf(left, [configMap('a', { x: '2' })], {
    rules: rulesIn('ignore_rules: [{/metadata/name: [b]}]'),
    ignore: [parsePattern('.data.x')],
    preset: 'packaging',
    skipHooks: true,
  });
  expect(renderDiffText(redactDiff(result))).toBe(`No differences in 1 object, as Kubernetes 1.34 would store them.
Hidden: Rules dropped 1 object and changed 0 fields in 0 objects.
Hidden: 2 changes by --ignore and --preset.
Hidden: 1 Helm hook.
`);
});

test("a Secret's values, the keys inside them and those in stale rules stay masked", () => {
  const secret = (text: string) => object('Secret', 's', { stringData: { 'a.yaml': text } });
  const rules = rulesIn(
    'patch_rules: [{/kind: [Secret], match: [{op: test, path: /data/x, value: hush}], remove_field: /a}]',
  );
  for (const defaults of [true, false]) {
    const result = redactDiff(diffOf([secret('hush: 1\n')], [secret('hush: 2\n')], { rules, defaults }));
    expect([result.objects.length, result.staleRules.length]).toEqual([1, 1]);
    expect(JSON.stringify(result)).not.toMatch(/hush|aHVzaD/);
  }
});

test('a change of layout alone is a difference, and is called one of layout', () => {
  const result = diffOf([configMap('a', { c: '{"a":1}' })], [configMap('a', { c: '{ "a": 1 }' })]);
  expect(renderDiffText(redactDiff(result))).toContain(
    '~ .data.c: the same JSON data; only its layout or comments differ',
  );
});

test("the exit code follows what is left, for Tanka's nested output too", async () => {
  const cwd = folder({
    'left.json': JSON.stringify({ app: { config: [configMap('a', { x: '1' })] } }),
    'right.json': JSON.stringify(configMap('a', { x: '2' })),
    'stale.yaml': 'patch_rules: [{remove_field: /nothing}]',
  });
  const runs = [[], ['--rules', join(cwd, 'stale.yaml')], ['--rules', 'stale.yaml', '--strict']].map((flags, at) =>
    fieldwise(['diff', 'left.json', 'right.json', ...(at ? ['--ignore', '/data/x'] : []), ...flags], { cwd }),
  );
  const results = await Promise.all(runs);
  expect(results.map(({ code }) => code)).toEqual([1, 0, 1]);
  expect(results[0]?.stdout).toContain('~ .data.x: "1" -> "2"');
  expect(results[2]?.stdout).toContain('stale.yaml:1: rule "Remove /nothing" is stale');
});

test('--skip-hooks takes a hook out of the report and of the exit code', async () => {
  const [kept, hook] = [configMap('a', {}), configMap('test', {}, { annotations: { 'helm.sh/hook': 'test' } })];
  const cwd = folder({
    'left/a.json': JSON.stringify(kept),
    'left/hook.json': JSON.stringify(hook),
    'right.json': JSON.stringify(kept),
  });
  expect((await fieldwise(['diff', 'left', 'right.json'], { cwd })).code).toBe(1);
  const skipped = await fieldwise(['diff', 'left', 'right.json', '--skip-hooks'], { cwd });
  expect(skipped).toMatchObject({ code: 0, stdout: expect.stringContaining('Hidden: 1 Helm hook.') });
});
