// Values made from a schema, with the help of fixtures/hints.yaml.
import { type Scalar, type Type, ANY } from '../../../src/model/schema/type.ts';
import { HINTS } from './fixtures.ts';
import type { Random } from './random.ts';

const SCALARS: Record<Scalar, readonly unknown[]> = {
  string: ['a', 'b', 'c'],
  boolean: [true, true, false],
  int32: [1, 2, 3, 80],
  int64: [1, 2, 3, 80],
  float: [1, 0.5, 2.5],
  bytes: ['YQ==', 'Yg==', 'YWJj'],
  time: ['2024-01-31T12:00:00Z', '2024-02-01T01:00:00+02:00', '2024-01-31T12:00:00.5Z'],
  'micro-time': ['2024-01-31T12:00:00.000000Z', '2024-02-01T01:00:00.123456+02:00'],
  quantity: [1, '1000m', 0.5, '1Gi', '1024Mi', '1e3', '1.0001'],
  'int-or-string': [80, 8080, 'web'],
  any: ['a', 1, true, 2.5],
};

const shortName = (type: Type): string => type.name?.split('.').at(-1) ?? '';

function hint(table: Record<string, any>, owner: Type, key: string): any {
  return table[`${shortName(owner)}.${key}`] ?? table[key];
}

/** The fields of a struct of which it takes only one. */
function choicesOf(type: Type): string[] {
  const { of, except } = HINTS.choices[shortName(type)] ?? {};
  return of ?? (except ? [...type.map!.fields.keys()].filter((key) => !except.includes(key)) : []);
}

/** A value that has what it needs, and with probability `extras` each thing that it may have. */
function valueOf(type: Type, rng: Random, extras = 0.25): any {
  const examples = HINTS.values[shortName(type)] ?? type.definition.enum;
  if (examples) return structuredClone(rng.pick(examples));
  if (type.definition['x-kubernetes-int-or-string']) return rng.pick([1, 2, 'a', 'c']);
  if (type.scalar && (!type.map || rng.chance(0.6))) return rng.pick(SCALARS[type.scalar]);
  if (type.list && (!type.map || rng.chance(0.3))) {
    return Array.from({ length: extras && rng.chance(0.3) ? 2 : 1 }, () => valueOf(type.list!.item, rng, extras));
  }
  const { fields, rest } = type.map!;
  const value: any = {};
  const choices = choicesOf(type);
  for (const key of fields.keys()) {
    const needed = type.definition.required?.includes(key) || (key === 'name' && !choices.includes(key));
    const wanted = needed || (!choices.includes(key) && rng.chance(Math.min(extras, (8 * extras) / fields.size)));
    if (wanted && key !== 'managedFields') setField(value, type, key, rng, extras / 2);
  }
  if (choices.length) setField(value, type, rng.pick(choices), rng, extras / 2);
  for (let count = rest ? 1 + rng.below(2) : 0; count > 0; count--) {
    value[rng.pick(keysFor(rest!))] = valueOf(rest!, rng, extras / 2);
  }
  return value;
}

const keysFor = (type: Type): string[] => (type.scalar === 'quantity' ? ['cpu', 'memory'] : ['a', 'b', 'c']);

/** Gives a struct a new value under one key. Unless `alone`, it also mends the fields that go with that one. */
function setField(struct: any, type: Type, key: string, rng: Random, extras: number, alone = false): void {
  const below = type.map?.fields.get(key)?.type ?? ANY;
  const examples: any[] | undefined = hint(HINTS.values, type, key);
  const example = examples && rng.pick(examples);
  const fits = Array.isArray(example) ? below.list : typeof example === 'object' ? below.map : below.scalar;
  const typed = typeof example !== 'boolean' || below.scalar !== 'string';
  struct[key] = examples && fits && typed ? structuredClone(example) : valueOf(below, rng, extras);
  if (alone) return;
  const choices = choicesOf(type);
  if (choices.includes(key)) for (const other of choices) if (other !== key) delete struct[other];
  Object.assign(struct, structuredClone(hint(HINTS.beside, type, key)));
}

/** One field of a schema. `keys` leads to it, through lists and free-form maps without a step of their own. */
export interface Place {
  /** The Go type and the field, or for a custom resource the path. */
  readonly id: string;
  readonly keys: readonly string[];
}

/** A field under one parent. The server may treat it otherwise under another, as it does a container's restartPolicy. */
export const siteOf = ({ id, keys }: Place): string => `${id} ${keys.at(-2) ?? ''}`;

/** The struct that a type is, or holds. */
function structIn(type: Type): Type | undefined {
  if (type.map?.fields.size) return type;
  const inner = type.scalar ? undefined : (type.list?.item ?? type.map?.rest);
  return inner && structIn(inner);
}

const cache = new WeakMap<Type, Place[]>();

/** The ways to each field below a type. A type that many places use is entered only from the first three. */
export function placesOf(root: Type): Place[] {
  if (cache.has(root)) return cache.get(root)!;
  const places: Place[] = [];
  const entered = new Map<string | undefined, number>();
  const queue: [Type, string[]][] = [[root, []]];
  for (const [type, keys] of queue) {
    const seen = entered.get(type.name) ?? 0;
    if (type.name && seen >= 3) continue;
    entered.set(type.name, seen + 1);
    for (const [key, field] of type.map!.fields) {
      const path = [...keys, key];
      if (key === 'managedFields' || /^(apiVersion|kind|metadata,name(space)?)$/.test(String(path))) continue;
      if (String(path) !== 'metadata') places.push({ id: `${type.name ?? keys.join('.')}.${key}`, keys: path });
      const struct = structIn(field.type);
      if (struct) queue.push([struct, path]);
    }
  }
  cache.set(root, places);
  return places;
}

/** Sets the field at the end of `keys`, making what is missing on the way. Gives the struct that has it. */
export function reach(
  value: any,
  type: Type,
  keys: readonly string[],
  rng: Random,
  extras: number,
  alone = false,
): any {
  if (typeof value !== 'object' || value === null) return;
  if (!type.map?.fields.size) {
    const inner = type.list?.item ?? type.map!.rest!;
    const present = Object.keys(value);
    const fresh = !present.length || (extras > 0 && rng.chance(0.25));
    const slot = !fresh ? rng.pick(present) : Array.isArray(value) ? value.length : 'a';
    if (fresh) value[slot] = valueOf(inner, rng, 0);
    return reach(value[slot], inner, keys, rng, extras, alone);
  }
  const [key, ...rest] = keys as [string, ...string[]];
  if (!rest.length) setField(value, type, key, rng, extras, alone);
  else if (!value[key]) setField(value, type, key, rng, 0);
  return rest.length ? reach(value[key], type.map.fields.get(key)!.type, rest, rng, extras, alone) : value;
}

/** Adds to `found` the id of each field that a value has. */
export function collectFields(value: any, type: Type, found: Set<string>, keys: readonly string[] = []): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    const field = type.map?.fields.get(key);
    if (field) found.add(`${type.name ?? keys.join('.')}.${key}`);
    const below = field?.type ?? (Array.isArray(value) ? type.list?.item : type.map?.rest);
    if (below && key !== 'managedFields') collectFields(child, below, found, field ? [...keys, key] : keys);
  }
}
