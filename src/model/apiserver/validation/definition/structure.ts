// What the server asks of the schema in a CRD: that it is structural, and uses Kubernetes' extensions as they are meant.
import type { Code } from '../../../errors/codes.ts';
import type { Path } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  isEmpty,
  isList,
  isMap,
  listAt,
  mapAt,
  stringAt,
} from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';
import { fieldPathOf } from '../custom/compile-rule.ts';
import { engines } from '../custom/engines.ts';

/** A check that came later than CRDs. The server waives it for a CRD whose live version fails it anywhere. */
export type Waivable = 'structural' | 'type' | 'atomic-set' | 'list-keys' | 'pruned-default';
export type SchemaProblem = Problem & { readonly waivable?: Waivable };

const PRESERVES = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';
const RULES = 'x-kubernetes-validations';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED = new Set([
  '$ref',
  '$schema',
  'id',
  'definitions',
  'dependencies',
  'patternProperties',
  'additionalItems',
  'uniqueItems',
]);
/** What declares a field, and so may not stand inside `allOf`, `anyOf`, `oneOf` or `not`. */
const DECLARING = [
  'type',
  'additionalProperties',
  'title',
  'description',
  'nullable',
  PRESERVES,
  EMBEDDED,
  INT_OR_STRING,
  LIST_KEYS,
  LIST_TYPE,
  MAP_TYPE,
  RULES,
];
const JUNCTORS = ['allOf', 'anyOf', 'oneOf'];
const META_FIELDS = ['apiVersion', 'kind', 'metadata'];
const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const INT_OR_STRING_FORMS: Json = [{ type: 'integer' }, { type: 'string' }];

const isSet = (value: Json | undefined): boolean => !!value && !isEmpty(value);
const hasDefault = (schema: Json | undefined): boolean => (at(schema, 'default') ?? null) !== null;

/** The schemas in a schema's `allOf`, `anyOf`, `oneOf` and `not`, with the steps to each. */
function alternativesOf(schema: JsonMap): (readonly [Path, JsonMap])[] {
  const listed = JUNCTORS.flatMap((key) =>
    listAt(schema, key).map((one, index) => [[key, index], mapAt(one)] as const),
  );
  return isMap(schema['not']) ? [...listed, [['not'], schema['not']]] : listed;
}

interface Position {
  readonly isRoot?: boolean;
  /** Inside the `apiVersion`, `kind` or `metadata` of a resource. */
  readonly inMeta?: boolean;
  /** Why no default may stand here. */
  readonly noDefaults?: string | undefined;
}

