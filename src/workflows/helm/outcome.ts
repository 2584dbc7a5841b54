import type { History } from '../../appliers/helm/history.ts';
import { releaseOf } from '../../appliers/helm/marks.ts';
import { chooseMethod } from '../../appliers/helm/method.ts';
import { upgradePrecedent } from '../../appliers/helm/operation.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { valueAt } from '../../model/fields/path.ts';
import { type Identity, identityOf } from '../../model/object/identity.ts';
import { listAt } from '../../model/object/value.ts';
import type { Planned } from '../plan/planned.ts';
import type { PlannedObject } from '../plan/result.ts';
import type { Rehearsal } from './rehearse.ts';
import type { ReleaseOutcome } from './result.ts';
import type { Revision } from './revision.ts';
import { liveIn } from './state.ts';

const NOT_REACHED: Notice = { code: 'NOT_REACHED', message: 'Helm stops before it writes this object' };

function isWrite({ action, ownershipChanges }: PlannedObject): boolean {
  return action === 'create' || action === 'update' || action === 'delete' || ownershipChanges.length > 0;
}

/** The plan's objects: the prelude, the manifest's and the deletions. */
export function plannedObjects({ planned, reached, deletions }: Rehearsal): Planned[] {
  const noted = planned.map((one): Planned => {
    const { object, attempt } = one;
    const caveats = reached.has(one) || !isWrite(object) ? object.caveats : [NOT_REACHED, ...object.caveats];
    // Helm's migrated entry also owns the server's defaults, which are not reported unless the old chart had them.
    const retained = object.retained.filter(
      ({ reason, path }) =>
        (reason !== 'default' && reason !== 'restored') || valueAt(attempt.previous, path) !== undefined,
    );
    return { ...one, object: { ...object, caveats, retained } };
  });
  return [...noted, ...deletions];
}

export function outcomeOf(revision: Revision, rehearsal: Rehearsal, history: History): ReleaseOutcome {
  const { release } = revision;
  const { status, errors, reached, deletions, folded } = rehearsal;
  // A failed rollback marks the latest revision as superseded, even if that was the deployed one.
  const candidates = release.operation === 'rollback' && status === 'failed' ? history.slice(0, -1) : history;
  const deployed = candidates.findLast((record) => record.statusLabel === 'deployed')?.revision;
  const written = [...reached, ...deletions].filter(({ object }) => isWrite(object));
  return {
    status,
    errors,
    deployedRevision: status === 'deployed' ? release.revision : status === 'unknown' ? undefined : deployed,
    nextMethod:
      status === 'refused' ? chooseMethod('auto', upgradePrecedent(history), 'latest').method : release.method,
    written: written.map(({ attempt }): Identity => identityOf(attempt.manifest.object)),
    folded: folded.map((object) => ({
      ...identityOf(object),
      managedFields: listAt(object, 'metadata', 'managedFields'),
    })),
    waysOut: [],
  };
}

/** What is not known about the revision as a whole. */
export function caveatsOn(revision: Revision, { hooks, caveats }: Rehearsal, history: History): Notice[] {
  const { release, objects, state } = revision;

  const owners = objects.map(({ object }) => releaseOf(liveIn(state, object) ?? {}));
  const isUnrecorded = !history.length && owners.some((owner) => owner?.name === release.name);
  const waits = hooks.some(({ kind, runs }) => runs && (kind === 'Job' || kind === 'Pod'));
  return [
    ...revision.caveats,
    ...history.flatMap((record) => record.problem ?? []),
    ...(isUnrecorded ? [NO_RECORD] : []),
    ...(waits ? [HOOKS_MAY_FAIL] : []),
    ...caveats,
  ];
}

const NO_RECORD: Notice = {
  code: 'NO_RELEASE_RECORD',
  message:
    'live objects name this release, but no record of it was found, so this is the plan for an install; ' +
    "if it exists, give as -n the namespace of its records (Flux's storageNamespace), or add them to --live",
};

const HOOKS_MAY_FAIL: Notice = {
  code: 'HOOKS_NOT_RUN',
  message:
    'the hooks were not run: one may fail, and so fail the release, or change the objects before Helm writes them',
};
