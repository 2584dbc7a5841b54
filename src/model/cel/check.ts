import type { Checked, Typed } from './checked.ts';
import type { Environment } from './environment.ts';
import { Inference, moreGeneral } from './inference.ts';
import { type Entry, type Expr, type Item, type Node, CompileError, childrenOf, dottedName } from './syntax.ts';
import {
  type CelType,
  BOOL,
  BYTES,
  DOUBLE,
  DYN,
  ERROR,
  INT,
  NULL,
  STRING,
  UINT,
  formatType,
  listType,
  mapType,
  optionalType,
  paramOf,
  sameType,
  typeType,
} from './types.ts';
import { typeNameOf } from './values.ts';

// A macro may use its receiver twice, and a map's type may hold another twice, so both can double with each call.
const MAX_NODES = 100_000;
const MAX_TYPE_SIZE = 2000;

const LITERAL_TYPES = new Map([NULL, BOOL, INT, UINT, DOUBLE, STRING, BYTES].map((type) => [type.name, type]));
const sizeOfType = ({ params }: CelType): number => params.reduce((sum, param) => sum + sizeOfType(param), 1);

/** A tree with the type of each node, the variables that it reads, and all that is wrong with it. */
export function check(
  tree: Expr,
  environment: Environment,
): { readonly tree: Checked; readonly uses: ReadonlySet<string>; readonly errors: readonly CompileError[] } {
  const checker = new Checker(environment);
  const checked = checker.check(tree);
  checker.finish();
  return { tree: checked, uses: checker.uses, errors: checker.errors };
}

/** The server checks the receiver of `optMap` twice, and trips over each empty list, even one that a macro starts from. */
function secondCheckErrors(node: Checked): CompileError[] {
  const isOpen =
    node.kind === 'bind' ||
    (node.kind === 'loop' && node.yields === 'list') ||
    (node.kind === 'call' && node.name === 'optional.none') ||
    ((node.kind === 'list' || node.kind === 'map') && !childrenOf(node).length);
  if (isOpen) return [new CompileError('incompatible type already exists for expression', node.offset)];
  return childrenOf(node).flatMap(secondCheckErrors);
}

class Checker {
  readonly errors: CompileError[] = [];
  readonly uses = new Set<string>();
  readonly #environment: Environment;
  readonly #inference = new Inference();
  readonly #nodes: { type: CelType }[] = [];
  /** The variables of the macros around the current node, innermost last. */
  readonly #locals: (readonly [string, CelType])[] = [];

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  check(node: Expr): Checked {
    const checked = this.#typed(node);
    if (this.#nodes.push(checked) > MAX_NODES || sizeOfType(checked.type) > MAX_TYPE_SIZE)
      throw new CompileError('the expression is too complex to check');
    return checked;
  }

  /** Gives each node what the rest of the expression has shown about its type. */
  finish(): void {
    for (const node of this.#nodes) node.type = this.#inference.resolve(node.type, true);
  }

  #fail(message: string, { offset }: Expr): CelType {
    this.errors.push(new CompileError(message, offset));
    return ERROR;
  }

  #undeclared(name: string, node: Expr): CelType {
    return this.#fail(`undeclared reference to '${name}' (in container '')`, node);
  }

