/** Control characters but the tab, line separators, and the marks that reorder a line. */
const UNPRINTABLE = /[^\t -~\xa0-\u2027\u202f-\u2065\u206a-\uffff]/g;
/** CI systems read commands out of a log: `::error::` at the start of a line, and `##[error]` anywhere in one. */
const LOG_COMMAND = /:(?=:)(?<=^\s*:)|\[(?<=##(?:vso)?\[)/g;

export function spellOut(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line of a user's text, with whatever could steer a terminal or a CI log, or reorder the line, spelled out. */
export function printable(text: string): string {
  const safe = visible(text);
  return safe.includes('::') || safe.includes('##') ? safe.replace(LOG_COMMAND, spellOut) : safe;
}

/** One line of a user's text for a page, with its control characters spelled out. */
export function visible(text: string): string {
  // A search that finds nothing is several times quicker than such a replacement.
  return text.search(UNPRINTABLE) < 0 ? text : text.replace(UNPRINTABLE, spellOut);
}

/** Several printable lines, each with its line break. */
export function printableLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}
