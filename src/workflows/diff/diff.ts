import { distinct } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import type { Json } from '../../model/object/value.ts';
import { type StaleRule, redactStale } from '../redact/rules.ts';
import { countHidden } from '../rules/apply.ts';
import type { Rule } from '../rules/rule.ts';
import { type Staleness, findStale } from '../rules/stale.ts';
import { changesBetween } from './changes/changes.ts';
import { type Comparison, type DiffInput, compareSets } from './compare-sets.ts';
import type { Subject } from './pairs/pair.ts';
import type { DiffHidden, Differences, ObjectDiff } from './result.ts';

export type { DiffInput };

/** The JSON report, once the secrets in its objects are masked. */
export interface Diff extends Differences {
  readonly kind: 'diff';
  readonly staleRules: readonly StaleRule[];
}

/** How two sets of manifests differ in what an API server would store. */
export function diff(input: DiffInput): Diff {
  const comparison = compareSets(input);
  const { compared, context, outcomes, hooks, caveats } = comparison;
  const objects = compared.map(({ difference }) => difference).filter((one) => one !== undefined);
  const count = (status: ObjectDiff['status']): number => objects.filter((one) => one.status === status).length;
  return {
    kind: 'diff',
    formatVersion: 1,
    kubeVersion: input.bundle.kubeVersion,
    comparedAs: context.comparedAs,
    summary: {
      changed: count('changed'),
      renamed: count('renamed'),
      added: count('added'),
      removed: count('removed'),
      unchanged: compared.length - objects.length,
    },
    hidden: {
      by: hidingOptions(input),
      ...countHidden(outcomes),
      changes: compared.reduce((sum, { hidden }) => sum + hidden, 0),
      hooks,
    },
    staleRules: redactStale(staleInDiff(input.rules ?? [], comparison), input.showSecrets ?? false),
    caveats: distinct([...caveats, ...compared.flatMap((one) => one.caveats)]),
    objects,
  };
}

function hidingOptions({ rules, ignore, preset, skipHooks }: DiffInput): DiffHidden['by'] {
  const used = { rules: rules?.length, ignore: ignore?.length, preset, 'skip-hooks': skipHooks };
  return (['rules', 'ignore', 'preset', 'skip-hooks'] as const).filter((means) => used[means]);
}

/** The rules that did nothing, and the todos that are done: those make the same edit on both sides, so hide nothing. */
export function staleInDiff(rules: readonly Rule[], { outcomes, compared }: Comparison): Staleness[] {
  const stale = findStale(rules, outcomes);
  if (!rules.some(({ todo }) => todo)) return stale;
  const patchesOf = new Map(outcomes.map(({ input, patches }) => [input.object, patches]));
  const editsOf = (side: Subject | undefined): Map<Rule, string> =>
    new Map(
      ((side && patchesOf.get(side.asRead)) ?? []).flatMap(({ rule, versions }) => {
        const edits = versions ? changesBetween(versions.before, versions.after, undefined) : [];
        return edits.length ? [[rule, canonicalJson(edits as unknown as Json)]] : [];
      }),
    );
  const [alike, needed] = [new Set<Rule>(), new Set(stale.map(({ rule }) => rule))];
  for (const { pair } of compared) {
    const [left, right] = [editsOf(pair.left), editsOf(pair.right)];
    for (const rule of [...left.keys(), ...right.keys()])
      (left.get(rule) === right.get(rule) ? alike : needed).add(rule);
  }
  const uses = groupBy(
    outcomes.flatMap(({ input, patches }) => patches.map(({ rule }) => ({ rule, input }))),
    ({ rule }) => rule,
  );
  const done = rules.flatMap((rule): Staleness[] => {
    const [operation] = rule.steps;
    if (!operation || !alike.has(rule) || needed.has(rule)) return [];
    const candidates = (uses.get(rule) ?? []).map(({ input }) => input);
    return [{ rule, phase: 'done', index: 0, operation, candidates }];
  });
  return [...stale, ...done];
}
