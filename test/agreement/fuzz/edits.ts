// Random edits of an object, from the everyday to the malformed.
import type { Type } from '../../../src/model/schema/type.ts';
import type { Random } from './random.ts';
import { placesOf, reach } from './values.ts';

interface Slot {
  readonly parent: any;
  readonly key: string;
  readonly value: any;
  readonly path: string;
}

const IDENTITY = /^\/(apiVersion|kind|metadata(\/(name|namespace|uid|resourceVersion|managedFields.*))?)$/;
// An id or a version that is made up is only ever refused, and a deletion time ends the object's life.
const RARE = /^metadata,(uid|resourceVersion|deletion|selfLink|creationTimestamp|generat)/;
export const ODD_TEXT = ['Not Valid!', 'UPPER', 'a.b', 'a_b', '-a', 'a/b', '../a', '/a', '1', 'x'.repeat(64), 'é<&>'];

function slotsOf(parent: any, above = ''): Slot[] {
  return Object.entries(parent).flatMap(([key, value]) => {
    const path = `${above}/${key}`;
    const below = typeof value === 'object' && value !== null ? slotsOf(value, path) : [];
    return IDENTITY.test(path) ? below : [{ parent, key, value, path }, ...below];
  });
}

export function remove({ parent, key }: Slot): void {
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
}

export function zero(value: unknown): unknown {
  if (typeof value === 'object') return Array.isArray(value) ? [] : {};
  return typeof value === 'string' ? '' : typeof value === 'number' ? 0 : false;
}

/** A copy of an object after a few edits, all in its status or mostly outside it. */
export function edit(original: any, type: Type, rng: Random, count: number, inStatus = false): any {
  const object = structuredClone(original);
  for (let done = 0; done < count; done++) {
    const aimed = (path: string): boolean => path.startsWith('status') === inStatus || rng.chance(0.04);
    const slots = slotsOf(object).filter(({ path }) => aimed(path.slice(1)));
    const slot = rng.pick(slots);
    const list = rng.pick(slots.filter(({ value }) => Array.isArray(value) && value.length))?.value;
    const roll = slot ? rng.below(100) : 0;
    if (roll < 58) {
      const places = placesOf(type).filter(
        ({ keys }) => aimed(keys[0]!) && (!RARE.test(String(keys)) || rng.chance(0.1)),
      );
      // Deep places far outnumber the shallow ones, where most rules are.
      const near = rng.chance(0.4) ? places.filter(({ keys }) => keys.length <= 2 && keys[0] !== 'metadata') : [];
      const place = rng.pick(near.length ? near : places);
      if (place) reach(object, type, place.keys, rng, rng.pick([0, 0.2]), rng.chance(0.1));
      if (type.map?.rest)
        object.spec = { ...object.spec, [rng.pick(['a', 'b'])]: rng.pick([1, { b: 2 }, { c: [] }, []]) };
    } else if (roll < 74) remove(slot);
    else if (roll < 80) slot.parent[slot.key] = null;
    else if (roll < 87) slot.parent[slot.key] = zero(slot.value);
    else if (roll < 90) list?.push(list.shift());
    else if (roll < 93) list?.push(structuredClone(rng.pick(list)));
    else if (roll < 94) slot.parent[slot.key] = rng.pick([1, 'a', true, 1.5, [], { a: 1 }, ['a']]);
    else if (roll < 95 && !Array.isArray(slot.parent)) slot.parent.unknown = rng.pick([1, null, {}]);
    else if (typeof slot.value === 'number') slot.parent[slot.key] = rng.pick([-1, 70_000, slot.value + 1]);
    else if (typeof slot.value === 'string') slot.parent[slot.key] = rng.pick(ODD_TEXT);
  }
  return object;
}

/** A copy with many parts left out, as a controller that cares about a few fields applies. */
export function fragment(original: any, rng: Random): any {
  const object = structuredClone(original);
  for (const slot of slotsOf(object).reverse()) if (!/\/\d/.test(slot.path) && rng.chance(0.3)) remove(slot);
  return object;
}

/** The JSON merge patch from one value to another. */
export function mergePatch(before: any, after: any): any {
  if (![before, after].every((one) => typeof one === 'object' && one !== null && !Array.isArray(one))) return after;
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]),
  );
  return Object.fromEntries(changed.map((key) => [key, mergePatch(before[key], after[key]) ?? null]));
}
