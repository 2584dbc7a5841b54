import type { Path } from '../../../fields/path.ts';
import { type Json, isList, isMap } from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';
import { schemaFaults, structureFaults } from '../custom/check.ts';
import type { Checks } from '../custom/constraints.ts';
import { schemaUnder } from '../custom/correlate.ts';
import { evaluateRules, hasRules } from '../custom/rules.ts';
import type { SchemaProblem } from './structure.ts';

const isMetaField = (key: string): boolean => key === 'apiVersion' || key === 'kind' || key === 'metadata';

/** The defaults in a structural schema that do not fit it. The server does not look below `additionalProperties`. */
export function defaultProblems(root: Definition, start: Path, checks: Checks): SchemaProblem[] {
  const problems: SchemaProblem[] = [];
  const path = [...start];

  function visit(schema: Definition, inMeta: boolean): void {
    const { default: value = null, items, properties = {} } = schema;
    if (value !== null) problems.push(...problemsOf(value, schema, [...path, 'default'], inMeta, checks));
    if (items) {
      path.push('items');
      visit(items, inMeta);
      path.pop();
    }
    for (const name in properties) {
      path.push('properties', name);
      visit(
        properties[name] as Definition,
        inMeta || (!!schema['x-kubernetes-embedded-resource'] && isMetaField(name)),
      );
      path.length -= 2;
    }
  }

  visit(root, false);
  return problems;
}

function problemsOf(
  value: Json,
  schema: Definition,
  path: Path,
  inMeta: boolean,
  checks: Checks,
): readonly SchemaProblem[] {
  const faults = [
    ...structureFaults(value, schema, path).embedded,
    ...schemaFaults(value, undefined, schema, path, checks),
  ];
  const problems: SchemaProblem[] = faults.map(({ code, path, message }) => ({ code, path, message }));
  // A default must hold both where it replaces itself and where it is new.
  for (const old of checks.patterns && hasRules(schema) ? [value, undefined] : [])
    if (!problems.length)
      problems.push(...evaluateRules(value, old, schema, { minor: checks.minor, excuses: false, path }).problems);
  if (inMeta || !hasUnknownField(value, schema, false)) return problems;
  return [
    ...problems,
    { code: 'INVALID_VALUE', path, message: 'must not have unknown fields', waivable: 'pruned-default' },
  ];
}

function hasUnknownField(value: Json, schema: Definition, inOpenList: boolean): boolean {
  const isOpen = inOpenList || !!schema['x-kubernetes-preserve-unknown-fields'];
  if (isList(value)) return value.some((item) => hasUnknownField(item, schema.items ?? {}, isOpen));
  if (!isMap(value)) return false;
  return Object.entries(value).some(([key, child]) => {
    if (schema['x-kubernetes-embedded-resource'] && isMetaField(key)) return false;
    const below = schemaUnder(schema, key) ?? (schema.additionalProperties === undefined ? undefined : {});
    return below ? hasUnknownField(child, below, false) : !isOpen;
  });
}
