// Parses one YAML document with js-yaml. A schema and a listener make it read YAML as Kubernetes does.
import { type LoadOptions, FAILSAFE_SCHEMA, Type, YAMLException, loadAll } from 'js-yaml';
import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { MAX_DEPTH, tooDeep } from '../object/limits.ts';
import { type Json, isMap } from '../object/value.ts';
import { decodeBase64 } from '../text/base64.ts';
import { withItemMarks, withoutItemMarks } from './empty-items.ts';
import { fromInteger, numberKey, resolvePlain } from './scalars.ts';

/** A key as it was written. The name is undefined for the merge key, `<<`. */
interface WrittenKey {
  readonly name: string | undefined;
  readonly line: number;
}

/** A document before its aliases and merges are resolved. It may hold cycles. */
export interface RawDocument {
  readonly root: Json;
  /** False if `root` is already the document's value: it is not traced, has no aliases, and is not near the depth limit. */
  readonly needsResolving: boolean;
  /** Tracing replaces each map key by a unique token, to keep repeats, order and lines. This maps the tokens back. */
  readonly keys: ReadonlyMap<string, WrittenKey>;
  /** In a traced document, the line on which each map and list opens. */
  readonly starts: ReadonlyMap<unknown, number>;
}

/** The part of js-yaml's parser state that the listener uses. */
interface ParserState {
  readonly input: string;
  position: number;
  readonly line: number;
  readonly lineStart: number;
  readonly lineIndent: number;
  readonly depth: number;
  readonly kind: string | null;
  readonly tag: string | null;
  result: Json;
}

/** The key that js-yaml produces when a map is used as a key. */
const MAP_AS_KEY = '[object Object]';
const COLON = /[ \t]*:/y;
const [COMMA, CLOSING_BRACKET, CLOSING_BRACE] = [0x2c, 0x5d, 0x7d];
/** Each respelling parses the document again. */
const MAX_RESPELLINGS = 200;

export const BARE_RETURN =
  'a line ends without a line feed, so kubectl would drop the documents after it; save it with LF or CRLF';

