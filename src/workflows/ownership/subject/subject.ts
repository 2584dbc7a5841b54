import type { Applier } from '../../../appliers/flow.ts';
import { type Holder, type Role, isHelm, withRole } from '../../../appliers/managers/roles.ts';
import type { ManagerTable } from '../../../appliers/managers/table.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Owner, entriesOf, ownerOf } from '../../../model/fields/entries.ts';
import { NONE, members } from '../../../model/fields/field-set.ts';
import { type Identity, identityOf, label } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import type { Type } from '../../../model/schema/type.ts';
import { compareText } from '../../../model/text/text-order.ts';
import { type Released, withRecordedMethod } from './release.ts';

/** What the ownership commands need besides the objects. */
export interface OwnershipContext {
  readonly catalog: Catalog;
  readonly managers: ManagerTable;
  /** The flags that chose the cluster, which every printed command repeats. */
  readonly clusterFlags?: readonly string[];
  /** What the records of the object's Helm release say, if they were read. */
  readonly release?: Released;
  /** Argo CD's or Flux's client with the settings of the object's app, if those were read. */
  readonly appClient?: Applier;
}

/** A live object, with its schema and its owners. */
export interface Subject extends OwnershipContext {
  readonly object: JsonMap;
  readonly identity: Identity;
  readonly type: Type;
  readonly holders: readonly Holder[];
}

/** An entry as reports show it. */
export interface Manager extends Owner, Role {
  readonly time?: string;
}

export function subjectOf(
  object: JsonMap,
  { catalog, managers, clusterFlags, release, appClient }: OwnershipContext,
): Subject {
  const identity = identityOf(object);
  const entries = entriesOf(object);
  if (!entries) {
    throw new FieldwiseError('MALFORMED_MANAGED_FIELDS', `the managedFields of ${label(identity)} are malformed`, {
      hint: 'Save it again with: kubectl get -o yaml --show-managed-fields',
    });
  }
  const { type } = catalog.findOrGuess(identity, object);
  const holders = withRecordedMethod(
    entries.map((entry) => withRole(entry, managers)),
    release,
  );
  return { catalog, managers, clusterFlags, release, appClient, object, identity, type, holders };
}

export function managerOf(holder: Holder): Manager {
  const { time, category, product, guessed, method } = holder;
  return { ...ownerOf(holder), time, category, product, guessed, method };
}

/** The entry of a manager that applies the object, or without a name that of its main applier. */
export function applierNamed(
  { holders, release }: Pick<Subject, 'holders' | 'release'>,
  name?: string,
): Holder | undefined {
  const named = appliersOf(holders).filter(({ manager }) => name === undefined || manager === name);
  const [first] = named;
  if (!first || !isHelm(first) || !release) return first;
  const operation = release.method === 'ssa' ? 'Apply' : 'Update';
  return named.find((one) => one.manager === first.manager && one.operation === operation) ?? first;
}

/** The entry of a manager that is about to apply the object server-side for the first time. */
export function newApplier({ identity: { apiVersion }, managers }: Subject, manager: string): Holder {
  return withRole({ manager, operation: 'Apply', apiVersion, fields: NONE }, managers);
}

/** The entries of appliers, starting with the one that most likely deploys the object. */
export function appliersOf(holders: readonly Holder[]): Holder[] {
  const appliers = holders.filter(({ method }) => method);
  if (appliers.length < 2) return appliers;
  const sizes = new Map(appliers.map((one) => [one, members(one.fields).length]));
  const largest = Math.max(...sizes.values());
  // An applier with under a quarter of the largest one's fields ranks last. An entry without a time is the newest: it
  // comes from an apply that changed no value.
  const rank = (one: Holder): string =>
    [Number((sizes.get(one) ?? 0) * 4 > largest), one.time ?? '9', Number(one.method === 'server-side')].join();
  return appliers.toSorted((left, right) => compareText(rank(right), rank(left)));
}
