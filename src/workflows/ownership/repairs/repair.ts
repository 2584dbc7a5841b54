import type { Notice } from '../../../model/errors/errors.ts';
import { isNone } from '../../../model/fields/field-set.ts';
import { countBy } from '../../../model/object/group-by.ts';
import { type Identity, storageKey } from '../../../model/object/identity.ts';
import { commandLine } from '../../../model/text/shell-line.ts';
import { type RepairReport, redactRepair } from '../../redact/ownership.ts';
import type { Redacted } from '../../redact/redacted.ts';
import type { RepairRequest } from '../advice/commands.ts';
import { type OwnershipInput, describeAll, nextManifests, noSuchField, subjectsOf } from '../ownership.ts';
import { rootsNamed } from '../subject/places.ts';
import { type BatchPorts, type Job, carryOut, decide } from './batch.ts';
import type { Repair } from './decision.ts';
import { type RepairedObject, STATUSES } from './preview.ts';
import type { Recorded, UndoRecord } from './record.ts';
import { repairFor } from './request.ts';
import { undo } from './undo.ts';

export interface CommitPorts extends Omit<BatchPorts, 'record'> {
  /** Stores the undo record, and returns where it is. With no objects it removes the record. */
  readonly record: (objects: readonly Recorded[]) => string | undefined;
}

/** A repair that has been decided, and not written. */
export interface Proposal {
  readonly report: Redacted<RepairReport>;
  readonly commit: (ports: CommitPorts) => Promise<Redacted<RepairReport>>;
}

interface RepairInput extends OwnershipInput {
  readonly request: RepairRequest;
}

/** What a takeover, a disown or a migration would do to these objects. */
export async function proposeRepair(input: RepairInput): Promise<Proposal> {
  const { request, clusterState } = input;
  const { subjects, caveats } = await subjectsOf(input);
  for (const field of 'fields' in request ? request.fields : [])
    if (subjects.every((subject) => isNone(rootsNamed([field], subject)))) throw noSuchField(field, subjects);

  const manifestOf = nextManifests(subjects, input);
  const jobs: Job[] = [];
  for (const subject of subjects) {
    jobs.push(await decide(subject, repairFor(request), manifestOf(subject)));
    clusterState.onProgress?.('Deciding', jobs.length, subjects.length);
  }
  const unknownManagers = (request.command === 'takeover' ? request.from : [])
    .filter((name) => !subjects.some(({ holders }) => holders.some(({ manager }) => manager === name)))
    .map((name): Notice => ({ code: 'NO_SUCH_MANAGER', message: `${name} owns nothing in ${describeAll(subjects)}` }));
  return proposal(request.command, jobs, [], [...caveats, ...unknownManagers], input);
}

/** What undoing a recorded repair would do to its objects as they are now. */
export async function proposeUndo(record: UndoRecord, input: Omit<OwnershipInput, 'objects'>): Promise<Proposal> {
  const answers = await input.clusterState.live.read(record.objects);
  const objects = answers.flatMap((found) => (found.status === 'found' ? [found.object] : []));
  const { subjects, caveats } = await subjectsOf({ ...input, objects });
  const byKey = new Map(subjects.map((subject) => [storageKey(subject.identity), subject]));
  const jobs: Job[] = [];
  const missing: RepairedObject[] = [];
  for (const [index, recorded] of record.objects.entries()) {
    const [subject, found] = [byKey.get(storageKey(recorded)), answers[index]];
    const repair: Repair = (current) => undo(current, recorded);
    if (subject) jobs.push(await decide(subject, repair));
    else missing.push(unread(recorded, found?.status === 'unknown' ? found.reason : undefined));
  }
  return proposal('undo', jobs, missing, caveats, input);
}

function unread({ apiVersion, kind, namespace, name }: Identity, reason: Notice | undefined): RepairedObject {
  const bare = { apiVersion, kind, namespace, name, moves: [], steps: [], errors: [], caveats: [], sensitive: false };
  return reason
    ? { ...bare, status: 'failed', errors: [reason] }
    : { ...bare, status: 'unchanged', caveats: [{ code: 'OBJECT_GONE', message: 'the object no longer exists' }] };
}

function proposal(
  command: RepairReport['command'],
  jobs: readonly Job[],
  missing: readonly RepairedObject[],
  caveats: readonly Notice[],
  input: Omit<OwnershipInput, 'objects'>,
): Proposal {
  const report = (decided: readonly RepairedObject[], record?: string): Redacted<RepairReport> => {
    const objects = [...decided, ...missing];
    const summary = countBy(STATUSES, objects, ({ status }) => status);
    const words = ['fieldwise', 'undo', record ?? '', ...(input.clusterFlags ?? [])];
    const way = record === undefined ? undefined : { record, command: commandLine(words) };
    return redactRepair({ kind: 'repair', formatVersion: 1, command, summary, undo: way, caveats, objects }, input);
  };
  return {
    report: report(jobs.map(({ shown }) => shown)),
    async commit(ports) {
      let record: string | undefined;
      const objects = await carryOut(jobs, { ...ports, record: (list) => void (record = ports.record(list)) });
      return report(objects, record);
    },
  };
}
