import type { Change } from '../../workflows/diff/changes/changes.ts';
import { printable } from './printable.ts';

export type Tone = 'added' | 'removed' | 'changed' | 'refused' | 'warning' | 'heading' | 'faint';

/** One line of a text report. Its text may be a user's: it is made printable when the report is joined. */
export interface Line {
  readonly text: string;
  readonly tone?: Tone;
  /** It is a value, a command or a row of a table, and is never broken to fit a window. */
  readonly verbatim?: boolean;
  /** The change that it is part of, which a page can draw in its own way. */
  readonly change?: Change;
  /** The managers that it is about, which a page gives their colours. */
  readonly owners?: readonly string[];
  /** Says where a field that has no owners comes from. */
  readonly origin?: string;
  /** The field that it shows, where its text does not spell that out. A page's search reads it. */
  readonly field?: string;
  /** The lines that it stands for, which a page can unfold. */
  readonly more?: () => readonly Line[];
  /** It only serves to unfold `more`, so other formats than HTML leave it out. */
  readonly pageOnly?: boolean;
  /** Stands before the text where there are no colours, to name the owners. */
  readonly margin?: string;
}

/** Gives a line's printable text its colour and its breaks. Where there are none, it returns the text. */
export type Paint = (text: string, line: Line) => string;

export const PLAIN: Paint = (text) => text;

export function line(text: string, tone?: Tone): Line {
  return { text, tone };
}

export function verbatim(text: string, tone?: Tone): Line {
  return { text, tone, verbatim: true };
}

export function indent(lines: readonly Line[], by = '  '): Line[] {
  return lines.map((one) => ({ ...one, text: by + one.text }));
}

/** Blocks of lines as a report, with an empty line between them. */
export function joinBlocks(blocks: readonly (readonly Line[])[], paint: Paint): string {
  const render = (one: Line): string => `${paint(printable(plainText(one)), one)}\n`;
  return blocks
    .filter((block) => block.length)
    .map((block) => printed(block).map(render).join(''))
    .join('\n');
}

/** The lines of a format that cannot unfold any. */
export function printed(lines: readonly Line[]): readonly Line[] {
  return lines.some(({ pageOnly }) => pageOnly) ? lines.filter(({ pageOnly }) => !pageOnly) : lines;
}

export function plainText({ margin = '', text }: Line): string {
  return margin + text;
}
