// Who owns each field of an object, and where those without an owner come from.
import type { Holder } from '../../../appliers/managers/roles.ts';
import { normalizeValid } from '../../../model/apiserver/normalize.ts';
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
import { type Pattern, covers, parsePattern } from '../../../model/fields/pattern.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { groupKind } from '../../../model/object/identity.ts';
import { type JsonMap, at, equal } from '../../../model/object/value.ts';
import { stripDefaults } from '../../defaults/strip-defaults.ts';
import { type Piece, isKeyField, manifestOf, piecesOf } from './places.ts';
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

/** Returns a test for the fields whose values the server assigns, such as a cluster IP. */
export function assignedIn({ identity, object }: Subject): (path: Path) => boolean {
  const kinds = at(object, 'spec', 'manualSelector') ? ['*'] : ['*', groupKind(identity)];
  const patterns = kinds.flatMap((kind) => ASSIGNED.get(kind) ?? []);
  const headless = at(object, 'spec', 'clusterIP') === 'None';
  const byStart = groupBy(patterns, ({ text }) => text.split('.')[1]);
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

/** The leaf fields of an object, each with its owners. */
export function trace(subject: Subject): Traced[] {
  return traceWith(subject, defaultsIn);
}

/** The same for a caller that need not know which owned fields have their default values. That saves most of the writes. */
export function traceOrigins(subject: Subject): Traced[] {
  return traceWith(subject, (...args) => {
    const isDefault = defaultsIn(...args);
    return (piece, isOwned) => !isOwned && isDefault(piece, false);
  });
}

/** The same for a caller that need not tell defaults from other fields, which takes two writes. */
export function traceOwners(subject: Subject): Traced[] {
  return traceWith(subject, () => () => false);
}

function traceWith(subject: Subject, findDefaults: typeof defaultsIn): Traced[] {
  const ownersAt = holdersAmong(subject.holders, (holder) => storedFields(holder, subject));
  const isAssigned = assignedIn(subject);
  const pieces = piecesOf(withoutEntries(subject.object), subject.type);
  const given = new Set(
    pieces.filter(({ keys, path, whole }) => (whole && has(NEVER_OWNED, keys)) || isAssigned(path)),
  );
  const hasDefault = findDefaults(subject, [...given]);
  return pieces
    .filter(({ whole }) => whole)
    .map((piece) => {
      const owners = ownersAt(piece.keys);
      const isGiven = given.has(piece);
      const isDefault = !isGiven && hasDefault(piece, owners.length > 0);
      const origin: Origin = owners.length ? 'owned' : isGiven ? 'server' : isDefault ? 'default' : 'unowned';
      const { keys, path, field, location, pointer, value, type, whole } = piece;
      // Spreading each piece would take a tenth of a blame.
      return { keys, path, field, location, pointer, value, type, whole, owners, origin, isDefault };
    });
}

/**
 * Returns a test for defaults. A field is one if removing it changes nothing, or if it has no owner and creating the object
 * from its owned fields brings it back. `given` are the pieces that the server assigns.
 */
function defaultsIn(subject: Subject, given: readonly Piece[]): (piece: Piece, isOwned: boolean) => boolean {
  const { object, type, catalog, holders } = subject;
  let stated: FieldSet | undefined;
  const state = (): FieldSet => {
    const removals = given.flatMap(({ field, location }) =>
      IDENTITY.has(field) ? [] : { path: location, value: undefined },
    );
    const sent = withValuesAt(withoutEntries(object), removals) as JsonMap;
    return claimsOf(stripDefaults(sent, type, catalog, normalizeValid(sent, catalog)), type);
  };
  let rebuilt: JsonMap | undefined;
  const rebuild = (): JsonMap => {
    const roots = setOf(given.filter(({ whole }) => whole).map(({ keys }) => keys));
    const owned = outside(unionOf(holders.map((holder) => storedFields(holder, subject))), roots);
    return normalizeValid(manifestOf(object, owned, type), catalog).object;
  };
  const isImplied = ({ keys }: Piece): boolean => isNone(subset((stated ??= state()), keys));
  const comesBack = ({ path, value }: Piece): boolean => equal(valueAt((rebuilt ??= rebuild()), path), value);
  // Whichever is known already is asked first.
  return (piece, isOwned) =>
    stated || isOwned ? isImplied(piece) || (!isOwned && comesBack(piece)) : comesBack(piece) || isImplied(piece);
}

const IDENTITY = new Set(['.apiVersion', '.kind', '.metadata', '.metadata.name', '.metadata.namespace']);

/** The paths of the fields that pass a test. For the key field of a list item, it is the path of the item. */
export function setWhere(fields: readonly Traced[], test: (field: Traced) => boolean): FieldSet {
  return setOf(fields.filter(test).map(({ keys }) => (isKeyField(keys) ? keys.slice(0, -1) : keys)));
}
