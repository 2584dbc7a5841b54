// The wanted values that cannot be known: encrypted ones, unknown variables, and what a chart draws at random.
import { MASK as SOPS_MASK } from '../../appliers/flux/sops.ts';
import { holdersOf } from '../../appliers/managers/roles.ts';
import type { ManagerTable } from '../../appliers/managers/table.ts';
import { ifReadable, listAll } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { mapScalars } from '../../model/fields/edit.ts';
import { type Path, indexOfItem, valueAt } from '../../model/fields/path.ts';
import { identityOf, objectKey } from '../../model/object/identity.ts';
import { SOPS_PREFIX } from '../../model/object/sensitive.ts';
import {
  type Json,
  type JsonMap,
  equal,
  isList,
  isMap,
  listAt,
  stringAt,
  textOf,
  withAt,
} from '../../model/object/value.ts';
import { decodeBase64 } from '../../model/text/base64.ts';
import { compareText } from '../../model/text/text-order.ts';
import type { RenderedManifest } from '../repository/app.ts';

const NAME = ['metadata', 'name'];

/** Whether a field of `wanted`, the manifest as the server stores it, holds a random value or lies inside one. */
export function isRandom({ varying = [] }: RenderedManifest, wanted: JsonMap, field: Path): boolean {
  return varying.some(({ path: written }) => {
    const path = written[0] === 'stringData' ? written.with(0, 'data') : written;
    const isSameStep = (step: Path[number], depth: number): boolean => {
      if (!isMap(step)) return step === path[depth];
      const list = valueAt(wanted, path.slice(0, depth));
      return isList(list) && indexOfItem(list, step) === path[depth];
    };
    return path.length > 0 && field.slice(0, path.length).every(isSameStep);
  });
}

/** Whether a wanted value, or a part of it, only stands in for the real one. */
export function holdsStandIn({ standIns = [] }: RenderedManifest, value: Json, path: Path): boolean {
  const texts = [...standIns.filter(Boolean), SOPS_PREFIX, SOPS_MASK];
  let holds = false;
  const look: Parameters<typeof mapScalars>[1] = (scalar, [first]) => {
    const text = textOf(scalar) + (first === 'data' ? (decodeBase64(textOf(scalar)) ?? '') : '');
    holds ||= texts.some((one) => text.includes(one));
    return scalar;
  };
  mapScalars(value, look, path);
  return holds;
}

export function hasUnknownValues(manifest: RenderedManifest): boolean {
  return !!manifest.varying?.length || holdsStandIn(manifest, manifest.object, []);
}

/**
 * Gives each manifest whose name is random the name of its live object: the newest one that an applier wrote, and whose
 * name has the same fixed words. `namespace` is for the manifests that state none.
 */
export async function withLiveNames(
  manifests: readonly RenderedManifest[],
  namespace: string,
  { clusterState: { live }, managers }: { readonly clusterState: ClusterState; readonly managers: ManagerTable },
  isMarked: (object: JsonMap) => boolean = () => true,
): Promise<RenderedManifest[]> {
  const kindAndName = (object: JsonMap): string => objectKey(withAt(object, ['metadata', 'namespace'], undefined));
  const taken = new Set(manifests.map(({ object }) => kindAndName(object)));
  const isApplied = (object: JsonMap): boolean =>
    !listAt(object, 'metadata', 'ownerReferences').length && holdersOf(object, managers).some(({ method }) => method);
  const age = (object: JsonMap): string => stringAt(object, 'metadata', 'creationTimestamp');
  const named: RenderedManifest[] = [];
  for (const manifest of manifests) {
    const drawn = manifest.varying?.find(({ path }) => equal(path, NAME));
    if (!drawn) {
      named.push(manifest);
      continue;
    }
    const { apiVersion, kind, name, namespace: stated } = identityOf(manifest.object);
    const query = { apiVersion, kind, namespace: stated || namespace, metadataOnly: true };
    // The search for extra objects reports a kind that cannot be listed.
    const listed = (await ifReadable(listAll(live, query))) ?? [];
    const [newest] = listed
      .filter((one) => !taken.has(kindAndName(one)) && isApplied(one) && isMarked(one))
      .filter((one) => isAnotherDraw(identityOf(one).name, name, textOf(drawn.other)))
      .sort((left, right) => compareText(age(right), age(left)));
    if (newest) taken.add(kindAndName(newest));
    named.push(newest ? { ...manifest, object: withAt(manifest.object, NAME, identityOf(newest).name) } : manifest);
  }
  return named;
}

/** Whether a name has the words that two renders agree on, and others of the same lengths between them. */
function isAnotherDraw(name: string, first: string, second: string): boolean {
  const [words = [], left = [], right = []] = [name, first, second].map((one) => one.split(/[-.]/));
  // A part of a date or a time may be the same in two renders, and differ in a third.
  const fits = (word: string, index: number): boolean =>
    word === left[index] ||
    (/^\d+$/.test(word) && /^\d+$/.test(left[index] ?? '')) ||
    (left[index] !== right[index] && word.length === left[index]?.length);
  return words.length === left.length && words.every(fits);
}
