// Reads a controller's settings with care: they are the user's input.
import * as v from 'valibot';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { LIVE } from './settings.ts';

/** A value that may be left out, or be null. */
export const text = v.nullish(v.string(), '');
export const flag = v.nullish(v.boolean(), false);
export const texts = v.nullish(v.array(v.string()), []);
export const textMap = v.nullish(v.record(v.string(), v.string()), {});

/** The parts of a value that a schema names. `owner` is the object that holds it, under the keys `above`. */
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
