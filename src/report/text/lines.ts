import type { Change } from '../../diff/changes.ts';
import { printable } from '../printable.ts';

export type Tone = 'added' | 'removed' | 'changed' | 'refused' | 'warning' | 'heading' | 'faint';

/** One line of a text report. Its text may be a user's: it is made printable when the report is joined. */
export interface Line {
  readonly text: string;
  readonly tone?: Tone;
  /** The change that it is part of, which a page can draw in its own way. */
  readonly change?: Change;
  /** The managers that it is about, which a page gives their colours. */
  readonly owners?: readonly string[];
  /** Stands before the text where there are no colours, to name the owners. */
  readonly margin?: string;
}

/** Gives text the look of a tone. Where there is no colour, it returns the text. */
export type Paint = (tone: Tone, text: string) => string;

export const PLAIN: Paint = (_tone, text) => text;

export function line(text: string, tone?: Tone): Line {
  return { text, tone };
}

export function indent(lines: readonly Line[], by = '  '): Line[] {
  return lines.map((one) => ({ ...one, text: by + one.text }));
}

/** Blocks of lines as a report, with an empty line between them. */
export function joinBlocks(blocks: readonly (readonly Line[])[], paint: Paint): string {
  const render = (one: Line): string =>
    `${one.tone ? paint(one.tone, printable(plainText(one))) : printable(plainText(one))}\n`;
  return blocks
    .filter((block) => block.length)
    .map((block) => block.map(render).join(''))
    .join('\n');
}

export function plainText({ margin = '', text }: Line): string {
  return margin + text;
}
