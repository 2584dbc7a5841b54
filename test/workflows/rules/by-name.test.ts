import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toManifest } from '../../../src/model/object/sensitive.ts';
import { createRewriter } from '../../../src/workflows/rewrite/rewrite.ts';
import { applyRules, survivors } from '../../../src/workflows/rules/apply.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';
import { findStale } from '../../../src/workflows/rules/stale.ts';

const [kind, name] = [fc.constantFrom('A', 'B', 'C'), fc.constantFrom('x', 'y', 'z')];
const namespace = fc.constantFrom('m', 'n');
const step = fc.oneof(
  kind.map((value) => ({ op: 'replace', path: '/kind', value })),
  name.map((value) => ({ op: 'replace', path: '/metadata/name', value })),
  namespace.map((value) => ({ op: 'add', path: '/metadata/namespace', value })),
  fc.nat(2).map((value) => ({ op: 'add', path: '/size', value })),
);
const draft = fc.record({
  kind,
  name: fc.option(name),
  namespace: fc.option(namespace, { freq: 2 }),
  step: fc.option(step, { freq: 3 }),
  /** For an ignore rule that also tests the whole object. */
  size: fc.option(fc.nat(1), { freq: 2 }),
});

const contentOf = ({ kind, name, namespace, size }) => ({
  kind,
  metadata: { name: name ?? 'x', ...(namespace && { namespace }) },
  size,
});

/** With the kind's path in its dotted spelling, no rule is looked up by name, and each is tried on every object. */
function run(drafts: any[], objects: any[], kindPath: string) {
  const written = drafts.map((one, index) => ({
    name: `rule ${index}`,
    match: [
      { op: 'test', path: kindPath, value: one.kind },
      ...(one.name ? [{ op: 'test', path: '/metadata/name', value: one.name }] : []),
      ...(one.namespace ? [{ op: 'test', path: '/metadata/namespace', value: one.namespace }] : []),
      ...(one.size === null || one.step ? [] : [{ op: 'test', path: '', value: contentOf(one) }]),
    ],
    ...(one.step && { steps: [one.step] }),
  }));
  const file = {
    ignore_rules: written.filter(({ steps }) => !steps),
    patch_rules: written.filter(({ steps }) => steps),
  };
  const rules = parseRules(JSON.stringify(file), 'rules.json');
  const outcomes = objects.map((object, line) => applyRules(rules, toManifest(object, { file: `f${line % 3}`, line })));
  const stale = findStale(rules, outcomes).map(({ rule, phase, index, candidates }) => [
    rule.name,
    phase,
    index,
    new Set(candidates.map(({ source }) => source.file)),
  ]);
  const rewriter = createRewriter(rules);
  rewriter.rewrite(outcomes.map(({ input }) => input));
  return {
    left: survivors(outcomes),
    stale,
    ofSamples: rewriter.report().staleRules.map(({ name, index }) => [name, index]),
  };
}

test('rules that are looked up by name do what they would if each were tried', () => {
  const object = fc.record({
    kind,
    size: fc.nat(1),
    metadata: fc.record({ name, namespace }, { requiredKeys: ['name'] }),
  });
  fc.assert(
    fc.property(fc.array(draft, { minLength: 1 }), fc.array(object, { maxLength: 6 }), (drafts, objects) => {
      expect(run(drafts, objects, '/kind')).toEqual(run(drafts, objects, '.kind'));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
