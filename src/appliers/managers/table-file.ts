import { type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, at, isList, isMap, stringAt } from '../../model/object/value.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { type ManagerRule, CATEGORIES } from './table.ts';

const HINT = `The file looks like this:
  formatVersion: 1
  managers:
    - { name: acme-deploy*, category: applier, product: Acme }`;

function fail(message: string, source: FileLine): never {
  throw new FieldwiseError('BAD_MANAGER_TABLE', message, { source, hint: HINT });
}

/** The rules in a user's table of managers. */
export function parseManagerTable(text: string, file: string): ManagerRule[] {
  return parseDocuments(text, file).flatMap(({ value, source, lineOf }) => {
    if (value === null) return [];
    if (at(value, 'formatVersion') !== 1) fail('formatVersion must be 1', source);
    const rules = at(value, 'managers');
    if (!isList(rules)) fail('managers must be a list', source);
    return rules.map((rule, index) =>
      parseRule(rule, (message) => fail(message, { file, line: lineOf(['managers', index]) })),
    );
  });
}

function parseRule(rule: Json, refuse: (message: string) => never): ManagerRule {
  if (!isMap(rule) || Object.keys(rule).some((key) => !['name', 'category', 'product'].includes(key)))
    return refuse('a manager has a name, a category and perhaps a product, and nothing else');
  const name = stringAt(rule, 'name');
  if (!name || name.slice(0, -1).includes('*')) return refuse('name must be a string, with * only at its end');
  const category = CATEGORIES.find((one) => one === rule['category']);
  if (!category) return refuse(`category must be one of ${CATEGORIES.join(', ')}`);
  const { product } = rule;
  if (product !== undefined && typeof product !== 'string') return refuse('product must be a string');
  return { name, category, ...(product && { product }) };
}
