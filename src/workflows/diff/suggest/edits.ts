// The smallest patches that make two manifests the same as written, when they run on both.
import type { Path } from '../../../model/fields/path.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { type Json, type JsonList, type JsonMap, at, equal, isList, isMap, own } from '../../../model/object/value.ts';
import type { DraftOperation } from './draft.ts';

/** One difference and what removes it. Its match asks for the very value, so that it hides no other. */
export interface Edit {
  readonly path: Path;
  readonly name: string;
  readonly match: readonly DraftOperation[];
  readonly steps: readonly DraftOperation[];
}

/** Whether a value must not be written into a rule. */
export type IsSecret = (value: Json, path: Path) => boolean;

interface Place {
  readonly path: Path;
  /** The path as a FIELD that names nothing else. */
  readonly field: string;
}

/** Each step of a rule copies the value around it, so past this many in one value, one rule takes all of it. */
const MAX_STEPS = 200;

export function editsBetween(left: JsonMap, right: JsonMap, isSecret: IsSecret): Edit[] {
  function visit(old: Json | undefined, now: Json | undefined, place: Place): Edit[] {
    if (equal(old, now)) return [];
    const edits = visitParts(old, now, place);
    if (!edits) return whole(old, now, place);
    // Rules find an object by its metadata.
    if (edits.flatMap(({ steps }) => steps).length <= MAX_STEPS || place.field === '.metadata') return edits;
    return whole(old, now, place).map((edit) => ({
      ...edit,
      name: `${edit.name}, in too many places for a rule each`,
    }));
  }

  /** Undefined for values that have no parts to tell apart. */
  function visitParts(old: Json | undefined, now: Json | undefined, place: Place): Edit[] | undefined {
    if (isMap(old) && isMap(now)) return visitKeys(old, now, place);
    if (holdsSecret(old, now, place)) {
      // Key by key, so that a change to another key still shows.
      if (isMap(old) && now === undefined) return [...visitKeys(old, {}, place), removal(place, place.field, {}, true)];
      if (isMap(now) && old === undefined)
        return [...visitKeys({}, now, place), removal(place, place.field, {}, false)];
      return undefined;
    }
    const names = isList(old) && isList(now) && [namesOf(old), namesOf(now)];
    return names && names[0] && names[1] ? visitItems(names[0], names[1], place) : undefined;
  }

  function holdsSecret(old: Json | undefined, now: Json | undefined, { path }: Place): boolean {
    return [old, now].some((value) => value !== undefined && isSecret(value, path));
  }

  function whole(old: Json | undefined, now: Json | undefined, place: Place): Edit[] {
    if (holdsSecret(old, now, place))
      return [concealment(place, old !== undefined && now !== undefined && !isMap(old))];
    if (old === undefined || now === undefined)
      return [removal(place, place.field, old ?? now ?? null, now === undefined)];
    const steps = [{ op: 'replace', path: place.field, value: now } as const];
    return [{ path: place.path, name: `${place.field} differs`, match: holds(place.field, old), steps }];
  }

  function visitKeys(old: JsonMap, now: JsonMap, { path, field }: Place): Edit[] {
    const keys = [...new Set([...Object.keys(old), ...Object.keys(now)])].sort();
    // `.a.b` would also name a key `a.b` beside `a`.
    const stems = new Set(keys.filter((key) => key.includes('.')).map((key) => key.split('.')[0]));
    return keys.flatMap((key) => {
      const step = /^[\w-]+$/.test(key) && !stems.has(key) ? `.${key}` : `[${formatJson(key)}]`;
      return visit(own(old, key), own(now, key), { path: [...path, key], field: field + step });
    });
  }

  function visitItems(old: ReadonlyMap<string, Json>, now: ReadonlyMap<string, Json>, list: Place): Edit[] {
    const placeOf = (name: string): Place => ({
      path: [...list.path, { name }],
      field: `${list.field}[name=${formatJson(name)}]`,
    });
    // By index, so that moving the item is a new difference; last first, so that the indexes hold.
    const extras = (side: typeof old, other: typeof old): Edit[] =>
      [...side]
        .flatMap(([name, item], index) =>
          other.has(name) ? [] : [removal(placeOf(name), `${list.field}[${index}]`, item, side === old)],
        )
        .reverse();
    const shared = [...old.keys()].filter((name) => now.has(name));
    const wanted = [...now.keys()].filter((name) => old.has(name));
    return [
      ...shared.flatMap((name) => visit(old.get(name), now.get(name), placeOf(name))),
      ...extras(old, now),
      ...extras(now, old),
      ...(equal(shared, wanted) ? [] : [reordering(shared, wanted, list)]),
    ];
  }

  return visitKeys(left, right, { path: [], field: '' });
}

/** A secret is blanked or removed unseen. */
function concealment({ path, field }: Place, blank: boolean): Edit {
  const exists = { op: 'remove', path: field } as const;
  const step = blank ? ({ op: 'replace', path: field, value: '' } as const) : exists;
  return { path, name: `${field} differs (a secret: any value passes)`, match: [exists], steps: [step] };
}

function removal({ path, field }: Place, where: string, value: Json, onLeft: boolean): Edit {
  const name = `${field} is only on the ${onLeft ? 'left' : 'right'}`;
  return { path, name, match: holds(where, value), steps: [{ op: 'remove', path: where }] };
}

function holds(path: string, value: Json): DraftOperation[] {
  const test = { op: 'test', path, value } as const;
  // A test for null passes where the key is missing, too.
  return value === null ? [{ op: 'remove', path }, test] : [test];
}

function reordering(from: readonly string[], to: readonly string[], { path, field }: Place): Edit {
  const order = [...from];
  const steps: DraftOperation[] = [];
  for (const [index, name] of to.entries()) {
    if (steps.length > MAX_STEPS) break;
    const found = order.indexOf(name, index);
    if (found === index) continue;
    order.splice(index, 0, ...order.splice(found, 1));
    steps.push({ op: 'move', from: `${field}[${found}]`, path: `${field}[${index}]` });
  }
  const match = from.flatMap((name, index) => holds(`${field}[${index}].name`, name));
  return { path, name: `${field} is in another order`, match, steps };
}

/** A list's items by their names, if each has its own. */
function namesOf(list: JsonList): ReadonlyMap<string, Json> | undefined {
  const named = new Map(
    list.flatMap((item) => (typeof at(item, 'name') === 'string' ? [[at(item, 'name') as string, item]] : [])),
  );
  return named.size === list.length ? named : undefined;
}