  #mismatch(wanted: CelType, node: Checked): void {
    this.#fail(`expected type '${formatType(wanted)}' but found '${formatType(node.type)}'`, node);
  }

  #noOverload(name: string, isMethod: boolean, types: readonly CelType[], node: Expr): CelType {
    const names = types.map((type) => formatType(this.#inference.resolve(type, true)));
    const signature = `${isMethod ? `${names.shift()}.` : ''}(${names.join(', ')})`;
    return this.#fail(`found no matching overload for '${name}' applied to '${signature}'`, node);
  }

  #typed(node: Expr): Checked {
    switch (node.kind) {
      case 'literal':
        return { ...node, type: LITERAL_TYPES.get(typeNameOf(node.value)) ?? DYN };
      case 'name':
        return this.#named(node.name, node) ?? { ...node, type: this.#undeclared(node.name, node) };
      case 'select':
        return this.#named(dottedName(node), node) ?? this.#select(node);
      case 'call':
        return this.#call(node);
      case 'logic':
        return { ...node, terms: node.terms.map((term) => this.#condition(term)), type: BOOL };
      case 'list': {
        const items = node.items.map((item) => ({ ...item, value: this.check(item.value) }));
        return { ...node, items, type: listType(this.#join(items.map((item) => this.#held(item)))) };
      }
      case 'map': {
        const entries = node.entries.map((entry) => this.#entry(entry));
        const keys = this.#join(entries.map(({ key }) => key.type));
        return { ...node, entries, type: mapType(keys, this.#join(entries.map((entry) => this.#held(entry)))) };
      }
      case 'struct':
        return this.#struct(node);
      case 'loop':
        return this.#loop(node);
      case 'bind': {
        const value = this.check(node.value);
        if (!this.#environment.changes.infersInOptMap) this.errors.push(...secondCheckErrors(value));
        this.#locals.push([node.name, value.type]);
        const body = this.check(node.body);
        this.#locals.pop();
        return { ...node, value, body, type: this.#inference.resolve(body.type) };
      }
    }
  }

  #named(name: string | undefined, { offset }: Expr): Checked | undefined {
    if (name === undefined) return undefined;
    const local = this.#locals.findLast(([one]) => one === name)?.[1];
    if (local) return { kind: 'name', name, offset, type: local, refers: 'local' };
    const variable = this.#environment.variables.get(name);
    if (variable) {
      this.uses.add(name);
      return { kind: 'name', name, offset, type: variable, refers: 'variable' };
    }
    const type = this.#environment.typeNamed(name);
    return type && { kind: 'name', name, offset, type: typeType(type), refers: 'type' };
  }

  #condition(node: Expr): Checked {
    const checked = this.check(node);
    if (!this.#inference.fit([checked.type], [BOOL])) this.#mismatch(BOOL, checked);
    return checked;
  }

  #select(node: Node<'select'>): Checked {
    const operand = this.check(node.operand);
    const outer = this.#inference.resolve(operand.type);
    const field = this.#fieldOf(outer.kind === 'optional' ? paramOf(outer) : outer, node.field, node);
    const isOptional = outer.kind === 'optional' || node.mode === 'optional';
    return { ...node, operand, type: node.mode === 'test' ? BOOL : isOptional ? optionalType(field) : field };
  }

  #fieldOf(type: CelType, name: string, node: Expr): CelType {
    if (type.kind === 'map') return paramOf(type, 1);
    if (type.kind === 'object') return type.field?.(name) ?? this.#fail(`undefined field '${name}'`, node);
    if (type.kind === 'variable') this.#inference.fit([DYN], [type]);
    else if (type !== DYN && type !== ERROR)
      this.#fail(`type '${formatType(type)}' does not support field selection`, node);
    return DYN;
  }

  #call(node: Node<'call'>): Checked {
    const { functions } = this.#environment;
    // What looks like a method may be a function with a dot in its name, such as `sets.contains`.
    const prefix = node.isMethod ? dottedName(node.args[0] as Expr) : undefined;
    if (prefix && functions.has(`${prefix}.${node.name}`))
      return this.#call({ ...node, name: `${prefix}.${node.name}`, isMethod: false, args: node.args.slice(1) });

    const { name, isMethod } = node;
    const args = node.args.map((arg) => this.check(arg));
    const declared = functions.get(name);
    if (!declared) return { ...node, args, type: this.#undeclared(name, node) };
    const types = args.map(({ type }) => type);
    let type: CelType | undefined;
    const overloads = declared.filter((overload) => {
      if (overload.isMethod !== isMethod || overload.params.length !== args.length) return false;
      const [result = DYN, ...params] = this.#inference.instantiate([overload.result, ...overload.params]);
      if (!this.#inference.fit(types, params)) return false;
      const resolved = this.#inference.resolve(result);
      type = !type || sameType(type, resolved) ? resolved : DYN;
      return true;
    });
    return { ...node, args, overloads, type: type ?? this.#noOverload(name, isMethod, types, node) };
  }

  #entry({ key, value, optional }: Entry): Entry<Typed> {
    return { key: this.check(key), value: this.check(value), optional };
  }

  /** The type that an item gives to its list, map or struct. */
  #held({ value, optional }: Item<Typed>): CelType {
    if (optional && value.type.kind === 'optional') return paramOf(value.type);
    if (optional && value.type !== DYN) this.#mismatch(optionalType(value.type), value);
    return value.type;
  }

  #join(types: readonly CelType[]): CelType {
    if (!types.length) return this.#inference.fresh();
    return types.reduce((joined, type) => (this.#inference.fit([joined], [type]) ? moreGeneral(joined, type) : DYN));
  }

  #struct(node: Node<'struct'>): Checked {
    const type = this.#environment.typeNamed(node.name);
    if (!type) return { ...node, entries: [], type: this.#undeclared(node.name, node) };
    if (type.kind !== 'object')
      return { ...node, entries: [], type: this.#fail(`'${node.name}' is not a message type`, node) };
    const entries = node.entries.map((entry) => this.#entry(entry));
    for (const entry of entries) {
      const name = (entry.key as Node<'literal'>).value as string;
      const [wanted, given] = [this.#fieldOf(type, name, entry.key), this.#held(entry)];
      if (this.#inference.fit([wanted], [given])) continue;
      const types = `is '${formatType(wanted)}' but provided type is '${formatType(given)}'`;
      this.#fail(`expected type of field '${name}' ${types}`, entry.key);
    }
    return { ...node, entries, type };
  }

  #loop(node: Node<'loop'>): Checked {
    const range = this.check(node.range);
    const variables = this.#loopVariables(range, node.names.length);
    this.#locals.push(...node.names.map((name, index) => [name, variables[index] ?? DYN] as const));
    const filter = node.filter && this.check(node.filter);
    const isTest = node.yields === 'all' || node.yields === 'exists';
    const body = isTest ? this.#condition(node.body) : this.check(node.body);
    this.#locals.length -= node.names.length;

    let type = BOOL;
    if (node.yields === 'list') type = listType(body.type);
    if (node.yields === 'map') type = mapType(variables[0] ?? DYN, body.type);
    if (node.yields === 'entries') {
      type = mapType(this.#inference.fresh(), this.#inference.fresh());
      if (!this.#inference.fit([body.type], [type])) this.#noOverload('cel.@mapInsert', false, [type, body.type], node);
    }
    // The server expands a filter, and the test of `exists_one`, into `?:`.
    const [test, held] = node.yields === 'existsOne' ? [body, INT] : [filter, type];
    if (test && !this.#inference.fit([test.type], [BOOL]))
      this.#noOverload('_?_:_', false, [test.type, held, held], node);
    return { ...node, range, filter, body, type: this.#inference.resolve(type) };
  }

  #loopVariables(range: Checked, count: number): readonly CelType[] {
    const type = this.#inference.resolve(range.type);
    if (type.kind === 'map') return type.params;
    if (type.kind === 'list') return count === 2 ? [INT, paramOf(type)] : type.params;
    if (type.kind === 'variable') this.#inference.fit([DYN], [type]);
    else if (type !== DYN && type !== ERROR) {
      const wanted = 'cannot be range of a comprehension (must be list, map, or dynamic)';
      this.#fail(`expression of type '${formatType(type)}' ${wanted}`, range);
    }
    return [DYN, DYN];
  }
}
