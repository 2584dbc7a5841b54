import { type Json, isList, isMap, own, typeName } from '../../../model/object/value.ts';
import { goText } from '../../../model/yaml/go-text.ts';
import { FUNCTIONS, isTrue } from './functions.ts';
import type { Expression, Node, Pipeline, Template } from './parse.ts';
import { templateError } from './tokens.ts';

/** Variables by name. An inner block copies the map and shares the cells, so that `=` reaches outwards. */
type Scope = Map<string, { value: Json }>;

/** The text that a template gives for a value. A missing field prints as `<no value>`. */
export function renderTemplate(template: Template, value: Json): string {
  return render(
    template,
    new Map([
      ['.', { value }],
      ['$', { value }],
    ]),
  );
}

function render(template: Template, scope: Scope): string {
  return template.map((node) => renderNode(node, scope)).join('');
}

function renderNode(node: Node, outer: Scope): string {
  if (typeof node === 'string') return node;
  const { pipeline } = node;
  const value = evaluate(pipeline.expression, outer);
  const scope = node.type === 'print' ? outer : new Map(outer);
  assign(pipeline, [value], scope);
  if (node.type === 'print') return pipeline.variables.length ? '' : value === null ? '<no value>' : goText(value);
  if (!isTrue(value)) return render(node.otherwise, scope);
  if (node.type !== 'range') return render(node.body, node.type === 'with' ? scope.set('.', { value }) : scope);
  const parts = entriesOf(value).map(([key, item]) => {
    const inner = new Map(scope).set('.', { value: item });
    assign(pipeline, [key, item], inner);
    return render(node.body, inner);
  });
  return parts.join('');
}

/** Gives the last value to the last variable, and so on backwards. */
function assign({ variables, declares }: Pipeline, values: readonly Json[], scope: Scope): void {
  for (const [at, name] of variables.entries()) {
    const value = values.at(at - variables.length) ?? null;
    if (declares) scope.set(name, { value });
    else cell(name, scope).value = value;
  }
}

function cell(name: string, scope: Scope): { value: Json } {
  const found = scope.get(name);
  if (!found) throw templateError(`${name} is not defined`);
  return found;
}

function entriesOf(value: Json): (readonly [Json, Json])[] {
  if (isList(value)) return [...value.entries()];
  if (!isMap(value)) throw templateError(`range cannot go over a ${typeName(value)}`);
  return Object.keys(value)
    .sort()
    .map((key) => [key, value[key] as Json]);
}

function evaluate(expression: Expression, scope: Scope): Json {
  switch (expression.type) {
    case 'literal':
      return expression.value;
    case 'variable':
      return cell(expression.name, scope).value;
    case 'fields':
      return expression.keys.reduce(field, evaluate(expression.of, scope));
    case 'call':
      return (
        FUNCTIONS.get(expression.name)?.(expression.args.map((argument) => () => evaluate(argument, scope))) ?? null
      );
  }
}

function field(value: Json, key: string): Json {
  if (isMap(value)) return own(value, key) ?? null;
  if (value === null) return null;
  throw templateError(`a ${typeName(value)} has no field .${key}`);
}
