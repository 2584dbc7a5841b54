// Edits of the sort that people and controllers make to a manifest. Unlike the fuzzer's, they need no schema, and
// mostly leave the object valid.
import { isMap } from '../../src/model/object/value.ts';
import { remove } from './fuzz/edits.ts';
import type { Random } from './fuzz/random.ts';
import { groupBy } from './scores.ts';

interface Place {
  readonly parent: any;
  readonly key: string;
  readonly value: any;
  readonly path: string;
  /** The same for like places in different objects, such as two pod specs. */
  readonly shape: string;
}

const FIXED =
  /^\/(apiVersion|kind|status(\/.*)?|metadata(\/(?!labels|annotations|finalizers).*)?|.*last-applied-configuration)$/;
const FREE_TEXT =
  /\/(labels|annotations|stringData|nodeSelector)\/.+|^\/data\/|\/(env\/\*\/value|args\/\*|command\/\*|serviceAccountName|mountPath)$/;
const QUANTITY = /\/(requests|limits|hard|capacity)\/[^/]+$/;

function placesIn(parent: any, above = '', kind: string = parent.kind): Place[] {
  return Object.entries(parent).flatMap(([key, value]) => {
    const path = `${above}/${Array.isArray(parent) ? '*' : key}`;
    const shape = (kind + path).replace(/^(Pod\/spec(?=\/|$)|.*\/template\/spec)/, 'pod');
    const below = value !== null && typeof value === 'object' ? placesIn(value, path, kind) : [];
    return FIXED.test(path) ? below : [{ parent, key, value, path, shape }, ...below];
  });
}

const word = (rng: Random): string => rng.pick(['alpha', 'beta', 'gamma']);

function otherValue({ value, path }: Place, kind: string, rng: Random): unknown {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return rng.chance(0.15) ? 0 : value + 1 + rng.below(2);
  if (typeof value !== 'string') return undefined;
  if (QUANTITY.test(path)) return rng.pick(['0.5', '1000m', '1024Mi', '1.5Gi', 1, 0.25, '1e3', '2048Ki', '100m']);
  if (path.endsWith('/image')) return `example.test/app${rng.pick(['', ':latest', ':1.2', ':1.3'])}`;
  if (kind === 'Secret' && path.startsWith('/data/')) return btoa(word(rng));
  if (kind === 'Service' && path === '/spec/type') return rng.pick(['ClusterIP', 'NodePort', 'LoadBalancer']);
  if (FREE_TEXT.test(path)) return rng.chance(0.1) ? '' : `${value.slice(0, 40)}${rng.below(3)}`;
  return undefined;
}

const VOLUME_SOURCES = [{}, { emptyDir: {} }, { secret: { secretName: 's' } }, { configMap: { name: 'c' } }];
const POD_EDITS: readonly ((pod: any, rng: Random) => unknown)[] = [
  (pod, rng) => (pod.containers[0].env ??= []).push({ name: word(rng).toUpperCase(), value: word(rng) }),
  (pod, rng) =>
    (pod.containers[0].ports ??= []).push({
      containerPort: 7000 + rng.below(2),
      ...rng.pick([{}, { protocol: 'UDP' }]),
    }),
  (pod, rng) => pod.containers.splice(rng.below(2), 0, { name: word(rng), image: 'example.test/sidecar' }),
  (pod, rng) => (pod.volumes ??= []).push({ name: word(rng), ...structuredClone(rng.pick(VOLUME_SOURCES)) }),
  (pod, rng) => (pod.tolerations ??= []).push({ key: word(rng), operator: 'Exists' }),
  (pod, rng) => ((pod.containers[0].resources ??= {}).limits = { memory: rng.pick(['8Gi', '8192Mi', '9G']) }),
];

/** Gives a copy of an object after some random edits. */
export type Edit = (object: any, rng: Random, count?: number) => any;

/** One sort of edit copies a field from the like place in one of the `donors`. */
export function editor(donors: readonly any[]): Edit {
  const maps = donors.flatMap((object) => placesIn(object)).filter(({ value }) => isMap(value));
  const byShape = groupBy(maps, ({ shape }) => shape);
  return (original, rng, count = 1 + rng.below(3)) => {
    const object = structuredClone(original);
    for (let done = 0, tries = 0; done < count && tries < 60; tries++) if (tryEdit(object, byShape, rng)) done++;
    return object;
  };
}

/** Makes one edit in place, or gives false if the chosen sort does not fit the object. */
function tryEdit(object: any, donors: ReadonlyMap<string, Place[]>, rng: Random): boolean {
  const places = placesIn(object);
  const place = rng.pick(places);
  const roll = rng.below(100);
  if (roll < 8 || !place) {
    (object.metadata[rng.pick(['labels', 'annotations'])] ??= {})[`example.test/${word(rng)}`] = word(rng);
  } else if (roll < 10) {
    object.metadata.finalizers = [...new Set([...(object.metadata.finalizers ?? []), `example.test/${word(rng)}`])];
  } else if (roll < 20) {
    const pod = places.find(({ shape, value }) => shape === 'pod' && isMap(value?.containers?.[0]));
    if (!pod) return false;
    rng.pick(POD_EDITS)(pod.value, rng);
  } else if (roll < 62) {
    const value = otherValue(place, object.kind, rng);
    if (value === undefined) return false;
    place.parent[place.key] = value;
  } else if (roll < 76) {
    remove(place);
  } else if (roll < 80) {
    if (Array.isArray(place.parent)) return false;
    const empty = Array.isArray(place.value) ? [] : isMap(place.value) ? {} : null;
    place.parent[place.key] = rng.chance(0.5) ? null : empty;
  } else if (roll < 85) {
    const list = rng.pick(places.filter(({ value }) => Array.isArray(value) && value.length > 1))?.value;
    if (!list) return false;
    list.push(list.shift());
  } else {
    const target = rng.pick(places.filter(({ value }) => isMap(value)));
    const donor = target && rng.pick(donors.get(target.shape) ?? [])?.value;
    const key = donor && rng.pick(Object.keys(donor));
    if (!key) return false;
    target.value[key] = structuredClone(donor[key]);
  }
  return true;
}

/** A copy with many of its upper parts left out, as a controller that cares about a few fields applies. */
export function fragment(original: any, rng: Random): any {
  const object = structuredClone(original);
  for (const place of placesIn(object).reverse()) {
    const depth = place.path.split('/').length - 1;
    if (depth >= 2 && depth <= 4 && !place.path.includes('*') && rng.chance(0.4)) remove(place);
  }
  return object;
}
