import { isMap } from '../object/value.ts';
import type { Definition, Definitions } from './openapi.ts';
import {
  type Field,
  type ListType,
  type MapType,
  type Scalar,
  type Type,
  ANY,
  LazyMapType,
  OPAQUE,
  typeOf,
} from './type.ts';

/** Turns a definition into a type, following its references. */
export type Linker = (definition: Definition) => Type;

export const OBJECT_META = 'meta.v1.ObjectMeta';

/** Go types with their own JSON form, which their OpenAPI does not describe. */
const SPECIAL: ReadonlyMap<string, Partial<Type>> = new Map<string, Partial<Type>>([
  ['api.resource.Quantity', { scalar: 'quantity' }],
  ['util.intstr.IntOrString', { scalar: 'int-or-string' }],
  ['meta.v1.Time', { scalar: 'time' }],
  ['meta.v1.MicroTime', { scalar: 'micro-time' }],
  ['pkg.runtime.RawExtension', OPAQUE],
]);

/** What depends on the server's version. */
interface LinkOptions {
  /** Whether a list's item may lack some of its keys. */
  readonly optionalKeys: boolean;
  /** Whether built-in structs take fields that their definitions lack. */
  readonly openStructs: boolean;
}

/** A linker over these definitions. */
export function createLinker(definitions: Definitions, { optionalKeys, openStructs }: LinkOptions): Linker {
  const named = new Map<string, Type>();

  function byName(name: string): Type {
    let type = named.get(name);
    if (!type) {
      const definition = Object.hasOwn(definitions, name) ? (definitions[name] as Definition) : {};
      type = typeOf({ ...(SPECIAL.get(name) ?? struct(definition)), name, definition });
      named.set(name, type);
    }
    return type;
  }

  function struct(definition: Definition): Type {
    if (!openStructs || definition.type !== 'object') return link(definition, false);
    return { map: changed(mapType(definition, false), { rest: ANY, open: true }), definition };
  }

  // To a merge, everything below a schema that keeps unknown fields keeps them too. Pruning does not agree.
  function link(definition: Definition, inherited: boolean): Type {
    if (!isMap(definition as unknown)) return ANY;
    if (typeof definition.$ref === 'string') return withRelation(byName(definition.$ref), definition);
    const open = inherited || definition['x-kubernetes-preserve-unknown-fields'] === true;
    if (definition.type === 'object') return typeOf({ map: mapType(definition, open), definition });
    if (definition.type === 'array') return typeOf({ list: listType(definition, open), definition });
    if (definition.type) return typeOf({ scalar: scalarOf(definition), definition });
    return typeOf({ scalar: 'any', list: listType(definition, open), map: mapType(definition, open), definition });
  }

  function mapType(definition: Definition, open: boolean): MapType {
    const properties = Object.entries(propertiesOf(definition));
    const others = definition.additionalProperties ?? (open || properties.length === 0);
    const fields = (): ReadonlyMap<string, Field> =>
      new Map(properties.map(([name, property]) => [name, field(link(property, open), property)]));
    return new LazyMapType(fields, {
      rest: others === true ? ANY : others ? link(others, open) : undefined,
      atomic: definition['x-kubernetes-map-type'] === 'atomic',
    });
  }

  function listType(definition: Definition, open: boolean): ListType {
    const item = definition.items ? link(definition.items, open) : OPAQUE;
    const mergeKey = definition['x-kubernetes-patch-merge-key'];
    const merged = definition['x-kubernetes-patch-strategy']?.includes('merge');
    const relation = definition['x-kubernetes-list-type'] ?? (merged ? (mergeKey ? 'map' : 'set') : 'atomic');
    if (relation !== 'map')
      return { item, relation: relation === 'set' ? 'set' : 'atomic', keys: [], optionalKeys: false };
    const keys = definition['x-kubernetes-list-map-keys'] ?? (mergeKey ? [mergeKey] : []);
    return { item, relation, keys: keys.toSorted(), optionalKeys };
  }

  return (definition) => link(definition, false);
}

function propertiesOf(definition: Definition): Definitions {
  if (!definition['x-kubernetes-embedded-resource']) return definition.properties ?? {};
  const text = { type: 'string' };
  return { ...definition.properties, apiVersion: text, kind: text, metadata: { $ref: OBJECT_META } };
}

/** A field may say that the struct it refers to is atomic, or is not, whatever the struct itself says. */
function withRelation(type: Type, reference: Definition): Type {
  const relation = reference['x-kubernetes-map-type'];
  if (!relation || !type.map) return type;
  return typeOf({ ...type, map: changed(type.map, { atomic: relation === 'atomic' }) });
}

function changed(map: MapType, traits: Partial<Omit<MapType, 'fields'>>): MapType {
  return new LazyMapType(() => map.fields, { rest: map.rest, atomic: map.atomic, open: map.open, ...traits });
}

function scalarOf({ type, format }: Definition): Scalar {
  if (type === 'integer') return format === 'int32' ? 'int32' : 'int64';
  if (type === 'number') return 'float';
  if (type === 'boolean') return 'boolean';
  return format === 'byte' ? 'bytes' : format ? 'any' : 'string';
}

function field(type: Type, property: Definition | null): Field {
  // Without the Go declaration, OpenAPI's zero default is the sign of a field that is always written.
  const go = property?.go ?? (property?.default === undefined ? (type.scalar || type.name ? '*e' : 'e') : '');
  return {
    type,
    default: property?.default,
    pointer: go.includes('*'),
    omitEmpty: go.includes('e'),
    omitZero: go.includes('z'),
    patchStrategies: property?.['x-kubernetes-patch-strategy']?.split(',') ?? [],
    patchMergeKey: property?.['x-kubernetes-patch-merge-key'],
  };
}
