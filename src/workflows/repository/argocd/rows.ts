// What the generators share.
import type * as v from 'valibot';
import { invalidSetting, readShape } from '../../../appliers/gitops/shape.ts';
import type { FieldwiseError } from '../../../model/errors/errors.ts';
import type { Manifest } from '../../../model/object/identity.ts';
import {
  type Json,
  type JsonMap,
  isEmpty,
  isList,
  isMap,
  mapValues,
  own,
  textOf,
} from '../../../model/object/value.ts';
import { asStringMap, isStringMap } from '../../../model/template/functions.ts';
import { goText } from '../../../model/yaml/go-text.ts';
import { formatFloat } from '../../../model/yaml/scalars.ts';
import type { AppContext } from '../app.ts';
import type { Row, Templates } from './templates.ts';

/** The expansion of one ApplicationSet. */
export interface Expansion extends Templates {
  readonly set: Manifest;
  readonly context: AppContext;
}

export function readGenerator<S extends v.GenericSchema>(
  { set }: Expansion,
  name: string,
  schema: S,
  stated: Json,
): v.InferOutput<S> {
  return readShape(schema, stated, set, ['spec', 'generators', name]);
}

export function badGenerator({ set }: Expansion, name: string, fault: string): FieldwiseError {
  return invalidSetting(`spec.generators.${name}`, fault, set, 'Argo CD would generate nothing from it. Correct it.');
}

/** Keys such as `a.b.0`, each with a string. */
export function flatten(row: Row): Row {
  const entries = (value: Json, key: string): [string, string][] => {
    if (!isMap(value) && !isList(value)) return [[key, typeof value === 'number' ? formatFloat(value) : goText(value)]];
    return Object.entries(value).flatMap(([inner, item]) => entries(item, `${key}.${inner}`));
  };
  return Object.fromEntries(Object.entries(row).flatMap(([key, value]) => entries(value, key)));
}

/** A row with a generator's `values`, which may use the row. */
export function withValues({ isGo, fillText }: Expansion, row: Row, values: JsonMap): Row {
  if (isEmpty(values)) return row;
  const filled = { values: asStringMap(mapValues(values, (value) => fillText(textOf(value), row))) };
  return { ...row, ...(isGo ? filled : flatten(filled)) };
}

/** Maps merge, and of two other values the one that `pick` gives counts. */
export function mergeMaps(base: JsonMap, over: JsonMap, pick = (_old: Json, next: Json): Json => next): JsonMap {
  const merged = mapValues(over, (value, key) => {
    const old = own(base, key);
    if (old === undefined) return value;
    return isMap(old) && isMap(value) ? mergeMaps(old, value, pick) : pick(old, value);
  });
  const result = { ...base, ...merged };
  return isStringMap(base) ? asStringMap(result) : result;
}
