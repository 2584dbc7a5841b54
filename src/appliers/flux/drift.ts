// How Flux decides whether to apply an object, and how `spec.ignore` affects that.
import type { Notice } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { isNone, subset } from '../../model/fields/field-set.ts';
import { formatPath } from '../../model/fields/path.ts';
import { partsOf } from '../../model/merge/parts.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isList, mapAt, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Type } from '../../model/schema/type.ts';
import type { Location } from '../../model/yaml/read.ts';
import type { Ignored } from '../flow.ts';
import { locate, valueAtPointer, withPointer, withoutPointers } from '../gitops/pointer.ts';
import { FLUX_MANAGER } from '../recognize.ts';
import type { IgnoreRule } from './kustomization.ts';

export const IGNORE_FAILS = 'IGNORE_FAILS';
const NOT_IN_MANIFEST =
  'is in spec.ignore and would change, but Flux fails to copy the live value into a manifest that lacks the field; ' +
  'keep it in the manifest, or take it out of spec.ignore';

export function ignoredPointers(rules: readonly IgnoreRule[], object: JsonMap): string[] {
  return rules.flatMap((rule) => (rule.fits(object) ? rule.paths : []));
}

export function ignoredByPointers(pointers: readonly string[], isRespected: boolean): Ignored | undefined {
  return pointers.length
    ? { strip: (object) => withoutPointers(object, pointers), managers: [], isRespected }
    : undefined;
}

/** What helm-controller's drift detection passes over in an object with this manifest. An upgrade still writes it. */
export function ignoredByHelmRelease(rules: readonly IgnoreRule[], manifest: JsonMap): Ignored | undefined {
  const pointers = ignoredPointers(rules, manifest);
  const isDisabled = ['labels', 'annotations'].some(
    (place) => mapAt(manifest, 'metadata', place)['helm.toolkit.fluxcd.io/driftDetection'] === 'disabled',
  );
  const whole = { strip: () => ({}), managers: [], isRespected: false };
  return isDisabled || pointers.includes('') ? whole : ignoredByPointers(pointers, false);
}

/** In the metadata, only labels and annotations count. A change to ownerReferences or finalizers alone is not applied. */
export function hasDrifted(live: JsonMap, dryRun: JsonMap, ignored: readonly string[]): boolean {
  const [old, now] = [live, dryRun].map((object) => {
    const rest = withoutPointers(object, ignored);
    return [
      omit(rest, 'metadata', 'status'),
      mapAt(rest, 'metadata', 'labels'),
      mapAt(rest, 'metadata', 'annotations'),
    ];
  });
  return !equal(old, now);
}

/**
 * Changes a manifest so that applying it leaves each ignored field as it is. Flux replaces the manifest's value by the
 * live one, or by null if there is none. It fails if the manifest lacks the field.
 */
export function withoutDrift(
  manifest: JsonMap,
  live: JsonMap,
  dryRun: JsonMap,
  ignored: readonly string[],
  catalog: Catalog,
): { object: JsonMap; errors: Notice[] } {
  const { type } = catalog.findOrGuess(identityOf(manifest), live);
  // Flux treats a pointer that it cannot resolve as a difference.
  const drifted = ignored.filter(
    (pointer) => !pointer.startsWith('/') || !equal(valueAtPointer(live, pointer), valueAtPointer(dryRun, pointer)),
  );
  const appliers = (entriesOf(live) ?? []).filter(
    ({ manager, operation, subresource }) => operation === 'Apply' && !subresource && manager !== FLUX_MANAGER,
  );
  const placeOf = (pointer: string): Location => locate(live, pointer.replace(/^\/?/, '/')) ?? [];
  const ceded = drifted.filter((pointer) => {
    const keys = ownedKeys(live, placeOf(pointer), type);
    return keys && appliers.some(({ fields }) => !isNone(subset(fields, keys)));
  });
  const copied = drifted.filter((pointer) => !ceded.includes(pointer));
  const rest = withoutPointers(manifest, ceded);
  return {
    object: copied.reduce(
      (object, pointer) => withPointer(object, pointer, valueAtPointer(live, pointer) ?? null),
      rest,
    ),
    errors: copied
      .filter((pointer) => valueAtPointer(rest, pointer) === undefined)
      .map((pointer) => ({
        code: IGNORE_FAILS,
        ...(pointer.startsWith('/')
          ? { field: formatPath(placeOf(pointer)), message: NOT_IN_MANIFEST }
          : { message: `Flux fails on "${pointer}" in spec.ignore whenever it has to apply; start it with a slash` }),
      })),
  };
}

/** The FieldsV1 keys of a location; undefined if it is absent, or inside an atomic value. */
function ownedKeys(value: Json, [step, ...rest]: Location, type: Type): string[] | undefined {
  if (step === undefined) return [];
  const parts = partsOf(value, type);
  const part = isList(value) ? parts[Number(step)] : parts.find(({ key }) => key === `f:${step}`);
  const below = part && ownedKeys(part.value, rest, part.type);
  return below && [part.key, ...below];
}
