// After a list item that is empty, js-yaml takes the next dash for a sibling, even one that is further left. So such an
// item gets a mark before js-yaml reads the text. A line that only looks like one, inside a scalar, loses it afterwards.
import type { Json } from '../object/value.ts';

/** A noncharacter, so no real text has it. */
const MARK = '\ufdd1';
/** A line that ends in a list's dash, and then the indent of the next line with content, if that starts with a dash. */
const EMPTY_ITEM = /^ *(?:[-?:] +)*-(?=(?:[ \t]+(?:#.*)?)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( *)-(?:\s|$))/gm;

export function withItemMarks(text: string): string {
  return text.replace(EMPTY_ITEM, (line, next: string) => (next.length < line.length - 1 ? `${line} ${MARK}` : line));
}

/** What js-yaml has read for a node, less the marks. */
export function withoutItemMarks(value: Json): Json {
  if (typeof value !== 'string') return value;
  return value === MARK ? null : value.replaceAll(` ${MARK}`, '');
}
