// The most that an expression can cost, as the server estimates it when it judges a CRD. The figure must be the
// server's to the unit, so the places where it loses track of a size are kept.
import type { Changes } from './changes.ts';
import type { Checked, Typed } from './checked.ts';
import { LIST_COST, MAP_COST, STRUCT_COST } from './closures.ts';
import { type Operand, type Size, UNBOUNDED, exactly, union } from './library/overload.ts';
import type { Node } from './syntax.ts';
import { type CelType, BYTES, NULL, STRING, paramOf } from './types.ts';
import { sizeOf } from './values.ts';

/**
 * The largest size of the value at a path, whose first step is a variable. The others are fields, `@items`, `@keys`
 * and `@values`. Undefined if there is no such value.
 */
export type SizeAt = (path: readonly string[]) => number | undefined;

/**
 * The server keeps a path in a Go slice, whose capacity doubles. Two paths that extend the same one share the spare
 * capacity, so the later overwrites the last step of the earlier, and sizes are then looked up under the wrong path.
 */
interface SharedPath {
  readonly steps: string[];
  readonly length: number;
}

const NO_PATH: SharedPath = { steps: [], length: 0 };
const stepsOf = ({ steps, length }: SharedPath): string[] => steps.slice(0, length);

function extend(path: SharedPath, step: string): SharedPath {
  const isFull = (path.length & (path.length - 1)) === 0;
  const steps = isFull ? stepsOf(path) : path.steps;
  steps[path.length] = step;
  return { steps, length: path.length + 1 };
}

/** The sizes of what is in a list or map that the expression itself builds. */
interface Contents {
  readonly isList: boolean;
  readonly keys: Size;
  readonly values: Size;
}

/** What is known about a value. Its size is looked up by its path when it is first needed. */
interface Known {
  readonly path?: SharedPath;
  size?: Size | undefined;
  /** For a macro's variable: its size if its path and type give none. */
  readonly fallback?: Size | undefined;
  readonly contents?: Contents | undefined;
}

interface Estimated extends Known {
  readonly cost: number;
  readonly type: CelType;
}

const EMPTY = exactly(0);
/** For each kind of loop, what the server's expansion of it costs: once, and for each item. */
const LOOP_COSTS = {
  all: [1, 3],
  exists: [1, 4],
  existsOne: [2, 2],
  list: [LIST_COST + 1, LIST_COST + 2],
  map: [MAP_COST + 1, 3],
  entries: [MAP_COST + 1, 2],
} as const;

function hasUnitSize(type: CelType, throughOptionals: boolean): boolean {
  if (type.kind === 'optional') return throughOptionals && hasUnitSize(paramOf(type), true);
  return type.kind === 'scalar' && type !== STRING && type !== BYTES && type !== NULL;
}

function joined(left: Contents | undefined, right: Contents | undefined): Contents | undefined {
  return left && right && { ...left, keys: union(left.keys, right.keys), values: union(left.values, right.values) };
}

const totalOf = (parts: readonly Estimated[]): number => parts.reduce((sum, { cost }) => sum + cost, 0);

