// How a live object differs from the wanted one, in the pieces that managedFields gives an owner.
import { withValuesAt } from '../../model/fields/edit.ts';
import { keyOf, stepOf } from '../../model/fields/fields-v1.ts';
import { type Path, formatPath, valueAt } from '../../model/fields/path.ts';
import type { Pattern } from '../../model/fields/pattern.ts';
import { isGranular, partsOf, typeAtKey } from '../../model/merge/parts.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { type Json, type JsonMap, equal, isList, isMap } from '../../model/object/value.ts';
import { type Type, ANY } from '../../model/schema/type.ts';
import { alignByKey } from '../diff/changes/align.ts';
import { type Change, changesBetween } from '../diff/changes/changes.ts';
import { lookInside } from '../diff/changes/embedded.ts';
import { filterChanges } from '../diff/changes/filter.ts';

export interface Difference {
  readonly path: Path;
  readonly type: Type;
  readonly live: Json | undefined;
  readonly wanted: Json | undefined;
  /** Only the order of a list's items differs. The two values are then lists of their keys. */
  readonly reordered?: true;
}

/** Two versions of an object, without their status and bookkeeping. */
export interface Sides {
  readonly live: JsonMap;
  readonly wanted: JsonMap;
}

export function differencesOf(sides: Sides, type: Type): Difference[] {
  const found = changesBetween(sides.wanted, sides.live, type)
    .filter((change) => change.type !== 'equivalent' && (change.before ?? change.after ?? null) !== null)
    .flatMap((change) => ownedPiece(change, sides, type) ?? []);
  return firstBy(found, ({ path }) => formatPath(path));
}

/** The piece that a change lies in. Undefined for the order of a set, which means nothing. */
function ownedPiece(change: Change, sides: Sides, root: Type): Difference | undefined {
  let piece: Difference = { path: [], type: root, ...sides };
  for (const step of change.path) {
    // Items that share a key are aligned by position.
    if (typeof step === 'number' || !isGranular(piece.live ?? piece.wanted, piece.type)) return piece;
    piece = {
      path: [...piece.path, step],
      type: typeAtKey(piece.type, keyOf(step)) ?? ANY,
      live: valueAt(piece.live, [step]) ?? undefined,
      wanted: valueAt(piece.wanted, [step]) ?? undefined,
    };
  }
  const { live, wanted, type } = piece;
  if (change.type !== 'reordered' || !isGranular(live, type) || !isList(live) || !isList(wanted)) return piece;
  if (type.list?.relation === 'set') return undefined;
  const order = alignByKey(wanted, live, type.list)?.order;
  return order ? { ...piece, live: order.after, wanted: order.before, reordered: true } : piece;
}

/** The pieces of a value that was added. */
export function addedParts({ path, live, type }: Difference): Difference[] {
  return partsOf(live, type).map((part) => ({
    path: [...path, stepOf(part.key)],
    type: part.type,
    live: part.value,
    wanted: undefined,
  }));
}

/**
 * What is left of a difference in `shown`, the two sides without their ignored parts; undefined if nothing is. An
 * ignored value inside a piece is wanted as it is live, so that a revert leaves it alone.
 */
export function unlessIgnored(
  difference: Difference,
  shown: Sides,
  ignore: readonly Pattern[],
): Difference | undefined {
  const { path, type, live, wanted, reordered } = difference;
  const [before, after] = [valueAt(shown.wanted, path), valueAt(shown.live, path)];
  const isEmptied = (rest: Json | undefined, whole: Json | undefined): boolean =>
    rest === undefined || (typeof path.at(-1) === 'string' && !equal(rest, whole) && holdsNothing(rest));
  if (isEmptied(before, wanted) && isEmptied(after, live)) return undefined;
  const all = changesBetween(before, after, type, path).filter((one) => !reordered || one.type === 'reordered');
  const { changes } = filterChanges(ignore.length ? lookInside(all) : all, { ignore }, shown.wanted, shown.live);
  if (!changes.length) return undefined;
  if (reordered || live === undefined || wanted === undefined) return difference;

  const visible = new Set(changes.map(({ field }) => field));
  const ignored = changesBetween(wanted, live, type, path)
    .filter((one) => !visible.has(one.field) && (one.type === 'changed' || typeof one.path.at(-1) === 'string'))
    .map((one) => ({ path: one.path.slice(path.length), value: one.after, old: one.before }))
    .filter((one) => one.path.length && equal(valueAt(wanted, one.path), one.old));
  return { ...difference, wanted: withValuesAt(wanted, ignored) };
}

/** Whether a value is only maps and lists, with no scalar in them. */
export function holdsNothing(value: Json): boolean {
  return isList(value) ? !value.length : isMap(value) && Object.values(value).every(holdsNothing);
}
