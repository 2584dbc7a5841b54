// Special handling for the manager `kubectl`, which lets a user move to server-side apply and back.
import { difference, has, union } from '../../fields/field-set.ts';
import { keysOf } from '../../fields/fields-v1.ts';
import {
  LAST_APPLIED_PATH,
  formatLastApplied,
  hasNullAnnotation,
  lastApplied,
  lastAppliedText,
} from '../../fields/last-applied.ts';
import { claimsOf } from '../../merge/claims.ts';
import { compare } from '../../merge/compare.ts';
import { nonconformities } from '../../merge/conform.ts';
import { type JsonMap, at, isMap, mapAt, mapValues, withAt } from '../../object/value.ts';
import type { Resource } from '../../schema/resource.ts';
import type { Conflict } from '../requests.ts';
import { annotationsFit } from '../validation/metadata.ts';

/** Drops the conflicts on fields that still have the value in the last-applied annotation. */
export function conflictsLeftForKubectl(
  conflicts: readonly Conflict[],
  live: JsonMap,
  { apiVersion, type }: Resource,
): readonly Conflict[] {
  const previous = conflicts.length ? lastApplied(live) : undefined;
  if (previous?.['apiVersion'] !== apiVersion) return conflicts;
  if ([live, previous].some((object) => nonconformities(object, type, 'refuse').length)) return conflicts;
  const { written, removed } = compare(previous, live, type);
  const intact = difference(claimsOf(previous, type), union(written, removed));
  return conflicts.filter(({ path }) => !has(intact, keysOf(path)));
}

/** Updates an object's last-applied annotation, if it has one, to hold this manifest. */
export function refreshLastApplied(object: JsonMap, sent: JsonMap, { gates }: Resource): JsonMap {
  // Only a custom resource can still have a null annotation here. On an older server, that hides all its annotations.
  if (!lastAppliedText(object) || (!gates.NullAnnotationsReadAsEmpty && hasNullAnnotation(object))) return object;
  const annotations = at(sent, 'metadata', 'annotations');
  const isRead = isMap(annotations) && (gates.NullAnnotationsReadAsEmpty || !hasNullAnnotation(sent));
  const recorded = isRead ? mapValues(annotations, (value) => value ?? '') : undefined;
  const manifest = withAt(sent, ['metadata', 'annotations'], recorded);
  const refreshed = withAt(object, LAST_APPLIED_PATH, formatLastApplied(manifest));
  return annotationsFit(mapAt(refreshed, 'metadata', 'annotations'))
    ? refreshed
    : withAt(object, LAST_APPLIED_PATH, undefined);
}
