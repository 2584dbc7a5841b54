import type { Manifest } from '../manifest/identity.ts';
import { type StaleRule, type TodoRule, redactStale, redactTodos } from '../redact/rules.ts';
import { type Hidden, type Outcome, applyRules, countHidden, survivors } from '../rules/apply.ts';
import type { Rule } from '../rules/rule.ts';
import { findStale } from '../rules/stale.ts';
import { findTodos } from '../rules/todo.ts';

/** What a set of rules did and failed to do, with secrets masked. */
export interface RulesReport {
  readonly staleRules: readonly StaleRule[];
  readonly todos: readonly TodoRule[];
  readonly hidden: Hidden;
}

export interface Rewritten extends RulesReport {
  /** The objects that are left, as patched. Their values are never masked. */
  readonly manifests: readonly Manifest[];
}

/** Runs ignore and patch rules over a set of objects. */
export function rewrite(
  manifests: readonly Manifest[],
  rules: readonly Rule[],
  { showSecrets = false }: { readonly showSecrets?: boolean } = {},
): Rewritten {
  const outcomes = manifests.map((manifest) => applyRules(rules, manifest));
  return { manifests: survivors(outcomes), ...reportOnRules(rules, outcomes, showSecrets) };
}

/** One report on outcomes from any number of sets: a rule is stale only if it did nothing in all of them. */
export function reportOnRules(rules: readonly Rule[], outcomes: readonly Outcome[], showSecrets: boolean): RulesReport {
  return {
    staleRules: redactStale(findStale(rules, outcomes), showSecrets),
    todos: redactTodos(findTodos(rules, outcomes), showSecrets),
    hidden: countHidden(outcomes),
  };
}
