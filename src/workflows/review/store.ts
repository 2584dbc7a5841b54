// Objects by kind and by the apps that may own them, so that the search for one app's objects reads no other app's.
import { trackingIdOf } from '../../appliers/argocd/tracking.ts';
import type { ListQuery } from '../../cluster/live-state.ts';
import { groupKind, identityOf, objectKey } from '../../model/object/identity.ts';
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
  // The keys of the objects that have had a mark, by kind and mark.
  const marked = new Map<string, Set<string>>();
  const put = (object: JsonMap): void => {
    const [key, kind] = [objectKey(object), groupKind(identityOf(object))];
    kinds.set(kind, (kinds.get(kind) ?? new Map<string, JsonMap>()).set(key, object));
    for (const mark of marksOf(object))
      marked.set(`${kind} ${mark}`, (marked.get(`${kind} ${mark}`) ?? new Set<string>()).add(key));
  };
  for (const object of objects) put(object);
  return {
    kinds,
    put,
    get: (key) => ofKind(key)?.get(key),
    remove: (key) => void ofKind(key)?.delete(key),
    select({ namespace, name, markedFor, labelSelector = '', ...type }) {
      const kind = groupKind(type);
      const stored = kinds.get(kind);
      const keys = markedFor && new Set(markedFor.flatMap((mark) => [...(marked.get(`${kind} ${mark}`) ?? [])]));
      const all = keys
        ? [...keys].map((key) => stored?.get(key)).filter((one) => one !== undefined)
        : [...(stored?.values() ?? [])];
      const selector = parseSelector(labelSelector);
      return all.filter((object) => {
        const identity = identityOf(object);
        const isThere = !namespace || ['', namespace].includes(identity.namespace);
        return isThere && (!name || identity.name === name) && selects(selector, object);
      });
    },
  };
}

/** What may name the app that an object belongs to. Argo CD's label can have any key. */
function marksOf(object: JsonMap): string[] {
  return textsIn([mapAt(object, 'metadata', 'labels'), trackingIdOf(object)?.instance ?? null]);
}
