import { FieldwiseError } from '../errors/errors.ts';

/** Literal text, or the words between `{{` and `}}`. */
type Chunk = string | readonly string[];

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|` + '`[^`]*`';
const OPEN = /\{\{(-\s)?/g;
const COMMENT = /\s*\/\*.*?\*\//sy;
const CLOSE = /\s+-\}\}\s*|\s*\}\}/y;
const FIELDS = String.raw`(?:\.[\p{L}_][\p{L}\d_]*)`;
const WORD = new RegExp(
  String.raw`\s*(${STRING}|:=|[(|,=]|(?:\)|\$\w*)${FIELDS}*|${FIELDS}+|-?\d+(?:\.\d+)?|\.|[a-zA-Z_]\w*)`,
  'uy',
);

export function templateError(problem: string, hint?: string): FieldwiseError {
  return new FieldwiseError('BAD_TEMPLATE', `in the template, ${problem}`, { hint });
}

/** Cuts a template into text and actions, trimming space where `{{-` and `-}}` ask for it. Comments are left out. */
export function tokenize(text: string): Chunk[] {
  const chunks: Chunk[] = [];
  let at = 0;
  const take = (expression: RegExp): RegExpExecArray | null => {
    expression.lastIndex = at;
    const match = expression.exec(text);
    if (match) at = expression.lastIndex;
    return match;
  };
  for (let [from, open] = [at, take(OPEN)]; open; [from, open] = [at, take(OPEN)]) {
    const literal = text.slice(from, open.index);
    chunks.push(open[1] ? literal.trimEnd() : literal);
    const isComment = take(COMMENT);
    const words: string[] = [];
    while (!take(CLOSE)) {
      const word = take(WORD)?.[1];
      if (word !== undefined) words.push(word);
      else if (!text.includes('}}', at)) throw templateError('a {{ is not closed');
      else
        throw templateError(
          `character ${at + 1} makes no sense`,
          'For a key with a dash, dot or slash, write: {{index .metadata.labels "my-key"}}',
        );
    }
    if (!isComment) chunks.push(words);
  }
  return [...chunks, text.slice(at)];
}
