// Go's text/template, less `define`, `template` and `block`.
import type { Json } from '../object/value.ts';
import { closest } from '../text/suggest.ts';
import { type TemplateFunction, FUNCTIONS } from './functions.ts';
import { templateError, tokenize } from './tokens.ts';

export type Expression =
  | { readonly type: 'literal'; readonly value: Json }
  /** `.` is a variable too. */
  | { readonly type: 'variable'; readonly name: string }
  | { readonly type: 'fields'; readonly of: Expression; readonly keys: readonly string[] }
  | { readonly type: 'call'; readonly run: TemplateFunction; readonly args: readonly Expression[] };

export interface Pipeline {
  /** The variables that take its value. */
  readonly variables: readonly string[];
  readonly declares: boolean;
  readonly expression: Expression;
}

export type Node =
  | string
  | { readonly type: 'break' | 'continue' }
  | { readonly type: 'print'; readonly pipeline: Pipeline }
  | { readonly type: Block; readonly pipeline: Pipeline; readonly body: Template; readonly otherwise: Template };
export type Template = readonly Node[];

type Functions = ReadonlyMap<string, TemplateFunction>;
export interface Dialect {
  readonly functions: Functions;
  /** Each word can open a level, and the parser goes down the stack for each. */
  readonly maxWords: number;
}

const PLAIN_GO: Dialect = { functions: FUNCTIONS, maxWords: 1000 };
const MAX_LISTED = 20;
const BLOCKS = ['if', 'with', 'range'] as const;
type Block = (typeof BLOCKS)[number];
const CONSTANTS = new Map<string, Json>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Reads a template. Throws if it is malformed or calls a function that the dialect lacks. */
export function parseTemplate(text: string, { functions, maxWords } = PLAIN_GO): Template {
  const chunks = tokenize(text);
  if (chunks.flat().length > maxWords) throw templateError(`there are more than ${maxWords} words`);
  let ranges = 0;

  /** The nodes up to an `else` or `end`, and the words of that action. */
  function parseNodes(): { nodes: Node[]; closer?: readonly string[] } {
    const nodes: Node[] = [];
    for (let chunk = chunks.shift(); chunk !== undefined; chunk = chunks.shift()) {
      if (typeof chunk === 'string') nodes.push(chunk);
      else if (chunk[0] === 'else' || chunk[0] === 'end') return { nodes, closer: chunk };
      else nodes.push(parseAction(chunk));
    }
    return { nodes };
  }

  function parseAction(words: readonly string[]): Node {
    const [first] = words;
    if (first === 'break' || first === 'continue') {
      if (!ranges || words.length > 1) throw templateError(`{{${first}}} must stand alone, inside a {{range}}`);
      return { type: first };
    }
    const type = BLOCKS.find((keyword) => keyword === words[0]);
    if (!type) return { type: 'print', pipeline: parsePipeline(words, functions) };
    if (type === 'range') ranges++;
    const { nodes: body, closer } = parseNodes();
    if (type === 'range') ranges--;
    const block = { type, pipeline: parsePipeline(words.slice(1), functions), body };
    if (closer?.[0] === 'else' && closer[1] === type) return { ...block, otherwise: [parseAction(closer.slice(1))] };
    const rest = closer?.join() === 'else' ? parseNodes() : { nodes: [], closer };
    if (rest.closer?.join() !== 'end') throw templateError(`{{${type}}} has no {{end}}`);
    return { ...block, otherwise: rest.nodes };
  }

  const { nodes, closer } = parseNodes();
  if (closer) throw templateError(`{{${closer[0]}}} closes nothing`);
  return nodes;
}

function parsePipeline(words: readonly string[], functions: Functions): Pipeline {
  const assignment = words.findIndex((word) => word === ':=' || word === '=');
  const variables = words.slice(0, Math.max(0, assignment)).filter((word) => word !== ',');
  if (!variables.every((name) => /^\$\w*$/.test(name))) throw templateError('only a $variable can be assigned to');
  const rest = words.slice(assignment + 1);
  const expression = takeCommands(rest, functions);
  if (rest.length) throw templateError('a ) closes nothing');
  return { variables, declares: words[assignment] === ':=', expression };
}

/** Takes commands off the front of `words`, up to a `)`. What comes before a `|` is the last argument after it. */
function takeCommands(words: string[], functions: Functions, piped: readonly Expression[] = []): Expression {
  const run = functions.get(words[0] ?? '');
  if (run) words.shift();
  const args: Expression[] = [];
  while (words.length && !/^[|)]/.test(words[0] as string)) args.push(takeOperand(words, functions));
  args.push(...piped);
  if (!run && args.length !== 1)
    throw templateError(args.length ? 'only a function takes arguments' : 'an action has no value');
  const command: Expression = run ? { type: 'call', run, args } : (args[0] as Expression);
  if (words[0] !== '|') return command;
  words.shift();
  return takeCommands(words, functions, [command]);
}

function takeOperand(words: string[], functions: Functions): Expression {
  const word = words.shift() as string;
  if (word === '(') {
    const inner = takeCommands(words, functions);
    const close = words.shift();
    if (close === undefined) throw templateError('a ( is not closed');
    return { type: 'fields', of: inner, keys: close.split('.').slice(1) };
  }
  if (/^[.$]/.test(word)) {
    const [name, ...keys] = word.split('.');
    return { type: 'fields', of: { type: 'variable', name: name || '.' }, keys: keys.filter(Boolean) };
  }
  if (word.startsWith('`')) return { type: 'literal', value: word.slice(1, -1) };
  if (/^["\d-]/.test(word)) return { type: 'literal', value: parseLiteral(word) };
  const constant = CONSTANTS.get(word);
  if (constant !== undefined) return { type: 'literal', value: constant };
  const run = functions.get(word);
  if (run) return { type: 'call', run, args: [] };
  const meant = closest(word, functions.keys());
  const all = functions.size > MAX_LISTED ? undefined : `The functions are: ${[...functions.keys()].join(', ')}`;
  const hint = meant ? `Did you mean ${meant}?` : all;
  throw templateError(`${JSON.stringify(word)} is not a function that fieldwise has`, hint);
}

function parseLiteral(word: string): Json {
  try {
    return JSON.parse(word) as Json;
  } catch {
    throw templateError(`${word} is not a valid string or number`);
  }
}
