// Turns a checked tree into closures. They count cost as the server does, which decides when an evaluation is stopped.
import { EXPRESSION_BUDGET, OverBudget, spend } from './budget.ts';
import type { Checked, Typed } from './checked.ts';
import type { Environment } from './environment.ts';
import { lookUp, missing } from './library/indexing.ts';
import { type Overload, dispatch } from './library/overload.ts';
import { compileRegex } from './regex.ts';
import { type Node, CompileError } from './syntax.ts';
import {
  type Value,
  BuiltMap,
  CelError,
  CelList,
  CelMap,
  Failure,
  NONE,
  NO_OVERLOAD,
  Optional,
  Struct,
  TypeValue,
  Uint,
  mergeFailures,
  typeNameOf,
} from './values.ts';

/** The state of one evaluation. */
export interface Run {
  readonly variables: Readonly<Record<string, Value | undefined>>;
  /** The values of the macros' variables, by depth. One that is bound is worked out when it is first read. */
  readonly locals: (Value | (() => Value))[];
  cost: number;
}

/** `constant` is set where the server works a value out once, when it compiles, so that it costs nothing. */
export type Closure = ((run: Run) => Value) & { readonly constant?: true };

interface Scope {
  readonly environment: Environment;
  readonly locals: readonly string[];
}

export const LIST_COST = 10;
export const MAP_COST = 30;
export const STRUCT_COST = 40;

const CONVERSIONS = new Set([
  'bool',
  'bytes',
  'double',
  'duration',
  'dyn',
  'int',
  'string',
  'timestamp',
  'type',
  'uint',
]);
const TAKES_PATTERN = new Set(['matches', 'find', 'findAll']);

function charge(run: Run, cost: number): void {
  if ((run.cost += cost) > EXPRESSION_BUDGET) throw new OverBudget();
}

const constant = (value: Value): Closure => Object.assign(() => value, { constant: true as const });
const valueOf = (closure: Closure): Value => closure({ variables: {}, locals: [], cost: 0 });
const asFailure = (value: Value): Failure => (value instanceof Failure ? value : NO_OVERLOAD);

/** Throws a CompileError for a constant that cannot be worked out. */
export function toClosure(tree: Checked, environment: Environment): Closure {
  return build(tree, { environment, locals: [] });
}

/** The server charges 1 for starting a chain of selections, but not in a branch of `?:` or in an index: `startCost`. */
function build(node: Checked, scope: Scope, startCost = 1): Closure {
  switch (node.kind) {
    case 'literal':
      return constant(node.value);
    case 'name':
      return node.refers === 'type' ? constant(new TypeValue(node.name)) : chain(node, scope, startCost);
    case 'select':
      return chain(node, scope, node.mode === 'test' ? 0 : startCost);
    case 'call':
      return isIndex(node) ? chain(node, scope, startCost) : call(node, scope);
    case 'logic':
      return logic(node, scope);
    case 'list':
      return list(node, scope);
    case 'map':
    case 'struct':
      return map(node, scope);
    case 'loop':
      return loop(node, scope);
    case 'bind':
      return bind(node, scope);
  }
}

const isIndex = (node: Checked): boolean => node.kind === 'call' && (node.name === '_[_]' || node.name === '_[?_]');

const whyNoKey = (key: Value): CelError | undefined =>
  typeof key === 'object' && !(key instanceof Uint)
    ? new CelError(`invalid qualifier type: ${typeNameOf(key)}`)
    : undefined;

/** A variable or any other value, followed by fields and indexes. After an optional step, all are optional. */
function chain(last: Checked, scope: Scope, startCost: number): Closure {
  const steps: { readonly key: Closure; readonly optional: boolean }[] = [];
  let first = last;
  for (;;) {
    if (first.kind === 'select' && (first === last || first.mode !== 'test')) {
      steps.unshift({ key: constant(first.field), optional: first.mode === 'optional' });
      first = first.operand;
    } else if (first.kind === 'call' && isIndex(first)) {
      const key = build(first.args[1] as Checked, scope, 0);
      const refusal = key.constant && whyNoKey(valueOf(key));
      if (refusal) throw new CompileError(refusal.message);
      steps.unshift({ key, optional: first.name === '_[?_]' });
      first = first.args[0] as Checked;
    } else break;
  }
  const start = first.kind === 'name' && first.refers !== 'type' ? variable(first, scope) : build(first, scope);
  const cost = first.kind === 'call' && first.name === '_?_:_' ? 0 : startCost;
  const testedStep = last.kind === 'select' && last.mode === 'test' ? steps.at(-1) : undefined;
  const losesSchema = !scope.environment.changes.keepsSchemaInOptionals;

  return (run) => {
    charge(run, cost);
    let value = start(run);
    let isOptional = value instanceof Optional;
    if (value instanceof Optional) {
      if (value.held === undefined) return testedStep ? false : NONE;
      // The server unwraps an optional to plain data here, so `oldSelf` loses its schema under optionalOldSelf.
      const { held } = value;
      value = losesSchema && (held instanceof CelMap || held instanceof CelList) ? held.untyped() : held;
    }
    for (const step of steps) {
      if (value instanceof Failure) return value;
      const key = step.key(run);
      const found: Value | undefined = key instanceof Failure ? key : (whyNoKey(key) ?? lookUp(value, key));
      isOptional ||= step.optional;
      if (found === undefined && isOptional) return testedStep ? false : NONE;
      if (!isOptional || !(found instanceof Failure)) charge(run, 1);
      if (step === testedStep) return found instanceof Failure ? found : found !== undefined;
      value = found === undefined ? missing(value, key) : found;
    }
    return isOptional && !(value instanceof Failure) ? new Optional(value) : value;
  };
}

