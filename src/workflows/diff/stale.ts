import { groupBy } from '../../model/object/group-by.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import type { Json } from '../../model/object/value.ts';
import type { Rule } from '../rules/rule.ts';
import { type Staleness, findStale } from '../rules/stale.ts';
import { changesBetween } from './changes.ts';
import type { Comparison } from './compare-sets.ts';
import type { Subject } from './subject.ts';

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
