import { fstatSync, writeFileSync } from 'node:fs';
import { fileError } from '../io/files/errors.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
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
