import { groupBy } from '../../model/object/group-by.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type Outcome, passedBy } from './apply.ts';
import { type Names, contentTested, keyOf, namesOf, namesTested } from './by-name.ts';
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
  /** The objects that reached that operation. If it tests for a name that none has, a few stand for all of a file. */
  readonly candidates: readonly Manifest[];
}

/** The stale rules, in the order in which they run. The outcomes must all come from these same rules. */
export function findStale(rules: readonly Rule[], outcomes: readonly Outcome[]): Staleness[] {
  if (!rules.length) return [];
  const usefulSteps = new Map(rules.map((rule) => [rule, new Set<number>()]));
  const matched = new Set<Rule | undefined>();
  const triedOn: Outcome[][] = [];
  for (const outcome of outcomes) {
    const { patches, droppedAt, tried } = outcome;
    for (const position of tried.keys()) (triedOn[position] ??= []).push(outcome);
    matched.add(rules[droppedAt ?? -1]);
    for (const { rule, changed } of patches) {
      matched.add(rule);
      for (const [step, fields] of changed.entries()) if (fields) usefulSteps.get(rule)?.add(step);
    }
  }

  let groups: Groups | undefined;
  const groupsOf = (): Groups => (groups ??= groupByNames(outcomes));
  const stale = rules.flatMap((rule, position): Staleness[] => {
    if (rule.kind === 'ignore' && matched.has(rule)) return [];
    const tested = namesTested(rule);
    const passed = (outcome: Outcome): number => passedBy(outcome, rule, position, tested);
    // The objects that a rule names get further in it than any other.
    const namesakes = (): Outcome[] =>
      contentTested(rule)
        ? (groupsOf().get(keyOf(tested)) ?? []).flat().filter((one) => passed(one) >= tested.length)
        : (triedOn[position] ?? []);
    const named = tested.length ? namesakes() : outcomes;
    const nearest = named.length ? named : nearestTo(groupsOf(), tested, passed);
    const furthest = matched.has(rule)
      ? rule.match.length
      : nearest.reduce((most, one) => Math.max(most, passed(one)), 0);
    const phase = furthest < rule.match.length ? 'match' : 'step';
    const index = phase === 'match' ? furthest : rule.steps.findIndex((_, step) => !usefulSteps.get(rule)?.has(step));
    const operation = (phase === 'match' ? rule.match : rule.steps)[index];
    if (!operation) return [];
    const candidates = nearest.filter((one) => passed(one) === furthest).map(({ input }) => input);
    return [{ rule, phase, index, operation, candidates }];
  });
  return ['ignore', 'patch'].flatMap((kind) => stale.filter(({ rule }) => rule.kind === kind));
}

/** By the first names that the objects have had, and then by file, with the sensitive ones apart. */
type Groups = ReadonlyMap<string, readonly (readonly Outcome[])[]>;

function groupByNames(outcomes: readonly Outcome[]): Groups {
  const keyed = outcomes.flatMap((outcome) => {
    const all = [namesOf(outcome.input.object), ...outcome.patches.map(({ names }) => names)];
    const keys = new Set(all.flatMap((names) => [0, 1, 2, 3].map((length) => keyOf(names, length))));
    return [...keys].map((key) => ({ key, outcome }));
  });
  const byFile = (some: readonly Outcome[]): Outcome[][] => [
    ...groupBy(some, ({ input }) => `${input.sensitive} ${input.source.file}`).values(),
  ];
  return new Map(
    [...groupBy(keyed, ({ key }) => key)].map(([key, some]) => [key, byFile(some.map(({ outcome }) => outcome))]),
  );
}

/** One object of each group that gets furthest in a rule which names an object that is not there. */
function nearestTo(groups: Groups, tested: Names, passed: (outcome: Outcome) => number): Outcome[] {
  for (const length of [2, 1, 0]) {
    const alike = groups.get(keyOf(tested, length)) ?? [];
    const found = alike.flatMap((group) => group.find((one) => passed(one) === length) ?? []);
    if (found.length) return found;
  }
  return [];
}
