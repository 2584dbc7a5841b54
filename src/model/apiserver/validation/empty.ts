// A template often writes '' for a value that it was not given. Most fields then count as not set, but not Go's pointers.
import { type Rule, invalid, is } from './rules.ts';

/** For the fields in which the server checks '' like any other value. */
export const notEmpty = (...keys: readonly string[]): Rule[] =>
  keys.map((key) => invalid(key, 'cannot be empty; leave it out', is(key, '')));
