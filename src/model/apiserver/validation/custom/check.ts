import { MEMBER, type Path } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import { withGeneratedName } from '../../../object/identity.ts';
import { canonicalJson } from '../../../object/json-text.ts';
import { type Json, type JsonMap, at, isList, isMap, mapAt, own, stringAt } from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';
import type { Context } from '../../context.ts';
import { ANNOTATION_KEY, DNS_LABEL, KIND, LABEL_VALUE, PATH_SEGMENT, QUALIFIED_NAME } from '../formats.ts';
import { type Checks, brokenConstraints, whyWrongType } from './constraints.ts';
import { formerItems, isUnchanged, schemaUnder, stepTo } from './correlate.ts';
import { type Verdict, evaluateRules, hasRules } from './rules.ts';

/** With `stopsRules`, the value is not fit to be given to a CEL rule, and the server evaluates none. */
type Fault = Problem & { readonly stopsRules?: boolean };

const RULES_NOT_CHECKED: Problem = {
  code: 'RULES_NOT_CHECKED',
  path: [],
  message:
    'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation',
};

/**
 * Where a custom resource breaks its CRD's schema and rules. With ratcheting, an update is excused what it does
 * not change.
 */
export function checkCustomResource(
  sent: JsonMap,
  { resource, live, subresource, skipsExpressions }: Context,
): Verdict {
  const {
    minor,
    gates,
    replicasPath,
    type: { definition: schema },
  } = resource;
  const object = withGeneratedName(sent);
  const onlyStatus = subresource === 'status';
  const excuses = gates.CRDValidationRatcheting && (!onlyStatus || gates.CRDStatusRatcheting);
  const checks = { minor, gates, patterns: !skipsExpressions };
  const old = excuses ? live : undefined;
  const status = schemaUnder(schema, 'status');
  // The server compares a missing status as a null, so a null in its place is unchanged.
  const oldStatus = old && (old['status'] ?? null);
  const faults = !onlyStatus
    ? schemaFaults(object, old, schema, [], checks)
    : status && object['status'] !== undefined
      ? schemaFaults(object['status'], oldStatus, status, ['status'], checks)
      : [];

  const { embedded, duplicates } = structureFaults(object, schema, []);
  if (!onlyStatus) faults.push(...embedded);
  if (duplicates.length && !(live && structureFaults(live, schema, []).duplicates.length)) faults.push(...duplicates);
  const replicas = replicasPath && !onlyStatus ? at(object, ...replicasPath) : undefined;
  if ((typeof replicas === 'number' || typeof replicas === 'bigint') && (replicas < 0 || replicas >= 2 ** 31))
    faults.push({
      code: 'INVALID_VALUE',
      path: replicasPath ?? [],
      message: replicas < 0 ? 'cannot be negative' : 'must fit in 32 bits',
    });

  const problems = faults.map(({ code, path, message }) => ({ code, path, message }));
  if (skipsExpressions || !hasRules(schema)) return { problems, warnings: [], caveats: [] };
  if (faults.some(({ stopsRules }) => stopsRules))
    return { problems: [...problems, RULES_NOT_CHECKED], warnings: [], caveats: [] };
  const verdict = evaluateRules(object, live, schema, { minor, excuses, path: [] });
  return { ...verdict, problems: [...problems, ...verdict.problems] };
}

