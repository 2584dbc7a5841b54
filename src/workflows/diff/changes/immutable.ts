import { rulesFor } from '../../../model/apiserver/kinds/index.ts';
import { immutableChanges } from '../../../model/apiserver/validation/immutable.ts';
import { startsWith } from '../../../model/fields/path.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { type JsonMap, at, mapAt } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import type { Change } from './changes.ts';

/** Helm and Argo CD create a hook anew, and never update it. */
const HOOKS = ['helm.sh/hook', 'argocd.argoproj.io/hook'];

/** Marks the changes that the server refuses in an update of a built-in kind. Both sides are as it stores them. */
export function markImmutable(
  changes: readonly Change[],
  before: JsonMap,
  after: JsonMap,
  catalog: Catalog,
): readonly Change[] {
  const resource = changes.length ? catalog.find(identityOf(after)) : undefined;
  if (resource?.origin !== 'built-in' || HOOKS.some((key) => at(after, 'metadata', 'annotations', key))) return changes;
  const live = resource.kind === 'PersistentVolumeClaim' ? asBound(before) : before;
  const rules = rulesFor(resource);
  const updated = rules.update?.(after, live, resource.type, after) ?? after;
  const fixed = [...immutableChanges(updated, updated, live, resource), ...(rules.checkUpdate?.(updated, live) ?? [])]
    .filter(({ code }) => code === 'IMMUTABLE_FIELD')
    .map(({ path }) => path);
  if (!fixed.length) return changes;
  const isFixed = ({ path, type }: Change): boolean =>
    type !== 'equivalent' && fixed.some((one) => startsWith(path, one) || startsWith(one, path));
  return changes.map((change) => (isFixed(change) ? { ...change, immutable: true } : change));
}

/** A manifest has no status. A claim that is in use has a volume of its size, which may grow and not shrink. */
function asBound(claim: JsonMap): JsonMap {
  return { ...claim, status: { phase: 'Bound', capacity: mapAt(claim, 'spec', 'resources', 'requests') } };
}
