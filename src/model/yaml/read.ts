import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { MAX_DOCUMENT_BYTES, checkSize, tooLarge } from '../object/limits.ts';
import { type Json, isList, isMap, own } from '../object/value.ts';
import { type Piece, countKeys, parseJson, splitJson, unendedJson } from './json.ts';
import { type RepeatedKey, BARE_RETURN, loadRaw, repeatedKeys } from './load.ts';
import { quickParse } from './quick.ts';
import { type Lines, resolveDocument } from './resolve.ts';

interface Parsed {
  readonly value: Json;
  /** The keys that a map has twice. `value` holds the last value of each. */
  readonly repeats?: readonly RepeatedKey[];
}

/**
 * The parsed documents of a diff's left side, which the right side mostly repeats in the same order. They are found by
 * their length, since hashing a text takes a quarter as long as parsing it.
 */
export interface DocumentCache {
  readonly byLength: Map<number, { readonly documents: { text: string; parsed: Parsed }[]; next: number }>;
  readonly side: 'left' | 'right';
}

/** How many documents of one length are compared, from the last that matched. */
const MOST_COMPARED = 8;

/** Keys and indexes that lead into a document. */
export type Location = readonly (string | number)[];

export interface Document extends Parsed {
  /** Its first line that is not blank or a comment. */
  readonly source: FileLine;
  /** The line of a key or a list item, or else of its nearest parent. The first call parses the document again. */
  readonly lineOf: (location: Location) => number;
}

