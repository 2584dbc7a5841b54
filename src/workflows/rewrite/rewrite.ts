import type { Manifest } from '../../model/object/identity.ts';
import { type StaleRule, type TodoRule, redactStale, redactTodos } from '../redact/rules.ts';
import { type Hidden, type Outcome, applyRules, countHidden, survivors } from '../rules/apply.ts';
import { namesOf, tellingNames } from '../rules/by-name.ts';
import type { Rule } from '../rules/rule.ts';
import { findStale } from '../rules/stale.ts';
import { findTodos } from '../rules/todo.ts';

/** What a set of rules did and failed to do, with secrets masked. */
export interface RulesReport {
  readonly staleRules: readonly StaleRule[];
  readonly todos: readonly TodoRule[];
  readonly hidden: Hidden;
}

/** Runs rules over a set that comes in batches. The objects that it returns are never masked. */
interface Rewriter {
  readonly rewrite: (batch: readonly Manifest[]) => Manifest[];
  /** What the rules did in all batches so far. */
  readonly report: () => RulesReport;
}

export function createRewriter(rules: readonly Rule[], { showSecrets = false, printTodo = false } = {}): Rewriter {
  // To find stale rules, one sample is enough for all objects of a file with the same outcome. Todos need every object.
  const samples = new Map<string | number, Outcome>();
  let hidden = countHidden([]);
  return {
    rewrite(batch) {
      const outcomes = batch.map((manifest) => applyRules(rules, manifest));
      for (const outcome of outcomes) {
        const key =
          printTodo && outcome.patches.some(({ versions }) => versions) ? samples.size : sampleKeyOf(outcome, rules);
        if (!samples.has(key)) samples.set(key, outcome);
      }
      const more = countHidden(outcomes);
      hidden = {
        ignoredObjects: hidden.ignoredObjects + more.ignoredObjects,
        patchedObjects: hidden.patchedObjects + more.patchedObjects,
        patchedFields: hidden.patchedFields + more.patchedFields,
      };
      return survivors(outcomes);
    },
    report: () => ({ ...reportOnRules(rules, [...samples.values()], showSecrets), hidden }),
  };
}

function sampleKeyOf({ input, tried, droppedAt, patches }: Outcome, rules: readonly Rule[]): string {
  const steps = patches.map(({ changed, names }) => [tellingNames(rules, names), changed.map(Math.sign).join('')]);
  return JSON.stringify([
    input.source.file,
    input.sensitive,
    tellingNames(rules, namesOf(input.object)),
    [...tried],
    droppedAt,
    steps,
  ]);
}

/** One report on outcomes from any number of sets: a rule is stale only if it did nothing in all of them. */
export function reportOnRules(rules: readonly Rule[], outcomes: readonly Outcome[], showSecrets: boolean): RulesReport {
  return {
    staleRules: redactStale(findStale(rules, outcomes), showSecrets),
    todos: redactTodos(findTodos(rules, outcomes), showSecrets),
    hidden: countHidden(outcomes),
  };
}
