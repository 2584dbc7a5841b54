import { FieldwiseError } from '../errors/errors.ts';
import { type Draft, type Json, type JsonMap, put } from '../object/value.ts';
import { resolvePlain } from '../yaml/scalars.ts';
import { MEMBER } from './path.ts';
import { pointerTokens } from './pointer.ts';

/** One part of a pattern. */
export type Segment =
  /** A map's key. In a JSON pointer it may be a list's index too; elsewhere it may be one word of a dotted key. */
  | { readonly type: 'name'; readonly name: string }
  /** A map's key, exactly: `["a.b"]`. */
  | { readonly type: 'key'; readonly name: string }
  /** A list's index; a negative one counts from the end. */
  | { readonly type: 'index'; readonly index: number }
  | { readonly type: 'item'; readonly keys: JsonMap }
  | { readonly type: 'any' }
  /** `**`: any number of keys and items, or none. */
  | { readonly type: 'deep' };

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
const BRACKETS = String.raw`\[((?:${QUOTED}|[^\]"'])*)\]`;
const DOTTED_PART = new RegExp(String.raw`\.?${BRACKETS}|\.([^.[\]]*)`, 'ys');
const ITEM_KEY = new RegExp(String.raw`([^=,"']*)=(\s*(?:${QUOTED})\s*|[^,"']+)(?:,(?!$)|$)`, 'ys');
const ONLY_QUOTED = new RegExp(`^(?:${QUOTED})$`, 's');

/** The segments of a JSON pointer. */
export function pointerSegments(text: string): Segment[] {
  return withoutIdleDepth(pointerTokens(text).map(nameSegment));
}

/** The segments of a field in the API server's spelling. The first dot may be left out. */
export function dottedSegments(text: string): Segment[] {
  const fail = (problem: string): never => {
    throw new FieldwiseError('BAD_FIELD', `${JSON.stringify(text)} is not a field: ${problem}`, {
      hint: 'Write it as .spec.containers[name="web"].image or /spec/containers/0/image. * stands for any key or item, and ** for any depth.',
    });
  };
  const dotted = /^[.[]/.test(text) ? text : `.${text}`;
  if (dotted.endsWith('.')) fail('a name is missing at its end');
  const parts = scan(dotted, DOTTED_PART) ?? fail('its brackets or quotes do not pair up');
  // An empty name comes from the leading dot of a key such as `.dockerconfigjson`.
  const segments = parts.map(([, inner = '', name]) =>
    name === undefined
      ? (bracketSegment(inner.trim()) ?? fail('brackets hold an index, *, key=value or a quoted key'))
      : nameSegment(name),
  );
  return withoutIdleDepth(segments);
}

/** `**.**` is `**`. At the end, `**` is `*`, since a field includes all that is below it. */
function withoutIdleDepth(segments: readonly Segment[]): Segment[] {
  return segments.flatMap((segment, at): Segment[] => {
    const next = segments[at + 1];
    if (segment.type !== 'deep') return [segment];
    return !next ? [{ type: 'any' }] : next.type === 'deep' ? [] : [segment];
  });
}

function nameSegment(name: string): Segment {
  return name === '*' ? { type: 'any' } : name === '**' ? { type: 'deep' } : { type: 'name', name };
}

function bracketSegment(inner: string): Segment | undefined {
  if (inner === '*') return { type: 'any' };
  if (/^-?\d+$/.test(inner)) return { type: 'index', index: Number(inner) };
  if (ONLY_QUOTED.test(inner)) {
    const name = literal(inner);
    return typeof name === 'string' ? { type: 'key', name } : undefined;
  }
  const keys: Draft = {};
  for (const match of scan(inner, ITEM_KEY) ?? []) {
    const [, key = '', text = ''] = match.map((part) => part.trim());
    const value = literal(text);
    if (value === undefined || !text || /\s/.test(key)) return undefined;
    put(keys, key || MEMBER, value);
  }
  return Object.keys(keys).length ? { type: 'item', keys } : undefined;
}

/** A shell removes the quotes from `[name="web"]`, so an unquoted word is a string too. */
function literal(text: string): Json | undefined {
  if (text.startsWith("'")) return text.slice(1, -1);
  if (!text.startsWith('"')) {
    const value = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(text) ? resolvePlain(text) : undefined;
    return value === undefined ? text : value;
  }
  try {
    return JSON.parse(text) as string;
  } catch {
    return undefined;
  }
}

/** The matches of a sticky expression that make up the whole text, or undefined if they do not. */
function scan(text: string, expression: RegExp): RegExpExecArray[] | undefined {
  const matches: RegExpExecArray[] = [];
  for (expression.lastIndex = 0; expression.lastIndex < text.length;) {
    const match = expression.exec(text);
    if (!match) return undefined;
    matches.push(match);
  }
  return matches;
}
