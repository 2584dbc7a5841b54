import { FieldwiseError } from '../../model/errors/errors.ts';
import { commandAt } from './commands.ts';
import type { ReleaseName } from './marks.ts';
import { type ReadableRecord, type ReleaseRecord, remedyFor } from './record.ts';

/** What Helm would do with a release, and the revisions that it would read. */
export interface Operation {
  readonly kind: 'install' | 'upgrade' | 'rollback';
  readonly release: ReleaseName;
  /** The revision that it would store. */
  readonly revision: number;
  /** The revision whose manifest is the old one. An install has none. */
  readonly base?: ReadableRecord;
  /** The revision whose method `--server-side=auto` follows. For a rollback, it is the target revision. */
  readonly precedent?: ReadableRecord;
}

/** `helm upgrade --install`, given the release's records from the oldest to the latest. */
export function upgradeOf(name: ReleaseName, history: readonly ReleaseRecord[]): Operation {
  if (!history.length) return { kind: 'install', release: name, revision: 1 };
  const latest = readable(history.at(-1) as ReleaseRecord);
  const next = { release: { name: name.name, namespace: latest.namespace }, revision: latest.revision + 1 };
  if (latest.status === 'uninstalled') return { kind: 'install', ...next };
  const base = upgradeBase(history, latest);
  if (!base) {
    throw new FieldwiseError(
      'RELEASE_PENDING',
      `revision ${latest.revision} of the release ${name.name} is ${latest.status}, so Helm refuses to upgrade it`,
      { hint: unblock(history) },
    );
  }
  return { kind: 'upgrade', ...next, base: readable(base), precedent: latest };
}

/** `helm rollback`. Revision 0 is the one before the latest. */
export function rollbackOf(name: ReleaseName, history: readonly ReleaseRecord[], revision: number): Operation {
  if (!history.length) throw noSuchRelease(name);
  const latest = readable(history.at(-1) as ReleaseRecord);
  const wanted = revision || latest.revision - 1;
  const target = history.find((one) => one.revision === wanted);
  if (!target) {
    const pruned = wanted > 0 && wanted < latest.revision;
    const why = pruned ? ': it has been pruned, as Helm keeps only the last few (--history-max)' : '';
    const others = `Its revisions are ${history.map((one) => one.revision).join(', ')}.`;
    throw new FieldwiseError('NO_SUCH_REVISION', `the release ${name.name} has no revision ${wanted}${why}`, {
      hint: `${others} Choose one of them, or plan an upgrade to the chart and values that you want back.`,
    });
  }
  const release = { name: name.name, namespace: latest.namespace };
  return { kind: 'rollback', release, revision: latest.revision + 1, base: latest, precedent: readable(target) };
}

/** The revision whose method the next upgrade follows; none if that would be an install. */
export function upgradePrecedent(history: readonly ReleaseRecord[]): ReadableRecord | undefined {
  const latest = history.at(-1);
  return latest && !latest.problem && latest.status !== 'uninstalled' ? latest : undefined;
}

/** The latest revision that was deployed successfully. */
export function lastGood(history: readonly ReleaseRecord[]): ReadableRecord | undefined {
  return history
    .filter((record) => !record.problem)
    .findLast(({ status }) => status === 'deployed' || status === 'superseded');
}

export function noSuchRelease({ name, namespace }: ReleaseName): FieldwiseError {
  return new FieldwiseError('NO_SUCH_RELEASE', `there is no release ${name}${namespace && ` in ${namespace}`}`, {
    hint:
      'List them with: fieldwise helm status -A. Give as -n the namespace that holds its records; with --live, ' +
      'they must be among the saved objects. To plan an install, give a chart or --manifest.',
  });
}

/** The revision that an upgrade starts from. Undefined if Helm refuses, as an operation has not ended. */
export function upgradeBase(history: readonly ReleaseRecord[], latest: ReleaseRecord): ReleaseRecord | undefined {
  if (latest.status.startsWith('pending-')) return undefined;
  if (latest.status === 'deployed') return latest;
  const deployed = history.findLast(({ statusLabel }) => statusLabel === 'deployed');
  return deployed ?? (['failed', 'superseded'].includes(latest.status) ? latest : undefined);
}

/** The revision that a stuck release is rolled back to. Without one, only an uninstall frees it. */
export function unblockingRevision(history: readonly ReleaseRecord[]): ReadableRecord | undefined {
  return history.at(-1)?.status === 'uninstalling' ? undefined : lastGood(history);
}

/** A rollback that has been planned. It has no `effects` if it fails or its pods are refused. */
export interface RehearsedRollback {
  readonly effects?: string;
}

/** Advice for a release that is stuck in a pending state. */
export function unblock(history: readonly ReleaseRecord[], rehearsed?: RehearsedRollback): string {
  const latest = history.at(-1) as ReleaseRecord;
  const { release } = latest;
  const good = unblockingRevision(history);
  const wait = 'Wait for that operation to end. If it was interrupted,';
  if (!good)
    return `${wait} this deletes the release with its objects, claims included: ${commandAt(latest, 'helm', 'uninstall', release)}`;
  const revision = String(good.revision);
  const preview = commandAt(latest, 'fieldwise', 'helm', 'plan', release, '--rollback', revision);
  const command = commandAt(latest, 'helm', 'rollback', release, revision);
  if (!rehearsed) return `${wait} see what a rollback would change with ${preview}, and then run: ${command}`;
  return rehearsed.effects
    ? `${wait} roll back (then ${rehearsed.effects}): ${command}`
    : `${wait} it needs a rollback, which is refused or cannot be planned. See why: ${preview}`;
}

function readable(record: ReleaseRecord): ReadableRecord {
  if (!record.problem) return record;
  throw new FieldwiseError(record.problem.code, record.problem.message, { hint: remedyFor(record) });
}
