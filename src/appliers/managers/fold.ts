import type { Entry } from '../../model/fields/entries.ts';
import { union } from '../../model/fields/field-set.ts';

/**
 * Merges a client-side manager's `Update` entries into an applier's `Apply` entry, as kubectl, Helm and Argo CD do when
 * they move an object to server-side apply. An entry in another API version is dropped.
 */
export function foldUpdater(entries: readonly Entry[], updater: string, applier: string): readonly Entry[] {
  const main = entries.filter((entry) => !entry.subresource);
  const folded = main.filter((entry) => entry.manager === updater && entry.operation === 'Update');
  if (!folded[0]) return entries;
  const target = main.find((entry) => entry.manager === applier && entry.operation === 'Apply') ?? folded[0];
  const source = folded.find((entry) => entry.apiVersion === target.apiVersion) ?? target;
  const merged: Entry = {
    ...target,
    manager: applier,
    operation: 'Apply',
    fields: union(target.fields, source.fields),
  };
  return entries.flatMap((entry) => (entry === target ? [merged] : folded.includes(entry) ? [] : [entry]));
}
