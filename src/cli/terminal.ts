import { fstatSync, writeFileSync } from 'node:fs';
import { styleText } from 'node:util';
import { fileError } from '../io/files/errors.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import type { Paint, Tone } from '../report/parts/lines.ts';
import { printable } from '../report/parts/printable.ts';
import { EXIT } from '../workflows/exit.ts';

let stdoutIsFile: boolean | undefined;

/** Writes a result to stdout. If not all of it can be written, the process exits 2. */
export function print(text: string | Uint8Array): void {
  // Node's own stream for a file ignores a short write, so a full disk would cut the output without an error.
  if (!(stdoutIsFile ??= fstatSync(1).isFile())) return void process.stdout.write(text);
  try {
    writeFileSync(1, text);
  } catch (error) {
    failToPrint(error);
  }
}

/** Prints output that may not fit in memory, as fast as the reader takes it. */
export async function printAll(parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<void> {
  for await (const part of parts) {
    print(part);
    // The callback comes when all before it is written, or with the error of a closed pipe.
    if (!stdoutIsFile && (await new Promise((done) => process.stdout.write('', done)))) return;
  }
}

function failToPrint(error: unknown): never {
  process.stderr.write(describeError(fileError('write', 'to standard output', error)));
  process.exit(EXIT.failed);
}

/** A line of prose, broken between words to fit the terminal. For a pipe, the width is `otherwise`. */
export function fitWindow(text: string, otherwise = Infinity): string {
  const width = Math.max(30, (process.stdout.isTTY && process.stdout.columns) || otherwise);
  if (text.length <= width) return text;
  const margin = /^ */.exec(text)?.[0] ?? '';
  const lines: string[] = [];
  for (const word of text.slice(margin.length).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(margin + (lines.length && margin ? '  ' : '') + word);
  }
  // A break may have brought a CI system's command to the start of a line.
  return lines.map(printable).join('\n');
}

/** Writes one warning to stderr. */
export function warn(message: string): void {
  process.stderr.write(`warning: ${printable(message)}\n`);
}

/** Writes one line to stderr about how the command is running. */
export function inform(message: string): void {
  process.stderr.write(`note: ${printable(message)}\n`);
}

/** An error as the user reads it: what is wrong and what to do next, and never a stack trace. */
export function describeError(error: unknown): string {
  // The message of an unforeseen error could quote a secret, so it is shown only on request.
  const lines =
    error instanceof FieldwiseError
      ? [`error: ${error.message}`, ...(error.hint ? [error.hint] : [])]
      : process.env['FIELDWISE_DEBUG'] && error instanceof Error
        ? [String(error.stack)]
        : [
            `error: fieldwise failed unexpectedly (${error instanceof Error ? error.name : typeof error})`,
            'This is a bug. Run it again with FIELDWISE_DEBUG=1 for the details, which may include values from your input.',
          ];
  return `${lines.flatMap((line) => line.split('\n').map(printable)).join('\n')}\n`;
}

/** Lets a reader such as `head` close the pipe early, without noise and without changing the exit code. */
export function tolerateClosedPipe(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') failToPrint(error);
  });
  // With `2>&1` it is the same pipe, and there is nowhere left to report a fault.
  process.stderr.on('error', () => {});
}

interface Progress {
  readonly update: (task: string, done: number, total: number) => void;
  /** Wipes the line, so that other output can follow. */
  readonly clear: () => void;
}

const INTERVAL_MS = 100;

/** One line that rewrites itself on a terminal. A pipe or a log gets nothing, and neither does a quick task. */
export function progressLine(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'> = process.stderr): Progress {
  const wanted = stream.isTTY && process.env['TERM'] !== 'dumb';
  let [drawnAt, visible] = [Date.now(), false];
  return {
    update(task, done, total) {
      if (!wanted || Date.now() - drawnAt < INTERVAL_MS) return;
      [drawnAt, visible] = [Date.now(), true];
      stream.write(`\r${task} ${done}/${total}\x1b[K`);
    },
    clear() {
      if (visible) stream.write('\r\x1b[K');
      visible = false;
    },
  };
}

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
