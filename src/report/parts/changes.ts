import { structuredPatch } from 'diff';
import { type Step, formatPath } from '../../model/fields/path.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type Json, isEmpty, isList, isMap, omit } from '../../model/object/value.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import { flagOf, isCommandLine } from '../../workflows/diff/changes/align.ts';
import type { Change } from '../../workflows/diff/changes/changes.ts';
import { type Line, type Tone, indent, line, verbatim } from './lines.ts';
import { spellOut } from './printable.ts';
import { markedRows } from './word-diff.ts';

const INLINE_WIDTH = 60;
const ITEM_WIDTH = 110;
/** In a longer line, the words that changed are marked. */
export const LONG_LINE = 60;
/** A line diff takes quadratic time in the number of changed lines, so it gives up past this many. */
const MAX_CHANGED_LINES = 2000;

/** These look like a space or like nothing, so two values would seem equal. */
const INVISIBLE = /[\u00a0\u00ad\u200b\u2060\ufeff]/g;

/** A value on one line. A string is quoted wherever it could be taken for something else. */
export function inline(value: Json | undefined): string {
  if (value === undefined) return '(none)';
  if (typeof value !== 'string') return formatJson(value);
  const plain =
    /^(?:--?)?[\w./*][^\s"']*(?: [^\s"']+)*$/.test(value) &&
    (value.startsWith('*** ') || value === '***' || isPlain(value));
  return plain && value.search(INVISIBLE) < 0 ? value : formatJson(value).replace(INVISIBLE, spellOut);
}

function isPlain(text: string): boolean {
  return text.length > 40 || formatYaml(text) === `${text}\n`;
}

function isBlock(value: Json | undefined): boolean {
  return typeof value === 'string'
    ? value.includes('\n')
    : typeof value === 'object' && value !== null && !isEmpty(value);
}

function blockLines(value: Json, sign: string, tone: Tone): Line[] {
  const text = typeof value === 'string' && isBlock(value) ? value : isBlock(value) ? formatYaml(value) : inline(value);
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((one) => line(`${sign}${one}`, tone));
}

/** What a change shows below its field: either the changes inside it, or its values as signed lines. */
interface ChangeView {
  readonly inner: readonly Change[];
  readonly rows: readonly Line[];
}

export function viewOf(change: Change): ChangeView {
  const inner = change.inside?.changes ?? [];
  return { inner, rows: inner.length ? [] : rowsOf(change) };
}

function rowsOf(change: Change): Line[] {
  const { type, path, before, after } = change;
  const both = (old: string, now: string): Line[] => [line(`- ${old}`, 'removed'), line(`+ ${now}`, 'added')];
  if (type === 'reordered') return both(order(before, isCommandLine(path)), order(after, isCommandLine(path)));
  if (typeof before === 'string' && typeof after === 'string') {
    if (isBlock(before) || isBlock(after)) return lineDiff(before, after);
    // Quotes would only get in the way of reading two long strings against each other.
    if (before && after && !oneLiner(change)) return both(before, after);
  }
  const side = (value: Json | undefined, sign: string, tone: Tone): Line[] =>
    value === undefined ? [] : blockLines(value, sign, tone);
  return [...side(before, '- ', 'removed'), ...side(after, '+ ', 'added')];
}

/** Where a change is. */
export function fieldOf(change: Change): string {
  return placeOf(change) + (change.within ? ` (in ${change.within})` : '');
}

/** What to say of a change beside its values. */
export function noteOn({ type, inside }: Change): string {
  const format = inside?.format.toUpperCase();
  if (inside)
    return inside.changes.length ? `in its ${format}` : `the same ${format} data; only its layout or comments differ`;
  if (type === 'reordered') return 'the order changes';
  return type === 'equivalent' ? '(the same amount, spelt differently)' : '';
}

/** A change as lines: a sign, the field, and its values. */
export function changeLines(change: Change): Line[] {
  const brief = oneLiner(change);
  if (brief) return [{ ...headLine(change, brief), change }];
  const { inner, rows } = viewOf(change);
  const below = indent([...inner.flatMap(changeLines), ...markedRows(rows, LONG_LINE)], '    ');
  return [headLine(change), ...below].map((one) => ({ ...one, change, verbatim: true }));
}

/** The first line of a change. */
export function headLine(change: Change, values = ''): Line {
  const { type, immutable } = change;
  const [sign, tone] = type === 'added' ? ['+', type] : type === 'removed' ? ['-', type] : (['~', 'changed'] as const);
  const words = [`${sign} ${fieldOf(change)}:`, values, noteOn(change), immutable && '(immutable)'];
  return verbatim(words.filter(Boolean).join(' '), tone);
}

/** The values of a change, if they fit beside its field. */
function oneLiner({ type, path, before, after, inside }: Change): string | undefined {
  if (type === 'added' || type === 'removed') {
    const value = (type === 'added' ? after : before) ?? null;
    return isBlock(value) ? itemOnOneLine(value, path.at(-1)) : inline(value);
  }
  if (inside || isBlock(before) || isBlock(after)) return undefined;
  const [old, now] = [inline(before), inline(after)];
  return old.length <= INLINE_WIDTH && now.length <= INLINE_WIDTH ? `${old} -> ${now}` : undefined;
}

/** A small list item in YAML's flow style, less the keys that its field already shows. */
function itemOnOneLine(item: Json, step: Step | undefined): string | undefined {
  if (!isMap(item) || step === undefined || typeof step === 'string') return undefined;
  const text = flow(isMap(step) ? omit(item, ...Object.keys(step)) : item);
  return text.length <= ITEM_WIDTH && !text.includes('\\n') ? text : undefined;
}

/** A value in YAML's flow style. */
export function flow(value: Json): string {
  if (isList(value)) return `[${value.map(flow).join(', ')}]`;
  if (!isMap(value)) return typeof value === 'string' && /[,[\]{}]/.test(value) ? formatJson(value) : inline(value);
  const entries = Object.keys(value).sort();
  return `{${entries.map((key) => `${flow(key)}: ${flow(value[key] ?? null)}`).join(', ')}}`;
}

/** A word of a command line is known by its flag, not by its index. */
function placeOf({ field, path, flag, before, after }: Change): string {
  if (flag === undefined) return field || '(the whole document)';
  const word = before ?? after;
  const list = formatPath(path.slice(0, -1));
  return typeof word === 'string' && flagOf(word) ? list : `${list} after ${flag}`;
}

function order(items: Json | undefined, byFlag: boolean): string {
  const name = (item: Json): string => {
    if (byFlag && typeof item === 'string') return flagOf(item) ?? inline(item);
    const values = isMap(item) ? Object.values(item) : [item];
    return values.length === 1 || !isMap(item) ? inline(values[0]) : formatPath([item]);
  };
  return (isList(items) ? items : []).map(name).join(', ');
}

/** The lines that differ between two texts, with a few around them. */
export function lineDiff(before: string, after: string): Line[] {
  const patch = structuredPatch('', '', before, after, undefined, undefined, {
    context: 2,
    maxEditLength: MAX_CHANGED_LINES,
  });
  if (!patch) return [line(`more than ${MAX_CHANGED_LINES} lines differ; -o json has both texts`, 'faint')];
  return patch.hunks.flatMap(({ newStart, lines }) => [
    line(`@ line ${newStart}`, 'faint'),
    ...lines.map((text) => {
      const tone = text.startsWith('+') ? 'added' : text.startsWith('-') ? 'removed' : 'faint';
      return verbatim(text.startsWith('\\') ? '  (no line break at the end)' : `${text[0]} ${text.slice(1)}`, tone);
    }),
  ]);
}