const DASH = 45;
const BLANK_OR_COMMENT = /\ufeff?[ \t\r]*(?:#[^\r\n]*\r*)?\n/y;

/** The documents of YAML or JSON text that are not empty, read as kubectl reads them. */
export function parseDocuments(text: string, file: string, cache?: DocumentCache, firstLine = 1): Document[] {
  return parseStream(
    text,
    { file, line: firstLine },
    (piece) => {
      const value = quickParse(piece.text);
      return value === undefined ? parseOne(piece, false) : { value };
    },
    cache,
  );
}

/** Parses YAML that is never sent to Kubernetes, so unsigned 64-bit integers stay exact. */
export function parseDataDocuments(text: string, file: string): Document[] {
  return parseStream(text, { file, line: 1 }, (piece) => parseOne(piece, true));
}

function parseStream(
  text: string,
  start: FileLine,
  parse: (piece: Piece) => Parsed,
  cache?: DocumentCache,
): Document[] {
  const body = text.startsWith('\ufeff') ? text.slice(1) : text;
  const json = splitJson(body, start)?.map((piece) => ({ piece, parsed: parsePiece(piece, parseOneJson, cache) }));
  // Text in braces that is not JSON may be YAML in flow style. Several in a row can only be JSON.
  const broken = json?.find(({ parsed }) => !parsed);
  if (json && broken && json.length > 1) {
    // JSON.parse names no line and quotes the input. The YAML parser can often say what is wrong.
    parse(broken.piece);
    throw new FieldwiseError('INVALID_YAML', 'not valid JSON', { source: broken.piece.start });
  }
  const cut = json ? undefined : unendedJson(body, start);
  // The YAML parser would report an error in the second document, which may be valid.
  if (cut) {
    const hint = 'Look for a missing bracket or quote, or check that the file was written to its end.';
    throw new FieldwiseError('INVALID_YAML', 'not valid JSON: the document that starts here does not end', {
      source: cut,
      hint,
    });
  }
  const all =
    json && !broken
      ? json.map(({ piece, parsed }) => documentOf(piece, parsed))
      : splitYaml(body, start).map((piece) => documentOf(piece, parsePiece(piece, parse, cache)));
  return all.filter(({ value }) => value !== null);
}

function documentOf(piece: Piece, parsed: Parsed | undefined): Document {
  return { value: parsed?.value ?? null, repeats: parsed?.repeats, source: piece.start, lineOf: lineFinder(piece) };
}

/** Throws if a document of the stream is too large. `bytes` has one character for each byte. Nothing is parsed. */
export function checkSizes(bytes: string, start: FileLine): void {
  const pieces = splitJson(bytes, start) ?? splitYaml(bytes, start);
  const large = pieces.find(({ text }) => text.length > MAX_DOCUMENT_BYTES);
  if (large) throw tooLarge(large.start);
}

/** The value of text that holds one document; null if it holds none. */
export function parseYaml(text: string, file: string): Json {
  const [first, second] = parseDocuments(text, file);
  if (second)
    throw new FieldwiseError('SEVERAL_DOCUMENTS', 'a second document starts here, but only one is expected', {
      source: second.source,
    });
  return first ? first.value : null;
}

function parsePiece(
  piece: Piece,
  parse: (piece: Piece) => Parsed | undefined,
  cache?: DocumentCache,
): Parsed | undefined {
  checkSize(piece.text, piece.start);
  const { text } = piece;
  const same = cache?.byLength.get(text.length);
  if (same && cache?.side === 'right') {
    const candidates = same.documents.slice(same.next, same.next + MOST_COMPARED);
    const index = candidates.findIndex((one) => one.text === text);
    same.next += index + 1;
    if (index >= 0) return candidates[index]?.parsed;
  }
  const parsed = parse(piece);
  if (parsed && cache?.side === 'left' && !same?.documents.push({ text, parsed }))
    cache.byLength.set(text.length, { documents: [{ text, parsed }], next: 0 });
  return parsed;
}

function parseOne({ text, start }: Piece, unsigned: boolean): Parsed {
  const raw = loadRaw(text, start, { traced: text.includes('<<'), unsigned });
  if (!raw.needsResolving) return { value: raw.root };
  return { value: resolveDocument(raw, text.length, start), repeats: repeatedKeys(raw, start) };
}

function parseOneJson(piece: Piece): Parsed | undefined {
  const value = parseJson(piece);
  if (value === undefined) return undefined;
  if (countKeys(value) === piece.keyCount) return { value };
  // JSON.parse has dropped a repeated key. The YAML parser finds its line, unless YAML forbids one of the characters.
  try {
    return { value, repeats: parseOne(piece, false).repeats };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return { value, repeats: [{ offset: 0, isKind: false }] };
  }
}

/** Cuts at each line that starts with `---`, as kubectl does before it parses, and drops leading comments. */
function splitYaml(text: string, { file, line: firstLine }: FileLine): Piece[] {
  const pieces: Piece[] = [];
  for (let from = 0, line = firstLine; from < text.length; line++) {
    for (BLANK_OR_COMMENT.lastIndex = from; BLANK_OR_COMMENT.test(text); line++) from = BLANK_OR_COMMENT.lastIndex;
    const { separator, lines } = nextSeparator(text, from);
    if (separator > from) pieces.push({ text: text.slice(from, separator), start: { file, line } });
    line += lines;
    from = text.indexOf('\n', separator) + 1 || text.length;
    const rest = text.slice(separator + 3, from);
    if (rest === '\n') continue;
    if (/\r[ \t]*[^\s#]/.test(rest))
      throw new FieldwiseError('INVALID_YAML', `not valid YAML: ${BARE_RETURN}`, { source: { file, line } });
    if (/^\s*[^\s#]/.test(rest))
      throw new FieldwiseError('INVALID_YAML', 'not valid YAML: only a comment may follow "---" on its line', {
        source: { file, line },
      });
  }
  return pieces;
}

/** The offset of the next line that starts with `---`, or else of the end, and how many lines come before it. */
function nextSeparator(text: string, from: number): { readonly separator: number; readonly lines: number } {
  const { length } = text;
  let separator = from;
  let lines = 0;
  for (; separator < length && !(text.charCodeAt(separator) === DASH && text.startsWith('---', separator)); lines++)
    separator = text.indexOf('\n', separator) + 1 || length;
  return { separator, lines };
}

/** A document with the line of each key and item. None are known for JSON with a character that YAML forbids. */
function trace({ text, start }: Piece): { readonly root: Json; readonly lines: Lines } {
  const lines: Lines = new Map();
  try {
    return { root: resolveDocument(loadRaw(text, start, { traced: true }), text.length, start, lines), lines };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return { root: null, lines };
  }
}

function lineFinder(piece: Piece): Document['lineOf'] {
  let traced: ReturnType<typeof trace> | undefined;
  return (location) => {
    traced ??= trace(piece);
    let [node, line] = [traced.root, piece.start.line];
    for (const step of location) {
      line = traced.lines.get(node)?.get(step) ?? line;
      node = (isList(node) ? node[Number(step)] : isMap(node) ? own(node, String(step)) : null) ?? null;
    }
    return line;
  };
}
