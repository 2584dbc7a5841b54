import { formatQuantity, isPlainQuantity, parseQuantity, roundToMillis } from '../../object/quantity.ts';
import { type JsonMap, equal, isMap, mapValues } from '../../object/value.ts';
import type { Defaulter } from './fill.ts';

/** A defaulter that rounds the lists of resources under these keys up to thousandths. */
export function rounding(...keys: readonly string[]): Defaulter {
  return (struct) =>
    keys.reduce((result, key) => {
      const list = result[key];
      const rounded = isMap(list) ? roundAll(list) : list;
      return rounded === undefined || equal(rounded, list) ? result : { ...result, [key]: rounded };
    }, struct);
}

function roundAll(list: JsonMap): JsonMap {
  if (Object.values(list).every(isPlainQuantity)) return list;
  return mapValues(list, (amount) => {
    const quantity = typeof amount === 'string' ? parseQuantity(amount) : undefined;
    return quantity ? formatQuantity(roundToMillis(quantity)) : amount;
  });
}
