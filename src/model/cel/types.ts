/** The type of an expression, as the checker knows it. Two types are the same if their names and parameters are. */
export interface CelType {
  /** A `variable` stands for a type that is still to be inferred, and `error` for that of a faulty expression. */
  readonly kind: 'dyn' | 'error' | 'variable' | 'scalar' | 'list' | 'map' | 'optional' | 'type' | 'object' | 'opaque';
  readonly name: string;
  readonly params: readonly CelType[];
  /** An object's field; undefined if it has none of that name. */
  readonly field?: (name: string) => CelType | undefined;
}

const plain = (kind: CelType['kind'], name: string): CelType => ({ kind, name, params: [] });

export const DYN = plain('dyn', 'dyn');
export const ERROR = plain('error', '!error!');
export const NULL = plain('scalar', 'null_type');
export const BOOL = plain('scalar', 'bool');
export const INT = plain('scalar', 'int');
export const UINT = plain('scalar', 'uint');
export const DOUBLE = plain('scalar', 'double');
export const STRING = plain('scalar', 'string');
export const BYTES = plain('scalar', 'bytes');
export const DURATION = plain('scalar', 'google.protobuf.Duration');
export const TIMESTAMP = plain('scalar', 'google.protobuf.Timestamp');

/** The types whose values have an order. */
export const ORDERED: readonly CelType[] = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];

export const listType = (item: CelType): CelType => ({ kind: 'list', name: 'list', params: [item] });
export const mapType = (key: CelType, value: CelType): CelType => ({ kind: 'map', name: 'map', params: [key, value] });
export const optionalType = (of: CelType): CelType => ({ kind: 'optional', name: 'optional_type', params: [of] });
export const typeType = (of: CelType): CelType => ({ kind: 'type', name: 'type', params: [of] });
export const opaqueType = (name: string): CelType => plain('opaque', name);
export const typeVariable = (name: string): CelType => plain('variable', name);

/** An object with these fields, or with those that a function knows. */
export function objectType(
  name: string,
  fields: Readonly<Record<string, CelType>> | NonNullable<CelType['field']> = {},
): CelType {
  const field: CelType['field'] =
    typeof fields === 'function' ? fields : (key) => (Object.hasOwn(fields, key) ? fields[key] : undefined);
  return { kind: 'object', name, params: [], field };
}

/** The type parameters of generic functions. Each call gets its own copies. */
export const A = typeVariable('A');
export const B = typeVariable('B');

export const paramOf = (type: CelType, index = 0): CelType => type.params[index] ?? DYN;

export function sameType(left: CelType, right: CelType): boolean {
  return (
    left === right ||
    (left.kind === right.kind &&
      left.name === right.name &&
      left.params.every((param, index) => sameType(param, paramOf(right, index))))
  );
}

/** A type as the server's messages spell it. */
export function formatType(type: CelType): string {
  if (type === NULL) return 'null';
  if (type === DURATION) return 'duration';
  if (type === TIMESTAMP) return 'timestamp';
  return type.params.length ? `${type.name}(${type.params.map(formatType).join(', ')})` : type.name;
}