function variable({ name, refers }: Node<'name', Typed>, { locals }: Scope): Closure {
  const slot = locals.lastIndexOf(name);
  if (refers === 'local') {
    return (run) => {
      const held = run.locals[slot] as Run['locals'][number];
      return typeof held === 'function' ? (run.locals[slot] = held()) : held;
    };
  }
  const unbound = new CelError(`no such attribute(s): ${name}`);
  return ({ variables }) => (variables[name] === undefined ? unbound : variables[name]);
}

function bind(node: Node<'bind', Typed>, scope: Scope): Closure {
  const slot = scope.locals.length;
  const value = build(node.value, scope);
  const body = build(node.body, { ...scope, locals: [...scope.locals, node.name] });
  return (run) => {
    run.locals[slot] = () => {
      // The body may be inside loops of its own by now, whose variables the value's loops would overwrite.
      const inner = run.locals.splice(slot);
      const result = value(run);
      run.locals.splice(slot, Infinity, ...inner);
      return result;
    };
    return body(run);
  };
}

function logic({ operator, terms }: Node<'logic', Typed>, scope: Scope): Closure {
  const decisive = operator === '||';
  const closures = terms.map((term) => build(term, scope));
  return (run) => {
    let failure: Failure | undefined;
    spend(closures.length);
    for (const closure of closures) {
      const value = closure(run);
      if (value === decisive) return decisive;
      if (value !== !decisive) failure = mergeFailures(failure, asFailure(value));
    }
    return failure ?? !decisive;
  };
}

function call(node: Node<'call', Typed>, scope: Scope): Closure {
  const { name, overloads = [] } = node;
  const args = node.args.map((arg, index) => build(arg, scope, name === '_?_:_' && index ? 0 : 1));
  const [first, second, third] = args as [Closure, Closure, Closure];
  if (name === '_?_:_') {
    return (run) => {
      const condition = first(run);
      return condition === true ? second(run) : condition === false ? third(run) : asFailure(condition);
    };
  }
  if (name === 'or' || name === 'orValue') {
    return (run) => {
      const value = first(run);
      if (!(value instanceof Optional)) return value;
      return value.held === undefined ? second(run) : name === 'or' ? value : value.held;
    };
  }
  const pattern = TAKES_PATTERN.has(name) && second.constant && valueOf(second);
  const regex = typeof pattern === 'string' && compileRegex(pattern);
  if (typeof regex === 'string') throw new CompileError(regex);

  const searched = name === '@in' && second.constant && valueOf(second);
  if (searched instanceof CelList && !searched.items.length) return constant(false);
  const isFree =
    searched instanceof CelList && searched.items.every((item) => typeof item !== 'object' || item instanceof Uint);
  const invoke = dispatch(overloads, scope.environment.functions.get(name) ?? []);
  const { cost, resultCost } = isFree ? { cost: () => 0, resultCost: undefined } : pricing(overloads);
  // In these calls the server stops at the first argument that fails, and then charges nothing for the call.
  const stopsEarly = args.length > 2 || !!regex || name === 'format';
  const closure: Closure = (run) => {
    const values: Value[] = [];
    for (const arg of args) {
      const value = arg(run);
      if (values.push(value) < args.length && stopsEarly && value instanceof Failure) return value;
    }
    charge(run, cost ? cost(values) : resultCost ? 0 : 1);
    const result = values.find((value) => value instanceof Failure) ?? invoke(values);
    if (resultCost) charge(run, resultCost(result));
    return result;
  };
  if (!CONVERSIONS.has(name) || !first.constant) return closure;
  const converted = valueOf(closure);
  if (converted instanceof CelError) throw new CompileError(converted.message);
  return constant(converted);
}

/** CEL prices its own functions only where the checker has found a single overload. Kubernetes prices its by name. */
function pricing(overloads: readonly Overload[]): Pick<Overload, 'cost' | 'resultCost'> {
  const [first] = overloads;
  return first && (overloads.length === 1 || first.pricedByName) ? first : {};
}

/** An item's value; undefined for an empty optional, which is left out. */
function itemValue(value: Value, optional: boolean): Value | undefined {
  if (!optional || value instanceof Failure) return value;
  return value instanceof Optional
    ? value.held
    : new CelError('cannot initialize optional entry from non-optional value');
}

