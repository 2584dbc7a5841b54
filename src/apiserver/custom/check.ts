import type { Path } from '../../fields/path.ts';
import { type Json, type JsonMap, equal, isList, isMap, own, typeName } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';
import { OBJECT_META } from '../../schema/link.ts';
import type { Type } from '../../schema/type.ts';
import { declaredUnder } from './coerce.ts';

const TYPE_NAMES: Readonly<Record<string, string>> = { object: 'map', array: 'list', integer: 'number' };

/** Where a custom resource breaks its CRD's schema. As on the server, an update is excused what it does not change. */
export function checkCustomResource(object: JsonMap, live: JsonMap | undefined, type: Type): Problem[] {
  return [...check(object, live, type, [])];
}

function* check(value: Json, old: Json | undefined, type: Type, path: Path): Generator<Problem> {
  if (type.name === OBJECT_META || equal(value, old)) return;
  const { type: declared, nullable, required = [] } = type.definition;
  const wanted = declared && (TYPE_NAMES[declared] ?? declared);
  if (value === null && nullable) return;
  if (wanted && typeName(value) !== wanted) {
    const advice = value === null ? '; give it a value or leave it out' : '';
    return yield { code: 'WRONG_TYPE', path, message: `must be a ${wanted}, not ${typeName(value)}${advice}` };
  }
  if (isList(value) && type.list) {
    for (const [index, item] of value.entries()) yield* check(item, undefined, type.list.item, [...path, index]);
  }
  if (!isMap(value)) return;
  for (const key of required) {
    if (own(value, key) === undefined) yield { code: 'REQUIRED', path: [...path, key], message: 'is required' };
  }
  for (const [key, child] of Object.entries(value)) {
    const below = declaredUnder(type, key);
    if (below) yield* check(child, isMap(old) ? own(old, key) : undefined, below, [...path, key]);
  }
}
