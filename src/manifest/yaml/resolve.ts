import { FieldwiseError, type Source } from '../errors.ts';
import { MAX_DEPTH, MAX_EXPANSION, tooDeep } from '../limits.ts';
import { type Draft, type Json, type JsonList, type JsonMap, isList, isMap, put } from '../value.ts';
import type { RawDocument } from './load.ts';

/** For each map and list of a document, the lines of its keys or items. */
export type Lines = Map<Json, Map<string | number, number | undefined>>;

interface Resolved {
  readonly value: Json;
  /** About as many characters as it would take written out. */
  readonly size: number;
  readonly height: number;
}

/**
 * The value of a raw document, with merges applied and the limits on aliases enforced.
 * An anchor's value is resolved once and shared. `lines`, if given, is filled in.
 */
export function resolveDocument(raw: RawDocument, length: number, source: Source, lines?: Lines): Json {
  const seen = new Map<Json, Resolved | 'open'>();
  let spent = 0;
  let deepest = 0;
  const refuse = (code: string, message: string): never => {
    throw new FieldwiseError(code, message, { source });
  };

  function charge(size: number, depth: number): void {
    spent += size;
    deepest = Math.max(deepest, depth);
    if (depth > MAX_DEPTH) throw tooDeep(source);
    if (spent > length * MAX_EXPANSION)
      refuse('TOO_MANY_ALIASES', `aliases make the document more than ${MAX_EXPANSION} times as large`);
  }

  function visit(node: Json, depth: number): Json {
    if (typeof node !== 'object' || node === null) {
      charge(typeof node === 'string' ? node.length + 1 : 1, depth);
      return node;
    }
    const known = seen.get(node);
    if (known === 'open') return refuse('INVALID_YAML', 'not valid YAML: an anchor (&) holds an alias to itself');
    if (known) {
      charge(known.size, depth + known.height);
      return known.value;
    }
    seen.set(node, 'open');
    const [spentBefore, deepestBefore] = [spent, deepest];
    deepest = 0;
    charge(1, depth + 1);
    const value = isList(node) ? visitList(node, depth + 1) : visitMap(node, depth + 1);
    seen.set(node, { value, size: spent - spentBefore, height: deepest - depth });
    deepest = Math.max(deepest, deepestBefore);
    return value;
  }

  function visitList(node: JsonList, depth: number): JsonList {
    const list = node.map((item) => visit(item, depth));
    lines?.set(list, new Map(node.map((item, index) => [index, raw.starts.get(item)])));
    return list;
  }

  function visitMap(node: JsonMap, depth: number): JsonMap {
    const map: Draft = {};
    lines?.set(map, new Map());
    for (const token of Object.keys(node)) {
      const { name, line } = raw.keys.get(token) ?? { name: token, line: undefined };
      const value = visit(node[token] as Json, depth);
      // Unlike the YAML standard, Kubernetes applies a merge where it stands, over the keys written before it.
      const entries = name === undefined ? mergedEntries(value, line) : [[name, value] as const];
      for (const [key, entry] of entries) {
        charge(key.length, depth);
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

  return visit(raw.root, 0);
}
