// The ownership problems of one object. They follow from its metadata alone, which is all that an audit has to read.
import { type FieldSet, NONE, has, intersection, isNone, leaves, setOf, union } from '../fields/field-set.ts';
import { keysOf } from '../fields/fields-v1.ts';
import { valueAt } from '../fields/path.ts';
import { entriesOf } from '../managers/entries.ts';
import { LAST_APPLIED_KEYS, lastApplied } from '../managers/last-applied.ts';
import { ANNOTATION_KEEPER, type Holder, hasContent, isHelm, withRole } from '../managers/roles.ts';
import { type Identity, identityOf } from '../manifest/identity.ts';
import { type JsonMap, listAt } from '../manifest/value.ts';
import { type Step, handOverSteps, serverSideName, switchSteps } from './advice.ts';
import { type Addressee, migrateCommand, takeoverCommand } from './commands.ts';
import { isKeyField, listed, release } from './places.ts';
import { absorbs, forcesConflicts } from './policy.ts';
import { type Setting, appliersOf, fieldsOf, namesOf } from './subject.ts';

export const SEVERITIES = ['info', 'warning', 'error'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding extends Identity {
  readonly code: 'UNFINISHED_MIGRATION' | 'COMPETING_APPLIERS' | 'LEFTOVER_MANAGER' | 'HAND_EDIT' | 'AUTOSCALER_FIGHT';
  readonly severity: Severity;
  readonly message: string;
  readonly managers: readonly string[];
  /** The first few of `fieldCount`. */
  readonly fields: readonly string[];
  readonly fieldCount: number;
  /** In order, and after those of the object's earlier findings. */
  readonly steps: readonly Step[];
}

/** What scales an object. */
export interface Scaler {
  readonly name: string;
  readonly replicasPath: readonly string[];
}

interface Case extends Addressee {
  readonly holders: readonly Holder[];
  /** The applier that the fixes leave in charge, and its name by then. */
  readonly keeper: Holder;
  readonly to: string;
  readonly recorded: () => JsonMap | undefined;
  /** Whether the keeper's next apply takes over all of these entries by itself. */
  readonly absorbsAll: (culprits: readonly Holder[]) => boolean;
}

interface Problem extends Pick<Finding, 'code' | 'severity' | 'message' | 'steps'> {
  readonly culprits: readonly Holder[];
  readonly fields: FieldSet;
}

const ABSORBED = 'the next sync takes them over, and deletes those that its manifest lacks';
const FIELDS_SHOWN = 20;
const ANNOTATION = setOf([LAST_APPLIED_KEYS]);
/** These are meant to stay, and removing the first would restart the pods again. */
const HARMLESS = setOf([
  keysOf(['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt']),
  keysOf(['metadata', 'annotations', 'kubernetes.io/change-cause']),
]);

export function findingsOf(object: JsonMap, setting: Omit<Setting, 'catalog'>, autoscaler?: Scaler): Finding[] {
  if (!autoscaler && listAt(object, 'metadata', 'managedFields').length < 2) return [];
  const holders = (entriesOf(object) ?? []).map((entry) => withRole(entry, setting.managers));
  // An operator that applies only a finalizer or a note does not deploy the object.
  const appliers = appliersOf(holders).filter((one) => !one.guessed || hasContent(one));
  const [first] = appliers;
  if (!first) return [];
  const keeper =
    appliers.find((one) => one.method === 'server-side' && (one === first || overlap(one, first))) ?? first;
  const identity = identityOf(object);
  const to = keeper.product === 'kubectl' && keeper.method === 'client-side' ? serverSideName(keeper) : keeper.manager;
  const recorded = (): JsonMap | undefined =>
    keeper.method === 'client-side' ? (isHelm(keeper) ? undefined : lastApplied(object)) : undefined;
  const absorbsAll = (culprits: readonly Holder[]): boolean => culprits.every((one) => absorbs(keeper, one, object));
  const here: Case = { identity, clusterFlags: setting.clusterFlags, holders, keeper, to, recorded, absorbsAll };

  const other = holders.find(({ category, subresource }) => category === 'autoscaler' && subresource === 'scale');
  const scaler = autoscaler ?? (other && { name: other.manager, replicasPath: ['spec', 'replicas'] });
  const problems = [...rivals(here), ...leftovers(here), ...handEdits(here, scaler)];
  return [...problems, ...(scaler ? fights(here, scaler, problems) : [])].map(({ culprits, fields, ...rest }) => {
    const places = listed(release(fields, ANNOTATION));
    const shown = places.slice(0, FIELDS_SHOWN).map(({ field }) => field);
    return { ...identity, ...rest, managers: namesOf(culprits), fields: shown, fieldCount: places.length };
  });
}

/** The values that two entries both claim. The name of a list item is not one: each needs it to reach the rest. */
function shared(left: Holder, right: Holder): FieldSet {
  const both = intersection(left.fields, right.fields);
  const isValue = (keys: readonly string[]): boolean => !isKeyField(keys) && !keys.at(-1)?.startsWith('k:');
  return setOf(leaves(both).filter(isValue));
}

/** Two deployment tools overlap even without a shared field, since each takes what it changes from the other. */
function overlap(left: Holder, right: Holder): boolean {
  // Argo CD patches some kinds under a second name.
  if ([left, right].every(({ product, method }) => product === 'ArgoCD' && method === 'client-side')) return false;
  return (!left.guessed && !right.guessed) || left.manager === right.manager || !isNone(shared(left, right));
}

function absorb(here: Case, culprits: readonly Holder[], text: string): Step[] {
  const moves = here.to !== here.keeper.manager ? switchSteps(here, here.keeper) : [];
  return [...moves, { text, command: takeoverCommand(here, here.to, namesOf(culprits)) }];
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
    steps: [{ text: 'Finish the migration, and stop any client-side apply.', command: migrateCommand(here, to) }],
  };
  const competition: Problem = {
    code: 'COMPETING_APPLIERS',
    severity: isNone(contested) ? 'warning' : 'error',
    message: `it is applied by ${keeper.manager} and also by ${names(competing)}: each undoes or blocks the other's changes`,
    culprits: competing,
    fields: isNone(contested) ? fieldsOf(competing) : contested,
    steps: absorb(here, competing, `Stop all but one. If ${keeper.manager} is the one to stay:`),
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
    if (one.method || one.manager === ANNOTATION_KEEPER) return false;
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
      steps: absorb(
        here,
        culprits,
        `Check that the manifest has all that should stay. Then give the fields to ${here.to}.`,
      ),
    },
  ];
}

