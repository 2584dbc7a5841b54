import type { Code } from '../errors/codes.ts';
import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { MAX_DEPTH, MAX_EXPANSION, tooDeep } from '../object/limits.ts';
import { type Draft, type Json, type JsonList, type JsonMap, isList, isMap, put } from '../object/value.ts';
import type { RawDocument } from './load.ts';

/** For each map and list of a document, the lines of its keys or items. */
export type Lines = Map<Json, Map<string | number, number | undefined>>;

/**
 * The value of a raw document, with merges applied and the limits on aliases enforced.
 * An anchor's value is resolved once and shared. `lines`, if given, is filled in.
 */
export function resolveDocument(raw: RawDocument, length: number, source: FileLine, lines?: Lines): Json {
  checkGrowth(raw, length, source);
  const seen = new Map<Json, Json>();

  function visit(node: Json): Json {
    if (typeof node !== 'object' || node === null) return node;
    const value = seen.get(node) ?? (isList(node) ? visitList(node) : visitMap(node));
    seen.set(node, value);
    return value;
  }

  function visitList(node: JsonList): JsonList {
    const list = node.map((item) => visit(item));
    lines?.set(list, new Map(node.map((item, index) => [index, raw.starts.get(item)])));
    return list;
  }

  function visitMap(node: JsonMap): JsonMap {
    const map: Draft = {};
    lines?.set(map, new Map());
    for (const token of Object.keys(node)) {
      const { name, line } = raw.keys.get(token) ?? { name: token, line: undefined };
      const value = visit(node[token] as Json);
      // Unlike the YAML standard, Kubernetes lets a merge override the keys that are written before it.
      const entries = name === undefined ? mergedEntries(value, line) : [[name, value] as const];
      for (const [key, entry] of entries) {
        put(map, key, entry);
        lines?.get(map)?.set(key, line);
      }
    }
    return map;
  }

  function mergedEntries(value: Json, line = source.line): (readonly [string, Json])[] {
    const maps = isList(value) ? value.toReversed() : [value];
    if (maps.every(isMap)) return maps.flatMap((map) => Object.entries(map));
    throw new FieldwiseError('INVALID_YAML', 'not valid YAML: a merge (<<) takes a map or a list of maps', {
      source: { ...source, line },
    });
  }

  return visit(raw.root);
}

interface Extent {
  /** Roughly its length in characters, with all aliases expanded. */
  readonly size: number;
  readonly height: number;
}

/** Throws if aliases make a document cyclic, too deep, or too large for a text of this `length`. */
function checkGrowth({ root, keys }: RawDocument, length: number, source: FileLine): void {
  const seen = new Map<Json, Extent | 'open'>();
  const refuse = (code: Code, message: string): never => {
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
