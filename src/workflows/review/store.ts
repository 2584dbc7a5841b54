// Objects by kind, by namespace and by the apps that may own them, so that the search for one app's objects reads no other app's.
import { trackingIdOf } from '../../appliers/argocd/tracking.ts';
import type { ListQuery } from '../../cluster/live-state.ts';
import { groupKind, identityOf, storageKey } from '../../model/object/identity.ts';
import { parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, mapAt, textsIn } from '../../model/object/value.ts';

export interface Store {
  /** By `objectKey`. */
  readonly get: (key: string) => JsonMap | undefined;
  readonly put: (object: JsonMap) => void;
  readonly remove: (key: string) => void;
  readonly select: (query: ListQuery & { readonly name?: string }) => JsonMap[];
  /** The objects of each kind, by `objectKey`. */
  readonly kinds: ReadonlyMap<string, ReadonlyMap<string, JsonMap>>;
}

export function createStore(objects: readonly JsonMap[]): Store {
  const kinds = new Map<string, Map<string, JsonMap>>();
  const ofKind = (key: string): Map<string, JsonMap> | undefined => kinds.get(key.slice(0, key.indexOf('\0')));
  // The keys of the objects that have been in a namespace or have had a mark, by their kind and that word.
  const [placed, marked] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  const keysIn = (index: typeof marked, kind: string, words: readonly string[]): string[] => [
    ...new Set(words.flatMap((word) => [...(index.get(`${kind} ${word}`) ?? [])])),
  ];
  const put = (object: JsonMap): void => {
    const identity = identityOf(object);
    const [key, kind] = [storageKey(identity), groupKind(identity)];
    const note = (index: typeof marked, word: string): void =>
      void index.set(`${kind} ${word}`, (index.get(`${kind} ${word}`) ?? new Set<string>()).add(key));
    kinds.set(kind, (kinds.get(kind) ?? new Map<string, JsonMap>()).set(key, object));
    note(placed, identity.namespace);
    for (const mark of marksOf(object)) note(marked, mark);
  };
  for (const object of objects) put(object);
  return {
    kinds,
    put,
    get: (key) => ofKind(key)?.get(key),
    remove: (key) => void ofKind(key)?.delete(key),
    select({ namespace = '', name, markedFor, labelSelector = '', ...type }) {
      const kind = groupKind(type);
      const stored = kinds.get(kind);
      const namespaces = [...new Set(['', namespace])];
      const keys = name
        ? namespaces.map((one) => storageKey({ ...type, namespace: one, name }))
        : markedFor
          ? keysIn(marked, kind, markedFor)
          : namespace && keysIn(placed, kind, namespaces);
      const all = keys
        ? keys.map((key) => stored?.get(key)).filter((one) => one !== undefined)
        : [...(stored?.values() ?? [])];
      const selector = parseSelector(labelSelector);
      const isThere = (object: JsonMap): boolean =>
        !namespace || !markedFor || namespaces.includes(identityOf(object).namespace);
      return all.filter((object) => isThere(object) && selects(selector, object));
    },
  };
}

/** What may name the app that an object belongs to. Argo CD's label can have any key. */
function marksOf(object: JsonMap): string[] {
  return textsIn([mapAt(object, 'metadata', 'labels'), trackingIdOf(object)?.instance ?? null]);
}
