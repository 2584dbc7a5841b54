// Tests advice on the model: it runs the repairs in the advice, and then the next apply of the object's applier.
import type { Applier } from '../../../appliers/flow.ts';
import type { Holder } from '../../../appliers/managers/roles.ts';
import { type Notice, describeNotice } from '../../../model/errors/errors.ts';
import { withEntries } from '../../../model/fields/entries.ts';
import { setOf } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { type Path, valueAt } from '../../../model/fields/path.ts';
import { type JsonMap, equal } from '../../../model/object/value.ts';
import { type Rehearsal, rehearseClient, rehearsed } from '../../plan/explain/rehearsal.ts';
import { manifestOfApplier } from '../extract.ts';
import { asStored } from '../repairs/decision.ts';
import { repairFor } from '../repairs/request.ts';
import { withoutFields } from '../subject/places.ts';
import { type Subject, applierNamed, newApplier, subjectOf } from '../subject/subject.ts';
import type { Basis, DraftStep, Fix, Step, StepResult } from './advice.ts';
import { clientFor, withoutReplace } from './appliers.ts';

/** An object, who applies it and how, and what that applier sends next. */
export interface Scenario {
  readonly subject: Subject;
  readonly manager: string;
  readonly client: Applier;
  readonly manifest: JsonMap;
  readonly basis: Basis;
}

/** A fix that works, and the scenario after it. */
interface Followed {
  readonly steps: readonly Step[];
  readonly after: Scenario;
}

/** Why a fix is not offered. */
interface Rejected {
  readonly steps: readonly [];
  readonly reason: Notice;
}

export function scenarioOf(subject: Subject, applier: Holder, given?: JsonMap): Scenario {
  const known = given ? ({ basis: 'manifest', manifest: given } as const) : manifestOfApplier(applier, subject);
  return { subject, manager: applier.manager, client: clientFor(applier, subject), ...known };
}

export function rehearseNextApply({ subject, client, manifest }: Scenario): Promise<Rehearsal> {
  return rehearseClient(subject, client, manifest);
}

/** A manifest from which the fields at these paths have been dropped. A Secret's key may be there as stringData. */
export function withoutPaths(manifest: JsonMap, paths: readonly Path[], { type }: Subject): JsonMap {
  const spellings = paths.flatMap((path) => (path[0] === 'data' ? [path, path.with(0, 'stringData')] : [path]));
  return withoutFields(manifest, setOf(spellings.map((path) => keysOf(path))), type);
}

/** The first of the fixes that works, with its results. If none does, why the last one fails. */
export async function rehearseFixes(fixes: readonly Fix[], start: Scenario): Promise<Followed | Rejected> {
  let last = rejected({ code: 'NO_FIX', message: 'there is none to try' });
  for (const fix of fixes) {
    const tried = await follow(fix, start);
    if (!('reason' in tried)) return tried;
    last = tried;
  }
  return last;
}

/** The caveat for advice that is left out because its rehearsal failed. */
export function noFixCaveat(error: Notice): Notice {
  const reason = describeNotice(error);
  return { code: 'NO_FIX', message: `no fix is offered, since the usual one fails on this object: ${reason}` };
}

function rejected(reason: Notice): Rejected {
  return { steps: [], reason };
}

async function follow({ steps: drafts, keeps = [], clears = [] }: Fix, start: Scenario): Promise<Followed | Rejected> {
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
  // A manifest that is guessed from an entry may be refused only because the guess lacks a field.
  const mayFailForGuess = start.basis === 'entry' && !keeps.length && !clears.length;
  if (result?.errors[0] && !mayFailForGuess) {
    const earlier = rehearsed(await rehearseNextApply(start)).errors;
    const caused = result.errors.find((error) => !earlier.some(({ field }) => field === error.field));
    if (caused) return rejected(caused);
  }
  const stays = (path: Path): boolean => equal(valueAt(nextApply.result, path), valueAt(start.subject.object, path));
  if (!keeps.every(stays)) return rejected({ code: 'NOT_KEPT', message: 'the next apply still changes the value' });
  if (clears.some(stays)) return rejected({ code: 'NOT_CLEARED', message: 'the next apply leaves the value' });
  return { steps: steps.map((step) => (step === steps.at(-1) ? { ...step, result } : step)), after: now };
}

function resultOf(rehearsal: Rehearsal, { manager, basis }: Scenario): StepResult {
  return { manager, basis, ...rehearsed(rehearsal) };
}

function afterStep({ repair, drops, sets }: DraftStep, before: Scenario): Scenario | Rejected {
  const now = drops ? { ...before, manifest: withoutPaths(before.manifest, drops, before.subject) } : before;
  const { subject, manager, manifest } = now;
  if (sets === 'argocd-no-replace') return { ...now, ...withoutReplace(manifest, subject) };
  if (sets === 'helm-server-side') {
    const release = { method: 'ssa', fold: subject.release?.fold ?? true, manifest } as const;
    return serverSideAs(manager, { ...now, subject: subjectOf(subject.object, { ...subject, release }) });
  }
  if (!repair) return now;
  const { entries, refusal } = asStored(subject, repairFor(repair)(subject));
  if (refusal) return rejected(refusal);
  // The client is not rebuilt, since gaining fields does not change the applier's last manifest.
  const repaired = { ...now, subject: subjectOf(withEntries(subject.object, entries), subject) };
  return repair.command === 'migrate' ? serverSideAs(repair.to, repaired) : repaired;
}

function afterUpgrade(now: Scenario, stored: JsonMap): Scenario {
  const release = { method: 'ssa', fold: false, manifest: now.manifest } as const;
  return serverSideAs(now.manager, { ...now, subject: subjectOf(stored, { ...now.subject, release }) });
}

function serverSideAs(manager: string, now: Scenario): Scenario {
  const { subject } = now;
  const known = applierNamed(subject, manager);
  const applier = known?.method === 'server-side' ? known : newApplier(subject, manager);
  return { ...now, manager, client: clientFor(applier, subject) };
}
