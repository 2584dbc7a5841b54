import type { Notice } from './errors.ts';

/** Notices without repeats, in their first order. */
export function distinct<T extends Notice>(notices: readonly T[]): T[] {
  if (notices.length < 2) return [...notices];
  return [...new Map(notices.map((notice) => [JSON.stringify(notice), notice])).values()];
}
