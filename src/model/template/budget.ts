// A template may come from a pull request, so its time and its memory are bounded.
import { type Json, isList } from '../object/value.ts';
import { templateError } from './tokens.ts';

/** Work is counted in characters. A step, or an item of a list or a map, counts as this many. */
export const STEP = 32;
const MAX_WORK = 64 * 2 ** 20;
const MAX_VALUE = 4 * 2 ** 20;
const MAX_NESTING = 100;

/** Counts a step that handles a value, and returns the value. It throws when the work is used up. */
export type Budget = <T extends Json>(value: T) => T;

export function createBudget(): Budget {
  let left = MAX_WORK;
  return (value) => {
    if ((left -= sizeOf(value)) < 0)
      throw templateError('there is more work than fieldwise allows', 'Look for loops in loops.');
    return value;
  };
}

/** For a function to call before it builds a value of this many characters. */
export function checkSize(size: number): void {
  if (size > MAX_VALUE) throw templateError(`a value grows past ${MAX_VALUE / 2 ** 20} MiB`);
}

/** It stops at the limit, since a list can hold one value many times over, or itself. */
function sizeOf(whole: Json): number {
  let size = 0;
  const visit = (value: Json, depth: number): void => {
    checkSize((size += STEP + (typeof value === 'string' ? value.length : 0)));
    if (typeof value !== 'object' || !value) return;
    if (depth > MAX_NESTING) throw templateError(`a value is nested more than ${MAX_NESTING} levels deep`);
    for (const item of isList(value) ? value : Object.entries(value).flat()) visit(item, depth + 1);
  };
  visit(whole, 0);
  return size;
}
