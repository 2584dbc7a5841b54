// JSON Patch as the API server applies it. Unlike RFC 6902, it replaces a key that is missing, and takes negative indexes.
import { pointerTokens } from '../fields/pointer.ts';
import { type Json, type JsonList, at, equal, isList, isMap, own, stringAt, withAt } from '../object/value.ts';

type Patched = { readonly value: Json } | { readonly error: string; readonly isFailedTest?: boolean };

type Edit = 'add' | 'replace' | 'remove';

export function applyJsonPatch(root: Json, operations: JsonList): Patched {
  let value = root;
  for (const operation of operations) {
    const [op, pointer] = [stringAt(operation, 'op'), stringAt(operation, 'path')];
    const [path, from] = [pointerTokens(pointer), pointerTokens(stringAt(operation, 'from'))];
    const stated = at(operation, 'value') ?? null;
    let next: Json | undefined;
    if (op === 'add' || op === 'replace' || op === 'remove') next = edited(value, path, op, stated);
    else if (op === 'copy' || op === 'move') {
      const taken = read(value, from);
      const rest = op === 'move' ? edited(value, from, 'remove', null) : value;
      next = taken === undefined || rest === undefined ? undefined : edited(rest, path, 'add', taken);
    } else if (op === 'test') {
      const found = read(value, path);
      if (found !== undefined && !equal(found, stated))
        return { error: `fails a test of ${pointer}`, isFailedTest: true };
      next = found === undefined ? undefined : value;
    } else return { error: `has the unknown operation ${op}` };
    if (next === undefined) return { error: `cannot ${op} ${pointer}, since the path is missing` };
    value = next;
  }
  return { value };
}

/** The index that a token names in a list of this length; undefined if it is out of range. */
function indexOf(token: string, length: number): number | undefined {
  const index = /^[+-]?\d+$/.test(token) ? Number(token) : NaN;
  return index >= -length && index < length ? (index + length) % length : undefined;
}

/** The value at a path. Null if a map lacks the key, and undefined if the path fails in any other way. */
function read(value: Json | undefined, [token, ...rest]: readonly string[]): Json | undefined {
  if (token === undefined) return value;
  if (isMap(value)) return read(own(value, token) ?? null, rest);
  return isList(value) ? read(value[indexOf(token, value.length) ?? -1], rest) : undefined;
}

function edited(value: Json | undefined, [token, ...rest]: readonly string[], edit: Edit, to: Json): Json | undefined {
  if (token === undefined) return edit === 'replace' ? to : undefined;
  if (isMap(value)) {
    if (!rest.length && edit === 'remove')
      return Object.hasOwn(value, token) ? withAt(value, [token], undefined) : undefined;
    const child = rest.length ? edited(own(value, token), rest, edit, to) : to;
    return child === undefined ? undefined : withAt(value, [token], child);
  }
  if (!isList(value)) return undefined;
  const inserts = !rest.length && edit === 'add';
  const index = inserts && token === '-' ? value.length : indexOf(token, value.length + Number(inserts));
  if (index === undefined) return undefined;
  if (!rest.length) return value.toSpliced(index, Number(!inserts), ...(edit === 'remove' ? [] : [to]));
  const child = edited(value[index], rest, edit, to);
  return child === undefined ? undefined : value.with(index, child);
}
