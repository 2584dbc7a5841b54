// The ownership problems of one object, as its metadata shows them, each with the fixes to try.
import { type Holder, LAST_APPLIED_MANAGER, isHelm } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { fieldsOf, namesOf } from '../../../model/fields/entries.ts';
import { type FieldSet, NONE, has, isNone, setOf, union, unionOf } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED_SET } from '../../../model/fields/last-applied.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { type JsonMap, listAt } from '../../../model/object/value.ts';
import { spellingsOf } from '../../plan/explain/rehearsal.ts';
import { type Fix, HELM_SWITCH, serverSideName, switchStep } from '../advice/advice.ts';
import { RELEASE_NOT_READ, assumedSettings, forcesConflicts } from '../advice/appliers.ts';
import { migrateCommand, takeoverCommand } from '../advice/commands.ts';
import { REPAIRER } from '../repairs/decision.ts';
import { isSentAsStringData } from '../subject/origins.ts';
import { listed, withoutRoots } from '../subject/places.ts';
import type { OwnershipContext } from '../subject/subject.ts';
import { type AuditedObject, type Finding, type Problem, auditedObjectOf, names, overlap, shared } from './case.ts';
import { type Scaler, fightOf, scalerAmong } from './fight.ts';

/** What is known about an object besides its metadata. */
export interface Context {
  readonly autoscaler?: Scaler;
  readonly manifest?: JsonMap;
  /** The values that a client-side Helm owns, and that its release's manifest lacks. */
  readonly notInManifest?: FieldSet;
  /** The fields that Argo CD or Flux is told to ignore, and whether its apply leaves them as they are. */
  readonly ignored?: { readonly fields: FieldSet; readonly isRespected: boolean };
}

export interface Examined {
  readonly findings: readonly (Omit<Finding, 'steps' | 'sensitive'> & Pick<Problem, 'fixes'>)[];
  /** Whether its manifest is needed to tell if the applier and an autoscaler both set the replicas. */
  readonly needsManifest: boolean;
  /** Absent if nobody applies the object, or if it has too few managers for a problem. */
  readonly mainApplier?: Holder;
}

const TAKEN_OVER_BY_SYNC = 'the next sync takes them over, and deletes those that its manifest lacks';
const BY_HAND: Fix = { steps: [{ text: 'Copy what should stay into the chart.' }] };
/** Hand edits that are meant to stay. Removing `restartedAt` would restart the pods again. */
const HARMLESS = setOf([
  keysOf(['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt']),
  keysOf(['metadata', 'annotations', 'kubernetes.io/change-cause']),
]);

export function examine(
  object: JsonMap,
  ownership: Omit<OwnershipContext, 'catalog'>,
  context: Context = {},
): Examined {
  const { notInManifest = NONE, ignored } = context;
  const isShared =
    context.autoscaler || !isNone(notInManifest) || listAt(object, 'metadata', 'managedFields').length > 1;
  const audited = isShared ? auditedObjectOf(object, ownership) : undefined;
  if (!audited) return { findings: [], needsManifest: false };
  const scaler = context.autoscaler ?? scalerAmong(audited);
  const problems = [
    ...competingAppliers(audited),
    ...leftovers(audited),
    ...handEdits(audited, union(ignoredWith(scaler), ignored?.fields ?? NONE)),
    ...takenEdits(audited, notInManifest, scaler),
  ];
  const isLeftAlone = scaler && ignored?.isRespected && has(ignored.fields, keysOf(scaler.replicasPath));
  const fight = scaler && !isLeftAlone && fightOf(audited, scaler, problems, context.manifest);
  const findings = [...problems, ...(typeof fight === 'object' ? [fight] : [])].map(({ involved, fields, ...rest }) => {
    const places = listed(withoutRoots(fields, LAST_APPLIED_SET));
    const caveats = caveatsOn(audited, object, !!ownership.appClient);
    return {
      ...audited.identity,
      ...rest,
      managers: namesOf(involved),
      fields: places.map(({ field }) => field),
      fieldCount: places.length,
      caveats,
    };
  });
  return { findings, needsManifest: fight === 'unseen', mainApplier: audited.mainApplier };
}

