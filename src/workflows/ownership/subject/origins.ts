// Who owns each field of an object, and where those without an owner come from.
import type { Holder } from '../../../appliers/managers/roles.ts';
import { normalizeValid, withoutBookkeeping } from '../../../model/apiserver/normalize.ts';
import { NEVER_OWNED } from '../../../model/apiserver/ownership/resolve.ts';
import { withValuesAt } from '../../../model/fields/edit.ts';
import { withoutEntries } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  has,
  holdersAmong,
  isNone,
  outside,
  setOf,
  subset,
  union,
  unionOf,
} from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { type Path, valueAt } from '../../../model/fields/path.ts';
import { type Pattern, covers, expandPattern, parsePattern } from '../../../model/fields/pattern.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { groupKind } from '../../../model/object/identity.ts';
import { type JsonMap, at, equal } from '../../../model/object/value.ts';
import { stripDefaults } from '../../defaults/strip-defaults.ts';
import { type Piece, isAlong, isKeyField, isWithin, manifestOf, piecesOf } from './places.ts';
import type { Subject } from './subject.ts';

/**
 * - `owned`: a manager owns it.
 * - `default`: the server fills in this very value when it is left out.
 * - `server`: the server assigns it, like a uid or a cluster IP.
 * - `unowned`: it lost its owner, or admission added it.
 */
export type Origin = 'owned' | 'default' | 'server' | 'unowned';

export interface Traced extends Piece {
  readonly owners: readonly Holder[];
  readonly origin: Origin;
  /** Also true for an owned field that has its default value. */
  readonly isDefault: boolean;
}

const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((name) => [name, `batch.kubernetes.io/${name}`]);
const ASSIGNED = new Map<string, readonly Pattern[]>(
  Object.entries({
    '*': ['.status', '.metadata.deletionTimestamp', '.metadata.deletionGracePeriodSeconds'],
    Service: [
      'clusterIP',
      'clusterIPs',
      'ipFamilies',
      'ipFamilyPolicy',
      'healthCheckNodePort',
      'ports[*].nodePort',
    ].map((field) => `.spec.${field}`),
    Namespace: ['.spec.finalizers', '.metadata.labels["kubernetes.io/metadata.name"]'],
    PersistentVolume: ['.metadata.finalizers[="kubernetes.io/pv-protection"]'],
    PersistentVolumeClaim: ['.metadata.finalizers[="kubernetes.io/pvc-protection"]'],
    Pod: ['.spec.nodeName'],
    'DaemonSet.apps': ['.metadata.annotations["deprecated.daemonset.template.generation"]'],
    'Job.batch': [
      '.spec.selector',
      ...JOB_LABELS.flatMap((name) => [`.metadata.labels["${name}"]`, `.spec.template.metadata.labels["${name}"]`]),
    ],
  }).map(([kind, fields]) => [kind, fields.map(parsePattern)]),
);

function assignedPatterns({ identity, object }: Subject): Pattern[] {
  const kinds = at(object, 'spec', 'manualSelector') ? ['*'] : ['*', groupKind(identity)];
  return kinds.flatMap((kind) => ASSIGNED.get(kind) ?? []);
}

/** Returns a test for the fields whose values the server assigns, such as a cluster IP. */
export function assignedIn(subject: Subject): (path: Path) => boolean {
  const headless = at(subject.object, 'spec', 'clusterIP') === 'None';
  const byStart = groupBy(assignedPatterns(subject), ({ text }) => text.split('.')[1]);
  return (path) =>
    !!byStart.get(path[0] as string)?.some((pattern) => covers(pattern, path)) &&
    !(headless && path.at(-1) === 'clusterIP');
}

const RENAMED = ['targetCPUUtilizationPercentage', 'metrics'].map((name) => keysOf(['spec', name]));

/** An entry's fields at their stored paths. For example, a Secret's `stringData` is stored in `data`. */
export function storedFields({ fields, apiVersion }: Holder, { identity }: Subject): FieldSet {
  const kind = groupKind(identity);
  if (kind === 'Secret') {
    const copies = [...subset(fields, ['f:stringData']).children.keys()].map((key) => ['f:data', key]);
    return union(outside(fields, setOf([['f:stringData']])), setOf(copies));
  }
  if (kind !== 'HorizontalPodAutoscaler.autoscaling' || apiVersion === identity.apiVersion) return fields;
  const reference = keysOf(['spec', 'scaleTargetRef']);
  const parts = [reference, ...['apiVersion', 'kind', 'name'].map((name) => [...reference, `f:${name}`])];
  const spellings = [
    ...(RENAMED.some((keys) => has(fields, keys)) ? RENAMED : []),
    ...(isNone(subset(fields, reference)) ? [] : parts),
  ];
  return union(fields, setOf(spellings));
}