function handEdits(here: Case, scaler: Scaler | undefined): Problem[] {
  const { keeper } = here;
  const ignored = scaler ? union(HARMLESS, setOf([keysOf(scaler.replicasPath)])) : HARMLESS;
  const edits = here.holders.filter(({ category, subresource }) => category === 'manual' && subresource !== 'status');
  const culprits = edits.filter(({ fields }) => !isNone(release(fields, ignored)));
  if (!culprits.length) return [];
  const fields = release(fieldsOf(culprits), ignored);
  const recorded = here.recorded();
  const stated = recorded && listed(fields).filter(({ path }) => valueAt(recorded, path) !== undefined).length;
  const clash = forcesConflicts(keeper) ? 'silently undoes' : 'conflicts with';
  const isDoomed = culprits.some((one) => here.absorbsAll([one]));
  const fate = isDoomed
    ? `the next reconciliation of Flux undoes the edit, and deletes the fields that its manifest lacks`
    : stated === 0
      ? `the manifest of ${keeper.manager} lacks these fields, so they linger`
      : `the next apply of ${keeper.manager} ${clash} what its manifest sets otherwise, and the rest lingers`;
  const text = `Copy what should stay into the manifest. Then give the fields to ${here.to}.`;
  return [
    {
      code: 'HAND_EDIT',
      severity: stated === 0 ? 'info' : 'warning',
      message: `it was edited by hand, with ${names(culprits)}: ${fate}`,
      culprits,
      fields,
      steps: absorb(here, culprits, text),
    },
  ];
}

function fights(here: Case, { name, replicasPath }: Scaler, earlier: readonly Problem[]): Problem[] {
  const { keeper } = here;
  const keys = keysOf(replicasPath);
  const fields = setOf([keys]);
  const merged = earlier.flatMap(({ culprits }) => culprits).filter((one) => has(one.fields, keys));
  const recorded = here.recorded();
  // A client-side applier owns the default too, which matters only once the fixes above have migrated it.
  const stated = recorded && valueAt(recorded, replicasPath) !== undefined;
  const owns = has(keeper.fields, keys) && (!recorded || (earlier.length > 0 && here.to !== keeper.manager));
  if (!stated && !owns && !merged.length) return [];
  const isSure = stated ?? (owns && keeper.method === 'server-side');
  const message = isSure
    ? `${keeper.manager} sets the replicas that ${name} scales: an apply resets them${forcesConflicts(keeper) ? '' : ' or conflicts'}, and dropping them resets them to 1`
    : `${names([...(owns ? [keeper] : []), ...merged])} owns the replicas that ${name} scales, so an apply may reset them`;
  const steps = handOverSteps(here, keeper, [replicasPath]);
  return [
    { code: 'AUTOSCALER_FIGHT', severity: isSure ? 'error' : 'warning', message, culprits: [keeper], fields, steps },
  ];
}

function names(holders: readonly Holder[]): string {
  return namesOf(holders).join(', ');
}