function caveatsOn(
  { mainApplier, skipSetting, recorded }: AuditedObject,
  object: JsonMap,
  isAppRead: boolean,
): Notice[] {
  if (skipSetting) return [{ code: 'SKIPPED', message: `Flux does not apply it while ${skipSetting} is set` }];
  if (isHelm(mainApplier) && !recorded()) return [RELEASE_NOT_READ];
  const assumed = assumedSettings(mainApplier, object);
  return assumed && !isAppRead ? [assumed] : [];
}

function takeoverFixes(audited: AuditedObject, involved: readonly Holder[], text: string): Fix[] {
  const moves = audited.to !== audited.mainApplier.manager ? [switchStep(audited, audited.mainApplier)] : [];
  return [{ steps: [...moves, { text, ...takeoverCommand(audited, audited.to, namesOf(involved)) }] }];
}

function competingAppliers(audited: AuditedObject): Problem[] {
  const { mainApplier, to } = audited;
  const others = audited.holders.filter((one) => one.method && one !== mainApplier && overlap(one, mainApplier));
  if (!others.length) return [];
  const isPredecessor = (one: Holder): boolean =>
    one.method === 'client-side' &&
    mainApplier.method === 'server-side' &&
    (one.product === 'kubectl' || serverSideName(one) === to);
  const [old, competing] = [others.filter(isPredecessor), others.filter((one) => !isPredecessor(one))];
  const contested = unionOf(competing.map((one) => shared(one, mainApplier)));
  const migration: Problem = {
    code: 'UNFINISHED_MIGRATION',
    severity: 'warning',
    message: `${to} applies it server-side, but the client-side entry of ${names(old)} remains: ${migrationEffect(audited, old)}`,
    involved: old,
    fields: fieldsOf(old),
    fixes: [
      { steps: [{ text: 'Finish the migration, and stop any client-side apply.', ...migrateCommand(audited, to) }] },
    ],
  };
  const competition: Problem = {
    code: 'COMPETING_APPLIERS',
    severity: isNone(contested) ? 'warning' : 'error',
    message: `it is applied by ${mainApplier.manager} and also by ${names(competing)}: each undoes or blocks the other's changes`,
    involved: competing,
    fields: isNone(contested) ? fieldsOf(competing) : contested,
    fixes: takeoverFixes(
      audited,
      competing,
      `Stop all appliers but one. If ${mainApplier.manager} is the one to stay:`,
    ),
  };
  return [migration, competition].filter(({ involved }) => involved.length);
}

/** Flux and Argo CD finish a migration by themselves. */
function migrationEffect({ mainApplier, takesOverAll }: AuditedObject, old: readonly Holder[]): string {
  if (mainApplier.product === 'ArgoCD' || takesOverAll(old)) return TAKEN_OVER_BY_SYNC;
  return `dropped fields stay${forcesConflicts(mainApplier) ? '' : ', and changed ones can conflict'}`;
}

function leftovers(audited: AuditedObject): Problem[] {
  const isLeftover = (one: Holder): boolean => {
    if (one.method || one.manager === LAST_APPLIED_MANAGER || one.manager === REPAIRER) return false;
    // An unknown manager may be an active controller, so it counts only if the applier shares fields with it.
    if (one.category === 'unknown') return !isNone(shared(one, audited.mainApplier));
    return (one.category === 'legacy' || one.category === 'applier') && overlap(one, audited.mainApplier);
  };
  const involved = audited.holders.filter(isLeftover);
  // Leftover managers cause no conflict until the object is applied server-side.
  if (!involved.length || audited.mainApplier.method !== 'server-side') return [];
  return [
    {
      code: 'LEFTOVER_MANAGER',
      severity: 'warning',
      message: `${names(involved)} still owns fields from before ${audited.to} applied it: ${audited.takesOverAll(involved) ? TAKEN_OVER_BY_SYNC : `they stay when dropped, and ${forcesConflicts(audited.mainApplier) ? 'are taken' : 'conflict'} when changed`}`,
      involved,
      fields: fieldsOf(involved),
      fixes: takeoverFixes(
        audited,
        involved,
        `Check that the manifest has all that should stay. Then give the fields to ${audited.to}.`,
      ),
    },
  ];
}

