import { YAMLException } from 'js-yaml';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, equal } from '../../../model/object/value.ts';
import { loadLastAsText } from '../../../model/yaml/as-text.ts';
import { parseDataDocuments } from '../../../model/yaml/read.ts';
import { type Change, changesBetween } from './changes.ts';

const JSON_START = /^\s*[{[]/;
const YAML_FILE = /\.ya?ml$/i;
/** An Application's or an ApplicationSet's. */
const HELM_VALUES = /\.helm\.values$/;
/** Files in these formats often parse as YAML although they are not. */
const OTHER_FILE = /\.(?:properties|css|scss|less|ini|toml|env|sh|md|txt|html|js|py|lua|sql)$/i;

/**
 * The same changes, with `inside` added to each string that holds YAML or JSON on both sides.
 * Never call it for a sensitive object: the keys inside a secret are secret too.
 */
export function lookInside(changes: readonly Change[]): Change[] {
  return changes.map((change) => {
    const { before, after } = change;
    if (typeof before !== 'string' || typeof after !== 'string') return change;
    const name = String(change.path.findLast((step) => typeof step === 'string'));
    const old = OTHER_FILE.test(name) ? undefined : documentsIn(before);
    const now = old && documentsIn(after);
    if (!old || !now) return change;
    const found = documentChanges(old, now);
    if (!explainsAll(found, before, after)) return change;
    const format = isJson(before) && isJson(after) ? 'json' : 'yaml';
    // Text that merely parses as YAML may be anything, and what looks like a comment may be `#fff` or `#alerts`.
    const isKnown = format === 'json' || YAML_FILE.test(name) || HELM_VALUES.test(change.field);
    if (!isKnown && (!found.length || commentsOf(before) !== commentsOf(after))) return change;
    // Aliases can repeat a string that itself has aliases, which would multiply the work at each level.
    const hasGrown = textLength(found) > textLength([change]);
    return { ...change, inside: { format, changes: hasGrown ? found : lookInside(found) } };
  });
}

function isJson(text: string): boolean {
  try {
    return JSON_START.test(text) && typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function commentsOf(text: string): string {
  return (text.match(/(?<!\S)#.*/g) ?? []).join('\n');
}

function documentChanges(old: readonly Json[], now: readonly Json[]): Change[] {
  return old.length === 1 && now.length === 1
    ? changesBetween(old[0], now[0], undefined)
    : changesBetween(old, now, undefined);
}

/**
 * Whether `found` has every textual change. Kubernetes reads `1.10` as `1.1` and `NO` as `off`, and takes the last value
 * of a repeated key. Other parsers may not.
 */
function explainsAll(found: readonly Change[], before: string, after: string): boolean {
  const fields = new Set(found.map(({ field }) => field));
  const filled = (documents: readonly Json[]): Json[] => documents.filter((document) => document !== null);
  try {
    const [old, now] = [loadLastAsText(before), loadLastAsText(after)];
    return (
      equal(old.overridden, now.overridden) &&
      documentChanges(filled(old.documents), filled(now.documents)).every(({ field }) => fields.has(field))
    );
  } catch (error) {
    if (error instanceof YAMLException) return false;
    throw error;
  }
}

function textLength(changes: readonly Change[]): number {
  const lengthOf = (side: Json | undefined): number => (typeof side === 'string' ? side.length : 0);
  return changes.reduce((sum, { before, after }) => sum + lengthOf(before) + lengthOf(after), 0);
}

/** The documents of a text, if they are all maps or lists. */
function documentsIn(text: string): Json[] | undefined {
  // One line such as "note: see below" is more likely a sentence than a map.
  if (!text.includes('\n') && !JSON_START.test(text)) return undefined;
  try {
    const values = parseDataDocuments(text, '').map(({ value }) => value);
    return values.length && values.every((value) => typeof value === 'object') ? values : undefined;
  } catch (error) {
    if (error instanceof FieldwiseError) return undefined;
    throw error;
  }
}
