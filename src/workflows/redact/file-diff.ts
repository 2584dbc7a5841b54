import { mentionsSecret } from '../../model/object/sensitive.ts';
import type { RedactOptions, Redacted } from './redacted.ts';

/** Two versions of a file that cannot be compared as manifests. */
export interface FileDiff {
  readonly path: string;
  /** Why they cannot, where that is not plain. */
  readonly problem?: string;
  /** Absent if they may not be shown. */
  readonly texts?: { readonly before: string; readonly after: string };
}

/** Text that does not parse cannot be masked value by value, so none of it is shown if it may hold a Secret. */
export function redactFileDiff(diff: FileDiff, { showSecrets }: RedactOptions): Redacted<FileDiff> {
  const mayHoldOne = (text: string): boolean => mentionsSecret(text) || text.includes('stringData');
  const secret = !showSecrets && Object.values(diff.texts ?? {}).some(mayHoldOne);
  return (secret ? { ...diff, texts: undefined } : diff) as Redacted<FileDiff>;
}
