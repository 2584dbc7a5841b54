import { type Json, type JsonMap, isMap, own } from '../../object/value.ts';
import { type Type, typeUnder } from '../../schema/type.ts';

// The directives of a strategic merge patch.
export const ACTION = '$patch';
export const RETAIN_KEYS = '$retainKeys';
export const ORDER_OF = '$setElementOrder/';
export const DELETE_FROM = '$deleteFromPrimitiveList/';

/** A patch that cannot be made or applied. The message names no value. */
export class PatchError extends Error {}

/** How a patch treats one key of a map. */
export interface Strategy {
  /** The type of the value, or of its items if it is a list. */
  readonly type: Type | undefined;
  readonly merges: boolean;
  readonly replaces: boolean;
  readonly retainsKeys: boolean;
  /** Undefined for a list of plain values. */
  readonly mergeKey: string | undefined;
  readonly name: string;
}

export function strategyFor(parent: Type | undefined, name: string): Strategy {
  const { patchStrategies = [], patchMergeKey } = parent?.map?.fields.get(name) ?? {};
  const type = typeUnder(parent, name);
  return {
    type: type?.list && !type.map ? type.list.item : type,
    merges: patchStrategies.includes('merge'),
    replaces: patchStrategies.includes('replace'),
    retainsKeys: patchStrategies.includes('retainKeys'),
    mergeKey: patchMergeKey,
    name,
  };
}

/** An item's merge key. It may be less than the key of server-side apply: ports merge by their number alone. */
export function identify(item: Json, { mergeKey, name }: Strategy): Json {
  const id = mergeKey === undefined ? item : isMap(item) ? own(item, mergeKey) : undefined;
  if (id !== undefined && (id === null || typeof id !== 'object')) return id;
  throw new PatchError(`an item of ${name} ${mergeKey === undefined ? 'is not a plain value' : `has no ${mergeKey}`}`);
}

export function isDeletion(item: Json): item is JsonMap {
  return isMap(item) && item[ACTION] === 'delete';
}

/** The index at which each merge key first appears in a list. */
export function firstPlaces(items: readonly Json[], strategy: Strategy): ReadonlyMap<Json, number> {
  return new Map(items.map((item, index) => [identify(item, strategy), index] as const).reverse());
}
