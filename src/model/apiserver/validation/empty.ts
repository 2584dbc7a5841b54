// A template often writes '' for a value that it was not given. Most fields then count as not set, but not Go's pointers.
import { at } from '../../object/value.ts';
import { type Rule, type Test, invalid, needing } from './rules.ts';

/** For the fields, by dotted path, in which the server checks '' like any other value. */
export const notEmpty = (...fields: readonly string[]): Rule[] =>
  fields.map((field) => {
    const keys = field.split('.');
    const isEmptyText = needing<Test>(keys.slice(0, 1), (struct) => at(struct, ...keys) === '');
    return invalid(field, 'cannot be empty; leave it out', isEmptyText);
  });
