import { mapScalars } from '../../model/fields/edit.ts';
import { type Path, formatPath } from '../../model/fields/path.ts';
import { mentionsValues } from '../../model/object/sensitive.ts';
import { type Json, isMap } from '../../model/object/value.ts';

/** What stands for a secret value. The two sides of a change get different masks, so that it still shows. */
export const MASK = { plain: '***', before: '*** (before)', after: '*** (after)' } as const;

/** All else in a sensitive object is masked, so that a misspelt or wrongly indented `data` is as safe as the real one. */
const PUBLIC_SCALARS: ReadonlySet<unknown> = new Set(['apiVersion', 'kind', 'type', 'immutable']);
const PUBLIC_METADATA: ReadonlySet<unknown> = new Set([
  'name',
  'generateName',
  'namespace',
  'uid',
  'selfLink',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
]);
const PUBLIC_LISTS: ReadonlySet<unknown> = new Set(['finalizers', 'ownerReferences', 'managedFields']);
/** kubectl, kapp, Rancher and others keep a copy of the manifest, some of them compressed. OpenShift keeps a token. */
const KEEPS_A_COPY = /applied|original|token-secret\.value/i;

function isSecret(path: Path, value: Json): boolean {
  const [first, second, third] = path;
  if (first !== 'metadata') return path.length !== 1 || !PUBLIC_SCALARS.has(first);
  if (PUBLIC_LISTS.has(second)) return false;
  if (path.length === 2) return !PUBLIC_METADATA.has(second);
  if (path.length !== 3 || typeof third !== 'string') return true;
  if (second !== 'annotations') return second !== 'labels';
  return KEEPS_A_COPY.test(third) || (typeof value === 'string' && mentionsValues(value));
}

/** The value at a path of a sensitive object, with each secret in it masked. Keys stay readable. */
export function maskValue(value: Json, path: Path, mask: string = MASK.plain): Json {
  return mapScalars(value, (scalar, place) => (scalar !== null && isSecret(place, scalar) ? mask : scalar), path);
}

/** A place in a sensitive object. A step that names a list item holds some of the item's values. */
export function maskPlace<T extends { readonly field: string; readonly path: Path }>(place: T): T {
  const path = place.path.map((step, depth) =>
    isMap(step) ? (maskValue(step, place.path.slice(0, depth)) as typeof step) : step,
  );
  return { ...place, field: formatPath(path), path };
}

/** The same, for a place that also has an old and a new value under these two keys. */
export function maskSides<
  K extends string,
  T extends { readonly field: string; readonly path: Path } & { readonly [key in K]?: Json },
>(place: T, oldKey: K, newKey: K): T {
  const [old, now]: (Json | undefined)[] = [place[oldKey], place[newKey]];
  const both = old !== undefined && now !== undefined;
  return {
    ...maskPlace(place),
    ...(old !== undefined && { [oldKey]: maskValue(old, place.path, both ? MASK.before : MASK.plain) }),
    ...(now !== undefined && { [newKey]: maskValue(now, place.path, both ? MASK.after : MASK.plain) }),
  };
}
