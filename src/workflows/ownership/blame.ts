import { isHelm } from '../../appliers/managers/roles.ts';
import { caveatsOn } from '../../model/apiserver/caveats.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { namesOf, withoutEntries } from '../../model/fields/entries.ts';
import type { Identity } from '../../model/object/identity.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Origin, Traced } from './subject/origins.ts';
import type { Place } from './subject/places.ts';
import { type Manager, type Subject, appliersOf, managerOf } from './subject/subject.ts';

/** How an object is applied today. */
export interface Applied {
  readonly method: 'server-side' | 'client-side' | 'both' | 'none';
  readonly helm: boolean;
  readonly managers: readonly string[];
}

export interface BlamedField extends Place {
  /** Where `object` has it, as a JSON pointer. */
  readonly pointer: string;
  /** Indexes into the object's `managers`. */
  readonly owners: readonly number[];
  readonly origin: Origin;
  readonly isDefault: boolean;
}

export interface Blamed extends Identity {
  readonly applied: Applied;
  readonly managers: readonly Manager[];
  readonly fields: readonly BlamedField[];
  /** Without its managedFields. */
  readonly object: JsonMap;
  readonly caveats: readonly Notice[];
  readonly sensitive: boolean;
}

export function appliedBy({ holders }: Subject): Applied {
  const appliers = appliersOf(holders);
  const [method = 'none', other] = new Set(appliers.flatMap((one) => one.method ?? []));
  return { method: other ? 'both' : method, helm: appliers.some(isHelm), managers: namesOf(appliers) };
}

/** What is not known about an object's owners. */
export function ownershipCaveats({ object, identity, catalog, holders }: Subject): Notice[] {
  const resource = catalog.findOrGuess(identity, object);
  const context = { catalog, resource, live: object, subresource: undefined, now: '' };
  const caveats = caveatsOn(object, context);
  const message = 'the object has no managedFields; its next server-side apply gives all it has to before-first-apply';
  return holders.length ? caveats : [{ code: 'NO_MANAGED_FIELDS', message }, ...caveats];
}

export function blameObject(subject: Subject, fields: readonly Traced[]): Blamed {
  const { object, identity, holders } = subject;
  const indexes = new Map(holders.map((holder, index) => [holder, index]));
  return {
    ...identity,
    applied: appliedBy(subject),
    managers: holders.map(managerOf),
    fields: fields.map(({ field, path, pointer, owners, origin, isDefault }) => ({
      field,
      path,
      pointer,
      owners: owners.map((owner) => indexes.get(owner) ?? -1),
      origin,
      isDefault,
    })),
    object: withoutEntries(object),
    caveats: ownershipCaveats(subject),
    sensitive: isSensitive(object),
  };
}
