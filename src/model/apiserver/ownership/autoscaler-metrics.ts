import { type Entry, type Owner, entriesOf, sameOwner, withEntries } from '../../fields/entries.ts';
import { difference, isNone, isSubset, setOf, union } from '../../fields/field-set.ts';
import { keysOf } from '../../fields/fields-v1.ts';
import { parseQuantity } from '../../object/quantity.ts';
import { type Json, type JsonMap, isMap, listAt, stringAt } from '../../object/value.ts';
import type { Outcome, Write } from '../requests.ts';

const API_VERSION = 'autoscaling/v2';
const METRICS = setOf([keysOf(['spec', 'metrics'])]);

/**
 * Adds what a real write does to ownership and a dry run does not. The server compares an autoscaler's metrics as Go
 * structs, and a quantity such as `200Mi` has its text cached only in the stored one. So every patch or replace seems
 * to change `.spec.metrics`, and takes it. If the server's cache is behind, it reads the object again and does not.
 */
export function withStoredMetricsOwner({ verb, manager, subresource }: Write, outcome: Outcome): Outcome {
  if (outcome.status !== 'stored' || verb === 'apply' || verb === 'create' || subresource) return outcome;
  const { object } = outcome;
  const entries = withMetricsTaken(object, entriesOf(object) ?? [], manager);
  if (!entries) return outcome;
  const message = `goes to ${manager} although it is unchanged, since the server compares such quantities as different; a busy server sometimes leaves it with its owner`;
  return {
    ...outcome,
    object: withEntries(object, entries),
    caveats: [...outcome.caveats, { code: 'OWNER_UNCERTAIN', field: '.spec.metrics', message }],
  };
}

/** An object's entries once a patch by `manager` has taken its metrics. Undefined if that would not change them. */
export function withMetricsTaken(object: JsonMap, entries: readonly Entry[], manager: string): Entry[] | undefined {
  if (object['apiVersion'] !== API_VERSION || !listAt(object, 'spec', 'metrics').some(hasUncachedAmount))
    return undefined;
  const owner: Owner = { manager, operation: 'Update', apiVersion: API_VERSION };
  const mine = entries.find((entry) => sameOwner(entry, owner));
  const holders = entries.filter((entry) => entry.apiVersion === API_VERSION && isSubset(METRICS, entry.fields));
  if (!entries.length || (mine && holders.length === 1 && holders[0] === mine)) return undefined;

  const others = entries
    .filter((entry) => entry !== mine)
    .map((entry) => (holders.includes(entry) ? { ...entry, fields: difference(entry.fields, METRICS) } : entry))
    .filter(({ fields }) => !isNone(fields));
  return [...others, mine ? { ...mine, fields: union(mine.fields, METRICS) } : { ...owner, fields: METRICS }];
}

function hasUncachedAmount(metric: Json): boolean {
  const sources = isMap(metric) ? Object.values(metric) : [];
  const amounts = sources.flatMap((source) => ['value', 'averageValue'].map((key) => stringAt(source, 'target', key)));
  return amounts.some((text) => text !== '' && text !== '0' && parseQuantity(text)?.kept === undefined);
}