/** Where a value breaks the OpenAPI of its schema, less the parts that are the same in `old`. */
export function schemaFaults(
  root: Json,
  oldRoot: Json | undefined,
  rootSchema: Definition,
  start: Path,
  checks: Checks,
): Fault[] {
  const faults: Fault[] = [];
  const path = [...start];

  function visit(value: Json, old: Json | undefined, schema: Definition): void {
    const before = faults.length;
    const wrongType = value === null && schema.nullable ? undefined : whyWrongType(value, schema);
    if (wrongType) faults.push({ code: 'WRONG_TYPE', path: [...path], message: wrongType, stopsRules: true });
    else {
      for (const broken of brokenConstraints(value, schema, checks))
        faults.push({ code: 'INVALID_VALUE', path: [...path], ...broken });
      visitParts(value, old, schema);
      // Ratcheting does not reach into an `allOf`: only the value as a whole is excused.
      if (schema.allOf && value !== null) for (const part of schema.allOf) visit(value, undefined, part);
    }
    if (faults.length > before && isUnchanged(value, old, schema)) faults.length = before;
  }

  function visitParts(value: Json, old: Json | undefined, schema: Definition): void {
    const { items, required = [] } = schema;
    if (isList(value) && items) {
      const former = formerItems(value, old, schema);
      for (const [index, item] of value.entries()) {
        path.push(stepTo(item, index, schema));
        visit(item, former[index], items);
        path.pop();
      }
    }
    if (!isMap(value)) return;
    for (const key of required.filter((one) => own(value, one) === undefined))
      faults.push({ code: 'REQUIRED', path: [...path, key], message: 'is required', stopsRules: true });
    for (const key in value) {
      const below = schemaUnder(schema, key);
      path.push(key);
      if (below) visit(value[key] as Json, at(old, key), below);
      else if (schema.additionalProperties === false)
        faults.push({ code: 'FORBIDDEN_FIELD', path: [...path], message: 'is not allowed' });
      path.pop();
    }
  }

  visit(root, oldRoot, rootSchema);
  return faults;
}

/** The faults that are not OpenAPI's: in embedded resources, and repeated items in sets and map lists. */
export function structureFaults(
  root: Json,
  rootSchema: Definition,
  start: Path,
): { embedded: Fault[]; duplicates: Fault[] } {
  const embedded: Fault[] = [];
  const duplicates: Fault[] = [];

  function visit(value: Json, schema: Definition, path: Path): void {
    if (isMap(value)) {
      if (path.length && schema['x-kubernetes-embedded-resource']) embedded.push(...embeddedFaults(value, path));
      for (const key in value) {
        const below = typeof value[key] === 'object' && schemaUnder(schema, key);
        if (below) visit(value[key] as Json, below, [...path, key]);
      }
    } else if (isList(value)) {
      const relation = schema['x-kubernetes-list-type'] ?? 'atomic';
      const seen = new Set<string>();
      for (const [index, item] of value.entries()) {
        const step = relation === 'set' ? { [MEMBER]: item } : stepTo(item, index, schema);
        const id = relation === 'atomic' || typeof step === 'number' ? '' : canonicalJson(step);
        if (relation !== 'atomic' && seen.has(id))
          duplicates.push({ code: 'DUPLICATE_KEY', path: [...path, step], message: 'is listed more than once' });
        seen.add(id);
        if (schema.items && typeof item === 'object')
          visit(item, schema.items, [...path, relation === 'map' ? step : index]);
      }
    }
  }

  visit(root, rootSchema, start);
  return { embedded, duplicates };
}

function* embeddedFaults(object: JsonMap, path: Path): Generator<Fault> {
  const invalid = (wanted: string, ...keys: string[]): Fault => ({
    code: 'INVALID_VALUE',
    path: [...path, ...keys],
    message: `must be ${wanted}`,
  });
  for (const key of ['apiVersion', 'kind'])
    if (!object[key]) yield { code: 'REQUIRED', path: [...path, key], message: 'is required', stopsRules: true };
  if (stringAt(object, 'apiVersion').split('/').length > 2)
    yield invalid("a version, perhaps after a group and '/'", 'apiVersion');
  const kind = stringAt(object, 'kind');
  if (kind && !KIND.test(kind)) yield invalid(KIND.wanted, 'kind');
  for (const [key, form] of [
    ['name', PATH_SEGMENT],
    ['namespace', DNS_LABEL],
  ] as const) {
    const text = stringAt(object, 'metadata', key);
    if (text && !form.test(text)) yield invalid(form.wanted, 'metadata', key);
  }
  for (const [field, form] of [
    ['labels', QUALIFIED_NAME],
    ['annotations', ANNOTATION_KEY],
  ] as const) {
    for (const [key, value] of Object.entries(mapAt(object, 'metadata', field))) {
      if (!form.test(key)) yield invalid(`a key of ${form.wanted}`, 'metadata', field, key);
      if (field === 'labels' && value && !LABEL_VALUE.test(stringAt(value)))
        yield invalid(LABEL_VALUE.wanted, 'metadata', field, key);
    }
  }
}
