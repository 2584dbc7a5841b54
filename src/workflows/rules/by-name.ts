// Indexes rules by the object that they name. There can be a suggested rule for each object, too many to try on all.
import { groupBy } from '../../model/object/group-by.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { type JsonMap, isMap, stringAt } from '../../model/object/value.ts';
import { succeeds } from './operations.ts';
import type { Rule } from './rule.ts';

/** A kind, a name, a namespace and a `generateName`, or only the first of them. */
export type Names = readonly string[];

const POINTERS = ['/kind', '/metadata/name', '/metadata/namespace'];
const AFTER_NAME = ['/metadata/namespace', '/metadata/generateName'];

interface Index {
  /** The positions of the rules that test for exactly these names. */
  readonly positions: ReadonlyMap<string, readonly number[]>;
  /** Each kind and name that a rule tests for. */
  readonly named: ReadonlySet<string>;
  /** The rules with a `contentTested` are not in `positions`. They are here, by its kind and name and then by its JSON. */
  readonly byContent: ReadonlyMap<string, ReadonlyMap<string, readonly number[]>>;
}

const indexes = new WeakMap<readonly Rule[], Index>();
export const keyOf = (names: Names, length = names.length): string => names.slice(0, length).join('\0');

export function namesOf(object: JsonMap): Names {
  const inMetadata = (key: string): string => stringAt(object, 'metadata', key);
  return [stringAt(object, 'kind'), inMetadata('name'), inMetadata('namespace'), inMetadata('generateName')];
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

/** The object of an ignore rule that tests for its names and then for all of it, as one for a name that is not unique does. */
export function contentTested({ kind, match }: Rule): JsonMap | undefined {
  const last = match.at(-1);
  if (kind !== 'ignore' || last?.op !== 'test' || last.path.text !== '' || !isMap(last.value)) return undefined;
  const content = last.value;
  const testsNames = match.slice(0, -1).every((operation, index) => {
    const { text } = operation.path;
    const isName = index < 2 ? text === POINTERS[index] : AFTER_NAME.includes(text);
    return isName && operation.op === 'test' && succeeds(operation, content);
  });
  return testsNames ? content : undefined;
}

function indexOf(rules: readonly Rule[]): Index {
  let index = indexes.get(rules);
  if (!index) {
    const tested = rules.map(namesTested);
    const contents = rules.map(contentTested);
    const having = (isTested: boolean): number[] =>
      [...rules.keys()].filter((position) => !!contents[position] === isTested);
    const contentAt = (position: number): JsonMap => contents[position] ?? {};
    const namesakes = groupBy(having(true), (position) => keyOf(namesOf(contentAt(position)), 2));
    index = {
      positions: groupBy(having(false), (position) => keyOf(tested[position] ?? [])),
      named: new Set(tested.map((names) => keyOf(names, 2))),
      byContent: new Map(
        [...namesakes].map(([key, some]) => [key, groupBy(some, (position) => canonicalJson(contentAt(position)))]),
      ),
    };
    indexes.set(rules, index);
  }
  return index;
}

/** The positions, in order, of all rules but those that name or spell out another object. */
export function rulesToTry(rules: readonly Rule[], object: JsonMap, names: Names): readonly number[] {
  const { positions, named, byContent } = indexOf(rules);
  const [general, key] = [positions.get('') ?? [], keyOf(names, 2)];
  if (!named.has(key) && !byContent.has(key)) return general;
  const exact = byContent.get(key)?.get(canonicalJson(object)) ?? [];
  const own = [2, 3].flatMap((length) => positions.get(keyOf(names, length)) ?? []);
  return [...general, ...own, ...exact].sort((left, right) => left - right);
}

/** As much of an object's names as decides how far it gets in the rules that are not tried on it. */
export function tellingNames(rules: readonly Rule[], names: Names): Names {
  const [{ named, byContent }, key] = [indexOf(rules), keyOf(names, 2)];
  return byContent.has(key) ? names : names.slice(0, named.has(key) ? 2 : 1);
}
