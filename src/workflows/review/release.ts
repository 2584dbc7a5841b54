// A chart's install or upgrade, by helm-controller or by Helm itself.
import { chooseClient } from '../../appliers/choose.ts';
import { type History, readReleases } from '../../appliers/helm/history.ts';
import { upgradeOf } from '../../appliers/helm/operation.ts';
import type { ReadableRecord } from '../../appliers/helm/record.ts';
import { storedRendering } from '../../appliers/helm/rendering.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { at, equal, stringAt } from '../../model/object/value.ts';
import { firstOf } from '../../model/text/words.ts';
import { planRequest } from '../helm/revision/plan.ts';
import type { Spared } from '../helm/result.ts';
import { ABSENT, afterWrites } from '../helm/revision/state.ts';
import { withWarnings } from '../plan/explain/warnings.ts';
import type { PlannedObject } from '../plan/result.ts';
import type { App } from '../repository/app.ts';
import { helmFlagsOf, storageNamespace } from '../repository/applier.ts';
import { planRemoval } from './removal.ts';
import { type SyncContext, type Synced, applyWith, deletedKeys, joinSynced } from './sync.ts';

type Release = NonNullable<App['release']>;

const SPARED: Readonly<Record<Spared['reason'], string>> = {
  keep: 'it has helm.sh/resource-policy: keep',
  failure: 'Helm deletes nothing unless all its writes succeed',
  orphan: 'a failed revision created it',
};

export async function syncRelease(
  after: App,
  release: Release,
  before: App | undefined,
  context: SyncContext,
): Promise<Synced> {
  const { clusterState, unpack } = context;
  if (before?.definition && before.release && whereStored(before) !== whereStored(after)) {
    const removal = await planRemoval(before, clusterState);
    const rest = afterWrites(clusterState, new Map(deletedKeys(removal).map((key) => [key, ABSENT])));
    const message = "the release's name or namespace changes, so Flux uninstalls it and installs it anew";
    const install = await syncRelease(after, release, undefined, { ...context, clusterState: rest });
    return joinSynced([{ ...removal, warnings: [{ code: 'REINSTALLED', message }] }, install]);
  }

  const { name, namespace, rendering } = release;
  const found =
    unpack && (await readReleases({ live: clusterState.live, unpack }, { name, namespace: storageNamespace(after) }));
  const history: History = found ? (found.histories[0] ?? []) : before ? [recordOf(before, release)] : [];
  const operation = upgradeOf({ name, namespace }, history);
  const old = !operation.base
    ? []
    : found
      ? storedRendering(operation.base).objects
      : (before?.release?.rendering.objects ?? []);
  const crds = operation.kind === 'upgrade' ? await upgradeCrds(after, before, context) : joinSynced([]);
  const newCrds = crds.objects.flatMap(({ result }) => (result ? [result] : []));
  const { plan } = await planRequest(
    { history, operation, rendering, old, abandoned: [], flags: helmFlagsOf(after, operation.kind) },
    { ...clusterState, schemasFor: (objects) => clusterState.schemasFor([...newCrds, ...objects]) },
  );
  const listed = new Set(plan.objects.map(storageKey));
  const hooks = new Map(
    plan.hooks.filter((hook) => !listed.has(storageKey(hook))).map((hook) => [storageKey(hook), hook]),
  );
  const synced: Synced = {
    objects: [...plan.objects, ...hooks.values()].map(withLossAsWarning),
    leftBehind: plan.leftBehind.map(({ reason, ...object }) => ({ ...object, because: SPARED[reason] })),
    warnings: [],
    caveats: [
      ...(found?.caveats ?? []),
      ...plan.caveats,
      ...(at(after.definition?.object, 'spec', 'suspend') ? [SUSPENDED] : []),
    ],
  };
  return joinSynced([crds, synced]);
}

const SUSPENDED: Notice = {
  code: 'SUSPENDED',
  message: 'the HelmRelease is suspended, so none of this happens until it is resumed',
};

/** No person watches this upgrade, so what `helm plan` has as a caveat is a warning. */
function withLossAsWarning(object: PlannedObject): PlannedObject {
  return withWarnings({ ...object, caveats: object.caveats.filter(({ code }) => code !== 'DELETES_CONTENTS') });
}

function whereStored(app: App): string {
  return [app.release?.name, app.release?.namespace, storageNamespace(app)].join('/');
}

/** The record of the base's install. */
function recordOf(before: App, { name, namespace }: Release): ReadableRecord {
  return {
    storage: 'Secret',
    storageNamespace: storageNamespace(before),
    record: `sh.helm.release.v1.${name}.v1`,
    release: name,
    namespace,
    revision: 1,
    status: 'deployed',
    statusLabel: 'deployed',
    writers: [],
    recordedMethod: helmFlagsOf(before, 'install').serverSide === 'false' ? 'csa' : 'ssa',
    content: {},
  };
}

/** Helm leaves `crds/` alone in an upgrade. Flux writes them first, if it is told to. */
async function upgradeCrds(after: App, before: App | undefined, { clusterState }: SyncContext): Promise<Synced> {
  const former = new Map(before?.release?.rendering.crds.map(({ object }) => [objectKey(object), object]));
  const changed = (after.release?.rendering.crds ?? []).filter(
    ({ object }) => !equal(former.get(objectKey(object)), object),
  );
  const policy = stringAt(after.definition?.object, 'spec', 'upgrade', 'crds');
  const isWritten = ({ object }: Manifest): boolean =>
    policy === 'CreateReplace' || (policy === 'Create' && !former.has(objectKey(object)));
  const client = chooseClient({ client: 'api', fieldManager: HELM_CONTROLLER, forceConflicts: true });
  const synced = changed.some(isWritten)
    ? await applyWith(client, changed.filter(isWritten), [], clusterState)
    : joinSynced([]);
  const skipped = changed.filter((one) => !isWritten(one)).map(({ object }) => identityOf(object).name);
  if (!skipped.length) return synced;
  const advice = after.definition ? 'set spec.upgrade.crds: CreateReplace' : 'apply them first';
  const message = `the upgrade does not write the changes in crds/ (${firstOf(skipped, 3)}); ${advice}`;
  return { ...synced, warnings: [{ code: 'CRDS_NOT_UPGRADED', message }] };
}
