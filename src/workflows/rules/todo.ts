import { createMergePatch } from '../../model/merge/merge-patch.ts';
import { groupBy } from '../../model/object/group-by.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type Draft, type JsonMap, isEmpty, isMap, own, put } from '../../model/object/value.ts';
import type { Outcome } from './apply.ts';
import type { Rule } from './rule.ts';

/** What the `todo` patch rules of one name hide. */
export interface Todo {
  readonly name: string;
  /** For each changed object, the JSON merge patch that would undo the change. */
  readonly changes: readonly { readonly manifest: Manifest; readonly undo: JsonMap }[];
}

/** One entry for each name among the `todo` patch rules, in order, even if they changed nothing. */
export function findTodos(rules: readonly Rule[], outcomes: readonly Outcome[]): Todo[] {
  const names = new Set(rules.filter(({ kind, todo }) => kind === 'patch' && todo).map(({ name }) => name));
  const byName = groupBy(outcomes.flatMap(undoings), ({ name }) => name);
  return [...names].map((name) => ({ name, changes: byName.get(name) ?? [] }));
}

/** What the todos of each name hide in one object. */
function undoings({ input, output, patches }: Outcome): (Todo['changes'][number] & { readonly name: string })[] {
  return [...groupBy(patches, ({ rule }) => rule.name)].flatMap(([name, own]) => {
    const undo = own
      .flatMap(({ versions }) => (versions ? [createMergePatch(versions.after, versions.before)] : []))
      .reduceRight(followedBy, {});
    return isEmpty(undo) ? [] : [{ name, manifest: output ?? input, undo }];
  });
}

/** One merge patch that does the work of two. */
function followedBy(first: JsonMap, second: JsonMap): JsonMap {
  const patch: Draft = { ...first };
  for (const [key, value] of Object.entries(second)) {
    const earlier = own(first, key);
    put(patch, key, isMap(earlier) && isMap(value) ? followedBy(earlier, value) : value);
  }
  return patch;
}
