import { withValueAt } from '../../fields/edit.ts';
import { valueAt } from '../../fields/path.ts';
import { type JsonMap, isList } from '../../manifest/value.ts';
import type { Location } from '../../manifest/yaml/read.ts';

/** Where a JSON pointer leads in an object, whether or not a value is there. Unlike in a FIELD, `*` is a plain key. */
export function locate(root: JsonMap, pointer: string): Location {
  const tokens = pointer.split('/').map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
  return tokens.slice(1).reduce<Location>((location, token) => {
    const isIndex = /^\d+$/.test(token) && isList(valueAt(root, location));
    return [...location, isIndex ? Number(token) : token];
  }, []);
}

/** An object without what each pointer names, one after the other. */
export function withoutPointers(root: JsonMap, pointers: readonly string[]): JsonMap {
  return pointers.reduce((rest, pointer) => withValueAt(rest, locate(rest, pointer), undefined) as JsonMap, root);
}
