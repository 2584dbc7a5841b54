import { CompileError } from './syntax.ts';

export interface Token {
  readonly kind: 'word' | 'backticked' | 'int' | 'uint' | 'double' | 'quoted' | 'symbol' | 'end';
  readonly text: string;
  readonly offset: number;
}

const QUOTED = [
  String.raw`[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"\n\r]*"|'[^'\n\r]*')`,
  String.raw`"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''`,
  String.raw`"(?:\\.|[^\\"\n\r])*"|'(?:\\.|[^\\'\n\r])*'`,
].join('|');

/** In the order in which they are tried. */
const PATTERNS: readonly (readonly [Token['kind'] | 'space', string])[] = [
  ['space', String.raw`[\t \r\n\f]+|//[^\n]*`],
  ['quoted', `[bB]?(?:${QUOTED})`],
  ['word', String.raw`[A-Za-z_]\w*`],
  ['backticked', '`[\\w./ -]+`'],
  ['double', String.raw`\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+`],
  ['uint', String.raw`(?:0x[\da-fA-F]+|\d+)[uU]`],
  ['int', String.raw`0x[\da-fA-F]+|\d+`],
  ['symbol', String.raw`[=!<>]=|&&|\|\||[-<>[\]{}().,!?:+*/%]`],
];
const TOKEN = new RegExp(PATTERNS.map(([, pattern]) => `(${pattern})`).join('|'), 'y');

/** The tokens of an expression. The last is of the kind `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < source.length; offset = TOKEN.lastIndex) {
    TOKEN.lastIndex = offset;
    const match = TOKEN.exec(source);
    const kind = match && PATTERNS.find((_, index) => match[index + 1] !== undefined)?.[0];
    if (!kind) throw new CompileError(`Syntax error: token recognition error at: '${source[offset]}'`, offset);
    if (kind !== 'space') tokens.push({ kind, text: match[0], offset });
  }
  return [...tokens, { kind: 'end', text: '<EOF>', offset: source.length }];
}

const ESCAPE = /(\\(?:[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|[^]))/;
const CONTROLS = 'abtnvfr';

/** The string or the bytes that a quoted token stands for. */
export function unquote({ text, offset }: Token): string | Uint8Array {
  const [opening = '', bytes, raw, quote = ''] = /^(b)?(r)?("""|'''|"|')/i.exec(text) ?? [];
  const body = text.slice(opening.length, -quote.length).replace(/\r\n?/g, '\n');
  const codeOf = (escape: string): number => {
    const letter = escape.charAt(1);
    if (escape.length === 2 && CONTROLS.includes(letter)) return 7 + CONTROLS.indexOf(letter);
    if (escape.length === 2 && '"\'\\?`'.includes(letter)) return letter.charCodeAt(0);
    const code = /\d/.test(letter) ? parseInt(escape.slice(1), 8) : parseInt(escape.slice(2), 16);
    const isCodePoint = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    if (escape.length === 2 || !isCodePoint || (bytes && /u/i.test(letter)))
      throw new CompileError(`Syntax error: invalid escape sequence '${escape}'`, offset);
    return code;
  };
  // Splitting leaves the escapes at the odd places.
  const parts = raw ? [body] : body.split(ESCAPE);
  if (!bytes) return parts.map((part, index) => (index % 2 ? String.fromCodePoint(codeOf(part)) : part)).join('');
  return Uint8Array.from(
    parts.flatMap((part, index) => (index % 2 ? codeOf(part) : [...new TextEncoder().encode(part)])),
  );
}
