import type { Code } from './codes.ts';

/** The file and line that something was read from. Lines count from 1. */
export interface FileLine {
  readonly file: string;
  readonly line: number;
}

/** `web.yaml:12`, or only the name of a source that has no lines, such as a live object. */
export function describeSource({ file, line }: FileLine): string {
  return line ? `${file}:${line}` : file;
}

/** The file's name without its folders. */
export function baseName({ file }: FileLine): string {
  return file.replace(/^.*[\\/]/s, '');
}

interface ErrorDetails {
  /** What to do next. */
  readonly hint?: string;
  readonly source?: FileLine;
  readonly cause?: unknown;
}

/**
 * A reason why a command could not run, which the user can act on. Any other error is a bug.
 * The message never quotes a field's value or a line of the input, since either may be a secret.
 */
export class FieldwiseError extends Error {
  override readonly name = 'FieldwiseError';
  readonly code: Code;
  readonly hint: string | undefined;
  readonly source: FileLine | undefined;

  constructor(code: Code, message: string, { hint, source, cause }: ErrorDetails = {}) {
    super(source ? `${source.file}:${source.line}: ${message}` : message, { cause });
    this.code = code;
    this.hint = hint;
    this.source = source;
  }
}

/** A handler that gives `fallback` for a `FieldwiseError`, or only for one with `code`. It throws any other error again. */
export function orElse<T>(fallback: T, code?: Code): (error: unknown) => T {
  return (error) => {
    if (error instanceof FieldwiseError && (!code || error.code === code)) return fallback;
    throw error;
  };
}

/** A refusal, a warning or a caveat in a result. Its message quotes no field's value. */
export interface Notice {
  readonly code: Code;
  readonly message: string;
  readonly field?: string;
  /** Set when the message is the server's, which may quote values, and so is masked for a Secret. */
  readonly fromServer?: true;
}

/** Notices without duplicates, in the order in which they first appear. */
export function distinct<T extends Notice>(notices: readonly T[]): T[] {
  if (notices.length < 2) return [...notices];
  return [...new Map(notices.map((notice) => [JSON.stringify(notice), notice])).values()];
}

export function describeNotice({ field, message }: Notice): string {
  return field ? `${field} ${message}` : message;
}

/** Several notices in one sentence. */
export function describeNotices(notices: readonly Notice[]): string {
  return notices.map(describeNotice).join('; ');
}
