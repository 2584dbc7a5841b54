import { mentionsSecret } from '../../model/object/sensitive.ts';
import type { RedactOptions, Redacted } from './redacted.ts';
import { maskTexts } from './report.ts';

/** Two versions of a file that cannot be compared as manifests. */
export interface FileDiff {
  readonly kind: 'file-diff';
  readonly path: string;
  /** Why they cannot, where that is not plain. */
  readonly problem?: string;
  /** Absent if they may not be shown. */
  readonly texts?: { readonly before: string; readonly after: string };
}

/** None of a text is shown if it may hold a Secret, or a piece of one. Any other text is shown less its credentials. */
export function redactFileDiff(diff: FileDiff, { showSecrets }: RedactOptions): Redacted<FileDiff> {
  if (showSecrets || !diff.texts) return diff as Redacted<FileDiff>;
  if (Object.values(diff.texts).some(mayHoldSecret)) return { ...diff, texts: undefined } as Redacted<FileDiff>;
  const [before, after] = maskTexts(diff.texts.before, diff.texts.after);
  return { ...diff, texts: { before, after } } as Redacted<FileDiff>;
}

function mayHoldSecret(text: string): boolean {
  const hasStrayData = (document: string): boolean =>
    /^data:/m.test(document) && !/^kind: *["']?ConfigMap/m.test(document);
  return mentionsSecret(text) || text.includes('stringData') || text.split(/^---/m).some(hasStrayData);
}
