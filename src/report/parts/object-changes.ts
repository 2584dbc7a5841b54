// All the changes of one object. A long list is condensed: every change stays, in fewer lines.
import { formatPath } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { type Json, isEmpty, isList, isMap, stringAt } from '../../model/object/value.ts';
import { count } from '../../model/text/words.ts';
import type { PlannedChange } from '../../workflows/plan/result.ts';
import { changeLines, flow, headLine, viewOf } from './changes.ts';
import type { Item } from './digest.ts';
import { type Line, indent, line, verbatim } from './lines.ts';
import { filled, joinPlaces } from './places.ts';
import { ORIGINS } from './plan-words.ts';
import { isSchemaChange, schemaLines } from './schema-changes.ts';
import { markedRows, wordDiff } from './word-diff.ts';

export interface Detail {
  /** Gives each change by itself, and the contents of new objects. */
  readonly full?: boolean;
}

/** An object's changes are condensed if they take more lines than this. */
const MAX_PLAIN_LINES = 40;
/** In a string's JSON, which programs write, a value with more characters than this is told by its parts' names. */
const MAX_VALUE = 1500;
const NAME_KEYS = ['name', 'title', 'alert', 'record', 'job_name'];

export function objectChangeLines(kind: string, changes: readonly PlannedChange[], { full }: Detail = {}): Line[] {
  if (full) return changes.flatMap(plainLines);
  const isCrd = kind === 'CustomResourceDefinition';
  const others = isCrd ? changes.filter((change) => !isSchemaChange(change)) : changes;
  const plain = others.flatMap(plainLines);
  const lines = plain.length > MAX_PLAIN_LINES ? condensed(others, false) : plain;
  return isCrd ? [...lines, ...schemaLines(changes.filter(isSchemaChange))] : lines;
}

/** The contents of a new object, which text gives only in full. */
export function contentLines({ contents }: Pick<Item, 'contents'>, { full }: Detail): Line[] {
  const rows = full && contents ? contents().replace(/\n$/, '').split('\n') : [];
  return rows.map((text) => verbatim(`+ ${text}`, 'added'));
}

function plainLines(change: PlannedChange): Line[] {
  return [...changeLines(change), ...originLines(change)];
}

function originLines({ origin = 'manifest' }: PlannedChange): Line[] {
  return ORIGINS[origin] ? [line(`    (${ORIGINS[origin]})`, 'faint')] : [];
}

/** An edit that is made in several places is given once, with all of those places. */
function condensed(changes: readonly PlannedChange[], inJson: boolean): Line[] {
  return [...groupBy(changes, (change) => editOf(change) ?? change).values()].flatMap((same) => {
    const first = same[0] as PlannedChange;
    if (same.length === 1) return [...shortLines(first, inJson), ...originLines(first)];
    const [place, ...others] = joinPlaces(same.map(({ path }) => path.map((step) => formatPath([step]))));
    const isExample = same.some(({ after }) => typeof after === 'string' && after !== first.after);
    const field = `${place}${isExample ? ` (one edit in ${same.length} texts; the first)` : ''}`;
    const also = others.length ? filled('the same at', others).map((text) => verbatim(text, 'changed')) : [];
    const each = {
      ...line(`each of the ${same.length}`, 'faint'),
      more: () => same.flatMap(changeLines),
      pageOnly: true,
    };
    return [
      ...shortLines({ ...first, field, within: undefined }, inJson),
      ...indent([...also, each], '    '),
      ...originLines(first),
    ];
  });
}

/** What makes two changes the same edit. Undefined for a change that stands alone. */
function editOf({ type, path, before, after, flag, inside, immutable, origin }: PlannedChange): string | undefined {
  if (flag !== undefined || inside || type === 'reordered') return undefined;
  const isText = typeof before === 'string' && typeof after === 'string' && before.includes(' ');
  const words = isText ? wordDiff(before, after)?.filter(({ removed, added }) => removed || added) : undefined;
  const edit = words?.map(({ removed, added }) => [removed, added]) ?? [before ?? null, after ?? null];
  const key = path.findLast((step) => typeof step === 'string') ?? '';
  return canonicalJson([type, key, edit, !!immutable, origin ?? '']);
}

function shortLines(change: PlannedChange, inJson: boolean): Line[] {
  const { inner, rows } = viewOf(change);
  if (inner.length) return [headLine(change), ...indent(condensed(inner, change.inside?.format === 'json'), '    ')];
  const lines = changeLines(change);
  const texts = lines.length > 1 ? shortTexts(change, rows, inJson) : undefined;
  return texts?.map((one) => ({ ...one, change })) ?? lines;
}

/** A map or list in flow style, or the edited lines of a text without those around them. */
function shortTexts(change: PlannedChange, rows: readonly Line[], inJson: boolean): Line[] | undefined {
  const { type, before, after } = change;
  const [head, value] = [headLine(change, noteOnLastLine(change)), before ?? after];
  if (type === 'changed' && typeof before === 'string' && typeof after === 'string') {
    const edited = markedRows(rows, 0).filter(({ tone }) => tone !== 'faint');
    const [only] = edited;
    const gap = before.trim().includes('\n') ? '…' : '';
    if (edited.length === 1 && only?.tone === 'changed')
      return [{ ...head, text: `${head.text} ${gap}${only.text.slice(2).trimStart()}${gap}` }];
    return only && [head, ...indent(edited, '    ')];
  }
  if ((type !== 'added' && type !== 'removed') || !(isMap(value) || isList(value)) || isEmpty(value)) return undefined;
  const whole = flow(value);
  // A script or a query is hard to read with its line breaks escaped.
  if (!inJson && whole.includes('\\n')) return undefined;
  const texts =
    inJson && whole.length > MAX_VALUE
      ? filled(`${head.text} ${count(rows.length, 'line')} (--full shows them), with`, namesIn(value))
      : filled(head.text, whole.split(/, (?=[\w"{-]+[^\s,]*: )/));
  return texts.map((text) => verbatim(text, head.tone));
}

function noteOnLastLine({ before, after }: PlannedChange): string {
  if (typeof before !== 'string' || typeof after !== 'string' || before.endsWith('\n') === after.endsWith('\n'))
    return '';
  return `(${after.endsWith('\n') ? 'gains' : 'loses'} the line break at its end)`;
}

/** The keys of a map, or the names of a list's items. */
function namesIn(value: Json): string[] {
  if (!isList(value)) return Object.keys(isMap(value) ? value : {});
  const names = value.flatMap((item) => NAME_KEYS.map((key) => stringAt(item, key)).find(Boolean) ?? []);
  const unnamed = value.length - names.length;
  return [...names.map(flow), ...(unnamed ? [count(unnamed, 'unnamed item')] : [])];
}
