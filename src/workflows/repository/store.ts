// Objects by kind, by namespace and by the apps that may own them, and CRDs by what they define, so that one app's plan
// reads no other app's objects.
import { trackingIdOf } from '../../appliers/argocd/tracking.ts';
import type { ListQuery, ListedKind } from '../../cluster/live-state.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { candidatesFor, parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, mapAt, textsIn } from '../../model/object/value.ts';
import { type Holding, holdersIn } from '../../model/object/value-index.ts';
import { type CrdIndex, CRD_KEYS } from '../../model/schema/crd-state.ts';
import { isCrd } from '../../model/schema/crd.ts';

export interface Store {
  /** By `objectKey`. */
  readonly get: (key: string) => JsonMap | undefined;
  readonly put: (object: JsonMap) => void;
  readonly remove: (key: string) => void;
  readonly select: (query: ListQuery & { readonly name?: string }) => JsonMap[];
  readonly inNamespace: (namespace: string) => JsonMap[];
  /** The kinds of the objects, or of those that have one of these marks. */
  readonly kinds: (markedFor?: readonly string[]) => ListedKind[];
  readonly crds: CrdIndex;
}

const ANY_KIND = '*';
const tag = (kind: string, by = '', word = ''): string => `${kind}\0${by}\0${word}`;

export function createStore(objects: readonly JsonMap[]): Store {
  const stored = new Map<string, JsonMap>();
  // The keys of the objects that have had each tag. One that was replaced may have lost it since.
  const tagged = new Map<string, Set<string>>();
  const withKeys = (keys: readonly string[]): JsonMap[] =>
    keys.map((key) => stored.get(key)).filter((one) => one !== undefined);
  const withTags = (tags: readonly string[]): JsonMap[] =>
    withKeys([...new Set(tags.flatMap((one) => [...(tagged.get(one) ?? [])]))]);
  // By kind and namespace, all that was ever put.
  const histories = new Map<string, JsonMap[]>();
  const everHeld = (tags: readonly string[], holding: Holding): readonly JsonMap[] =>
    tags
      .map((one) => holdersIn(histories.get(one) ?? [], holding))
      .reduce((all, more) => (all.length ? [...all, ...more] : more));
  const isCurrent = (object: JsonMap): boolean => stored.get(objectKey(object)) === object;
  const put = (object: JsonMap): void => {
    const key = objectKey(object);
    stored.set(key, object);
    for (const one of placeTags(object)) if (!histories.get(one)?.push(object)) histories.set(one, [object]);
    for (const one of tagsOf(object)) tagged.set(one, (tagged.get(one) ?? new Set<string>()).add(key));
  };
  for (const object of objects) put(object);
  return {
    put,
    get: (key) => stored.get(key),
    remove(key) {
      // Of two CRDs for one kind the later counts, so one that is created again goes to the end.
      for (const one of crdTags(stored.get(key) ?? {})) tagged.get(one)?.delete(key);
      stored.delete(key);
    },
    select({ namespace = '', name, markedFor, holding, labelSelector = '', ...type }) {
      const kind = groupKind(type);
      const namespaces = [...new Set(['', namespace])];
      const places = namespace ? namespaces.map((one) => tag(kind, 'namespace', one)) : [tag(kind)];
      const selector = parseSelector(labelSelector);
      const held = holding ? everHeld(places, holding) : candidatesFor(selector, (label) => everHeld(places, label));
      const all = name
        ? withKeys(namespaces.map((one) => storageKey({ ...type, namespace: one, name })))
        : held
          ? [...new Set(held)].filter(isCurrent)
          : withTags(markedFor?.map((mark) => tag(kind, 'mark', mark)) ?? places);
      return all.filter(
        (object) => (!namespace || namespaces.includes(identityOf(object).namespace)) && selects(selector, object),
      );
    },
    inNamespace: (namespace) => withTags([tag(ANY_KIND, 'namespace', namespace)]),
    kinds: (markedFor) =>
      firstBy(
        markedFor ? withTags(markedFor.map((mark) => tag(ANY_KIND, 'mark', mark))) : [...stored.values()],
        (object) => groupKind(identityOf(object)),
      )
        .map(identityOf)
        .map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespaced: namespace !== '' })),
    // A replaced CRD may no longer have the key.
    crds: (by, key) => withTags([tag(ANY_KIND, by, key)]).filter((crd) => CRD_KEYS[by](crd).includes(key)),
  };
}

/** What an object can be found by. */
function tagsOf(object: JsonMap): string[] {
  const kind = groupKind(identityOf(object));
  return [
    ...placeTags(object),
    tag(ANY_KIND, 'namespace', identityOf(object).namespace),
    ...marksOf(object).flatMap((mark) => [tag(kind, 'mark', mark), tag(ANY_KIND, 'mark', mark)]),
    ...crdTags(object),
  ];
}

function placeTags(object: JsonMap): string[] {
  const identity = identityOf(object);
  return [tag(groupKind(identity)), tag(groupKind(identity), 'namespace', identity.namespace)];
}

function crdTags(object: JsonMap): string[] {
  return Object.entries(isCrd(object) ? CRD_KEYS : {}).flatMap(([by, keysOf]) =>
    keysOf(object).map((key) => tag(ANY_KIND, by, key)),
  );
}

/** What may name the app that an object belongs to. Argo CD's label can have any key. */
function marksOf(object: JsonMap): string[] {
  return textsIn([mapAt(object, 'metadata', 'labels'), trackingIdOf(object)?.instance ?? null]);
}
