// The ownership problems of one object, as its metadata shows them, each with the fixes to try.
import { type Holder, ANNOTATION_KEEPER, isHelm } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { fieldsOf, namesOf } from '../../../model/fields/entries.ts';
import { type FieldSet, NONE, isNone, setOf, union } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED_SET } from '../../../model/fields/last-applied.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { type JsonMap, listAt } from '../../../model/object/value.ts';
import { type Fix, HELM_SWITCH, serverSideName, switchStep } from '../advice.ts';
import { migrateCommand, takeoverCommand } from '../commands.ts';
import { listed, release } from '../places.ts';
import { RELEASE_NOT_READ, assumedSettings, forcesConflicts } from '../policy.ts';
import { REPAIRER } from '../repairs/decision.ts';
import type { OwnershipContext } from '../subject.ts';
import { type Case, type Finding, type Problem, caseOf, names, overlap, shared } from './case.ts';
import { type Scaler, fightOf, scalerAmong } from './fight.ts';

/** What is known of an object from elsewhere. */
export interface Context {
  readonly autoscaler?: Scaler;
  readonly manifest?: JsonMap;
  /** The values that a client-side Helm owns, and that its release's manifest lacks. */
  readonly strays?: FieldSet;
}

export interface Examined {
  readonly findings: readonly (Omit<Finding, 'steps' | 'sensitive'> & Pick<Problem, 'fixes'>)[];
  /** Whether it may have a fight with an autoscaler, which only its manifest would show. */
  readonly needsManifest: boolean;
}

const ABSORBED = 'the next sync takes them over, and deletes those that its manifest lacks';
const BY_HAND: Fix = { steps: [{ text: 'Copy what should stay into the chart.' }] };
const FIELDS_SHOWN = 20;
/** These are meant to stay, and removing the first would restart the pods again. */
const HARMLESS = setOf([
  keysOf(['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt']),
  keysOf(['metadata', 'annotations', 'kubernetes.io/change-cause']),
]);

export function examine(object: JsonMap, setting: Omit<OwnershipContext, 'catalog'>, context: Context = {}): Examined {
  const { strays = NONE } = context;
  const isShared = context.autoscaler || !isNone(strays) || listAt(object, 'metadata', 'managedFields').length > 1;
  const here = isShared ? caseOf(object, setting) : undefined;
  if (!here) return { findings: [], needsManifest: false };
  const scaler = context.autoscaler ?? scalerAmong(here);
  const problems = [
    ...rivals(here),
    ...leftovers(here),
    ...handEdits(here, scaler),
    ...takenEdits(here, strays, scaler),
  ];
  const fight = scaler && fightOf(here, scaler, problems, context.manifest);
  const findings = [...problems, ...(typeof fight === 'object' ? [fight] : [])].map(({ culprits, fields, ...rest }) => {
    const places = listed(release(fields, LAST_APPLIED_SET));
    const caveats = caveatsOn(here, object);
    const shown = places.slice(0, FIELDS_SHOWN).map(({ field }) => field);
    return {
      ...here.identity,
      ...rest,
      managers: namesOf(culprits),
      fields: shown,
      fieldCount: places.length,
      caveats,
    };
  });
  return { findings, needsManifest: fight === 'unseen' };
}

function caveatsOn({ keeper, pause, recorded }: Case, object: JsonMap): Notice[] {
  if (pause) return [{ code: 'SKIPPED', message: `Flux does not apply it while ${pause} is set` }];
  if (isHelm(keeper) && !recorded()) return [RELEASE_NOT_READ];
  const assumed = assumedSettings(keeper, object);
  return assumed ? [assumed] : [];
}

function absorb(here: Case, culprits: readonly Holder[], text: string): Fix[] {
  const moves = here.to !== here.keeper.manager ? [switchStep(here, here.keeper)] : [];
  return [{ steps: [...moves, { text, ...takeoverCommand(here, here.to, namesOf(culprits)) }] }];
}

function rivals(here: Case): Problem[] {
  const { keeper, to } = here;
  const others = here.holders.filter((one) => one.method && one !== keeper && overlap(one, keeper));
  const isPredecessor = (one: Holder): boolean =>
    one.method === 'client-side' &&
    keeper.method === 'server-side' &&
    (one.product === 'kubectl' || serverSideName(one) === to);
  const [old, competing] = [others.filter(isPredecessor), others.filter((one) => !isPredecessor(one))];
  const contested = competing.map((one) => shared(one, keeper)).reduce(union, NONE);
  const migration: Problem = {
    code: 'UNFINISHED_MIGRATION',
    severity: 'warning',
    message: `${to} applies it server-side, but the client-side entry of ${names(old)} remains: ${migrationFate(here, old)}`,
    culprits: old,
    fields: fieldsOf(old),
    fixes: [
      { steps: [{ text: 'Finish the migration, and stop any client-side apply.', ...migrateCommand(here, to) }] },
    ],
  };
  const competition: Problem = {
    code: 'COMPETING_APPLIERS',
    severity: isNone(contested) ? 'warning' : 'error',
    message: `it is applied by ${keeper.manager} and also by ${names(competing)}: each undoes or blocks the other's changes`,
    culprits: competing,
    fields: isNone(contested) ? fieldsOf(competing) : contested,
    fixes: absorb(here, competing, `Stop all but one. If ${keeper.manager} is the one to stay:`),
  };
  return [migration, competition].filter(({ culprits }) => culprits.length);
}

