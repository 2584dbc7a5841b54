// Stores one decision: guarded by the resourceVersion, tried as a dry run first, and checked afterwards.
import type { Found } from '../../../cluster/live-state.ts';
import { withoutBookkeeping } from '../../../model/apiserver/normalize.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, entriesOf } from '../../../model/fields/entries.ts';
import { fitToSchema } from '../../../model/merge/claims.ts';
import type { Identity } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { changesBetween } from '../../diff/changes/changes.ts';
import type { Subject } from '../subject/subject.ts';
import { sameClaims } from './decision.ts';

type Stored =
  | { readonly status: 'stored'; readonly object: JsonMap }
  /** Another writer has changed the object since it was read. */
  | { readonly status: 'raced' }
  | { readonly status: 'refused' | 'unknown'; readonly reason: Notice };

/** A cluster whose objects' entries can be replaced. */
export interface EntryStore {
  readonly read: (identity: Identity) => Promise<Found>;
  /** It takes effect only while the object still has the resourceVersion of `object`. */
  readonly replace: (object: JsonMap, entries: readonly Entry[], dryRun: boolean) => Promise<Stored>;
}

export type WrittenBack =
  | { readonly status: 'done' | 'raced' }
  /** `touched` means that the patch may have changed the object. */
  | { readonly status: 'failed' | 'unknown'; readonly reason: Notice; readonly touched: boolean };

/** Checks with a dry run that the patch changes only managedFields. A mutating webhook may change a value too. */
export async function tryOut(subject: Subject, entries: readonly Entry[], store: EntryStore): Promise<WrittenBack> {
  const answer = await store.replace(subject.object, entries, true);
  if (answer.status === 'raced') return answer;
  const reason =
    answer.status === 'stored' ? unexpectedChange(subject, entries, answer.object, 'would') : answer.reason;
  return reason ? { status: 'failed', reason, touched: false } : { status: 'done' };
}

export async function writeBack(subject: Subject, entries: readonly Entry[], store: EntryStore): Promise<WrittenBack> {
  const answer = await store.replace(subject.object, entries, false);
  if (answer.status === 'raced') return answer;
  if (answer.status === 'stored') {
    const reason = unexpectedChange(subject, entries, answer.object, 'did');
    return reason ? { status: 'failed', reason, touched: true } : { status: 'done' };
  }
  if (answer.status === 'refused') return { status: 'failed', reason: answer.reason, touched: false };
  const found = await store.read(subject.identity).catch(() => undefined);
  const arrived = found?.status === 'found' && hasEntries(subject, entries, found.object);
  return arrived ? { status: 'done' } : { status: 'unknown', reason: answer.reason, touched: true };
}

function unexpectedChange(
  subject: Subject,
  entries: readonly Entry[],
  stored: JsonMap,
  tense: 'would' | 'did',
): Notice | undefined {
  const [change] = changesBetween(withoutBookkeeping(subject.object), withoutBookkeeping(stored), subject.type);
  if (change) {
    const message = `${tense} change with the patch, most likely by an admission webhook`;
    return { code: 'VALUE_CHANGED', field: change.field, message };
  }
  if (hasEntries(subject, entries, stored)) return undefined;
  return { code: 'ENTRIES_NOT_KEPT', message: `the server ${tense} not keep the entries as they were sent` };
}

function hasEntries({ catalog, identity }: Subject, entries: readonly Entry[], stored: JsonMap): boolean {
  // Any write drops the entries of API versions that are no longer served, and fits the others to the current schema.
  const current = (list: readonly Entry[]): Entry[] =>
    list.flatMap((entry) => {
      const name = { kind: identity.kind, apiVersion: entry.apiVersion };
      return catalog.whyNotServed(name)
        ? []
        : { ...entry, fields: fitToSchema(entry.fields, catalog.find(name)?.type) };
    });
  return sameClaims(current(entries), current(entriesOf(stored) ?? []));
}
