import { formatJson } from '../../../model/object/json-text.ts';
import type { Json } from '../../../model/object/value.ts';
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
  const text = formatJson(value ?? null);
  return text.length > VALUE_WIDTH ? `${text.slice(0, VALUE_WIDTH).replace(/\p{Surrogate}$/u, '')}…` : text;
}
