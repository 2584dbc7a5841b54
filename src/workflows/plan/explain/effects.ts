import { formatJson } from '../../../model/object/json-text.ts';
import { shortened } from '../../../model/text/words.ts';
import type { Effect } from '../result.ts';

const VALUE_WIDTH = 60;
const LEAD = 20;

/** Describes one change that advice would cause. The sentence has values in it, so redact the effect first. */
export function describeEffect({ field, type, before, after, reset }: Effect): string {
  if (type === 'removed') return `${field} is removed`;
  if (type === 'added') return `${field} is set to ${shortened(formatJson(after ?? null), VALUE_WIDTH)}`;
  if (type === 'reordered') return `${field} is reordered`;
  const [old, now] = briefSides(formatJson(before ?? null), formatJson(after ?? null));
  return reset ? `${field} is reset from ${old} to its default, ${now}` : `${field} changes from ${old} to ${now}`;
}

/** Long values are shown from a little before their first difference, which a cut at the end would hide. */
function briefSides(before: string, after: string): string[] {
  const [old, now] = [Array.from(before), Array.from(after)];
  const shared = old.findIndex((letter, index) => letter !== now[index]);
  const skipped = Math.max(old.length, now.length) > VALUE_WIDTH && shared > 2 * LEAD ? shared - LEAD : 0;
  return [old, now].map((letters) => shortened(`${skipped ? '…' : ''}${letters.slice(skipped).join('')}`, VALUE_WIDTH));
}
