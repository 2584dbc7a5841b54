import { FieldwiseError } from '../errors/errors.ts';
import { type Json, isList, isMap, own, typeName } from '../object/value.ts';
import { goText } from '../yaml/go-text.ts';
import { formatFloat } from '../yaml/scalars.ts';
import { type Budget, STEP, checkSize, createBudget } from './budget.ts';
import { isStringMap, isTrue } from './functions.ts';
import type { Expression, Node, Pipeline, Template } from './parse.ts';
import { templateError } from './tokens.ts';

export interface RenderOptions {
  /** Go's option of that name. */
  readonly missingKey?: string;
  /** Whether the data's numbers are floats, as Go reads JSON. A million then prints as `1e+06`. */
  readonly floats?: boolean;
  /** One that several templates share. */
  readonly budget?: Budget;
}

/** Variables by name. A block sees those of the blocks around it. */
interface Scope {
  readonly variables: Map<string, Json>;
  readonly outer?: Scope;
}
type Jump = 'break' | 'continue' | undefined;

/** The code of the error for a missing field, under `missingKey: 'error'`. */
export const MISSING_KEY = 'TEMPLATE_KEY_MISSING';

/** The text that a template gives for a value. A missing field prints as `<no value>`. */
export function renderTemplate(
  template: Template,
  data: Json,
  { missingKey, floats, budget = createBudget() }: RenderOptions = {},
): string {
  let text = '';

  function run(nodes: Template, scope: Scope): Jump {
    for (const node of nodes) {
      const jump = runNode(node, scope);
      if (jump) return jump;
    }
    return undefined;
  }

  function write(part: string): undefined {
    checkSize((text += budget(part)).length);
  }

  function runNode(node: Node, outer: Scope): Jump {
    if (typeof node === 'string') return write(node);
    if (!('pipeline' in node)) return node.type;
    const { pipeline } = node;
    const value = evaluate(pipeline.expression, outer);
    const scope = node.type === 'print' ? outer : { variables: new Map(), outer };
    assign(pipeline, [value], scope);
    if (node.type === 'print') {
      if (pipeline.variables.length) return undefined;
      if (floats && typeof value === 'number' && pipeline.expression.type === 'fields')
        return write(formatFloat(value));
      return write(value === null ? '<no value>' : goText(budget(value)));
    }
    if (!isTrue(value)) return run(node.otherwise, scope);
    if (node.type === 'with') scope.variables.set('.', value);
    if (node.type !== 'range') return run(node.body, scope);
    for (const [key, item] of entriesOf(budget(value), budget)) {
      const inner = { variables: new Map([['.', item]]), outer: scope };
      assign(pipeline, [key, item], inner);
      if (run(node.body, inner) === 'break') break;
    }
    return undefined;
  }

  function evaluate(expression: Expression, scope: Scope): Json {
    budget(null);
    switch (expression.type) {
      case 'literal':
        return expression.value;
      case 'variable':
        return holderOf(expression.name, scope).get(expression.name) ?? null;
      case 'fields':
        return expression.keys.reduce(field, evaluate(expression.of, scope));
      case 'call':
        return budget(expression.run(expression.args.map((argument) => () => budget(evaluate(argument, scope)))));
    }
  }

  function field(value: Json, key: string): Json {
    if (value !== null && !isMap(value)) throw templateError(`a ${typeName(value)} has no field .${key}`);
    const found = value === null ? undefined : own(value, key);
    if (found !== undefined) return found;
    if (missingKey === 'error') throw new FieldwiseError(MISSING_KEY, `in the template, .${key} has no value`);
    return missingKey === 'zero' && value && isStringMap(value) ? '' : null;
  }

  run(template, { variables: new Map(['.', '$'].map((name) => [name, data])) });
  return text;
}

/** Gives the last value to the last variable, and so on backwards. */
function assign({ variables, declares }: Pipeline, values: readonly Json[], scope: Scope): void {
  for (const [at, name] of variables.entries())
    (declares ? scope.variables : holderOf(name, scope)).set(name, values.at(at - variables.length) ?? null);
}

function holderOf(name: string, { variables, outer }: Scope): Map<string, Json> {
  if (variables.has(name)) return variables;
  if (!outer) throw templateError(`${name} is not defined`);
  return holderOf(name, outer);
}

function entriesOf(value: Json, budget: Budget): (readonly [Json, Json])[] {
  if (isList(value)) return [...value.entries()];
  if (typeof value === 'number' && Number.isInteger(value)) {
    checkSize(value * STEP);
    return Array.from({ length: value }, (_, index) => [budget(index), index]);
  }
  if (!isMap(value)) throw templateError(`range cannot go over a ${typeName(value)}`);
  return Object.keys(value)
    .sort()
    .map((key) => [key, value[key] as Json]);
}
