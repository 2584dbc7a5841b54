import { type Draft, type JsonMap, copyOf, mapAt, put } from '../../object/value.ts';

export type Defaulter = (struct: JsonMap) => JsonMap;
/** Defaulters by the name of their Go type, without its API group and version. */
export type GroupDefaults = Readonly<Record<string, Defaulter>>;

/** A struct with these values wherever it has none. After the Go round trip, a field that is unset is absent or null. */
export function fill(struct: JsonMap, defaults: JsonMap): JsonMap {
  return fillWhere(struct, defaults, isAbsent);
}

/** The same for fields that Go writes even when they are zero. */
export function fillZero(struct: JsonMap, defaults: JsonMap): JsonMap {
  return fillWhere(struct, defaults, isZero);
}

const isAbsent = (struct: JsonMap, key: string): boolean => !Object.hasOwn(struct, key) || struct[key] === null;
const isZero = (struct: JsonMap, key: string): boolean => !struct[key];

function fillWhere(struct: JsonMap, defaults: JsonMap, isUnset: typeof isAbsent): JsonMap {
  let filled: Draft | undefined;
  for (const key in defaults) if (isUnset(struct, key)) put((filled ??= copyOf(struct)), key, defaults[key] ?? null);
  return filled ?? struct;
}

const shallow = new WeakSet<Defaulter>();

/** Marks a defaulter that sets no field of a nested struct, so that stripping defaults need not run it for those. */
export function ownFieldsOnly(defaulter: Defaulter): Defaulter {
  shallow.add(defaulter);
  return defaulter;
}

export function fillsNestedFields(defaulter: Defaulter): boolean {
  return !shallow.has(defaulter);
}

/** A defaulter that does not depend on the struct's other fields. */
export function always(defaults: JsonMap): Defaulter {
  return ownFieldsOnly((struct) => fill(struct, defaults));
}

/** A struct with defaults filled into the map under one of its keys, which is made if it is missing. */
export function fillUnder(struct: JsonMap, key: string, defaults: JsonMap): JsonMap {
  const filled = fill(mapAt(struct, key), defaults);
  return filled === struct[key] ? struct : { ...struct, [key]: filled };
}