/** With `patterns`, each pattern is compiled, for which RE2 must be loaded. */
export function structureProblems(root: JsonMap, start: Path, patterns: boolean): SchemaProblem[] {
  const problems: SchemaProblem[] = [];
  // A large CRD has thousands of schemas, so there is one path, which is changed as the walk goes.
  const path = [...start];
  const reporting =
    (code: Code) =>
    (below: Path, message: string, waivable?: Waivable): void =>
      void problems.push({ code, path: [...path, ...below], message, waivable });
  const [invalid, required, forbidden] = [
    reporting('INVALID_VALUE'),
    reporting('REQUIRED'),
    reporting('FORBIDDEN_FIELD'),
  ];

  function under(steps: Path, visit: () => void): void {
    path.push(...steps);
    visit();
    path.length -= steps.length;
  }

  function keywords(schema: JsonMap): void {
    for (const key in schema)
      if (UNSUPPORTED.has(key) && (isSet(schema[key]) || key === 'additionalItems'))
        forbidden([key], "cannot be set in a CRD's schema");
    const { type, items, pattern, properties, additionalProperties: others } = schema;
    if (type && !TYPES.includes(type as string)) invalid(['type'], `must be ${TYPES.join(' or ')}`, 'type');
    if (isList(items) && items.length) forbidden(['items'], 'must be a schema object and not an array');
    if (others !== undefined && others !== true && isSet(properties))
      forbidden(['additionalProperties'], 'cannot be set beside properties');
    if (schema[PRESERVES] === false) invalid([PRESERVES], 'must be true or undefined');
    const regex = patterns && typeof pattern === 'string' && engines().compileRegex(pattern);
    if (typeof regex === 'string')
      invalid(['pattern'], `must be a valid regular expression, but isn't: ${regex}`, 'structural');
  }

  function declaration(schema: JsonMap, position: Position): void {
    keywords(schema);
    const { type, items, properties, additionalProperties: others } = schema;
    const isResource = position.isRoot || schema[EMBEDDED] === true;
    if (!type && !schema[INT_OR_STRING] && !schema[PRESERVES]) required(['type'], 'is required', 'structural');
    if (type === 'array' && !isMap(items)) required(['items'], 'is required', 'structural');
    for (const key of schema[INT_OR_STRING] ? [PRESERVES, EMBEDDED] : [])
      if (schema[key]) invalid([key], `must be false if ${INT_OR_STRING} is true`);
    if (position.noDefaults && hasDefault(schema)) forbidden(['default'], `must not be set ${position.noDefaults}`);
    if (position.inMeta && schema[EMBEDDED]) forbidden([EMBEDDED], 'must not be used inside of resource meta');
    if (isResource) resource(schema, !!position.isRoot);
    if (schema[MAP_TYPE] !== undefined) relation(schema, MAP_TYPE, 'object', ['atomic', 'granular']);
    if (schema[LIST_TYPE] !== undefined || schema[LIST_KEYS]) list(schema);
    if (schema[RULES])
      listAt(schema, RULES).forEach((rule, index) => under([RULES, index], () => ruleFields(rule, schema)));
    if (schema['allOf'] || schema['anyOf'] || schema['oneOf'] || schema['not'])
      alternatives(schema, position.isRoot ? schema : undefined, true);

    const inner = position.isRoot ? {} : position;
    if (isMap(items)) under(['items'], () => declaration(items, inner));
    if (isMap(others)) {
      const noDefaults = inner.inMeta ? 'inside additionalProperties applying to object metadata' : undefined;
      under(['additionalProperties'], () => declaration(others, { ...inner, noDefaults }));
    }
    for (const [name, property] of isMap(properties) ? Object.entries(properties) : []) {
      const noDefaults = position.isRoot ? `in top-level ${name}` : inner.noDefaults;
      path.push('properties', name);
      declaration(mapAt(property), isResource && META_FIELDS.includes(name) ? { inMeta: true, noDefaults } : inner);
      path.length -= 2;
    }
  }

  function resource(schema: JsonMap, isRoot: boolean): void {
    const where = isRoot ? 'at the root' : `if ${EMBEDDED} is true`;
    const properties = mapAt(schema, 'properties');
    if (schema['type'] !== 'object' && (schema['type'] || schema[EMBEDDED]))
      invalid(['type'], `must be object ${where}`, 'structural');
    if (schema['additionalProperties'] !== undefined)
      forbidden(['additionalProperties'], `must not be used ${where}`, 'structural');
    if (schema[EMBEDDED] && !schema[PRESERVES] && isEmpty(properties))
      required(['properties'], `must not be empty if ${EMBEDDED} is true without ${PRESERVES}`);
    for (const name of META_FIELDS) {
      const wanted = name === 'metadata' ? 'object' : 'string';
      if (properties[name] && at(properties, name, 'type') !== wanted)
        invalid(['properties', name, 'type'], `must be ${wanted}`, 'structural');
    }
    if (!isRoot) return;
    if (schema['nullable']) forbidden(['nullable'], 'cannot be true at the root');
    const metadata = mapAt(properties, 'metadata');
    const saysMore =
      Object.keys(metadata).some(
        (key) => !['type', 'default', 'properties', 'example', 'externalDocs'].includes(key),
      ) || Object.keys(mapAt(metadata, 'properties')).some((key) => key !== 'name' && key !== 'generateName');
    if (saysMore)
      forbidden(['properties', 'metadata'], 'must not specify anything other than name and generateName', 'structural');
  }

  function relation(schema: JsonMap, key: string, type: string, choices: readonly string[]): void {
    if (schema['type'] !== type) invalid(['type'], `must be ${type} if ${key} is specified`);
    if (!choices.includes(stringAt(schema, key))) invalid([key], `must be ${choices.join(' or ')}`);
  }

  function list(schema: JsonMap): void {
    const [kind, keys, items] = [
      schema[LIST_TYPE],
      listAt(schema, LIST_KEYS) as readonly string[],
      mapAt(schema, 'items'),
    ];
    if (kind !== undefined) relation(schema, LIST_TYPE, 'array', ['atomic', 'set', 'map']);
    if (keys.length && kind !== 'map') invalid([LIST_TYPE], `must be map if ${LIST_KEYS} is non-empty`);
    if (kind !== 'set' && kind !== 'map') return;
    if (items['nullable']) forbidden(['items', 'nullable'], `cannot be true when ${LIST_TYPE} is ${kind}`, 'list-keys');
    if (kind === 'set') {
      const isAtomic =
        items['type'] === 'object' ? items[MAP_TYPE] === 'atomic' : (items[LIST_TYPE] ?? 'atomic') === 'atomic';
      const key = items['type'] === 'object' ? MAP_TYPE : LIST_TYPE;
      if (!isAtomic) invalid(['items', key], `must be atomic as item of a list with ${LIST_TYPE}=set`, 'atomic-set');
      return;
    }
    if (!keys.length) required([LIST_KEYS], `must not be empty if ${LIST_TYPE} is map`);
    if (items['type'] !== 'object')
      return invalid(['items', 'type'], `must be object if parent array's ${LIST_TYPE} is map`);
    if (new Set(keys).size < keys.length) invalid([LIST_KEYS], 'must not contain duplicate entries');
    for (const key of keys) {
      const property = at(items, 'properties', key);
      const to = (last: string): Path => ['items', 'properties', key, last];
      const since = `as this property is in ${LIST_KEYS}`;
      if (!property) invalid([LIST_KEYS], 'entries must all be names of item properties');
      else if (!hasDefault(property) && !listAt(items, 'required').includes(key))
        required(to('default'), `must be set unless the property is required, ${since}`, 'list-keys');
      if (['array', 'object'].includes(stringAt(property, 'type')))
        invalid(to('type'), `must be a scalar type, ${since}`);
      if (at(property, 'nullable')) forbidden(to('nullable'), `cannot be true, ${since}`, 'list-keys');
    }
  }

  function ruleFields(rule: Json, schema: JsonMap): void {
    const trimmed = (key: string): string => stringAt(rule, key).trim();
    if (!trimmed('rule')) required(['rule'], 'is required');
    for (const key of ['message', 'messageExpression'])
      if (at(rule, key) && !trimmed(key)) invalid([key], 'must be non-empty if specified');
    if (/[\n\r]/.test(trimmed('message'))) invalid(['message'], 'must not contain line breaks');
    if (/[\n\r]/.test(trimmed('rule')) && !trimmed('message'))
      required(['message'], 'must be specified if rule contains line breaks');
    if (at(rule, 'reason') !== undefined && !REASONS.includes(stringAt(rule, 'reason')))
      invalid(['reason'], `must be ${REASONS.join(' or ')}`);
    if (!fieldPathOf(stringAt(rule, 'fieldPath'), schema as Definition)) invalid(['fieldPath'], 'must be a valid path');
  }

  /**
   * `declared` is the schema that must declare whatever the alternatives mention. The server only holds the root's to
   * that. With `mayBeIntOrString`, the two forms in which an int-or-string is usually spelled out are let through.
   */
  function alternatives(
    schema: JsonMap,
    declared: JsonMap | undefined,
    mayBeIntOrString: boolean,
    inFirstAllOf = false,
  ): void {
    const spellsOut = (mayBeIntOrString || inFirstAllOf) && equal(schema['anyOf'], INT_OR_STRING_FORMS);
    for (const [steps, one] of alternativesOf(schema)) {
      const isFirstAllOf = mayBeIntOrString && steps[0] === 'allOf' && steps[1] === 0;
      if (!spellsOut || steps[0] !== 'anyOf') under(steps, () => constraint(one, declared, isFirstAllOf));
    }
  }

  function constraint(schema: JsonMap, declared: JsonMap | undefined, isFirstAllOf = false): void {
    keywords(schema);
    const declares = (key: string): boolean =>
      isSet(schema[key]) || (key === 'additionalProperties' && isMap(schema[key]));
    for (const key of [...DECLARING.filter(declares), ...(hasDefault(schema) ? ['default'] : [])])
      forbidden(
        [key],
        'cannot be set inside allOf, anyOf, oneOf or not, or the schema is not structural',
        'structural',
      );
    if (at(schema, 'properties', 'metadata'))
      forbidden(['properties', 'metadata'], 'must not be specified in a nested context', 'structural');
    alternatives(schema, declared, false, isFirstAllOf);
    const parts = Object.keys(mapAt(schema, 'properties')).map((name) => ['properties', name]);
    for (const steps of isMap(schema['items']) ? [...parts, ['items']] : parts) {
      const outside = at(declared, ...steps);
      if (declared && !outside)
        required(steps, 'must also be declared outside allOf, anyOf, oneOf and not', 'structural');
      under(steps, () => constraint(mapAt(schema, ...steps), isMap(outside) ? outside : undefined));
    }
  }

  declaration(root, { isRoot: true });
  return problems;
}
