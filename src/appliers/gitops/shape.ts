import * as v from 'valibot';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { LIVE } from './settings.ts';

/** Schemas for a controller's settings, each of which may be absent or null. */
export const text = v.nullish(v.string(), '');
export const flag = v.nullish(v.boolean(), false);
export const texts = v.nullish(v.array(v.string()), []);
export const textMap = v.nullish(v.record(v.string(), v.string()), {});

/** Validates a value against a schema. For the error, `owner` is the object that holds it, under the keys `above`. */
export function readShape<S extends v.GenericSchema>(
  schema: S,
  value: unknown,
  owner: Manifest | undefined,
  above: readonly string[] = [],
): v.InferOutput<S> {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const wanted =
    { Array: 'a list', Object: 'a map', boolean: 'true or false' }[issue.expected ?? ''] ?? `a ${issue.expected}`;
  throw invalidSetting([...above, v.getDotPath(issue) ?? []].flat().join('.'), `must be ${wanted}`, owner);
}

/** The error for the setting at a dotted path. */
export function invalidSetting(
  path: string,
  fault: string,
  owner: Manifest | undefined,
  hint = 'The controller could not read it either. Correct it, and plan again.',
): FieldwiseError {
  return new FieldwiseError('INVALID_APP', `.${path} of ${label(identityOf(owner?.object ?? {}))} ${fault}`, {
    source: owner?.source === LIVE ? undefined : owner?.source,
    hint,
  });
}
