import type { Environment } from './environment.ts';
import type { Macros } from './macros.ts';
import { CompileError, type Entry, type Expr, type Item, RESERVED, dottedName } from './syntax.ts';
import { type Token, tokenize, unquote } from './tokens.ts';
import { Uint, type Value, lengthOf } from './values.ts';

/** The server's limits. They also bound the recursion of every later stage. */
const MAX_LENGTH = 100_000;
const MAX_DEPTH = 250;

/** The binary operators below `&&`, from the loosest to the tightest. */
const LEVELS: readonly (readonly string[])[] = [
  ['<', '<=', '>', '>=', '==', '!=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const CONSTANTS: ReadonlyMap<string, Value> = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

const call = (name: string, offset: number, ...args: readonly Expr[]): Expr => ({
  kind: 'call',
  name,
  isMethod: false,
  args,
  offset,
});

/** An expression's tree, with its macros expanded. Throws a CompileError. */
export function parse(source: string, { macros, changes }: Environment): Expr {
  const size = lengthOf(source);
  if (size > MAX_LENGTH)
    throw new CompileError(`expression code point size exceeds limit: size: ${size}, limit ${MAX_LENGTH}`);
  const tokens = tokenize(source);
  const refused = changes.takesBackticks ? undefined : tokens.find(({ kind }) => kind === 'backticked');
  if (refused) throw new CompileError("unsupported syntax: '`'", refused.offset);
  return new Parser(tokens, macros).whole();
}

class Parser {
  readonly #tokens: readonly Token[];
  readonly #macros: Macros;
  #position = 0;
  /** How many brackets are open. */
  #nesting = 0;
  /** The longest chain of operators and selections in what has been parsed of the current operand. */
  #height = 0;

  constructor(tokens: readonly Token[], macros: Macros) {
    this.#tokens = tokens;
    this.#macros = macros;
  }

  whole(): Expr {
    const tree = this.#expression();
    if (this.#peek().kind !== 'end') throw this.#unexpected('<EOF>');
    return tree;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#position + ahead, this.#tokens.length - 1)] as Token;
  }

  #take(text: string): Token | undefined {
    return this.#peek().text === text ? this.#tokens[this.#position++] : undefined;
  }

  #expect(text: string): Token {
    const token = this.#take(text);
    if (!token) throw this.#unexpected(`'${text}'`);
    return token;
  }

  #unexpected(wanted: string): CompileError {
    const { text, offset } = this.#peek();
    return new CompileError(`Syntax error: mismatched input '${text}' expecting ${wanted}`, offset);
  }

  #fieldName(): string {
    const { kind, text } = this.#peek();
    return kind === 'backticked' && this.#take(text) ? text.slice(1, -1) : this.#identifier().text;
  }

  #identifier(): Token {
    const token = this.#peek();
    if (token.kind !== 'word' || token.text === 'in' || CONSTANTS.has(token.text)) throw this.#unexpected('IDENTIFIER');
    this.#position++;
    return token;
  }

  /** Counts one more operator above all that has been parsed of the current operand. */
  #above(node: Expr): Expr {
    if (++this.#height > MAX_DEPTH) throw new CompileError('max recursion depth exceeded');
    return node;
  }

  /** Parses an operand that stands beside the earlier ones, not above them. */
  #beside(parseOperand: () => Expr): Expr {
    const earlier = this.#height;
    this.#height = 0;
    const node = parseOperand();
    this.#height = Math.max(earlier, this.#height);
    return node;
  }

  #expression(): Expr {
    if (++this.#nesting > MAX_DEPTH) throw new CompileError(`expression recursion limit exceeded: ${MAX_DEPTH}`);
    const node = this.#beside(() => {
      const condition = this.#logic('||');
      const mark = this.#take('?');
      if (!mark) return condition;
      const then = this.#logic('||');
      this.#expect(':');
      return this.#above(call('_?_:_', mark.offset, condition, then, this.#expression()));
    });
    this.#nesting--;
    return node;
  }

  #logic(operator: '&&' | '||'): Expr {
    const term = (): Expr => (operator === '||' ? this.#logic('&&') : this.#beside(() => this.#binary(0)));
    const terms = [term()];
    const { offset } = this.#peek();
    while (this.#take(operator)) terms.push(term());
    return terms.length > 1 ? { kind: 'logic', operator, terms, offset } : (terms[0] as Expr);
  }

  #binary(level: number): Expr {
    const operators = LEVELS[level];
    if (!operators) return this.#unary();
    let left = this.#binary(level + 1);
    while (operators.includes(this.#peek().text)) {
      const { text, offset } = this.#expect(this.#peek().text);
      const right = this.#beside(() => this.#binary(level + 1));
      left = this.#above(call(text === 'in' ? '@in' : `_${text}_`, offset, left, right));
    }
    return left;
  }

  #isNegativeNumber(): boolean {
    return this.#peek().text === '-' && ['int', 'double'].includes(this.#peek(1).kind);
  }

  #unary(): Expr {
    const { text, offset } = this.#peek();
    if ((text !== '!' && text !== '-') || this.#isNegativeNumber()) return this.#member();
    let count = 0;
    while (this.#take(text)) count++;
    const operand = this.#member();
    return count % 2 ? call(`${text}_`, offset, operand) : operand;
  }

  #member(): Expr {
    let node = this.#primary();
    for (;;) {
      const { offset } = this.#peek();
      if (this.#take('[')) {
        const name = this.#take('?') ? '_[?_]' : '_[_]';
        node = this.#above(call(name, offset, node, this.#expression()));
        this.#expect(']');
      } else if (this.#take('.')) {
        const mode = this.#take('?') ? 'optional' : 'plain';
        const isWord = this.#peek().kind === 'word';
        const field = this.#fieldName();
        const isCall = mode === 'plain' && isWord && this.#peek().text === '(';
        node = this.#above(isCall ? this.#call(field, node) : { kind: 'select', operand: node, field, mode, offset });
      } else if (this.#peek().text === '{' && dottedName(node)) {
        node = { kind: 'struct', name: dottedName(node) ?? '', entries: this.#entries(true), offset };
      } else return node;
    }
  }

  #call(name: string, receiver?: Expr): Expr {
    const { offset } = this.#expect('(');
    const args = receiver ? [receiver] : [];
    if (!this.#take(')')) {
      do args.push(this.#expression());
      while (this.#take(','));
      this.#expect(')');
    }
    const macro = this.#macros.get(`${receiver ? '.' : ''}${name}/${args.length - (receiver ? 1 : 0)}`);
    return macro ? macro(args, offset) : { kind: 'call', name, isMethod: !!receiver, args, offset };
  }

  #primary(): Expr {
    const { kind, text, offset } = this.#peek();
    if (this.#take('(')) {
      const inner = this.#expression();
      this.#expect(')');
      return inner;
    }
    if (this.#take('[')) return { kind: 'list', items: this.#until(']', () => this.#item()), offset };
    if (text === '{') return { kind: 'map', entries: this.#entries(false), offset };
    if (text !== '.' && (kind !== 'word' || CONSTANTS.has(text)))
      return { kind: 'literal', value: this.#literal(), offset };
    this.#take('.');
    const name = this.#identifier().text;
    if (RESERVED.has(name)) throw new CompileError(`reserved identifier: ${name}`, offset);
    return this.#peek().text === '(' ? this.#call(name) : { kind: 'name', name, offset };
  }

  #literal(): Value {
    const negative = this.#isNegativeNumber() && this.#take('-');
    const token = this.#peek();
    const { kind, text, offset } = token;
    if (kind === 'symbol' || kind === 'end') throw this.#unexpected('an expression');
    this.#position++;
    if (kind === 'word') return CONSTANTS.get(text) ?? null;
    if (kind === 'quoted') return unquote(token);
    if (kind === 'double') {
      if (Number.isFinite(Number(text))) return negative ? -Number(text) : Number(text);
    } else if (kind === 'uint') {
      const value = BigInt(text.slice(0, -1));
      if (BigInt.asUintN(64, value) === value) return new Uint(value);
    } else {
      const value = negative ? -BigInt(text) : BigInt(text);
      if (BigInt.asIntN(64, value) === value) return value;
    }
    throw new CompileError(`invalid ${kind} literal`, negative ? negative.offset : offset);
  }

  #item(): Item {
    const optional = !!this.#take('?');
    return { optional, value: this.#expression() };
  }

  #entries(ofStruct: boolean): Entry[] {
    this.#expect('{');
    return this.#until('}', () => {
      const optional = !!this.#take('?');
      const name = ofStruct ? this.#fieldName() : undefined;
      const key: Expr = name ? { kind: 'literal', value: name, offset: this.#peek().offset } : this.#expression();
      this.#expect(':');
      return { optional, key, value: this.#expression() };
    });
  }

  /** The items up to a closing bracket. A comma may follow the last, or stand alone. */
  #until<T>(closing: string, parseItem: () => T): T[] {
    const items: T[] = [];
    if (!this.#take(',')) {
      while (this.#peek().text !== closing) {
        items.push(parseItem());
        if (!this.#take(',')) break;
      }
    }
    this.#expect(closing);
    return items;
  }
}
