import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { MAX_DEPTH, MAX_EXPANSION, tooDeep } from '../object/limits.ts';
import { type Json, isList } from '../object/value.ts';
import type { RawDocument } from './load.ts';

interface Extent {
  /** Roughly its length in characters, with all aliases expanded. */
  readonly size: number;
  readonly height: number;
}

/** Throws if aliases make a document cyclic, too deep, or too large for a text of this `length`. */
export function checkGrowth({ root, keys }: RawDocument, length: number, source: FileLine): void {
  const seen = new Map<Json, Extent | 'open'>();
  const refuse = (code: string, message: string): never => {
    throw new FieldwiseError(code, message, { source });
  };

  function measure(node: Json): Extent {
    if (typeof node !== 'object' || node === null)
      return { size: typeof node === 'string' ? node.length + 1 : 1, height: 0 };
    const known = seen.get(node);
    if (known === 'open') return refuse('INVALID_YAML', 'not valid YAML: an anchor (&) holds an alias to itself');
    if (known) return known;
    seen.set(node, 'open');
    let [size, height] = [1, 1];
    for (const key of isList(node) ? [] : Object.keys(node)) size += (keys.get(key)?.name ?? key).length;
    for (const child of Object.values(node)) {
      const below = measure(child);
      size += below.size;
      height = Math.max(height, below.height + 1);
    }
    if (height > MAX_DEPTH) throw tooDeep(source);
    if (size > length * MAX_EXPANSION)
      refuse('TOO_MANY_ALIASES', `aliases make the document more than ${MAX_EXPANSION} times as large`);
    seen.set(node, { size, height });
    return { size, height };
  }

  measure(root);
}
