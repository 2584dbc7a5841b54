import { type Json, at, equal, isList, isMap } from '../../object/value.ts';
import { type Type, typeUnder } from '../../schema/type.ts';
import { amountOf } from './scalars.ts';

/** Equality as the server's checks see it: a quantity is its amount, however it is spelled. */
export function equivalent(left: Json | undefined, right: Json | undefined, type: Type | undefined): boolean {
  if (equal(left, right)) return true;
  if (isList(left) && isList(right)) {
    return (
      left.length === right.length && left.every((item, index) => equivalent(item, right[index], type?.list?.item))
    );
  }
  if (isMap(left) && isMap(right)) {
    return Object.keys({ ...left, ...right }).every((key) =>
      equivalent(at(left, key), at(right, key), typeUnder(type, key)),
    );
  }
  const amount = type?.scalar === 'quantity' ? amountOf(left) : undefined;
  return amount !== undefined && amount === amountOf(right);
}
