import { type Notice, FieldwiseError } from '../../../model/errors/errors.ts';
import { type JsonMap, stringAt } from '../../../model/object/value.ts';
import { type Subject, subjectOf } from '../subject/subject.ts';
import { type Decision, type Repair, asStored } from './decision.ts';
import { type RepairedObject, preview } from './preview.ts';
import type { Recorded } from './record.ts';
import { type EntryStore, type WrittenBack, tryOut, writeBack } from './write-back.ts';

/** One object of a batch, as last read and decided. */
export interface Job {
  readonly subject: Subject;
  readonly decision: Decision;
  readonly shown: RepairedObject;
  readonly repair: Repair;
  /** What the applier sends next, if the user gave it. */
  readonly manifest?: JsonMap;
}

export interface BatchPorts {
  readonly store: EntryStore;
  /** Writes the undo record to disk, with exactly these objects. */
  readonly record: (objects: readonly Recorded[]) => void;
  /** Whether the user confirmed the preview. A repair that is decided again may then do no more than was shown. */
  readonly reviewed: boolean;
  /** Checked before each object. */
  readonly interrupted?: () => boolean;
  readonly onProgress?: (task: string, done: number, total: number) => void;
}

const MAX_ATTEMPTS = 10;

export async function decide(subject: Subject, repair: Repair, manifest?: JsonMap): Promise<Job> {
  const decision = asStored(subject, repair(subject));
  return { subject, repair, manifest, decision, shown: await preview(subject, decision, manifest) };
}

function recordOf({ subject, decision }: Job): Recorded {
  const uid = stringAt(subject.object, 'metadata', 'uid');
  return { ...subject.identity, uid, before: subject.holders, after: decision.entries };
}

/** Writes the pending jobs, one at a time. After an error that would fail every request, the rest stay pending. */
export async function carryOut(jobs: readonly Job[], ports: BatchPorts): Promise<RepairedObject[]> {
  const pending = jobs.filter(({ shown }) => shown.status === 'pending');
  const records = new Map(pending.map((job) => [job, recordOf(job)]));
  const save = (): void => ports.record([...records.values()]);
  const results = new Map<Job, RepairedObject>();
  save();
  for (const job of pending) {
    if (ports.interrupted?.()) break;
    try {
      const { shown, touched } = await writeWithRetries(job, ports, (again) => {
        records.set(job, recordOf(again));
        save();
      });
      results.set(job, shown);
      if (!touched) records.delete(job);
    } catch (error) {
      if (!(error instanceof FieldwiseError)) throw error;
      results.set(job, { ...job.shown, status: 'unknown', errors: [{ code: error.code, message: error.message }] });
      break;
    }
    ports.onProgress?.('Repairing', results.size, pending.length);
  }
  for (const job of pending) if (!results.has(job)) records.delete(job);
  try {
    if (records.size < pending.length) save();
  } catch (error) {
    // The record with the unwritten objects still in it undoes the batch too, and the results must still be reported.
    if (!(error instanceof FieldwiseError)) throw error;
  }
  return jobs.map((job) => results.get(job) ?? job.shown);
}

async function writeWithRetries(
  first: Job,
  { store, reviewed }: BatchPorts,
  recordAgain: (job: Job) => void,
): Promise<{ readonly shown: RepairedObject; readonly touched: boolean }> {
  let job = first;
  let tried = false;
  const end = (status: RepairedObject['status'], reason?: Notice, touched = false) => ({
    shown: { ...job.shown, status, errors: reason ? [reason] : job.shown.errors },
    touched,
  });
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const { subject, decision } = job;
    const trial: WrittenBack | undefined = tried ? undefined : await tryOut(subject, decision.entries, store);
    tried = !trial || trial.status === 'done';
    const answer = trial && !tried ? trial : await writeBack(subject, decision.entries, store);
    if (answer.status === 'done') return end('done', undefined, true);
    if ('reason' in answer) return end(answer.status, answer.reason, answer.touched);

    const found = await store.read(subject.identity);
    if (found.status === 'unknown') return end('failed', found.reason);
    if (found.status === 'absent' || stringAt(found.object, 'metadata', 'uid') !== recordOf(first).uid)
      return end('failed', { code: 'OBJECT_GONE', message: 'the object was deleted in the meantime' });
    job = await decide(subjectOf(found.object, subject), job.repair, job.manifest);
    if (job.shown.status !== 'pending') return end(job.shown.status);
    if (reviewed && goesBeyond(job.shown, first.shown)) {
      const message = 'the object changed, and the repair would now do more than was shown; run it again';
      return end('failed', { code: 'CHANGED_SINCE_SHOWN', message });
    }
    recordAgain(job);
  }
  return end('failed', {
    code: 'KEEPS_CHANGING',
    message: `another writer changed the object first ${MAX_ATTEMPTS} times in a row`,
  });
}

function goesBeyond(now: RepairedObject, shown: RepairedObject): boolean {
  const effects = ({ moves, nextApply }: RepairedObject): string[] => [
    ...moves.flatMap(({ manager, gains }) => gains.map(({ field }) => `${manager}\0${field}`)),
    ...(nextApply?.changes ?? []).map(({ field }) => field),
  ];
  const agreed = new Set(effects(shown));
  return effects(now).some((effect) => !agreed.has(effect));
}
