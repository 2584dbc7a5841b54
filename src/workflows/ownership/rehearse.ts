// Follows advice on the model: the repairs that it prints, and then the next apply of the object's applier.
import type { Applier } from '../../appliers/flow.ts';
import { type Holder, withRole } from '../../appliers/managers/roles.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { withEntries } from '../../model/fields/entries.ts';
import { NONE, setOf } from '../../model/fields/field-set.ts';
import { keysOf } from '../../model/fields/fields-v1.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import { type Rehearsal, rehearseClient, rehearsed } from '../plan/explain/rehearsal.ts';
import type { Basis, DraftStep, Fix, Step, StepResult } from './advice.ts';
import { manifestOfApplier } from './extract.ts';
import { withoutFields } from './pick.ts';
import { clientFor, withoutReplace } from './policy.ts';
import { asStored } from './repairs/decision.ts';
import { repairFor } from './repairs/request.ts';
import { type Subject, applierNamed, subjectOf } from './subject.ts';

/** An object, who applies it and how, and what that applier sends next. */
export interface Situation {
  readonly subject: Subject;
  readonly manager: string;
  readonly client: Applier;
  readonly manifest: JsonMap;
  readonly basis: Basis;
}

/** A fix that works, and what it leaves for the next one. */
interface Followed {
  readonly steps: readonly Step[];
  readonly after: Situation;
}

/** Why a fix is not offered. */
interface Rejected {
  readonly steps: readonly [];
  readonly reason: Notice;
}

export function situationOf(subject: Subject, applier: Holder, given?: JsonMap): Situation {
  const known = given ? ({ basis: 'manifest', manifest: given } as const) : manifestOfApplier(applier, subject);
  return { subject, manager: applier.manager, client: clientFor(applier, subject), ...known };
}

export function rehearseNextApply({ subject, client, manifest }: Situation): Promise<Rehearsal> {
  return rehearseClient(subject, client, manifest);
}

/** A manifest from which the fields at these paths have been dropped. A Secret's key may be there as stringData. */
export function dropping(manifest: JsonMap, paths: readonly Path[], { type }: Subject): JsonMap {
  const spellings = paths.flatMap((path) => (path[0] === 'data' ? [path, path.with(0, 'stringData')] : [path]));
  return withoutFields(manifest, setOf(spellings.map((path) => keysOf(path))), type);
}

/** The first of the fixes that works, with its results. If none does, why the last one fails. */
export async function rehearseFixes(fixes: readonly Fix[], start: Situation): Promise<Followed | Rejected> {
  let last = rejected({ code: 'NO_FIX', message: 'there is none to try' });
  for (const fix of fixes) {
    const tried = await follow(fix, start);
    if (!('reason' in tried)) return tried;
    last = tried;
  }
  return last;
}

/** The caveat for advice that is left out because its rehearsal failed. */
export function withheld({ field, message }: Notice): Notice {
  const reason = field ? `${field} ${message}` : message;
  return { code: 'NO_FIX', message: `no fix is offered, since the usual one fails on this object: ${reason}` };
}

function rejected(reason: Notice): Rejected {
  return { steps: [], reason };
}

async function follow({ steps: drafts, keeps = [], clears = [] }: Fix, start: Situation): Promise<Followed | Rejected> {
  const steps: Step[] = [];
  let now = start;
  let applied: Rehearsal | undefined;
  for (const draft of drafts) {
    const next = afterStep(draft, now);
    if ('reason' in next) return next;
    now = next;
    applied = draft.sets === 'helm-server-side' ? await rehearseNextApply(now) : undefined;
    const result = applied && resultOf(applied, now);
    if (result?.errors[0]) return rejected(result.errors[0]);
    steps.push({ text: draft.text, command: draft.command, result });
    if (applied?.result) now = afterUpgrade(now, applied.result);
  }

  const nextApply = applied ?? (await rehearseNextApply(now));
  const result = applied ? steps.at(-1)?.result : resultOf(nextApply, now);
  // A manifest that is guessed from an entry may be refused only for what the guess lacks.
  const isDoubtful = start.basis === 'entry' && !keeps.length && !clears.length;
  if (result?.errors[0] && !isDoubtful) {
    const earlier = rehearsed(await rehearseNextApply(start)).errors;
    const caused = result.errors.find((error) => !earlier.some(({ field }) => field === error.field));
    if (caused) return rejected(caused);
  }
  const stays = (path: Path): boolean => equal(valueAt(nextApply.result, path), valueAt(start.subject.object, path));
  if (!keeps.every(stays)) return rejected({ code: 'NOT_KEPT', message: 'the next apply still changes the value' });
  if (clears.some(stays)) return rejected({ code: 'NOT_CLEARED', message: 'the next apply leaves the value' });
  return { steps: steps.map((step) => (step === steps.at(-1) ? { ...step, result } : step)), after: now };
}

function resultOf(rehearsal: Rehearsal, { manager, basis }: Situation): StepResult {
  return { manager, basis, ...rehearsed(rehearsal) };
}

function afterStep({ repair, drops, sets }: DraftStep, before: Situation): Situation | Rejected {
  const now = drops ? { ...before, manifest: dropping(before.manifest, drops, before.subject) } : before;
  const { subject, manager, manifest } = now;
  if (sets === 'argocd-no-replace') return { ...now, ...withoutReplace(manifest, subject) };
  if (sets === 'helm-server-side') {
    const release = { method: 'ssa', fold: subject.release?.fold ?? true, manifest } as const;
    return serverSideAs(manager, { ...now, subject: subjectOf(subject.object, { ...subject, release }) });
  }
  if (!repair) return now;
  const { entries, refusal } = asStored(subject, repairFor(repair)(subject));
  if (refusal) return rejected(refusal);
  // The client stays as it was: what an applier last sent does not grow with the fields that it is given.
  const repaired = { ...now, subject: subjectOf(withEntries(subject.object, entries), subject) };
  return repair.command === 'migrate' ? serverSideAs(repair.to, repaired) : repaired;
}

function afterUpgrade(now: Situation, stored: JsonMap): Situation {
  const release = { method: 'ssa', fold: false, manifest: now.manifest } as const;
  return serverSideAs(now.manager, { ...now, subject: subjectOf(stored, { ...now.subject, release }) });
}

function serverSideAs(manager: string, now: Situation): Situation {
  const { subject } = now;
  const known = applierNamed(subject, manager);
  const entry = { manager, operation: 'Apply', apiVersion: subject.identity.apiVersion, fields: NONE } as const;
  const applier = known?.method === 'server-side' ? known : withRole(entry, subject.managers);
  return { ...now, manager, client: clientFor(applier, subject) };
}
