import type { Apply } from '../../model/apiserver/requests.ts';
import { type Entry, entriesOf } from '../../model/fields/entries.ts';
import { has } from '../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS, LAST_APPLIED_PATH } from '../../model/fields/last-applied.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, withAt } from '../../model/object/value.ts';
import type { Applier, Flow } from '../flow.ts';
import { LAST_APPLIED_MANAGER } from '../managers/roles.ts';
import { foldUpdater, replaceEntries } from '../requests.ts';

/** `kubectl apply --server-side`. */
export function kubectlServerSide(manager: string, force: boolean): Applier {
  return {
    manager,
    discoversOnce: true,
    apply: (object) => applyAndPreviewForce({ verb: 'apply', object, manager, force }),
  };
}

/** After a conflict, `attempted` must show the forced apply together with its migration, which deletes dropped fields. */
function* applyAndPreviewForce(request: Apply): Flow {
  const outcome = yield* applyAndMigrate(request);
  if (outcome.status !== 'conflict' || !lastAppliedOwners(entriesOf(outcome.attempted) ?? [], 'Update').length)
    return outcome;
  const forced = yield* applyAndMigrate({ ...request, force: true });
  return forced.status === 'stored' ? { ...outcome, attempted: forced.object } : outcome;
}

/** An apply, and then kubectl's migration of whatever client-side apply still owns. */
export function* applyAndMigrate(request: Apply): Flow {
  const applied = yield request;
  if (applied.status !== 'stored' || at(applied.object, ...LAST_APPLIED_PATH) === undefined) return applied;

  // After the migration the applier would own the annotation and prune it, so kubectl first gives it a second owner.
  const saving = request.manager === 'kubectl' ? saveLastApplied(applied.object) : undefined;
  const saved = saving ? yield saving : applied;
  if (saved.status !== 'stored') return applied;

  const entries = entriesOf(saved.object) ?? [];
  const updaters = lastAppliedOwners(entries, 'Update').map((entry) => entry.manager);
  const folded = updaters.reduce((rest, updater) => foldUpdater(rest, updater, request.manager), entries);
  if (folded === entries) return saved;
  const migrated = yield replaceEntries(saved.object, folded, request.manager);
  if (migrated.status !== 'stored') return saved;

  const pruned = yield request;
  if (pruned.status === 'stored') return pruned;
  const message =
    'kubectl applies a second time to finish its move from client-side apply, and that request is refused; ' +
    'kubectl only warns, but the next apply will fail';
  return { ...migrated, caveats: [{ code: 'MIGRATION_UNFINISHED', message }] };
}

function saveLastApplied(object: JsonMap): Apply | undefined {
  const text = at(object, ...LAST_APPLIED_PATH);
  if (text === undefined || lastAppliedOwners(entriesOf(object) ?? [], 'Apply').length) return undefined;
  const { apiVersion, kind, name, namespace } = identityOf(object);
  const identity = { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
  return { verb: 'apply', object: withAt(identity, LAST_APPLIED_PATH, text), manager: LAST_APPLIED_MANAGER };
}

function lastAppliedOwners(entries: readonly Entry[], operation: Entry['operation']): Entry[] {
  return entries.filter((entry) => entry.operation === operation && has(entry.fields, LAST_APPLIED_KEYS));
}
