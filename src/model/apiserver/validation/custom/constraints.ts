import { formatJson } from '../../../object/json-text.ts';
import { type Json, equal, isList, isMap, own, typeName } from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';
import type { Release } from '../../../schema/resource.ts';
import { hasFormat, isKnownFormat } from '../../../schema/string-formats.ts';
import { engines } from './engines.ts';

export interface Checks extends Release {
  /** Whether patterns are matched, for which RE2 must be loaded. */
  readonly patterns: boolean;
}

interface Broken {
  readonly message: string;
  /** Whether the server then evaluates none of the CRD's rules. */
  readonly stopsRules?: boolean;
}

const TYPE_NAMES: ReadonlyMap<unknown, string> = new Map([
  ['object', 'map'],
  ['array', 'list'],
  ['integer', 'whole number'],
]);

const isWhole = (value: Json): boolean => typeof value === 'bigint' || Number.isInteger(value);

/** Why a value is not of its schema's type; undefined if it is. */
export function whyWrongType(value: Json, schema: Definition): string | undefined {
  const found = typeName(value);
  const whole = isWhole(value);
  const wanted = schema['x-kubernetes-int-or-string']
    ? 'whole number or string'
    : (TYPE_NAMES.get(schema.type) ?? schema.type);
  if (!wanted || (whole ? wanted.includes('number') : found === 'string' ? wanted.endsWith(found) : found === wanted))
    return undefined;
  const advice =
    value === null
      ? '; give it a value or leave it out'
      : wanted === 'string' && typeof value !== 'object'
        ? '; put it in quotes'
        : '';
  return `must be a ${wanted}, not ${value === null ? '' : 'a '}${found}${advice}`;
}

/** Each constraint that a schema puts on a value itself and that it breaks, less `allOf` and what lies below. */
export function* brokenConstraints(value: Json, schema: Definition, checks: Checks): Generator<Broken> {
  // To the server, a null is in no enum, not even one that lists it.
  if (schema.enum?.length && (value === null || !schema.enum.some((one) => equal(one, value))))
    yield { message: `must be one of ${schema.enum.map((one) => formatJson(one)).join(', ')}`, stopsRules: true };
  if (typeof value === 'string') yield* ofString(value, schema, checks);
  else if (typeof value === 'number' || typeof value === 'bigint') yield* ofNumber(value, schema, checks);
  else if (isList(value)) yield* ofSize(value.length, schema.minItems, schema.maxItems, 'items');
  else if (isMap(value)) yield* ofSize(Object.keys(value).length, schema.minProperties, schema.maxProperties, 'keys');

  const { anyOf, oneOf, not } = schema;
  if (value === null || (!anyOf && !oneOf && !not)) return;
  const verdicts = (options: readonly Definition[] = []): Verdict[] => options.map((one) => fits(value, one, checks));
  const exclusive = verdicts(oneOf);
  for (const options of [verdicts(anyOf), exclusive]) {
    if (options.length && options.every((one) => one === false))
      yield { message: 'must fit one of the forms that its schema lists' };
  }
  if (exclusive.filter((one) => one === true).length > 1)
    yield { message: 'must fit only one of the forms that its schema lists' };
  if (not && fits(value, not, checks) === true) yield { message: 'has a form that its schema rules out' };
}

/** `undefined` where the answer may rest on a pattern that is not matched. */
type Verdict = boolean | undefined;

function fits(value: Json, schema: Definition, checks: Checks): Verdict {
  if (whyWrongType(value, schema) || !brokenConstraints(value, schema, checks).next().done) return false;
  if (isMap(value) && schema.required?.some((key) => own(value, key) === undefined)) return false;
  const { items, properties = {}, pattern, allOf, anyOf, oneOf, not } = schema;
  const below = isMap(value)
    ? Object.entries(properties).flatMap(([key, one]) =>
        own(value, key) === undefined ? [] : [fits(value[key] as Json, one, checks)],
      )
    : isList(value) && items
      ? value.map((item) => fits(item, items, checks))
      : [];
  if (below.includes(false)) return false;
  if (value !== null && allOf?.some((one) => fits(value, one, checks) === false)) return false;
  return !checks.patterns && (below.includes(undefined) || pattern || allOf || anyOf || oneOf || not)
    ? undefined
    : true;
}

function* ofSize(size: number, least: number | undefined, most: number | undefined, unit: string): Generator<Broken> {
  if (size < (least ?? 0)) yield { message: `must have at least ${least} ${unit}` };
  if (size > (most ?? Infinity)) yield { message: `must have at most ${most} ${unit}`, stopsRules: true };
}

function* ofNumber(value: number | bigint, schema: Definition, { gates }: Checks): Generator<Broken> {
  if (gates.CRDNumberFormats && !fitsFormat(value, schema))
    yield { message: `must fit in the format ${schema.format}` };
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  const whole = isWhole(value);
  // The server holds a bound as a float, and cuts off its fraction to compare it with a whole number.
  const held = (bound: number | bigint): number => (whole ? Math.trunc(Number(bound)) : Number(bound));
  const [least, most] = [held(minimum), held(maximum)];
  if (exclusiveMinimum ? value <= least : value < least)
    yield { message: `must be ${exclusiveMinimum ? 'above' : 'at least'} ${least}` };
  if (exclusiveMaximum ? value >= most : value > most)
    yield { message: `must be ${exclusiveMaximum ? 'below' : 'at most'} ${most}` };
  if (multipleOf === undefined) return;
  const factor = held(multipleOf);
  if (factor <= 0) yield { message: `is refused, as the server takes its schema's multipleOf to be ${factor}` };
  else if (whole ? BigInt(value) % BigInt(factor) : !isNearlyWhole(Number(value) / factor))
    yield { message: `must be a multiple of ${multipleOf}` };
}

function fitsFormat(value: number | bigint, { type, format }: Definition): boolean {
  if (type === 'integer' && format === 'int32') return value >= -(2 ** 31) && value < 2 ** 31;
  return type !== 'number' || format !== 'float' || Number.isFinite(Math.fround(Number(value)));
}

const isNearlyWhole = (value: number): boolean => Math.abs(value - Math.round(value)) <= 2e-9 * Math.abs(value);

function* ofString(
  value: string,
  { minLength, maxLength, format, pattern }: Definition,
  checks: Checks,
): Generator<Broken> {
  if (minLength || maxLength !== undefined) yield* ofSize(Array.from(value).length, minLength, maxLength, 'characters');
  if (format && isKnownFormat(format, checks.gates) && !hasFormat(value, format))
    yield { message: `must have the format ${format}`, stopsRules: true };
  const regex = pattern && checks.patterns && engines().compileRegex(pattern);
  // The server refuses a CRD whose pattern does not compile, which is said where the CRD is judged.
  if (typeof regex === 'object' && !regex.test(value)) yield { message: `must match ${pattern}` };
}
