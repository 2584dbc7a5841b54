import { CompileError, type Expr, type Node } from './syntax.ts';

/** Turns a call into another tree. A method's receiver is the first argument. */
type Macro = (args: readonly Expr[], offset: number) => Expr;

/** By name and number of arguments, with a dot before a method's: `has/1`, `.all/2`. */
export type Macros = ReadonlyMap<string, Macro>;

function variableName(node: Expr | undefined): string {
  if (node?.kind !== 'name') throw new CompileError('argument must be a simple name', node?.offset);
  if (node.name === '__result__')
    throw new CompileError('iteration variable overwrites accumulator variable', node.offset);
  return node.name;
}

/** `range.macro(names…, filter?, body)`. */
function loop(yields: Node<'loop'>['yields'], variables: 1 | 2): Macro {
  return ([range, ...rest], offset) => {
    const names = rest.slice(0, variables).map(variableName);
    if (names[0] === names[1]) throw new CompileError(`duplicate variable name: ${names[0]}`, rest[1]?.offset);
    const filter = rest.length > variables + 1 ? rest[variables] : undefined;
    return { kind: 'loop', yields, range: range as Expr, names, filter, body: rest.at(-1) as Expr, offset };
  };
}

const has: Macro = ([argument], offset) => {
  if (argument?.kind === 'select' && argument.mode !== 'optional') return { ...argument, mode: 'test', offset };
  throw new CompileError('invalid argument to has() macro', argument?.offset);
};

const filter: Macro = (args, offset) => loop('list', 1)([...args, args[1] as Expr], offset);

function mapOptional(wraps: boolean): Macro {
  return ([receiver, variable, body], offset) => {
    const call = (name: string, ...args: Expr[]): Expr => ({ kind: 'call', name, isMethod: false, args, offset });
    const method = (name: string): Expr => ({ kind: 'call', name, isMethod: true, args: [receiver as Expr], offset });
    const bound: Expr = {
      kind: 'bind',
      name: variableName(variable),
      value: method('value'),
      body: body as Expr,
      offset,
    };
    return call('_?_:_', method('hasValue'), wraps ? call('optional.of', bound) : bound, call('optional.none'));
  };
}

const sortBy: Macro = ([receiver, ...rest], offset) => {
  const input: Expr = { kind: 'name', name: '@input', offset };
  const args = [input, loop('list', 1)([input, ...rest], offset)];
  const body: Expr = { kind: 'call', name: '@sortByAssociatedKeys', isMethod: true, args, offset };
  return { kind: 'bind', name: '@input', value: receiver as Expr, body, offset };
};

export const STANDARD_MACROS: Macros = new Map([
  ['has/1', has],
  ['.all/2', loop('all', 1)],
  ['.exists/2', loop('exists', 1)],
  ['.exists_one/2', loop('existsOne', 1)],
  ['.map/2', loop('list', 1)],
  ['.map/3', loop('list', 1)],
  ['.filter/2', filter],
  ['.optMap/2', mapOptional(true)],
  ['.optFlatMap/2', mapOptional(false)],
]);

export const TWO_VARIABLE_MACROS: Macros = new Map([
  ['.all/3', loop('all', 2)],
  ['.exists/3', loop('exists', 2)],
  ['.existsOne/3', loop('existsOne', 2)],
  ['.exists_one/3', loop('existsOne', 2)],
  ['.transformList/3', loop('list', 2)],
  ['.transformList/4', loop('list', 2)],
  ['.transformMap/3', loop('map', 2)],
  ['.transformMap/4', loop('map', 2)],
  ['.transformMapEntry/3', loop('entries', 2)],
  ['.transformMapEntry/4', loop('entries', 2)],
]);

/** `cel.bind(name, value, body)`. On any other receiver it is an ordinary call. */
const bind: Macro = (args, offset) => {
  const [receiver, variable, value, body] = args;
  if (receiver?.kind !== 'name' || receiver.name !== 'cel')
    return { kind: 'call', name: 'bind', isMethod: true, args, offset };
  return { kind: 'bind', name: variableName(variable), value: value as Expr, body: body as Expr, offset };
};

export const BINDING_MACROS: Macros = new Map([['.bind/3', bind]]);

export const SORT_MACROS: Macros = new Map([['.sortBy/2', sortBy]]);
