import { styleText } from 'node:util';
import { renderData } from '../report/data.ts';
import type { Digest } from '../report/digest.ts';
import { type Views, render } from '../report/render.ts';
import type { Paint, Tone } from '../report/text/lines.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import type { ReportFormat, ReviewFlags } from './flags.ts';
import { fitWindow, print } from './terminal.ts';

const STYLES: Readonly<Record<Tone, Parameters<typeof styleText>[0]>> = {
  added: 'green',
  removed: 'red',
  changed: 'yellow',
  refused: ['bold', 'red'],
  warning: 'magenta',
  heading: 'bold',
  faint: 'dim',
};

/** Colour and line breaks for a terminal. A pipe gets no breaks, and no colour unless FORCE_COLOR asks for it. */
function terminalPaint(): Paint {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : process.stdout.isTTY && TERM !== 'dumb';
  return (text, { tone, verbatim }) => {
    const fitted = verbatim ? text : fitWindow(text);
    return tone && wanted && !NO_COLOR ? styleText(STYLES[tone], fitted, { validateStream: false }) : fitted;
  };
}

/** Prints a result in the format that `-o` names. */
export function printReport<T extends object>(
  result: Redacted<T>,
  format: ReportFormat,
  renderText: (result: Redacted<T>, paint: Paint) => string,
): void {
  print(format === 'text' ? renderText(result, terminalPaint()) : renderData(result, format));
}

let watcher: ((digest: Digest) => void) | undefined;

/** Also hands each report that `printReview` prints to the GitHub action, which needs it in several forms. */
export function watchReviews(listener: (digest: Digest) => void): void {
  watcher = listener;
}

/** Prints a report that has every format. */
export function printReview<T extends object>(
  result: Redacted<T>,
  { output, maxLength }: ReviewFlags,
  views: Views<T>,
): void {
  print(render(result, views, output, { maxLength, paint: terminalPaint() }));
  watcher?.(views.digest(result));
}
