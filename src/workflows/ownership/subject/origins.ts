// Who owns each field of an object, and where those without an owner come from.
import type { Holder } from '../../../appliers/managers/roles.ts';
import { normalize } from '../../../model/apiserver/normalize.ts';
import { NEVER_OWNED } from '../../../model/apiserver/ownership/resolve.ts';
import { withoutEntries } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  type Keys,
  NONE,
  has,
  isNone,
  outside,
  setOf,
  subset,
  union,
} from '../../../model/fields/field-set.ts';
import { keysOf, pathOf } from '../../../model/fields/fields-v1.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { covers, parsePattern } from '../../../model/fields/pattern.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { groupKind } from '../../../model/object/identity.ts';
import { at, equal } from '../../../model/object/value.ts';
import { stripDefaults } from '../../defaults/strip-defaults.ts';
import { type Piece, isKeyField, manifestOf, piecesOf, withoutFields } from './places.ts';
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
const ASSIGNED = new Map<string, readonly string[]>(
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
  }),
);

/** Returns a test for the fields whose values the server assigns, such as a cluster IP. */
export function assignedIn({ identity, object }: Subject): (keys: Keys) => boolean {
  const kinds = at(object, 'spec', 'manualSelector') ? ['*'] : ['*', groupKind(identity)];
  const patterns = kinds.flatMap((kind) => ASSIGNED.get(kind) ?? []).map(parsePattern);
  const headless = at(object, 'spec', 'clusterIP') === 'None';
  return (keys) =>
    !(headless && keys.at(-1) === 'f:clusterIP') && patterns.some((pattern) => covers(pattern, pathOf(keys)));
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
  const { object, type, holders, catalog } = subject;
  const sets = holders.map((holder) => [holder, storedFields(holder, subject)] as const);
  const isAssigned = assignedIn(subject);
  const pieces = piecesOf(withoutEntries(object), type).filter(({ whole }) => whole);
  const given = setOf(pieces.map(({ keys }) => keys).filter((keys) => has(NEVER_OWNED, keys) || isAssigned(keys)));
  // A field is a default if removing it changes nothing, or if creating the object from its owned fields brings it
  // back.
  const stated = claimsOf(stripDefaults(withoutFields(withoutEntries(object), given, type), type, catalog), type);
  const owned = sets.map(([, set]) => set).reduce(union, NONE);
  const rebuilt = normalize(manifestOf(object, outside(owned, given), type), catalog).object;
  return pieces.map((piece) => {
    const { keys, value } = piece;
    const holds = (set: FieldSet): boolean => !isNone(subset(set, keys));
    const owners = sets.filter(([, set]) => holds(set)).map(([holder]) => holder);
    const isImplied = !owners.length && equal(valueAt(rebuilt, pathOf(keys)), value);
    const isDefault = !holds(given) && (!holds(stated) || isImplied);
    const origin = owners.length ? 'owned' : holds(given) ? 'server' : isDefault ? 'default' : 'unowned';
    return { ...piece, owners, origin, isDefault };
  });
}

/** The paths of the fields that pass a test. For the key field of a list item, it is the path of the item. */
export function setWhere(fields: readonly Traced[], test: (field: Traced) => boolean): FieldSet {
  return setOf(fields.filter(test).map(({ keys }) => (isKeyField(keys) ? keys.slice(0, -1) : keys)));
}
