import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { Code } from '../../model/errors/codes.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';

export interface ProcessResult {
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

interface ProcessOptions {
  readonly timeoutSeconds: number;
  /** Ends the process early. */
  readonly signal?: AbortSignal;
  /** What to do when the program is not installed. */
  readonly notFoundHint?: string;
  /** In place of this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
}

const MAX_OUTPUT = 256 * 1024 * 1024;

/**
 * Runs a program to its end, with no shell and no input, in this process's folder. Any exit code is a
 * result. It rejects with PROGRAM_NOT_FOUND, PROGRAM_TIMEOUT or PROGRAM_FAILED, and never quotes an argument.
 */
export function runProcess(program: string, args: readonly string[], options: ProcessOptions): Promise<ProcessResult> {
  return new Promise((resolve, reject) => {
    const child = start(program, args, options);
    let failure: FieldwiseError | undefined;
    const stop = (code: Code, reason: string): void => {
      failure ??= new FieldwiseError(code, `${program} ${reason}`);
      child.kill('SIGKILL');
      // A process that it started may still hold the pipes.
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const collect = (stream: Readable): (() => string) => {
      const chunks: Buffer[] = [];
      let size = 0;
      stream.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_OUTPUT) stop('PROGRAM_FAILED', 'printed more than 256 MiB');
        else chunks.push(chunk);
      });
      return () => Buffer.concat(chunks).toString();
    };
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    const { timeoutSeconds, signal } = options;
    const timer = setTimeout(stop, timeoutSeconds * 1000, 'PROGRAM_TIMEOUT', `did not end within ${timeoutSeconds} s`);
    const abort = (): void => stop('PROGRAM_FAILED', 'was interrupted');
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();

    child.on('error', (error) => (failure ??= cannotStart(program, error, options)));
    child.on('close', (exitCode, endedBy) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      if (!failure && exitCode !== null) resolve({ exitCode, stdout: stdout(), stderr: stderr() });
      else reject(failure ?? new FieldwiseError('PROGRAM_FAILED', `${program} was ended by ${endedBy}`));
    });
  });
}

function start(
  program: string,
  args: readonly string[],
  options: ProcessOptions,
): ChildProcessByStdio<null, Readable, Readable> {
  try {
    return spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], env: options.env });
  } catch (error) {
    throw cannotStart(program, error as NodeJS.ErrnoException, options);
  }
}

function cannotStart(program: string, { code }: NodeJS.ErrnoException, options: ProcessOptions): FieldwiseError {
  if (code === 'ENOENT')
    return new FieldwiseError('PROGRAM_NOT_FOUND', `cannot find the program ${program}`, {
      hint: options.notFoundHint,
    });
  const reasons: Record<string, string> = {
    EACCES: 'it is not an executable file',
    E2BIG: 'its arguments are too long',
    ERR_INVALID_ARG_VALUE: 'its name is empty, or an argument holds a NUL character',
  };
  return new FieldwiseError('PROGRAM_FAILED', `cannot start ${program}: ${reasons[code ?? ''] ?? code}`);
}
