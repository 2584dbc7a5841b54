import { difference, isNone, setOf } from '../../fields/field-set.ts';
import { keysOf } from '../../fields/fields-v1.ts';
import type { Entry } from '../../managers/entries.ts';
import { parseQuantity } from '../../manifest/quantity.ts';
import { type Json, type JsonMap, isMap, listAt, stringAt } from '../../manifest/value.ts';

const API_VERSION = 'autoscaling/v2';
const METRICS = setOf([keysOf(['spec', 'metrics'])]);

/**
 * The entries that a patch of managedFields alone really leaves. The server compares an autoscaler's metrics as Go
 * structs, and an amount such as `200Mi` has its text cached on the stored side only. So every patch seems to change
 * them, and takes the field. A dry run does not show this, and a busy server now and then leaves the field alone.
 */
export function afterNoOpPatch(entries: readonly Entry[], live: JsonMap, manager: string): readonly Entry[] {
  if (live['apiVersion'] !== API_VERSION || !listAt(live, 'spec', 'metrics').some(hasUncachedAmount)) return entries;
  const rest = entries
    .map((entry) =>
      entry.apiVersion === API_VERSION ? { ...entry, fields: difference(entry.fields, METRICS) } : entry,
    )
    .filter(({ fields }) => !isNone(fields));
  return [...rest, { manager, operation: 'Update', apiVersion: API_VERSION, fields: METRICS }];
}

function hasUncachedAmount(metric: Json): boolean {
  const sources = isMap(metric) ? Object.values(metric) : [];
  const amounts = sources.flatMap((source) => ['value', 'averageValue'].map((key) => stringAt(source, 'target', key)));
  return amounts.some((text) => text !== '' && text !== '0' && parseQuantity(text)?.kept === undefined);
}
