// Kustomize names a generated ConfigMap or Secret by its content, so an edit to it is planned as a new object.
import { type Manifest, identityOf, storageKey } from '../../model/object/identity.ts';
import { withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { filterChanges } from '../diff/changes/filter.ts';
import type { Filter } from '../plan/filter.ts';
import type { PlannedObject } from '../plan/result.ts';
import { compared } from './change.ts';
import { lastingObjects } from './manifests.ts';
import type { Pair } from './pairs.ts';

const HASH = /-[24-9bcdfghkmt]{10}$/;

function isGenerated({ action, kind, name }: PlannedObject): boolean {
  return action === 'create' && /^(?:ConfigMap|Secret)$/.test(kind) && HASH.test(name);
}

/** Each new generated object gets the changes from the one whose place it takes. */
export function withGeneratedChanges(
  entries: readonly PlannedObject[],
  { before, after }: Pair,
  catalog: Catalog,
  { ignore }: Filter,
): PlannedObject[] {
  if (!entries.some(isGenerated)) return [...entries];
  const [now, old] = [lastingObjects(after), lastingObjects(before)];
  const stemOf = ({ object }: Manifest): string => {
    const identity = identityOf(object);
    return storageKey({ ...identity, name: identity.name.replace(HASH, '-') });
  };
  const gone = [...old].flatMap(([key, manifest]) => (now.has(key) ? [] : manifest));
  return entries.map((entry) => {
    const manifest = isGenerated(entry) && now.get(storageKey(entry));
    const former = manifest && gone.find((one) => stemOf(one) === stemOf(manifest));
    if (!former) return entry;
    const renamed = { ...former, object: withAt(former.object, ['metadata', 'name'], entry.name) };
    const message = `it takes the place of ${identityOf(former.object).name}, and is compared with that`;
    const all = compared({ manifest, former: renamed }, catalog).changes;
    const { changes, hidden } = filterChanges(all, { ignore }, renamed.object, manifest.object);
    return {
      ...entry,
      changes,
      hiddenChanges: hidden,
      sensitive: entry.sensitive || !!former.sensitive,
      caveats: [...entry.caveats, { code: 'REPLACES_GENERATED', message }],
    };
  });
}
