import { withoutEntries } from '../../fields/entries.ts';
import { type JsonMap, at, withAt } from '../../object/value.ts';
import type { Resource } from '../../schema/resource.ts';
import type { Type } from '../../schema/type.ts';
import { defaultersOf } from '../defaults/index.ts';
import { rulesFor } from '../kinds/index.ts';
import { coerce, withSchemaDefaults } from './custom-resource.ts';
import { type Decoded, roundTrip } from './round-trip.ts';

const MANAGED_FIELDS = ['metadata', 'managedFields'];

/** An object as the server holds it after reading it from a request, or from storage, with its defaults. */
export function decode(object: JsonMap, resource: Resource, from: 'request' | 'storage'): Decoded {
  const { type, origin } = resource;
  const { storedAsJson, unreadable } = rulesFor(resource);
  const bare = withoutEntries(object);
  const stored = from === 'storage' && !storedAsJson;
  const read =
    origin === 'built-in'
      ? roundTrip(bare, type, { defaulters: defaultersOf(resource.gates), stored })
      : coerce(bare, type);
  const defaulted = origin === 'built-in' ? read.object : (withSchemaDefaults(read.object, type) as JsonMap);
  const problems = unreadable ? [...read.problems, ...unreadable(defaulted)] : read.problems;
  const whole = bare === object ? defaulted : withAt(defaulted, MANAGED_FIELDS, at(object, ...MANAGED_FIELDS));
  return { object: whole, problems, unknown: read.unknown, mayHaveGated: read.mayHaveGated };
}

/** The same without defaults, as after a conversion from another version. */
export function recode(object: JsonMap, { type, origin }: Resource): Decoded {
  const bare = withoutEntries(object);
  const read = origin === 'built-in' ? roundTrip(bare, type) : coerce(bare, type);
  return { ...read, object: withAt(read.object, MANAGED_FIELDS, at(object, ...MANAGED_FIELDS)) };
}

/** As `decode`, for what an apply has merged. A custom resource is not pruned then, so its nulls reach the checks. */
export function decodeMerged(object: JsonMap, resource: Resource): Decoded {
  if (resource.origin === 'built-in') return decode(object, resource, 'request');
  return { object: withSchemaDefaults(object, resource.type) as JsonMap, problems: [], unknown: [] };
}

/** What the server compares a new object with: Go's zero value of its kind. */
export function emptyObject({ apiVersion, kind, type, origin }: Resource): JsonMap {
  return origin === 'built-in' ? roundTrip({ apiVersion, kind }, type).object : { apiVersion, kind };
}

const unset = new WeakMap<Resource, Map<Type, JsonMap>>();

/** What decoding makes of each field of a struct that was left out, before the struct's own defaulter runs. */
export function unsetFields(type: Type, resource: Resource): JsonMap {
  const known = unset.get(resource) ?? new Map<Type, JsonMap>();
  let fields = known.get(type);
  if (!fields) {
    const defaulters = new Map(defaultersOf(resource.gates));
    defaulters.delete(type.name ?? '');
    fields =
      resource.origin === 'built-in'
        ? roundTrip({}, type, { defaulters }).object
        : (withSchemaDefaults({}, type) as JsonMap);
    unset.set(resource, known.set(type, fields));
  }
  return fields;
}