/** Patterns to look for in the lines around a syntax error, each with a hint. */
const LIKELY_CAUSES: readonly (readonly [sign: RegExp, hint: string])[] = [
  [/\0/, 'This looks like UTF-32, UTF-16 without a byte order mark, or no text at all. Save it as UTF-8.'],
  [/\{\{/, 'This looks like a template with {{ }} still in it. Render it first, for example with: helm template'],
  [/^```/m, 'This looks like a block of Markdown. Remove the lines that start with ```.'],
  [
    /^ *\u00a0|[:-]\u00a0/m,
    'There is a no-break space here, as in text copied from a web page. Type an ordinary space.',
  ],
  [/^\s*\/[/*]/m, 'A comment cannot start with // or /*. Remove it.'],
];

interface LoadMode {
  readonly traced: boolean;
  /** Keeps the integers from 2^63 to 2^64 exact, which Kubernetes turns into floats. */
  readonly unsigned?: boolean;
}

/** Parses the text of one document, whose first line is `start`. */
export function loadRaw(written: string, start: FileLine, mode: LoadMode): RawDocument {
  let text = withItemMarks(withPlainBreaks(written));
  const isMarked = text.length !== written.length;
  for (let tries = 0; ; tries++) {
    try {
      return load(text, start, mode, isMarked);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { reason, mark } = error;
      // js-yaml refuses a repeated key. Tracing makes each key unique, so that the repeat can be reported.
      if (reason === 'duplicated mapping key') return loadRaw(written, start, { ...mode, traced: true });
      if (reason.includes('maxDepth')) throw tooDeep({ ...start, line: start.line + mark.line });
      const respelled = tries < MAX_RESPELLINGS ? respell(text, error) : undefined;
      if (respelled === undefined) throw invalid(describe(reason), text, start, mark.line);
      text = respelled;
    }
  }
}

/** A key that its map already has. */
export interface RepeatedKey {
  /** How many lines below the start of its document it is. */
  readonly offset: number;
  /** Whether it is the document's own `kind`. */
  readonly isKind: boolean;
}

/** The repeated keys of a traced document, whose first line is `start`. A merge (`<<`) repeats nothing. */
export function repeatedKeys({ root, keys, starts }: RawDocument, start: FileLine): RepeatedKey[] {
  const repeats = [...starts.keys()].filter(isMap).flatMap((map) => {
    const seen = new Set<string>();
    return Object.keys(map).flatMap((token) => {
      const { name, line = 0 } = keys.get(token) ?? {};
      if (name === undefined) return [];
      if (seen.has(name)) return { offset: line - start.line, isKind: map === root && name === 'kind' };
      seen.add(name);
      return [];
    });
  });
  return repeats.sort((left, right) => left.offset - right.offset);
}

function load(text: string, start: FileLine, { traced, unsigned }: LoadMode, isMarked: boolean): RawDocument {
  const keys = new Map<string, WrittenKey>();
  const starts = new Map<unknown, number>();
  const openLines: number[] = [];
  let needsResolving = traced;
  let opened = 0;
  const fail = (cause: string, line: number): never => {
    throw invalid(cause, text, start, line);
  };

  const listener = (event: 'open' | 'close', state: ParserState): void => {
    if (event === 'open') {
      openLines[state.depth] = state.line;
      opened = state.position;
      // `[a: 1]` has two levels, but js-yaml counts one.
      if (state.depth * 2 >= MAX_DEPTH) needsResolving = true;
      return;
    }
    if (isMarked && typeof state.result === 'string') state.result = withoutItemMarks(withoutAddedBreaks(state.result));
    if (endsInColon(state)) {
      const word = typeof state.result === 'string' ? state.result : state.input.slice(opened, state.position);
      state.result = `${word}:`;
      state.position++;
    }
    const { result, kind } = state;
    if (kind === 'scalar' && typeof result === 'string' && !traced) return;
    const line = openLines[state.depth] ?? 0;
    if (kind === null && result !== null) needsResolving = true;
    if (isKey(state)) {
      if (typeof result === 'object') return fail('a key must be a string, a number or a boolean', state.line);
      const isNumber = typeof result === 'number' || typeof result === 'bigint';
      const name = isNumber ? numberKey(result, state.input.slice(opened, state.position).trim()) : String(result);
      // Kubernetes accepts no text with a lone surrogate, so a token never collides with a real key.
      state.result = traced ? `\udfff${keys.size}` : name;
      const merges = name === '<<' && (state.tag === '?' || state.tag === MERGE_TAG);
      if (traced) keys.set(state.result, { name: merges ? undefined : name, line: start.line + state.line });
    } else if (typeof result === 'bigint') {
      if (!unsigned) state.result = fromInteger(result);
    } else if (typeof result === 'number') {
      if (!Number.isFinite(result)) fail('Kubernetes has no infinite number and no NaN; quote it', state.line);
    } else if (typeof result === 'object' && result !== null) {
      if (isMap(result) && Object.hasOwn(result, MAP_AS_KEY) && !text.includes(MAP_AS_KEY))
        fail('a map is used as a key', line);
      if (traced && !starts.has(result)) starts.set(result, start.line + line);
    }
  };

  // js-yaml counts a scalar as a level, and often as two.
  const options = { schema: SCHEMA, json: traced, maxDepth: MAX_DEPTH + 2, listener } as unknown as LoadOptions;
  const [root = null, ...rest] = loadAll(text, null, options) as Json[];
  if (rest.some((value) => value !== null)) {
    const marker = text.split('\n').findIndex((line) => line.startsWith('...'));
    if (marker >= 0) fail('text follows the end marker "...", and kubectl would drop it; put "---" before it', marker);
    fail(BARE_RETURN, 0);
  }
  return { root, needsResolving, keys, starts };
}

/** In `[host:, 80]` js-yaml stops before the colon and sees a key. To Kubernetes the colon is part of the word. */
function endsInColon({ input, position, tag }: ParserState): boolean {
  const next = input.charCodeAt(position + 1);
  const endsEntry = next === COMMA || next === CLOSING_BRACKET || next === CLOSING_BRACE;
  return endsEntry && input[position] === ':' && (tag === '?' || tag === PLAIN_TAG);
}

/** Whether a colon follows the node that has just been read, on the same line. */
function isKey({ input, position, lineStart, lineIndent }: ParserState): boolean {
  COLON.lastIndex = position;
  return position > lineStart + lineIndent && COLON.test(input);
}

/** js-yaml's reason for an error, without any input that it quotes. */
function describe(reason: string): string {
  if (reason.startsWith('unidentified alias')) return 'an alias (*) names no anchor; quote a value that starts with *';
  if (/\btag\b/i.test(reason))
    return 'a tag (!) is malformed or does not fit its value; quote a value that starts with !';
  if (reason.startsWith('end of the stream'))
    return 'this line does not fit the ones before it; look for a missing ": ", wrong indentation or stray text';
  return reason.replace('the stream', 'the document');
}

function invalid(cause: string, text: string, start: FileLine, line: number): FieldwiseError {
  const lines = text.trimEnd().split('\n');
  const at = Math.max(0, Math.min(line, lines.length - 1));
  const nearby = lines.slice(Math.max(0, at - 2), at + 1).join('\n');
  return new FieldwiseError('INVALID_YAML', `not valid YAML: ${cause}`, {
    source: { file: start.file, line: start.line + at },
    hint: LIKELY_CAUSES.find(([sign]) => sign.test(nearby))?.[1],
  });
}

const CORE = 'tag:yaml.org,2002:';
const MERGE_TAG = `${CORE}merge`;
/** The tag of an unquoted scalar that is not a string. */
const PLAIN_TAG = `${CORE}plain`;

function tagged(name: string, accepts: (value: unknown) => boolean): Type {
  return new Type(CORE + name, {
    kind: 'scalar',
    resolve: (text: string | null) => accepts(resolvePlain(text ?? '')),
    construct: (text: string | null) => resolvePlain(text ?? ''),
  });
}

/** Kubernetes' scalars and tags, for js-yaml. Merges are left to `resolveDocument`. */
export const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [tagged('plain', (value) => value !== undefined)],
  explicit: [
    tagged('null', (value) => value === null),
    tagged('bool', (value) => typeof value === 'boolean'),
    tagged('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
    tagged('float', (value) => typeof value === 'bigint' || typeof value === 'number'),
    new Type(`${CORE}binary`, {
      kind: 'scalar',
      resolve: (text: string | null) => decodeBase64(text ?? '') !== undefined,
      construct: (text: string | null) => decodeBase64(text ?? ''),
    }),
    // Any other tag is ignored, except that it keeps a scalar a string.
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (data: Json) => data ?? '' }),
    ),
  ],
});

// js-yaml parses YAML 1.2. These edits to the text make it agree with the YAML 1.1 grammar of Kubernetes.

const OLD_BREAK = /[\x85\u2028\u2029]/g;
/** Marks a line feed that was added after U+2028 or U+2029. It is a noncharacter, so no real text has it. */
const ADDED_BREAK = '\ufdd0';
const AFTER_SEPARATOR = /([\u2028\u2029])\ufdd0\n|(?<![ \t])[ \t]*([\u2028\u2029])\ufdd0(?!\n) ?/g;

/** Turns YAML 1.1's other line breaks into line feeds. kubectl writes U+2028 and U+2029 raw, and indents after them. */
function withPlainBreaks(text: string): string {
  // Three searches for one character are far quicker than one for any of them.
  if (!['\x85', '\u2028', '\u2029'].some((character) => text.includes(character))) return text;
  return text.replace(OLD_BREAK, (character) => (character === '\x85' ? '\n' : `${character}${ADDED_BREAK}\n`));
}

/** Removes the added line feeds, or the spaces that they were folded to, from a parsed scalar. */
function withoutAddedBreaks(scalar: string): string {
  return scalar.replace(AFTER_SEPARATOR, '$1$2');
}

/** Rewrites syntax that Kubernetes accepts and js-yaml has refused: `"it\'s"` or `[-f, -]`. Undefined for other errors. */
export function respell(text: string, { reason, mark: { position } }: YAMLException): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  if (reason === 'unknown escape sequence' && rest.startsWith("'")) return before.slice(0, -1) + rest;
  if (reason.includes('flow collection') && /^-[,\]}]/.test(rest)) return `${before}"-"${rest.slice(1)}`;
  return undefined;
}
