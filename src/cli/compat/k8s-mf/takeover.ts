import { entryStore } from '../../../io/cluster/entry-store.ts';
import { connectedState } from '../../../io/cluster/state.ts';
import { newRecord } from '../../../io/files/undo-records.ts';
import { describeNotice, describeNotices } from '../../../model/errors/errors.ts';
import { type Entry, fieldsOf, withoutOwners } from '../../../model/fields/entries.ts';
import { difference } from '../../../model/fields/field-set.ts';
import { formatFieldsV1 } from '../../../model/fields/fields-v1.ts';
import { count } from '../../../model/text/words.ts';
import { subjectsOf } from '../../../workflows/ownership/ownership.ts';
import { carryOut, decide } from '../../../workflows/ownership/repairs/batch.ts';
import { listed } from '../../../workflows/ownership/subject/places.ts';
import type { Subject } from '../../../workflows/ownership/subject/subject.ts';
import { agrees } from '../../prompt.ts';
import { warn } from '../../terminal.ts';
import { classifyName } from './classify.ts';
import { type GlobalFlags, readLive } from './input.ts';
import { fail, printLines, refOf, structJson } from './output.ts';

interface Flags extends GlobalFlags {
  readonly manager: string;
  readonly removeManager?: readonly string[];
  readonly removeCategory?: string;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export async function takeover(flags: Flags, words: readonly string[]): Promise<void> {
  const { manager: keeper, removeManager = [], removeCategory } = flags;
  if (!keeper) fail('--manager is required');
  const [object, client] = await readLive(flags, words);
  const subject = (await subjectsOf({ objects: [object], clusterState: connectedState(client) }))
    .subjects[0] as Subject;
  const names = removeManager.flatMap((list) => list.split(',')).filter(Boolean);
  const removed = subject.holders.filter(
    ({ manager }) =>
      manager !== keeper &&
      (names.length ? names.includes(manager) : classifyName(manager).category === (removeCategory || 'Applier')),
  );
  printLines([`Resource: ${refOf(object)}`, `Keeper:   ${keeper}`, '']);
  if (!removed.length) return printLines(['No matching applier managers to remove — nothing to do.']);

  // After a lost race, no entry goes that the user has not seen.
  const keptOf = ({ holders }: Subject): Entry[] => withoutOwners(holders, removed);
  const job = await decide(subject, (current) => ({ entries: keptOf(current) }));
  const kept = keptOf(subject);
  printLines([
    `Will remove ${removed.length} manager(s):`,
    ...removed.map(({ manager, operation }) => `  - ${manager} (op=${operation})`),
    '',
    'JSON patch:',
    patchText(kept),
    '',
  ]);
  warnOfOrphans(removed, kept);
  for (const caveat of job.shown.caveats) warn(describeNotice(caveat));
  if (flags.dryRun) return printLines(['--dry-run: not applied.']);
  if (!flags.yes && !(await agrees('Apply this patch to the cluster? [y/N]: ', process.stdout))) fail('aborted');

  const record = newRecord('k8s-mf', client.server);
  const [result] = await carryOut([job], { store: entryStore(client), record, reviewed: false });
  if (result?.errors.length) fail(describeNotices(result.errors));
  printLines([`Done. ${removed.length} manager(s) removed; "${keeper}" can now take ownership on its next apply.`]);
}

/** The patch as the original prints it. The one that is sent also has the resourceVersion. */
function patchText(kept: readonly Entry[]): string {
  const path = '/metadata/managedFields';
  const value = kept.map(({ manager, operation, apiVersion, time, fields, subresource }) => ({
    manager,
    operation,
    apiVersion,
    time,
    fieldsType: 'FieldsV1',
    fieldsV1: formatFieldsV1(fields),
    subresource,
  }));
  return structJson([kept.length ? { op: 'replace', path, value } : { op: 'remove', path }]);
}

function warnOfOrphans(removed: readonly Entry[], kept: readonly Entry[]): void {
  const orphans = listed(difference(fieldsOf(removed), fieldsOf(kept)));
  if (!orphans.length) return;
  warn(
    `this leaves ${count(orphans.length, 'field')} unowned, and no apply removes those; fieldwise takeover moves them instead`,
  );
  for (const { field } of orphans) warn(`unowned: ${field}`);
  if (!kept.length) warn('no entry is left, so the next apply gives all fields to before-first-apply');
}
