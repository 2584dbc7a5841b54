import { firstBy } from '../../object/group-by.ts';
import { canonicalJson } from '../../object/json-text.ts';
import { type JsonMap, listAt, withAt } from '../../object/value.ts';

const OWNERS = ['metadata', 'ownerReferences'];

/** An object without the owner references that exactly repeat an earlier one. */
export function withUniqueOwners(object: JsonMap): JsonMap {
  const owners = listAt(object, ...OWNERS);
  if (owners.length < 2) return object;
  const unique = firstBy(owners, canonicalJson);
  return unique.length < owners.length ? withAt(object, OWNERS, unique) : object;
}