/** Flux and Argo CD finish a migration by themselves. */
function migrationFate({ keeper, absorbsAll }: Case, old: readonly Holder[]): string {
  if (keeper.product === 'ArgoCD' || absorbsAll(old)) return ABSORBED;
  return `dropped fields stay${forcesConflicts(keeper) ? '' : ', and changed ones can conflict'}`;
}

function leftovers(here: Case): Problem[] {
  const isLeftover = (one: Holder): boolean => {
    if (one.method || one.manager === ANNOTATION_KEEPER || one.manager === REPAIRER) return false;
    // An unknown program may be a controller that is still at work, unless the applier has taken up its values.
    if (one.category === 'unknown') return !isNone(shared(one, here.keeper));
    return (one.category === 'legacy' || one.category === 'applier') && overlap(one, here.keeper);
  };
  const culprits = here.holders.filter(isLeftover);
  // They are in nobody's way until the object is applied server-side.
  if (!culprits.length || here.keeper.method !== 'server-side') return [];
  return [
    {
      code: 'LEFTOVER_MANAGER',
      severity: 'warning',
      message: `${names(culprits)} still owns fields from before ${here.to} applied it: ${here.absorbsAll(culprits) ? ABSORBED : `they stay when dropped, and ${forcesConflicts(here.keeper) ? 'are taken' : 'conflict'} when changed`}`,
      culprits,
      fields: fieldsOf(culprits),
      fixes: absorb(
        here,
        culprits,
        `Check that the manifest has all that should stay. Then give the fields to ${here.to}.`,
      ),
    },
  ];
}

function handEdits(here: Case, scaler: Scaler | undefined): Problem[] {
  const ignored = ignoredWith(scaler);
  const edits = here.holders.filter(({ category, subresource }) => category === 'manual' && subresource !== 'status');
  const culprits = edits.filter(({ fields }) => !isNone(release(fields, ignored)));
  if (!culprits.length) return [];
  const fields = release(fieldsOf(culprits), ignored);
  const { fate, lingers } = fateOfEdit(here, culprits, fields);
  const text = `Copy what should stay into the manifest. Then give the fields to ${here.to}.`;
  // Helm's patch removes only what its last manifest had, so a takeover alone would only hide the edit.
  const isClientSideHelm = isHelm(here.keeper) && here.keeper.method === 'client-side';
  const [takeover] = absorb(here, culprits, text);
  return [
    {
      code: 'HAND_EDIT',
      severity: lingers ? 'info' : 'warning',
      message: `it was edited by hand, with ${names(culprits)}: ${fate}`,
      culprits,
      fields,
      fixes: isClientSideHelm
        ? [{ steps: [...(takeover?.steps ?? []), HELM_SWITCH] }, BY_HAND]
        : absorb(here, culprits, text),
    },
  ];
}

/** Hand edits that Helm has been given. A client-side release keeps them as it did before. */
function takenEdits({ keeper }: Case, strays: FieldSet, scaler: Scaler | undefined): Problem[] {
  const fields = release(strays, ignoredWith(scaler));
  if (isNone(release(fields, LAST_APPLIED_SET))) return [];
  const message = `${keeper.manager} owns fields that its release's manifest lacks, as after a takeover of a hand edit: client-side upgrades leave them`;
  const steps = [{ text: 'Copy what should stay into the chart.' }, HELM_SWITCH];
  return [{ code: 'HAND_EDIT', severity: 'info', message, culprits: [keeper], fields, fixes: [{ steps }, BY_HAND] }];
}

function ignoredWith(scaler: Scaler | undefined): FieldSet {
  return scaler ? union(HARMLESS, setOf([keysOf(scaler.replicasPath)])) : HARMLESS;
}

function fateOfEdit(here: Case, culprits: readonly Holder[], fields: FieldSet): { fate: string; lingers?: true } {
  const { keeper } = here;
  const undoes = 'undoes the edit, and deletes the fields that its manifest lacks';
  if (here.pause) return { fate: `the edit stays for as long as ${keeper.manager} skips the object`, lingers: true };
  if (here.isReplaced) return { fate: `the next sync of Argo CD replaces the object, which ${undoes}` };
  if (culprits.some((one) => here.absorbsAll([one]))) return { fate: `the next reconciliation of Flux ${undoes}` };
  const recorded = here.recorded();
  if (recorded && listed(fields).every(({ path }) => valueAt(recorded, path) === undefined))
    return { fate: `the manifest of ${keeper.manager} lacks these fields, so they linger`, lingers: true };
  const clash = forcesConflicts(keeper) ? 'silently undoes' : 'conflicts with';
  return {
    fate: `the next apply of ${keeper.manager} ${clash} what its manifest sets otherwise, and the rest lingers`,
  };
}
