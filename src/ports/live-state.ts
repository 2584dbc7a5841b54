import type { Notice } from '../manifest/errors.ts';
import { type Identity, type Manifest, identityOf, storageKey } from '../manifest/identity.ts';
import { type JsonMap, listAt } from '../manifest/value.ts';

/** What is stored under one name. An object that could not be read is `unknown`, and never `absent`. */
export type Found =
  | { readonly status: 'found'; readonly object: JsonMap; readonly caveats: readonly Notice[] }
  | { readonly status: 'absent' }
  | { readonly status: 'unknown'; readonly reason: Notice };

/** The objects that a cluster holds, or held when they were saved. */
export interface LiveState {
  /** One answer for each identity, in order. An object may come in another API version than was asked for. */
  readonly read: (identities: readonly Identity[]) => Promise<readonly Found[]>;
}

const NO_MANAGED_FIELDS: Notice = {
  code: 'NO_MANAGED_FIELDS',
  message:
    'the live object does not say who owns its fields, so the conflicts and removals here may be wrong; ' +
    'save it again with: kubectl get -o yaml --show-managed-fields',
};

/** Live state from saved objects. `place` gives each its namespace, as it does for the manifests. */
export function savedState(saved: readonly Manifest[], place: (object: JsonMap) => JsonMap): LiveState {
  const objects = new Map(saved.map(({ object }) => place(object)).map((one) => [storageKey(identityOf(one)), one]));
  const find = (identity: Identity): Found => {
    const object = objects.get(storageKey(identity));
    if (!object) return { status: 'absent' };
    const tracked = listAt(object, 'metadata', 'managedFields').length > 0;
    return { status: 'found', object, caveats: tracked ? [] : [NO_MANAGED_FIELDS] };
  };
  return { read: (identities) => Promise.resolve(identities.map(find)) };
}
