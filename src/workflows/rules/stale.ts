import type { Manifest } from '../../model/object/identity.ts';
import { type Outcome, passedBy } from './apply.ts';
import type { Operation, Rule } from './rule.ts';

/** A rule that did nothing, or has a step that did nothing. */
export interface Staleness {
  readonly rule: Rule;
  /**
   * The first match operation that no object got past, or else the first step that changed no object.
   * Only a diff can tell that a todo is `done`.
   */
  readonly phase: 'match' | 'step' | 'done';
  readonly index: number;
  readonly operation: Operation;
  /** The objects that reached that operation. */
  readonly candidates: readonly Manifest[];
}

/** The stale rules, in the order in which they run. The outcomes must all come from these same rules. */
export function findStale(rules: readonly Rule[], outcomes: readonly Outcome[]): Staleness[] {
  if (!rules.length) return [];
  const usefulSteps = new Map(rules.map((rule) => [rule, new Set<number>()]));
  const matched = new Set<Rule | undefined>();
  for (const { patches, droppedAt } of outcomes) {
    matched.add(rules[droppedAt ?? -1]);
    for (const { rule, changed } of patches) {
      matched.add(rule);
      for (const [step, fields] of changed.entries()) if (fields) usefulSteps.get(rule)?.add(step);
    }
  }

  const stale = rules.flatMap((rule, position): Staleness[] => {
    const passed = (outcome: Outcome): number => passedBy(outcome, rule, position);
    const furthest = matched.has(rule)
      ? rule.match.length
      : outcomes.reduce((most, one) => Math.max(most, passed(one)), 0);
    const phase = furthest < rule.match.length ? 'match' : 'step';
    const index = phase === 'match' ? furthest : rule.steps.findIndex((_, step) => !usefulSteps.get(rule)?.has(step));
    const operation = (phase === 'match' ? rule.match : rule.steps)[index];
    if (!operation) return [];
    const candidates = outcomes.filter((one) => passed(one) === furthest).map(({ input }) => input);
    return [{ rule, phase, index, operation, candidates }];
  });
  return ['ignore', 'patch'].flatMap((kind) => stale.filter(({ rule }) => rule.kind === kind));
}
