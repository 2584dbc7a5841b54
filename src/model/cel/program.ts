import type { Definition } from '../schema/openapi.ts';
import { OverBudget, withAllowance } from './budget.ts';
import { check } from './check.ts';
import { type Closure, type Run, toClosure } from './closures.ts';
import type { Environment } from './environment.ts';
import { estimateCost } from './estimate.ts';
import { checkLiterals } from './literals.ts';
import { parse } from './parse.ts';
import { sizesOf } from './schema-types.ts';
import { CompileError } from './syntax.ts';
import type { CelType } from './types.ts';
import { CelError, type Value, lengthOf } from './values.ts';

export interface Evaluation {
  /** It may be a CelError or an Unknown. */
  readonly value: Value;
  /** By the server's count, to be taken from the object's budget. */
  readonly cost: number;
}

/** A compiled expression, which can be evaluated any number of times. */
export interface Program {
  /** The type of its result, which may be `dyn`. */
  readonly type: CelType;
  /** The variables that it mentions. */
  readonly uses: ReadonlySet<string>;
  readonly evaluate: (variables: Run['variables']) => Evaluation;
  /** The most that it can cost, by the server's estimate, where `self` has this schema. */
  readonly estimate: (self: Definition) => number;
}

/** Why an expression is refused, in the server's words less its picture of the source. */
export interface Refusal {
  /** A constant that cannot be worked out, such as `int('a')`, fails at the stage `instantiation`. */
  readonly stage: 'compilation' | 'instantiation';
  readonly error: string;
}

/** The value of an evaluation that was stopped at EXPRESSION_BUDGET. */
export const COST_LIMIT_EXCEEDED = new CelError('operation cancelled: actual cost limit exceeded');

const compiled = new WeakMap<Environment, Map<string, Program | Refusal>>();

/** Compiles an expression, once for each environment. */
export function compile(source: string, environment: Environment): Program | Refusal {
  const known = compiled.get(environment) ?? new Map<string, Program | Refusal>();
  const result = known.get(source) ?? compileAnew(source, environment);
  compiled.set(environment, known.set(source, result));
  return result;
}

function compileAnew(source: string, environment: Environment): Program | Refusal {
  let stage: Refusal['stage'] = 'compilation';
  try {
    const { tree, uses, errors } = check(parse(source, environment), environment);
    const faults = errors.length ? errors : checkLiterals(tree, environment);
    if (faults.length) return { stage, error: describe(faults, source) };
    stage = 'instantiation';
    const closure = toClosure(tree, environment);
    return {
      type: tree.type,
      uses,
      evaluate: (variables) => evaluate(closure, variables),
      estimate: (self) => estimateCost(tree, sizesOf(self, environment.changes), environment.changes),
    };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    return { stage, error: stage === 'compilation' ? describe([error], source) : error.message };
  }
}

const MAX_ERRORS_SHOWN = 5;

function describe(errors: readonly CompileError[], source: string): string {
  const sorted = errors.toSorted((left, right) => (left.offset ?? 0) - (right.offset ?? 0));
  const described = sorted.slice(0, MAX_ERRORS_SHOWN).map(({ message, offset }) => {
    const lines = source.slice(0, offset).split('\n');
    const place = offset === undefined ? '-1:0' : `${lines.length}:${lengthOf(lines.at(-1) ?? '') + 1}`;
    return `ERROR: <input>:${place}: ${message}`;
  });
  return described.join('; ');
}

function evaluate(closure: Closure, variables: Run['variables']): Evaluation {
  const run: Run = { variables, locals: [], cost: 0 };
  try {
    return { value: withAllowance(() => closure(run)), cost: run.cost };
  } catch (error) {
    if (error instanceof OverBudget) return { value: COST_LIMIT_EXCEEDED, cost: run.cost };
    throw error;
  }
}
