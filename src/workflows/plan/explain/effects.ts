import { formatJson } from '../../../model/object/json-text.ts';
import type { Json } from '../../../model/object/value.ts';
import { shortened } from '../../../model/text/words.ts';
import type { Effect } from '../result.ts';

const VALUE_WIDTH = 60;

/** Describes one change that advice would cause. The sentence has values in it, so redact the effect first. */
export function describeEffect({ field, type, before, after, reset }: Effect): string {
  if (type === 'removed') return `${field} is removed`;
  if (type === 'added') return `${field} is set to ${brief(after)}`;
  if (type === 'reordered') return `${field} is reordered`;
  if (reset) return `${field} is reset from ${brief(before)} to its default, ${brief(after)}`;
  return `${field} changes from ${brief(before)} to ${brief(after)}`;
}

function brief(value: Json | undefined): string {
  return shortened(formatJson(value ?? null), VALUE_WIDTH);
}
