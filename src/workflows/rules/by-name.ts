// Indexes rules by the object that they name. There can be a suggested rule for each object, too many to try on all.
import { groupBy } from '../../model/object/group-by.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import type { Operation, Rule } from './rule.ts';

const indexes = new WeakMap<readonly Rule[], ReadonlyMap<string, readonly number[]>>();

/** The kind of a rule that first tests for a kind and then for a name. Undefined for any other rule. */
export function namedKind(rule: Rule): string | undefined {
  return textTested(rule.match[1], '/metadata/name') && textTested(rule.match[0], '/kind');
}

/** The key under which the rules that name this object are indexed. */
export function nameKey(object: JsonMap): string {
  return `${stringAt(object, 'kind')}\0${stringAt(object, 'metadata', 'name')}`;
}

/** The positions, in order, of all rules but those that name another object. */
export function rulesToTry(rules: readonly Rule[], key: string): readonly number[] {
  let index = indexes.get(rules);
  if (!index) {
    index = groupBy([...rules.keys()], (position) => keyOf(rules[position] as Rule));
    indexes.set(rules, index);
  }
  const general = index.get('') ?? [];
  const named = index.get(key);
  return named ? [...general, ...named].sort((left, right) => left - right) : general;
}

function keyOf(rule: Rule): string {
  const kind = namedKind(rule);
  return kind ? `${kind}\0${textTested(rule.match[1], '/metadata/name')}` : '';
}

function textTested(operation: Operation | undefined, pointer: string): string | undefined {
  const isTest = operation?.op === 'test' && operation.path.text === pointer;
  return (isTest && typeof operation.value === 'string' && operation.value) || undefined;
}
