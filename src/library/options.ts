import { FieldwiseError } from '../model/errors/errors.ts';

/** Types do not bind a caller in JavaScript, and a misspelt choice must not pass for the default. */
export function checkChoice<T extends string>(name: string, value: T | undefined, choices: readonly T[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw new FieldwiseError('USAGE', `"${name}" must be one of: ${choices.join(', ')}`);
}
