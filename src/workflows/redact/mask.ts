import { mapScalars } from '../../model/fields/edit.ts';
import type { Path } from '../../model/fields/path.ts';
import { mentionsValues } from '../../model/object/sensitive.ts';
import type { Json } from '../../model/object/value.ts';

/** The masks for a secret value. The two sides of a change get different ones, so that the change still shows. */
export const MASK = { plain: '***', before: '*** (before)', after: '*** (after)' } as const;

/** Every other field of a sensitive object is masked, so a misspelt or wrongly indented `data` is masked too. */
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
/** Annotations in which kubectl, kapp, Rancher and others keep a copy of the manifest, and OpenShift keeps a token. */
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
