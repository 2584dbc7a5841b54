import type { Notice } from '../../model/errors/errors.ts';
import { type Path, formatPath } from '../../model/fields/path.ts';
import { strategyFor } from '../../model/merge/strategic/directives.ts';
import { type Json, at, equal, isList, isMap, mapAt } from '../../model/object/value.ts';
import type { Type } from '../../model/schema/type.ts';

/** Go sorts up to this many items by insertion. In a longer list, those with one key may come out in any order. */
const SORTED_BY_INSERTION = 12;

/** A caveat for each list in which a strategic merge patch may pair the wrong items. `sides[0]` is the manifest. */
export function repeatedKeyCaveats(sides: readonly Json[], type: Type | undefined, path: Path = []): Notice[] {
  return Object.entries(mapAt(sides[0])).flatMap(([key, value]) => {
    if (typeof value !== 'object') return [];
    const { type: below, mergeKey } = strategyFor(type, key);
    const values = sides.map((side) => at(side, key));
    if (isMap(value)) return repeatedKeyCaveats(values.filter(isMap), below, [...path, key]);
    if (!isList(value) || mergeKey === undefined) return [];

    const idOf = (item: Json): Json => at(item, mergeKey) ?? null;
    const lists = values.filter(isList).map((list) => list.filter(isMap));
    const ids = lists.map((list) => list.map(idOf));
    const shuffled = ids.some((one) => one.length > SORTED_BY_INSERTION && new Set(one).size < one.length);
    if (shuffled && !ids.every((one) => equal(one, ids[0]))) {
      const message = `is long and repeats a ${mergeKey}, so the patch may keep or change another of the repeated items than the plan says; list each ${mergeKey} once`;
      return [{ code: 'REPEATED_KEY', field: formatPath([...path, key]), message }];
    }
    const byId = lists.map((list) => new Map(list.map((item) => [idOf(item), item])));
    return [...(byId[0]?.keys() ?? [])].flatMap((id) =>
      repeatedKeyCaveats(
        byId.flatMap((items) => items.get(id) ?? []),
        below,
        [...path, key, { [mergeKey]: id }],
      ),
    );
  });
}
