import { styleText } from 'node:util';
import type { Format } from '../report/formats/names.ts';
import type { Digest } from '../report/parts/digest.ts';
import type { Paint, Tone } from '../report/parts/lines.ts';
import { type Layout, type Report, digestOf, render } from '../report/render.ts';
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
export function terminalPaint(): Paint {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : process.stdout.isTTY && TERM !== 'dumb';
  return (text, { tone, verbatim }) => {
    const fitted = verbatim ? text : fitWindow(text);
    return tone && wanted && !NO_COLOR ? styleText(STYLES[tone], fitted, { validateStream: false }) : fitted;
  };
}

let watcher: ((digest: Digest) => void) | undefined;

export function watchReviews(listener: (digest: Digest) => void): void {
  watcher = listener;
}

/** Prints a report in the format that `-o` names. */
export function printReport(report: Report, flags: Layout & { readonly output: Format }): void {
  print(render(report, flags.output, { ...flags, paint: terminalPaint() }));
  const digest = watcher && digestOf(report, flags);
  if (digest) watcher?.(digest);
}