/** Whether an applier writes a key of a Secret's `data` through `stringData`, by its manifest or else by its entry. */
export function isSentAsStringData(path: Path, { fields }: Holder, manifest: JsonMap | undefined): boolean {
  if (path[0] !== 'data' || path.length !== 2) return false;
  const sent = path.with(0, 'stringData');
  return valueAt(manifest, sent) !== undefined || has(fields, keysOf(sent));
}

/** How much of an object to trace. */
interface Scope {
  /** Only the fields at and below these paths. */
  readonly roots?: FieldSet;
  /** Whether to find out if a field with these owners has its default value. That takes up to three writes an object. */
  readonly testsDefault?: (owners: readonly Holder[]) => boolean;
}

/** The `testsDefault` that `origin` needs. */
export function isUnowned(owners: readonly Holder[]): boolean {
  return !owners.length;
}

/** The leaf fields of an object, each with its owners. */
export function trace(subject: Subject, { roots, testsDefault = () => true }: Scope = {}): Traced[] {
  const ownersAt = holdersAmong(subject.holders, (holder) => storedFields(holder, subject));
  const isAssigned = assignedIn(subject);
  const pieces = piecesOf(withoutEntries(subject.object), subject.type, roots && ((keys) => isAlong(roots, keys)));
  const hasDefault = defaultsIn(subject, roots && pieces);
  return pieces
    .filter(({ whole, keys }) => whole && (!roots || isWithin(roots, keys)))
    .map((piece) => {
      const { keys, path, field, location, pointer, value, type, whole } = piece;
      const owners = ownersAt(keys);
      const isGiven = has(NEVER_OWNED, keys) || isAssigned(path);
      const isDefault = !isGiven && testsDefault(owners) && hasDefault(piece, owners.length > 0);
      const origin: Origin = owners.length ? 'owned' : isGiven ? 'server' : isDefault ? 'default' : 'unowned';
      // Spreading each piece would take a tenth of a blame.
      return { keys, path, field, location, pointer, value, type, whole, owners, origin, isDefault };
    });
}

/**
 * Returns a test for defaults. A field is one if removing it changes nothing, or if it has no owner and creating the object
 * from its owned fields brings it back. With `only`, the test holds for those pieces alone.
 */
function defaultsIn(subject: Subject, only?: readonly Piece[]): (piece: Piece, isOwned: boolean) => boolean {
  const { type, catalog, holders } = subject;
  let stated: FieldSet | undefined;
  const state = (): FieldSet => {
    const sent = withoutAssigned(subject);
    const steps = only && new Set(only.flatMap(({ location }) => location));
    return claimsOf(stripDefaults(sent, type, catalog, normalizeValid(sent, catalog), steps), type);
  };
  let rebuilt: JsonMap | undefined;
  const rebuild = (): JsonMap => {
    const owned = unionOf(holders.map((holder) => storedFields(holder, subject)));
    return normalizeValid(manifestOf(withoutAssigned(subject), owned, type), catalog).object;
  };
  const isImplied = ({ keys }: Piece): boolean => isNone(subset((stated ??= state()), keys));
  const comesBack = ({ path, value }: Piece): boolean => equal(valueAt((rebuilt ??= rebuild()), path), value);
  // Whichever is known already is asked first.
  return (piece, isOwned) =>
    stated || isOwned ? isImplied(piece) || (!isOwned && comesBack(piece)) : comesBack(piece) || isImplied(piece);
}

function withoutAssigned(subject: Subject): JsonMap {
  const isAssigned = assignedIn(subject);
  const removals = assignedPatterns(subject)
    .flatMap((pattern) => expandPattern(pattern, subject.object))
    .filter(({ path }) => isAssigned(path))
    .map(({ location }) => ({ path: location, value: undefined }));
  return withValuesAt(withoutBookkeeping(subject.object), removals) as JsonMap;
}

/** The paths of the fields that pass a test. For the key field of a list item, it is the path of the item. */
export function setWhere(fields: readonly Traced[], test: (field: Traced) => boolean): FieldSet {
  return setOf(fields.filter(test).map(({ keys }) => (isKeyField(keys) ? keys.slice(0, -1) : keys)));
}
