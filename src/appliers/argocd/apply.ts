// The requests of an Argo CD sync. It embeds kubectl, so most of them are kubectl's.
import { type Outcome, untouched } from '../../model/apiserver/requests.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { lastAppliedText } from '../../model/fields/last-applied.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, listAt, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { type Applier, type Flow, tryOnly } from '../flow.ts';
import { forcedDeletion } from '../gitops/force.ts';
import { NO_LAST_APPLIED, applyClientSide, withLastApplied } from '../kubectl/client-side.ts';
import { applyAndMigrate } from '../kubectl/server-side.ts';
import { ARGOCD_EXECUTABLE, ARGOCD_MANAGER } from '../recognize.ts';
import { create, foldUpdater, replaceEntries, update } from '../requests.ts';
import type { Application } from './application.ts';
import { HOOK_FINALIZER, hookOf, syncOrder } from './hooks.ts';
import { ignoredByRules, isInSync } from './ignore-differences.ts';
import { prepareForArgoCd } from './prepare.ts';
import { RBAC, reconcileRbac } from './rbac-reconcile.ts';
import { type Mode, modeOf } from './sync-options.ts';

const CLIENT_SIDE = { manager: ARGOCD_MANAGER, strict: false };

const FORCED_SERVER_SIDE: Outcome = {
  status: 'invalid',
  errors: [
    {
      code: 'OPTIONS_CONFLICT',
      message:
        'Argo CD refuses Force=true with ServerSideApply=true ("--force cannot be used with --server-side"); ' +
        'add Replace=true to recreate the object, or leave out one of the two',
    },
  ],
  caveats: [],
};

/** A sync of an Application. */
export function argoCdClient(app: Application): Applier {
  return {
    manager: ARGOCD_MANAGER,
    controller: { name: 'argocd', managers: [ARGOCD_MANAGER, ARGOCD_EXECUTABLE] },
    compare: syncOrder,
    ignored: (live) => ignoredByRules(app.ignore, live, app.options.includes('RespectIgnoreDifferences=true')),
    prepare: (manifest, live, catalog) => prepareForArgoCd(manifest, live, catalog, app),
    *apply(object, live, catalog) {
      if (hookOf(object)) return yield* runHook(object, live, catalog, app);
      const mode = modeOf(object, live, app);
      if (live && app.options.includes('ApplyOutOfSyncOnly=true')) {
        const tried = yield* tryOnly(
          mode.serverSide ? applyServerSide(object) : applyClientSide(object, live, catalog, CLIENT_SIDE),
        );
        if (tried.status === 'stored' && isInSync(tried.object, live, catalog, app.ignore)) return untouched(live);
      }
      return yield* sync(object, live, catalog, mode);
    },
  };
}

function* sync(object: JsonMap, found: JsonMap | undefined, catalog: Catalog, mode: Mode): Flow {
  const live = found && mode.serverSide && mode.migrateFrom ? yield* migrate(found, mode.migrateFrom) : found;
  if (mode.replace) return yield* replace(object, live, mode.force);
  if (mode.serverSide) return mode.force ? FORCED_SERVER_SIDE : yield* applyServerSide(object);
  if (object['apiVersion'] !== RBAC) return yield* patchOrForce(object, live, catalog, mode.force);

  const reconciled = yield* reconcileRbac(object, live, catalog, ARGOCD_EXECUTABLE);
  if (reconciled.status !== 'stored') return reconciled;
  const outcome = yield* patchOrForce(object, reconciled.object, catalog, mode.force);
  if (live && !lastAppliedText(live)) return outcome;
  // An object that the RBAC reconcile has just created has no old fields, so the missing annotation does not matter.
  return { ...outcome, caveats: outcome.caveats.filter((caveat) => caveat !== NO_LAST_APPLIED) };
}

function applyServerSide(object: JsonMap): Flow {
  return applyAndMigrate({ verb: 'apply', object, manager: ARGOCD_MANAGER, force: true });
}

function* migrate(live: JsonMap, updater: string): Flow<JsonMap> {
  const entries = entriesOf(live) ?? [];
  const folded = foldUpdater(entries, updater, ARGOCD_MANAGER);
  if (folded === entries) return live;
  const outcome = yield replaceEntries(live, folded, ARGOCD_EXECUTABLE);
  return outcome.status === 'stored' ? outcome.object : live;
}

function* replace(manifest: JsonMap, live: JsonMap | undefined, force: boolean): Flow {
  const object = lastAppliedText(manifest) ? withLastApplied(manifest) : manifest;
  // Argo CD never recreates a CRD or a Namespace, since deleting one would delete its objects too.
  const recreates = force && !isCrd(object) && object['kind'] !== 'Namespace';
  if (live && recreates) yield { verb: 'delete', because: 'Replace=true and Force=true are set' };
  return yield !live || recreates ? create(object, ARGOCD_EXECUTABLE) : update(object, live, ARGOCD_EXECUTABLE);
}

function* patchOrForce(object: JsonMap, live: JsonMap | undefined, catalog: Catalog, force: boolean): Flow {
  const patched = yield* applyClientSide(object, live, catalog, CLIENT_SIDE);
  const deletion = force && forcedDeletion(patched, 'patch', 'Force=true');
  if (!live || !deletion) return patched;
  yield deletion;
  const created = yield create(withLastApplied(object), ARGOCD_MANAGER);
  if (created.status !== 'stored') yield create(live, ARGOCD_MANAGER);
  return created;
}

/** Argo CD adds a finalizer to a hook, and removes it once it has seen the hook's result. */
function* runHook(object: JsonMap, found: JsonMap | undefined, catalog: Catalog, app: Application): Flow {
  const live = hookOf(object)?.deletedFirst ? undefined : found;
  if (found && !live) yield { verb: 'delete', because: 'it is a hook, which runs anew on each sync' };
  const others = (one: JsonMap): string[] =>
    listAt(one, 'metadata', 'finalizers').filter((name) => name !== HOOK_FINALIZER) as string[];
  const held = withAt(object, ['metadata', 'finalizers'], [...others(object), HOOK_FINALIZER]);
  const outcome = yield* sync(held, live, catalog, modeOf(object, live, app));
  if (outcome.status !== 'stored') return outcome;
  const patch = { metadata: { finalizers: others(outcome.object) } };
  return yield { verb: 'patch', type: 'merge', target: identityOf(object), patch, manager: ARGOCD_EXECUTABLE };
}
