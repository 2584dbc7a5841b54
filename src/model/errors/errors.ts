/** The file and line that something was read from. Lines count from 1. */
export interface FileLine {
  readonly file: string;
  readonly line: number;
}

/** `web.yaml:12`, or the name alone for what has no line, such as a live object. */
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
  /** Stable, in UPPER_SNAKE_CASE. */
  readonly code: string;
  readonly hint: string | undefined;
  readonly source: FileLine | undefined;

  constructor(code: string, message: string, { hint, source, cause }: ErrorDetails = {}) {
    super(source ? `${source.file}:${source.line}: ${message}` : message, { cause });
    this.code = code;
    this.hint = hint;
    this.source = source;
  }
}

/** Something that a result says about itself: a reason for a refusal, or a caveat. It quotes no value. */
export interface Notice {
  /** Stable, in UPPER_SNAKE_CASE. */
  readonly code: string;
  readonly message: string;
  readonly field?: string;
  /** Set when the message is a server's own, which may quote values after all, and so is masked for a Secret. */
  readonly fromServer?: true;
}

/** Notices without repeats, in their first order. */
export function distinct<T extends Notice>(notices: readonly T[]): T[] {
  if (notices.length < 2) return [...notices];
  return [...new Map(notices.map((notice) => [JSON.stringify(notice), notice])).values()];
}

export function describeNotice({ field, message }: Notice): string {
  return field ? `${field} ${message}` : message;
}