function list(node: Node<'list', Typed>, scope: Scope): Closure {
  const items = node.items.map(({ value, optional }) => ({ value: build(value, scope), optional }));
  const closure: Closure = (run) => {
    charge(run, LIST_COST);
    spend(items.length);
    const values: Value[] = [];
    for (const item of items) {
      const value = itemValue(item.value(run), item.optional);
      if (value instanceof Failure) return value;
      if (value !== undefined) values.push(value);
    }
    return new CelList(values);
  };
  return items.every(({ value }) => value.constant) ? constant(valueOf(closure)) : closure;
}

function map(node: Node<'map' | 'struct', Typed>, scope: Scope): Closure {
  const entries = node.entries.map((entry) => ({
    ...entry,
    key: build(entry.key, scope),
    value: build(entry.value, scope),
  }));
  const closure: Closure = (run) => {
    charge(run, node.kind === 'map' ? MAP_COST : STRUCT_COST);
    spend(entries.length);
    const result = node.kind === 'map' ? new BuiltMap() : new Struct(node.name);
    for (const entry of entries) {
      const key = entry.key(run);
      const value = key instanceof Failure ? key : itemValue(entry.value(run), entry.optional);
      if (value instanceof Failure) return value;
      result.set(key, value);
    }
    return result;
  };
  const isConstant = node.kind === 'map' && entries.every(({ key, value }) => key.constant && value.constant);
  return isConstant ? constant(valueOf(closure)) : closure;
}

/** Goes through a range: `enter` sets the loop's variables to the item at an index, and returns the first of them. */
type Fold = (run: Run, count: number, enter: (index: number) => Value) => Value;

function loop(node: Node<'loop', Typed>, scope: Scope): Closure {
  const slot = scope.locals.length;
  const inner = { ...scope, locals: [...scope.locals, ...node.names] };
  const [range, body] = [build(node.range, scope), build(node.body, inner)];
  const { yields } = node;
  const fold =
    yields === 'all' || yields === 'exists'
      ? quantify(yields === 'exists', body)
      : yields === 'existsOne'
        ? countMatches(body)
        : collect(yields, node.filter && build(node.filter, inner), body);
  const isPair = node.names.length === 2;
  return (run) => {
    const source = range(run);
    if (source instanceof Failure) return source;
    if (!(source instanceof CelList || source instanceof CelMap))
      return new CelError(`got '${typeNameOf(source)}', expected iterable type`);
    const items = source instanceof CelList ? source.items : source.keys();
    const result = fold(run, items.length, (index) => {
      spend(1);
      const item = items[index] as Value;
      if (isPair) run.locals[slot + 1] = source instanceof CelList ? item : (source.get(item) ?? null);
      return (run.locals[slot] = isPair && source instanceof CelList ? BigInt(index) : item);
    });
    charge(run, 1);
    return result;
  };
}

// The costs below are those of the accumulator, and of the operators on it, into which the server expands each macro.

function quantify(decisive: boolean, body: Closure): Fold {
  return (run, count, enter) => {
    let result: boolean | Failure = !decisive;
    for (let index = 0; index < count; index++) {
      charge(run, decisive ? 3 : 2);
      if (result === decisive) break;
      enter(index);
      charge(run, 1);
      const value = body(run);
      if (value === decisive) result = decisive;
      else if (value !== !decisive)
        result = mergeFailures(result instanceof Failure ? result : undefined, asFailure(value));
    }
    return result;
  };
}

function countMatches(body: Closure): Fold {
  return (run, count, enter) => {
    let matches = 0;
    let failure: Failure | undefined;
    for (let index = 0; index < count; index++) {
      enter(index);
      const value = body(run);
      if (value === true) matches++;
      else if (value !== false) failure = asFailure(value);
    }
    charge(run, 2 * matches + 1);
    return failure ?? matches === 1;
  };
}

function collect(yields: 'list' | 'map' | 'entries', filter: Closure | undefined, body: Closure): Fold {
  const stepCost = yields === 'map' ? 3 : yields === 'entries' || body.constant ? 2 : 2 + LIST_COST;
  return (run, count, enter) => {
    const items: Value[] = [];
    const entries = new BuiltMap();
    let failure: Failure | undefined;
    for (let index = 0; index < count; index++) {
      const key = enter(index);
      const kept = filter ? filter(run) : true;
      if (kept !== true && kept !== false) failure = asFailure(kept);
      if (kept !== true) continue;
      charge(run, stepCost);
      const value = body(run);
      if (value instanceof Failure) failure ??= value;
      else if (yields === 'list') items.push(value);
      else failure ??= insert(entries, yields === 'map' ? new BuiltMap([[key, value]]) : value);
    }
    return failure ?? (yields === 'list' ? new CelList(items) : entries);
  };
}

function insert(entries: BuiltMap, added: Value): Failure | undefined {
  if (!(added instanceof CelMap)) return NO_OVERLOAD;
  spend(added.size);
  for (const key of added.keys()) {
    if (entries.get(key) !== undefined) return new CelError('insert failed: key already exists');
    entries.set(key, added.get(key));
  }
  return undefined;
}
