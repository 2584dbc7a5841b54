import type { Code } from '../errors/codes.ts';
import { keyOf } from '../fields/fields-v1.ts';
import type { Path, Step } from '../fields/path.ts';
import { type Json, type JsonList, type JsonMap, isList, isMap, typeName } from '../object/value.ts';
import { type ListType, type Scalar, type Type, typeUnder } from '../schema/type.ts';
import { closest } from '../text/suggest.ts';
import { itemStep } from './parts.ts';

/** A validation error at one path of an object. The message never quotes the value. */
export interface Problem {
  readonly code: Code;
  readonly path: Path;
  readonly message: string;
  /** Set when the message is worded as the server's, and may quote a value. */
  readonly fromServer?: true;
}

const JSON_TYPES: Partial<Record<Scalar, string>> = {
  string: 'string',
  bytes: 'string',
  boolean: 'boolean',
  int32: 'number',
  int64: 'number',
  float: 'number',
};

export function unknownField(path: Path, key: string, type: Type): Problem {
  const meant = closest(key, type.map?.fields.keys() ?? []);
  const message = `unknown field${meant ? `; did you mean ${meant}?` : ''}`;
  return { code: 'UNKNOWN_FIELD', path: [...path, key], message };
}

export function wrongType(path: Path, value: Json, type: Type): Problem {
  const wanted = type.map ? 'map' : type.list ? 'list' : (JSON_TYPES[type.scalar ?? 'any'] ?? 'string or number');
  const advice = wanted === 'string' && typeof value !== 'object' ? '; put it in quotes' : '';
  return { code: 'WRONG_TYPE', path, message: `must be a ${wanted}, not a ${typeName(value)}${advice}` };
}

/** Why a value does not fit a type and cannot be merged: unknown fields, wrong types, list items without a key. */
export function nonconformities(root: Json, rootType: Type, duplicates: 'allow' | 'refuse'): Problem[] {
  const problems: Problem[] = [];
  const path: Step[] = [];

  function visit(value: Json, type: Type): void {
    if (value === null) return;
    if (isMap(value) && type.map) return visitMap(value, type);
    if (isList(value) && type.list) return visitList(value, type.list);
    const fits =
      type.scalar && typeof value !== 'object' && (JSON_TYPES[type.scalar] ?? typeName(value)) === typeName(value);
    if (!fits) problems.push(wrongType([...path], value, type));
  }

  function descend(step: Step, value: Json, type: Type): void {
    path.push(step);
    visit(value, type);
    path.pop();
  }

  function visitMap(map: JsonMap, type: Type): void {
    for (const key of Object.keys(map)) {
      const below = typeUnder(type, key);
      if (below) descend(key, map[key] as Json, below);
      else problems.push(unknownField(path, key, type));
    }
  }

  function visitList(items: JsonList, list: ListType): void {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      const step = list.relation === 'atomic' ? index : itemStep(item, list);
      if (step === undefined) {
        const message =
          list.relation === 'set'
            ? 'must be a plain value'
            : `must have a ${list.keys.join(list.optionalKeys ? ' or ' : ' and ')}`;
        problems.push({ code: 'MISSING_KEY', path: [...path, index], message });
        continue;
      }
      if (duplicates === 'refuse' && isMap(step) && seen.size === seen.add(keyOf(step)).size) {
        problems.push({ code: 'DUPLICATE_KEY', path: [...path, step], message: 'is listed more than once' });
      }
      descend(step, item, list.item);
    }
  }

  visit(root, rootType);
  return problems;
}
