// Indexes rules by the object that they name. There can be a suggested rule for each object, too many to try on all.
import { groupBy } from '../../model/object/group-by.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import type { Rule } from './rule.ts';

/** A kind, a name and a namespace, or only the first of them. */
export type Names = readonly string[];

const POINTERS = ['/kind', '/metadata/name', '/metadata/namespace'];

interface Index {
  /** The positions of the rules that test for exactly these names. */
  readonly positions: ReadonlyMap<string, readonly number[]>;
  /** Each kind and name that a rule tests for. */
  readonly named: ReadonlySet<string>;
}

const indexes = new WeakMap<readonly Rule[], Index>();
export const keyOf = (names: Names, length = names.length): string => names.slice(0, length).join('\0');

export function namesOf(object: JsonMap): Names {
  return [stringAt(object, 'kind'), stringAt(object, 'metadata', 'name'), stringAt(object, 'metadata', 'namespace')];
}

/** What a rule's first operations test for, in that order. None unless they test for both a kind and a name. */
export function namesTested({ match }: Rule): Names {
  const names: string[] = [];
  for (const operation of match) {
    const isNext = operation.op === 'test' && operation.path.text === POINTERS[names.length];
    if (!isNext || typeof operation.value !== 'string' || !operation.value) break;
    names.push(operation.value);
  }
  return names.length > 1 ? names : [];
}

function indexOf(rules: readonly Rule[]): Index {
  let index = indexes.get(rules);
  if (!index) {
    const tested = rules.map(namesTested);
    const positions = groupBy([...rules.keys()], (position) => keyOf(tested[position] ?? []));
    indexes.set(rules, (index = { positions, named: new Set(tested.map((names) => keyOf(names, 2))) }));
  }
  return index;
}

/** The positions, in order, of all rules but those that name another object. */
export function rulesToTry(rules: readonly Rule[], names: Names): readonly number[] {
  const { positions, named } = indexOf(rules);
  const general = positions.get('') ?? [];
  if (!named.has(keyOf(names, 2))) return general;
  const own = [2, 3].flatMap((length) => positions.get(keyOf(names, length)) ?? []);
  return [...general, ...own].sort((left, right) => left - right);
}

/** As much of an object's names as decides how far it gets in the rules that are not tried on it. */
export function tellingNames(rules: readonly Rule[], names: Names): Names {
  return names.slice(0, indexOf(rules).named.has(keyOf(names, 2)) ? 2 : 1);
}