export function estimateCost(tree: Checked, sizeAt: SizeAt, { followsSizes, sizesMacroResults }: Changes): number {
  const locals: (readonly [string, () => Known])[] = [];

  function sizeUnder(path: readonly string[]): Size | undefined {
    const max = path.length ? sizeAt(path) : undefined;
    return max === undefined ? undefined : { min: 0, max };
  }

  function knownSize(value: Estimated): Size | undefined {
    const found = value.size ?? sizeUnder(stepsOf(value.path ?? NO_PATH));
    if (followsSizes) value.size = found;
    return found ?? (hasUnitSize(value.type, followsSizes) ? exactly(1) : value.fallback);
  }

  const size = (value: Estimated): Size => knownSize(value) ?? UNBOUNDED;

  function visit(node: Checked): Estimated {
    const { type } = node;
    switch (node.kind) {
      case 'literal':
        return { type, cost: 0, size: exactly(sizeOf(node.value)) };
      case 'name': {
        const local = locals.findLast(([name]) => name === node.name)?.[1]();
        return { path: extend(NO_PATH, node.name), ...local, type, cost: 1 };
      }
      case 'select': {
        const operand = visit(node.operand);
        if (node.mode !== 'plain') return { type, cost: operand.cost + (node.mode === 'test' ? 0 : 1) };
        const cost = operand.cost + (operand.type.kind === 'map' || operand.type.kind === 'object' ? 1 : 0);
        return { type, cost, path: extend(operand.path ?? NO_PATH, node.field) };
      }
      case 'call':
        return call(node);
      case 'logic':
        return { type, cost: totalOf(node.terms.map(visit)) };
      case 'list': {
        const items = node.items.map(({ value }) => sized(value));
        const contents = followed({ isList: true, keys: exactly(1), values: largest(items) });
        return { type, cost: LIST_COST + totalOf(items), size: exactly(items.length), contents };
      }
      case 'map': {
        const [keys, values] = [
          node.entries.map(({ key }) => sized(key)),
          node.entries.map(({ value }) => sized(value)),
        ];
        const contents = followed({ isList: false, keys: largest(keys), values: largest(values) });
        return { type, cost: MAP_COST + totalOf(keys) + totalOf(values), size: exactly(keys.length), contents };
      }
      case 'struct':
        return { type, cost: STRUCT_COST + totalOf(node.entries.map(({ value }) => visit(value))) };
      case 'loop':
        return loop(node);
      case 'bind':
        return bind(node);
    }
  }

  /** Until sizes are followed, this is a loop over an empty list, whose variable is taken for `self`. */
  function bind({ type, name, ...node }: Node<'bind', Typed>): Estimated {
    const value = visit(node.value);
    const known = { path: value.path ?? NO_PATH, fallback: knownSize(value), contents: value.contents };
    if (followsSizes) locals.push([name, () => known]);
    const body = visit(node.body);
    if (followsSizes) locals.pop();
    const cost = LIST_COST + value.cost + body.cost;
    if (!followsSizes) return { type, cost, size: sizesMacroResults ? EMPTY : undefined };
    return { type, cost, size: knownSize(body), contents: body.contents };
  }

  const followed = (contents: Contents): Contents | undefined => (followsSizes ? contents : undefined);

  /** Visits a node and settles its size before another can overwrite its path. */
  function sized(node: Checked): Estimated {
    const value = visit(node);
    knownSize(value);
    return value;
  }

  const largest = (values: readonly Estimated[]): Size => (values.length ? values.map(size).reduce(union) : EMPTY);

  function call({ name, type, args: nodes, isMethod, overloads = [] }: Node<'call', Typed>): Estimated {
    // A receiver is visited after the arguments.
    const args = nodes.slice(isMethod ? 1 : 0).map(sized);
    if (isMethod) args.unshift(sized(nodes[0] as Checked));
    const [first, second, third] = args as [Estimated, Estimated, Estimated];
    if (name === 'dyn' && followsSizes)
      return { type, cost: 1 + first.cost, size: knownSize(first), contents: first.contents };
    if (name === '_?_:_') {
      const cost = first.cost + Math.max(second.cost, third.cost);
      return { type, cost, size: largest([second, third]), contents: joined(second.contents, third.contents) };
    }
    const operands = args.map((arg, index): Operand => {
      const node = nodes[index] as Checked;
      return {
        type: arg.type,
        size: size(arg),
        isSized: (followsSizes ? knownSize(arg) : arg.size) !== undefined,
        literal: node.kind === 'literal' ? node.value : undefined,
        itemSize: () => (arg.path?.length ? sizeUnder([...stepsOf(arg.path), '@items']) : undefined) ?? UNBOUNDED,
      };
    });
    const contents = name === '_+_' ? joined(first.contents, second.contents) : undefined;
    let result: Estimated = { type, cost: 0, contents };
    for (const overload of overloads) {
      const own = overload.estimate?.(...operands) ?? { cost: 1 };
      const sizes = own.size && result.size ? union(own.size, result.size) : (own.size ?? result.size);
      result = { ...result, cost: Math.max(result.cost, own.cost), size: sizes };
      const container = name === '_[_]' ? overload.params[0]?.kind : undefined;
      if (container === 'list' || container === 'map') {
        const path = extend(first.path ?? NO_PATH, container === 'list' ? '@items' : '@values');
        result = { ...result, path, size: first.contents?.values ?? result.size };
      }
      if (followsSizes) result.size = knownSize(result);
    }
    return { ...result, cost: result.cost + totalOf(args) };
  }

  function loop(node: Node<'loop', Typed>): Estimated {
    const range = visit(node.range);
    const { path = NO_PATH, contents } = range;
    const isList = contents?.isList ?? range.type.kind === 'list';
    const key = (): Known => ({ path: extend(path, isList ? '@indices' : '@keys'), fallback: contents?.keys });
    const value = (): Known => ({ path: extend(path, isList ? '@items' : '@values'), fallback: contents?.values });
    if (followsSizes) {
      const variables = node.names.length === 2 ? [key(), value()] : [isList ? value() : key()];
      locals.push(...node.names.map((name, index) => [name, () => variables[index] as Known] as const));
    } else {
      // The path is extended again at each mention, and only for the first variable.
      const unknown = (): Known => ({ path: NO_PATH });
      locals.push([node.names[0] as string, isList ? value : range.type.kind === 'map' ? key : unknown]);
    }
    const filter = node.filter ? sized(node.filter).cost : 0;
    const body = sized(node.body);
    locals.length -= followsSizes ? node.names.length : 1;

    const [once, each] = LOOP_COSTS[node.yields];
    const count = size(range);
    const result = { type: node.type, cost: range.cost + once + count.max * (each + filter + body.cost) };
    if (!followsSizes) return { ...result, size: sizesMacroResults ? count : undefined };
    if (node.yields === 'map' || node.yields === 'entries') return { ...result, size: count };
    if (node.yields !== 'list') return result;
    return { ...result, size: count, contents: { isList: true, keys: exactly(1), values: union(EMPTY, size(body)) } };
  }

  return Math.min(visit(tree).cost, UNBOUNDED.max);
}
