// How Flux decides whether to apply, and what `spec.ignore` does to that.
import { withValueAt } from '../../../fields/edit.ts';
import { isNone, subset } from '../../../fields/field-set.ts';
import { formatPath, valueAt } from '../../../fields/path.ts';
import { entriesOf } from '../../../managers/entries.ts';
import type { Notice } from '../../../manifest/errors.ts';
import { identityOf } from '../../../manifest/identity.ts';
import { type Json, type JsonMap, equal, isList, mapAt, omit } from '../../../manifest/value.ts';
import type { Location } from '../../../manifest/yaml/read.ts';
import { partsOf } from '../../../merge/parts.ts';
import type { Catalog } from '../../../schema/catalog.ts';
import type { Type } from '../../../schema/type.ts';
import { FLUX_MANAGER } from '../appliers.ts';
import { locate, withoutPointers } from '../pointer.ts';
import type { IgnoreRule } from './kustomization.ts';

export function ignoredPointers(rules: readonly IgnoreRule[], object: JsonMap): string[] {
  return rules.flatMap((rule) => (rule.fits(object) ? rule.paths : []));
}

/** Of the metadata only labels and annotations count, so new owners or finalizers alone are never applied. */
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

/** The manifest, changed so that applying it leaves each ignored field as it is. */
export function withoutDrift(
  manifest: JsonMap,
  live: JsonMap,
  dryRun: JsonMap,
  ignored: readonly string[],
  catalog: Catalog,
): { object: JsonMap; caveats: Notice[] } {
  const { type } = catalog.findOrGuess(identityOf(manifest), live);
  const valueIn = (object: JsonMap, pointer: string): Json | undefined => valueAt(object, locate(object, pointer));
  const drifted = ignored.filter((pointer) => !equal(valueIn(live, pointer), valueIn(dryRun, pointer)));
  const appliers = (entriesOf(live) ?? []).filter(
    ({ manager, operation, subresource }) => operation === 'Apply' && !subresource && manager !== FLUX_MANAGER,
  );
  const ceded = drifted.filter((pointer) => {
    const keys = ownedKeys(live, locate(live, pointer), type);
    return keys && appliers.some(({ fields }) => !isNone(subset(fields, keys)));
  });
  const copied = drifted.filter((pointer) => !ceded.includes(pointer));
  return {
    object: copied.reduce(
      (object, pointer) => withValueAt(object, locate(object, pointer), valueIn(live, pointer)) as JsonMap,
      withoutPointers(manifest, ceded),
    ),
    caveats: copied
      .filter((pointer) => valueIn(manifest, pointer) === undefined)
      .map((pointer) => ({
        code: 'IGNORED_FIELD_MISSING',
        field: formatPath(locate(live, pointer)),
        message:
          'is in spec.ignore and not in the manifest; it is planned to stay, but Flux may fail to copy the live value',
      })),
  };
}

/** The keys under which entries list a place; undefined if it is absent, or inside a value that is owned whole. */
function ownedKeys(value: Json, [step, ...rest]: Location, type: Type): string[] | undefined {
  if (step === undefined) return [];
  const parts = partsOf(value, type);
  const part = isList(value) ? parts[Number(step)] : parts.find(({ key }) => key === `f:${step}`);
  const below = part && ownedKeys(part.value, rest, part.type);
  return below && [part.key, ...below];
}
