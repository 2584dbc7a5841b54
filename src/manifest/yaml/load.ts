// One YAML document through js-yaml, bent to Kubernetes' reading by a schema and a listener.
import { FAILSAFE_SCHEMA, type LoadOptions, Type, YAMLException, loadAll } from 'js-yaml';
import { FieldwiseError, type Source } from '../errors.ts';
import { MAX_DEPTH, tooDeep } from '../limits.ts';
import { type Json, isMap } from '../value.ts';
import { fromInteger, numberKey, resolvePlain } from './scalars.ts';

/** A key as it was written. The name is undefined for the merge key, `<<`. */
export interface WrittenKey {
  readonly name: string | undefined;
  readonly line: number;
}

/** A document before its aliases and merges are resolved. It may hold cycles. */
export interface RawDocument {
  readonly root: Json;
  readonly hasAliases: boolean;
  /** In a traced document, the maps' keys are tokens that this looks up. They keep repeats, order and lines. */
  readonly keys: ReadonlyMap<string, WrittenKey>;
  /** In a traced document, the line on which each map and list opens. */
  readonly starts: ReadonlyMap<unknown, number>;
}

/** The part of js-yaml's parser state that the listener uses. */
interface ParserState {
  readonly input: string;
  readonly position: number;
  readonly line: number;
  readonly lineStart: number;
  readonly lineIndent: number;
  readonly depth: number;
  readonly kind: string | null;
  readonly tag: string | null;
  result: Json;
}

const CORE = 'tag:yaml.org,2002:';
/** What js-yaml makes of a map that stands where a key should. */
const MAP_AS_KEY = '[object Object]';
const COLON = /[ \t]*:/y;

function tagged(name: string, accepts: (value: unknown) => boolean): Type {
  return new Type(CORE + name, {
    kind: 'scalar',
    resolve: (text: string | null) => accepts(resolvePlain(text ?? '')),
    construct: (text: string | null) => resolvePlain(text ?? ''),
  });
}

const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [tagged('plain', (value) => value !== undefined)],
  explicit: [
    tagged('null', (value) => value === null),
    tagged('bool', (value) => typeof value === 'boolean'),
    tagged('int', (value) => typeof value === 'bigint' || Number.isInteger(value)),
    tagged('float', (value) => typeof value === 'bigint' || typeof value === 'number'),
    new Type(`${CORE}binary`, {
      kind: 'scalar',
      resolve: (text: string | null) => decodeBinary(text ?? '') !== undefined,
      construct: (text: string | null) => decodeBinary(text ?? ''),
    }),
    // Any other tag is ignored, except that it keeps a scalar a string.
    ...(['scalar', 'sequence', 'mapping'] as const).map(
      (kind) => new Type('', { kind, multi: true, construct: (data: Json) => data ?? '' }),
    ),
  ],
});

function decodeBinary(text: string): string | undefined {
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

export interface LoadMode {
  readonly traced: boolean;
  /** Keeps the integers from 2^63 to 2^64 exact, which Kubernetes turns into floats. */
  readonly unsigned?: boolean;
}

/** Parses the text of one document, whose first line is `start`. */
export function loadRaw(text: string, start: Source, { traced, unsigned }: LoadMode): RawDocument {
  const keys = new Map<string, WrittenKey>();
  const starts = new Map<unknown, number>();
  const openLines: number[] = [];
  let hasAliases = false;
  let opened = 0;
  const fail = (cause: string, line: number): never => {
    throw invalid(cause, text, start, line);
  };

  const listener = (event: 'open' | 'close', state: ParserState): void => {
    if (event === 'open') {
      openLines[state.depth] = state.line;
      opened = state.position;
      return;
    }
    const { result, kind } = state;
    if (kind === 'scalar' && typeof result === 'string' && !traced) return;
    const line = openLines[state.depth] ?? 0;
    if (kind === null && result !== null) hasAliases = true;
    if (isKey(state)) {
      if (typeof result === 'object') return fail('a key must be a string, a number or a boolean', state.line);
      const isNumber = typeof result === 'number' || typeof result === 'bigint';
      const name = isNumber ? numberKey(result, state.input.slice(opened, state.position).trim()) : String(result);
      // No text that Kubernetes accepts holds half a surrogate pair, so a token is never a real key.
      state.result = traced ? `\udfff${keys.size}` : name;
      const merges = name === '<<' && (state.tag === '?' || state.tag === `${CORE}merge`);
      if (traced) keys.set(state.result, { name: merges ? undefined : name, line: start.line + state.line });
    } else if (typeof result === 'bigint') {
      if (!unsigned) state.result = fromInteger(result);
    } else if (typeof result === 'number') {
      if (!Number.isFinite(result)) fail('Kubernetes has no infinite number and no NaN; quote it', state.line);
    } else if (typeof result === 'object' && result !== null) {
      if (isMap(result) && Object.hasOwn(result, MAP_AS_KEY) && !text.includes(MAP_AS_KEY))
        fail('a map stands where a key should', line);
      if (traced && !starts.has(result)) starts.set(result, start.line + line);
    }
  };

  try {
    // js-yaml counts a scalar as a level, and often as two.
    const options = { schema: SCHEMA, json: true, maxDepth: MAX_DEPTH + 2, listener } as unknown as LoadOptions;
    const [root = null, ...rest] = loadAll(text, null, options) as Json[];
    if (rest.some((value) => value !== null))
      fail('text follows the end marker "...", and kubectl would drop it; put "---" before it', endMarkerLine(text));
    return { root, hasAliases, keys, starts };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep({ ...start, line: start.line + error.mark.line });
    return fail(describe(error.reason), error.mark.line);
  }
}

/** Whether a colon follows the node that has just been read, on the same line. */
function isKey({ input, position, lineStart, lineIndent }: ParserState): boolean {
  COLON.lastIndex = position;
  return position > lineStart + lineIndent && COLON.test(input);
}

function endMarkerLine(text: string): number {
  return text.split('\n').findIndex((line) => line.startsWith('...'));
}

/** js-yaml's reason, less any part of the input that it quotes. */
function describe(reason: string): string {
  if (reason.startsWith('unidentified alias')) return 'an alias (*) names no anchor; quote a value that starts with *';
  if (/\btag\b/i.test(reason))
    return 'a tag (!) is malformed or does not fit its value; quote a value that starts with !';
  return reason.replace('the stream', 'the document');
}

function invalid(cause: string, text: string, start: Source, line: number): FieldwiseError {
  const lines = text.trimEnd().split('\n');
  const at = Math.max(0, Math.min(line, lines.length - 1));
  const isTemplate = lines.slice(Math.max(0, at - 2), at + 1).some((nearby) => nearby.includes('{{'));
  return new FieldwiseError('INVALID_YAML', `not valid YAML: ${cause}`, {
    source: { file: start.file, line: start.line + at },
    hint: isTemplate
      ? 'This looks like a template with {{ }} still in it. Render it first, for example with: helm template'
      : undefined,
  });
}
