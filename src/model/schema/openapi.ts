import {
  type Json,
  type JsonMap,
  at,
  isMap,
  listAt,
  mapAt,
  mapValues,
  omit,
  stringAt,
  withAt,
} from '../object/value.ts';

/** The part of an OpenAPI v3 schema that the model reads. A CRD's schema has this form too. */
export interface Definition {
  readonly $ref?: string;
  readonly type?: string;
  readonly format?: string;
  readonly default?: Json;
  readonly nullable?: boolean;
  readonly required?: readonly string[];
  readonly enum?: readonly Json[];
  readonly minimum?: number | bigint;
  readonly maximum?: number | bigint;
  readonly multipleOf?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly exclusiveMinimum?: boolean;
  readonly exclusiveMaximum?: boolean;
  readonly pattern?: string;
  readonly allOf?: readonly Definition[];
  readonly anyOf?: readonly Definition[];
  readonly oneOf?: readonly Definition[];
  readonly not?: Definition;
  readonly properties?: Readonly<Record<string, Definition>>;
  readonly additionalProperties?: Definition | boolean;
  readonly items?: Definition;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  readonly 'x-kubernetes-patch-strategy'?: string;
  readonly 'x-kubernetes-patch-merge-key'?: string;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-validations'?: readonly ValidationRule[];
  /** Our addition, from the field's Go declaration: `*` for a pointer, `e` for omitempty, `z` for omitzero. */
  readonly go?: string;
  /** Our addition to a field of a cluster's: the values that the bundle lists for it, or for its items. */
  readonly modelled?: readonly Json[];
}

/** A CEL rule of a CRD. */
export interface ValidationRule {
  readonly rule?: string;
  readonly message?: string;
  readonly messageExpression?: string;
  readonly reason?: string;
  readonly fieldPath?: string;
  readonly optionalOldSelf?: boolean;
}

export type Definitions = Readonly<Record<string, Definition>>;

/** The values that a schema lists for a field, or for its items. */
export const listedValues = (field: Definition | undefined): readonly Json[] | undefined =>
  (field?.items ?? field)?.enum;

const KINDS = 'x-kubernetes-group-version-kind';
const BUILT_IN = /^io\.k8s\.(?:api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;

/** A built-in type's name without its module: `io.k8s.api.core.v1.Pod` becomes `core.v1.Pod`. */
export function shortName(name: string): string {
  return BUILT_IN.test(name) ? name.split('.').slice(-3).join('.') : name;
}

/** The schemas of an `abridged` document under their short names. With `roots`, only those and what they refer to. */
export function definitionsOf(document: JsonMap, roots?: readonly string[]): Definitions {
  const published = Object.entries(mapAt(document, 'components', 'schemas'));
  const schemas = new Map(published.map(([name, schema]) => [shortName(name), schema]));
  const names = new Set(roots ?? schemas.keys());
  const definitions = new Map<string, Definition>();
  for (const name of names) {
    const definition = omit(mapAt(schemas.get(name)), KINDS) as Definition;
    definitions.set(name, definition);
    for (const target of referencesIn(definition)) names.add(target);
  }
  return Object.fromEntries(definitions);
}

/** An OpenAPI v3 document with only its schemas, with plain references and no prose, which is a small part of it. */
export function abridged(document: JsonMap): JsonMap {
  const schemas = mapValues(mapAt(document, 'components', 'schemas'), (schema) =>
    isMap(schema) ? withAt(compact(schema) as JsonMap, [KINDS], at(schema, KINDS)) : schema,
  );
  return { components: { schemas } };
}

function referencesIn({ $ref, properties = {}, items, additionalProperties }: Definition): string[] {
  const below = [...Object.values(properties), items, additionalProperties];
  return $ref ? [$ref] : below.flatMap((one) => (one && one !== true ? referencesIn(one) : []));
}

/** The short name of the type that a document gives for a kind. */
export function typeNameOf(document: JsonMap, group: string, version: string, kind: string): string | undefined {
  const found = Object.entries(mapAt(document, 'components', 'schemas')).find(([, schema]) =>
    listAt(schema, KINDS).some(
      (one) => stringAt(one, 'group') === group && at(one, 'version') === version && at(one, 'kind') === kind,
    ),
  );
  return found && shortName(found[0]);
}

function compact(schema: Json): Json {
  if (!isMap(schema)) return schema;
  const reference = stringAt(schema, '$ref') || stringAt(listAt(schema, 'allOf')[0], '$ref');
  const rest = omit(schema, 'description', KINDS, 'x-kubernetes-unions');
  if (reference) return { ...omit(rest, 'allOf'), $ref: shortName(reference.slice(reference.lastIndexOf('/') + 1)) };
  return mapValues(rest, (value, key) => {
    if (key === 'properties' && isMap(value)) return mapValues(value, compact);
    return key === 'items' || key === 'additionalProperties' ? compact(value) : value;
  });
}