function handEdits(audited: AuditedObject, ignored: FieldSet): Problem[] {
  const edits = audited.holders.filter(
    ({ category, subresource }) => category === 'manual' && subresource !== 'status',
  );
  const involved = edits.filter(({ fields }) => !isNone(withoutRoots(fields, ignored)));
  if (!involved.length) return [];
  const fields = withoutRoots(fieldsOf(involved), ignored);
  const { effect, stays } = effectOnEdit(audited, involved, fields);
  const text = `Copy what should stay into the manifest. Then give the fields to ${audited.to}.`;
  // Helm's patch removes only what its last manifest had, so a takeover alone would only hide the edit.
  const isClientSideHelm = isHelm(audited.mainApplier) && audited.mainApplier.method === 'client-side';
  const fixes = takeoverFixes(audited, involved, text);
  return [
    {
      code: 'HAND_EDIT',
      severity: stays ? 'info' : 'warning',
      message: `it was edited by hand, with ${names(involved)}: ${effect}`,
      involved,
      fields,
      fixes: isClientSideHelm ? [{ steps: [...(fixes[0]?.steps ?? []), HELM_SWITCH] }, BY_HAND] : fixes,
    },
  ];
}

/** Hand edits that Helm has taken over. A client-side upgrade still leaves them in place. */
function takenEdits({ mainApplier }: AuditedObject, notInManifest: FieldSet, scaler: Scaler | undefined): Problem[] {
  const fields = withoutRoots(notInManifest, ignoredWith(scaler));
  if (isNone(withoutRoots(fields, LAST_APPLIED_SET))) return [];
  const message = `${mainApplier.manager} owns fields that its release's manifest lacks, as after a takeover of a hand edit: client-side upgrades leave them`;
  const steps = [{ text: 'Copy what should stay into the chart.' }, HELM_SWITCH];
  return [
    { code: 'HAND_EDIT', severity: 'info', message, involved: [mainApplier], fields, fixes: [{ steps }, BY_HAND] },
  ];
}

function ignoredWith(scaler: Scaler | undefined): FieldSet {
  return scaler ? union(HARMLESS, setOf([keysOf(scaler.replicasPath)])) : HARMLESS;
}

function effectOnEdit(
  audited: AuditedObject,
  involved: readonly Holder[],
  fields: FieldSet,
): { effect: string; stays?: true } {
  const { mainApplier } = audited;
  const undoes = 'undoes the edit, and deletes the fields that its manifest lacks';
  if (audited.skipSetting)
    return { effect: `the edit stays for as long as ${mainApplier.manager} skips the object`, stays: true };
  if (audited.isReplaced) return { effect: `the next sync of Argo CD replaces the object, which ${undoes}` };
  if (involved.some((one) => audited.takesOverAll([one])))
    return { effect: `the next reconciliation of Flux ${undoes}` };
  const recorded = audited.recorded();
  const paths = listed(fields).map(({ path }) => path);
  if (recorded && paths.flatMap(spellingsOf).every((path) => valueAt(recorded, path) === undefined))
    return { effect: `the manifest of ${mainApplier.manager} lacks these fields, so they stay`, stays: true };
  const isSilent =
    forcesConflicts(mainApplier) || paths.some((path) => isSentAsStringData(path, mainApplier, recorded));
  const clash = isSilent ? 'silently undoes' : 'conflicts on';
  return {
    effect: `the next apply of ${mainApplier.manager} ${clash} any of them that its manifest sets to another value, and the rest stay`,
  };
}
