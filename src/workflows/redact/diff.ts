import { mentionsSecret } from '../../model/object/sensitive.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Differences, ObjectDiff } from '../diff/result.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { maskChanges, maskForReport, maskInMessages, maskTexts } from './report.ts';

export function redactDiff<D extends Differences>(diff: D, options: RedactOptions = {}): Redacted<D> {
  return redactObjects(
    options.showSecrets ? diff : { ...diff, caveats: maskInMessages(diff.caveats) },
    maskObject,
    options,
  );
}

function maskObject(object: ObjectDiff): ObjectDiff {
  const { changes, manifest } = object;
  return {
    ...object,
    changes: maskChanges(changes, object),
    ...(manifest && { manifest: maskForReport(manifest, [], object) as JsonMap }),
  };
}

/** Two versions of a file that cannot be compared as manifests. */
export interface FileDiff {
  readonly kind: 'file-diff';
  readonly path: string;
  /** The parse error, if the file's name says that it is YAML or JSON. */
  readonly problem?: string;
  /** Absent if they may hold a Secret. */
  readonly texts?: { readonly before: string; readonly after: string };
}

/** Withholds both texts if either may hold a Secret or part of one. Otherwise it masks the credentials in them. */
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
