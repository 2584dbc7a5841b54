// What changed within a line.
import { diffArrays } from 'diff';
import { type Line, verbatim } from './lines.ts';

/** Text that both lines have, and the edit that follows it. */
export interface Stretch {
  readonly same: string;
  readonly removed: string;
  readonly added: string;
}

/** A mask is one word, and so is a version. */
const WORD = /\*\*\* \((?:before|after)\)|[\p{L}\p{N}_]+(?:\.\d+)*|[^]/gu;
const MAX_EDITS = 200;
/** Two edits with so few characters between them read better as one. */
const MIN_GAP = 4;
/** How many unchanged characters are shown on each side of an edit. */
const CONTEXT = 60;

/** Undefined if the lines have too little in common for marks to help. */
export function wordDiff(before: string, after: string): Stretch[] | undefined {
  const [old, now] = [before.match(WORD) ?? [], after.match(WORD) ?? []];
  // The shared end is set aside, or its last full stop could pair with one in the middle of an insertion.
  let shared = 0;
  while (shared < old.length && old.at(-1 - shared) === now.at(-1 - shared)) shared++;
  const end = old.splice(old.length - shared).join('');
  const runs = diffArrays(old, now.slice(0, now.length - shared), { maxEditLength: MAX_EDITS });
  if (!runs) return undefined;
  const stretches = [{ same: '', removed: '', added: '' }];
  for (const [index, { value, added, removed }] of runs.entries()) {
    const [text, last] = [value.join(''), stretches.at(-1) as (typeof stretches)[number]];
    const isGap = !added && !removed && index > 0 && index < runs.length - 1 && text.length < MIN_GAP;
    if (removed || isGap) last.removed += text;
    if (added || isGap) last.added += text;
    if (!added && !removed && !isGap) stretches.push({ same: text, removed: '', added: '' });
  }
  if (end) stretches.push({ same: end, removed: '', added: '' });
  const common = stretches.reduce((sum, { same }) => sum + same.length, 0);
  return common && common * 2 >= Math.min(before.length, after.length) ? stretches : undefined;
}

/** Both lines as one, in the notation of `git diff --word-diff`. */
function markedText(stretches: readonly Stretch[]): string {
  const part = ({ same, removed, added }: Stretch): string => {
    const letters = Array.from(same);
    const isLong = letters.length > 3 * CONTEXT;
    const kept = isLong ? [...letters.slice(0, CONTEXT), '…', ...letters.slice(-CONTEXT)].join('') : same;
    return kept + (removed && `[-${removed}-]`) + (added && `{+${added}+}`);
  };
  return stretches.map(part).join('');
}

/** Removed rows and the added rows that follow them, or else one row that is neither. */
export interface Run {
  readonly removed: Line[];
  readonly added: Line[];
  readonly context?: Line;
}

export function runsOf(rows: readonly Line[]): Run[] {
  const runs: Run[] = [];
  for (const row of rows) {
    const [last, side] = [runs.at(-1), row.tone];
    if (side !== 'removed' && side !== 'added') runs.push({ removed: [], added: [], context: row });
    else if (last && !last.context) last[side].push(row);
    else runs.push({ removed: [], added: [], [side]: [row] });
  }
  return runs;
}

/** A row of a diff without its sign. */
export function unsigned({ text }: Line): string {
  return text.slice(2);
}

/** Rows of a diff for a reader without colours. Edited rows longer than `longLine` are given once, with marks. */
export function markedRows(rows: readonly Line[], longLine: number): Line[] {
  const marked = runsOf(rows).flatMap(({ removed, added, context }): Line[] => {
    if (context) return [context];
    const isLong = [...removed, ...added].some((row) => unsigned(row).length > longLine);
    const edits = (isLong && removed.length === added.length ? removed : []).flatMap((row, index) => {
      const stretches = wordDiff(unsigned(row), unsigned(added[index] as Line));
      return stretches ? [verbatim(`~ ${markedText(stretches)}`, 'changed')] : [];
    });
    return edits.length && edits.length === removed.length ? edits : [...removed, ...added];
  });
  return marked.map(withVisibleEnd);
}

const SIGNS: Readonly<Record<string, string>> = { ' ': '␣', '\t': '⇥', '\r': '␍' };

/** The length of a text without the blanks at its end. */
export function endOfText(text: string): number {
  let end = text.length;
  while (SIGNS[text.charAt(end - 1)]) end--;
  return end;
}

function withVisibleEnd(row: Line): Line {
  if (row.tone === 'faint') return row.text.endsWith('\r') ? { ...row, text: row.text.slice(0, -1) } : row;
  const end = 2 + endOfText(unsigned(row));
  const blanks = row.text.slice(end).replace(/[^]/g, (blank) => SIGNS[blank] ?? blank);
  return blanks ? { ...row, text: row.text.slice(0, end) + blanks } : row;
}
