import { formatJson } from '../../../object/json-text.ts';
import { type Json, equal, isList, isMap, own, typeName } from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';
import { CIDR, isIpv4, isIpv6 } from '../formats.ts';
import { engines } from './engines.ts';

const TYPE_NAMES: ReadonlyMap<unknown, string> = new Map([
  ['object', 'map'],
  ['array', 'list'],
  ['integer', 'whole number'],
]);

/** The formats that are checked. The server knows more, which are let through. */
const FORMATS: ReadonlyMap<string, (text: string) => boolean> = new Map([
  ['date-time', (text: string) => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/i.test(text)],
  ['date', (text: string) => /^\d{4}-\d\d-\d\d$/.test(text)],
  ['byte', (text: string) => /^[\w+/=\s-]*$/.test(text) && text.replace(/\s/g, '').length % 4 === 0],
  ['ipv4', (text: string) => isIpv4(text) || (isIpv6(text) && text.includes('.'))],
  ['ipv6', isIpv6],
  ['cidr', CIDR.test],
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

/** Each constraint that a schema puts on a value itself and that it breaks. What lies below is not looked at. */
export function* brokenConstraints(value: Json, schema: Definition, patterns: boolean): Generator<string> {
  if (schema.enum?.length && !schema.enum.some((one) => equal(one, value))) {
    yield `must be one of ${schema.enum.map((one) => formatJson(one)).join(', ')}`;
  }
  if (typeof value === 'string') yield* ofString(value, schema, patterns);
  else if (typeof value === 'number' || typeof value === 'bigint') yield* ofNumber(value, schema);
  else if (isList(value)) yield* ofSize(value.length, schema.minItems, schema.maxItems, 'items');
  else if (isMap(value)) yield* ofSize(Object.keys(value).length, schema.minProperties, schema.maxProperties, 'keys');

  const { allOf, anyOf, oneOf, not } = schema;
  if (!allOf && !anyOf && !oneOf && !not) return;
  const verdicts = (options: readonly Definition[] = []): Verdict[] => options.map((one) => fits(value, one, patterns));
  if (verdicts(allOf).includes(false)) yield "must fit all of its schema's allOf";
  for (const options of [verdicts(anyOf), verdicts(oneOf)]) {
    if (options.length && options.every((one) => one === false))
      yield 'must fit one of the forms that its schema lists';
  }
  if (verdicts(oneOf).filter((one) => one === true).length > 1)
    yield 'must fit only one of the forms that its schema lists';
  if (not && fits(value, not, patterns) === true) yield 'has a form that its schema rules out';
}

/** `undefined` where the answer rests on something that is not checked. */
type Verdict = boolean | undefined;

function fits(value: Json, schema: Definition, patterns: boolean): Verdict {
  if (value === null) return undefined;
  if (whyWrongType(value, schema) || !brokenConstraints(value, schema, patterns).next().done) return false;
  if (isMap(value) && schema.required?.some((key) => own(value, key) === undefined)) return false;
  const { items, properties = {}, format, pattern, allOf, anyOf, oneOf, not } = schema;
  const below = isMap(value)
    ? Object.entries(properties).flatMap(([key, one]) =>
        own(value, key) === undefined ? [] : [fits(value[key] as Json, one, patterns)],
      )
    : isList(value) && items
      ? value.map((item) => fits(item, items, patterns))
      : [];
  if (below.includes(false)) return false;
  return below.includes(undefined) || format || (pattern && !patterns) || allOf || anyOf || oneOf || not
    ? undefined
    : true;
}

function* ofSize(size: number, least: number | undefined, most: number | undefined, unit: string): Generator<string> {
  if (size < (least ?? 0)) yield `must have at least ${least} ${unit}`;
  if (size > (most ?? Infinity)) yield `must have at most ${most} ${unit}`;
}

function* ofNumber(value: number | bigint, schema: Definition): Generator<string> {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  const whole = isWhole(value);
  // The server holds a bound as a float, and cuts off its fraction to compare it with a whole number.
  const held = (bound: number | bigint): number => (whole ? Math.trunc(Number(bound)) : Number(bound));
  const [least, most] = [held(minimum), held(maximum)];
  if (exclusiveMinimum ? value <= least : value < least)
    yield `must be ${exclusiveMinimum ? 'above' : 'at least'} ${least}`;
  if (exclusiveMaximum ? value >= most : value > most)
    yield `must be ${exclusiveMaximum ? 'below' : 'at most'} ${most}`;
  if (multipleOf && Number.isInteger(multipleOf) && (!whole || BigInt(value) % BigInt(multipleOf)))
    yield `must be a multiple of ${multipleOf}`;
}

function* ofString(
  value: string,
  { minLength, maxLength, format, pattern }: Definition,
  patterns: boolean,
): Generator<string> {
  if (minLength || maxLength !== undefined) yield* ofSize(Array.from(value).length, minLength, maxLength, 'characters');
  if (format && FORMATS.get(format)?.(value) === false) yield `must have the format ${format}`;
  if (patterns && pattern && mismatches(value, pattern)) yield `must match ${pattern}`;
}

function mismatches(text: string, pattern: string): boolean {
  const regex = engines().compileRegex(pattern);
  // The server refuses a CRD whose pattern does not compile, which is said where the CRD is judged.
  return typeof regex !== 'string' && !regex.test(text);
}
