import { type Pattern, covers } from '../../model/fields/pattern.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { type Change, changesBetween } from '../diff/changes/changes.ts';
import { lookInside } from '../diff/changes/embedded.ts';
import { filterChanges } from '../diff/changes/filter.ts';
import { type Outcome, applyRules } from '../rules/apply.ts';
import type { Rule } from '../rules/rule.ts';
import { undecided } from '../snapshot/masks.ts';
import { withOrigins } from './explain/explain.ts';
import type { Attempt, Transition } from './planned.ts';
import { type PlannedObject, failsToDeploy } from './result.ts';

/** What the user does not want to see in a plan. It changes the report, and never what is planned. */
export interface Filter {
  readonly rules: readonly Rule[];
  readonly ignore: readonly Pattern[];
}

export const NO_FILTER: Filter = { rules: [], ignore: [] };

interface Filtered {
  /** Undefined if an ignore rule hides the whole object. */
  readonly object: PlannedObject | undefined;
  /** What the rules did, for the report on stale ones. */
  readonly outcomes: readonly Outcome[];
}

/**
 * Removes the hidden changes from an object's entry. Ignore rules are matched against the manifest, and patch rules run
 * on the live object and on the result. No part of a refusal is ever hidden.
 */
export function filterObject(
  planned: PlannedObject,
  attempt: Attempt,
  transition: Transition | undefined,
  { rules, ignore }: Filter,
): Filtered {
  if (!rules.length && !ignore.length) return { object: planned, outcomes: [] };
  const { manifest } = attempt;
  const onManifest = applyRules(rules, manifest);
  if (failsToDeploy(planned)) return { object: planned, outcomes: [onManifest] };
  if (!onManifest.output) return { object: undefined, outcomes: [onManifest] };
  if (!transition) return { object: planned, outcomes: [onManifest] };

  const run = (object: JsonMap): Outcome => applyRules(rules, { ...manifest, object, sensitive: planned.sensitive });
  const sides = transition.sides();
  const [old, now] = [run(sides[0]), run(sides[1])];
  // An ignore rule that matches the live object or the result, but not the manifest, hides nothing.
  const [before, after] = old.output && now.output ? [old.output.object, now.output.object] : sides;
  const isShown = ({ path }: Pick<Change, 'path'>): boolean =>
    !ignore.some((pattern) => covers(pattern, path, [before, after]));
  const patched = changesBetween(before, after, transition.type);
  const { changes, hidden } = filterChanges(
    planned.sensitive ? patched : lookInside(patched),
    { ignore },
    before,
    after,
  );
  const allHidden = planned.changes.length > 0 && !changes.length && !planned.recreated && planned.action !== 'unknown';
  const object: PlannedObject = {
    ...planned,
    action: allHidden ? 'unchanged' : planned.action,
    changes: withOrigins(changes, attempt),
    hiddenChanges: Math.max(0, planned.changes.length - patched.length) + hidden,
    overwrites: allHidden ? [] : planned.overwrites.filter(isShown),
    retained: planned.retained.filter(isShown),
    ownershipChanges: planned.ownershipChanges.filter(isShown),
  };
  const { ifMasksDiffer } = transition;
  const mayChange =
    allHidden &&
    ifMasksDiffer &&
    filterObject(planned, attempt, ifMasksDiffer, { rules, ignore }).object?.changes.length;
  return { object: mayChange ? undecided(object) : object, outcomes: [onManifest, old, now] };
}
