import { namesOf } from '../../model/fields/entries.ts';
import { pointerStep } from '../../model/fields/pointer.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { type Json, isList, isMap } from '../../model/object/value.ts';
import { remembering } from '../../model/text/remembering.ts';
import { count, listOf } from '../../model/text/words.ts';
import { compareKeys, entryLines, yamlLines } from '../../model/yaml/write.ts';
import type { Blamed, BlamedField } from '../../workflows/ownership/blame.ts';
import type { Manager } from '../../workflows/ownership/subject/subject.ts';
import type { BlameReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
import { caveatNotes } from '../parts/notices.ts';
import { CATEGORY_WORDS, ORIGIN_WORDS, age, describeApplied, describeManager } from '../parts/ownership-words.ts';

export interface BlameView {
  readonly by: 'line' | 'manager' | 'category';
  /** The time that ages are counted to, in milliseconds. */
  readonly now: number;
}

interface Row {
  readonly text: string;
  readonly field?: BlamedField;
}

const OBJECTS: Group = { title: 'Objects', level: 'notice' };

export function renderBlameText(report: Redacted<BlameReport>, view: BlameView, paint: Paint = PLAIN): string {
  const blocks = report.objects.flatMap((object) => [
    [line(`${label(object)} ${describeApplied(object.applied)}`, 'heading'), ...indent(legend(object, view))],
    ...body(object, view),
  ]);
  return joinBlocks([...blocks, caveatNotes(report.caveats)], paint);
}

export function digestBlame({ objects, caveats }: Redacted<BlameReport>, view: BlameView): Digest {
  const items = objects.map((object) => ({
    group: OBJECTS,
    subject: label(object),
    verdict: describeApplied(object.applied),
    lines: [...legend(object, view), ...body(object, view).flatMap((block) => [line(''), ...block])],
  }));
  const summary = `Who owns each field of ${count(objects.length, 'object')}.`;
  return {
    title: 'fieldwise blame',
    summary,
    groups: [OBJECTS],
    hasOwnedLines: true,
    items,
    notes: caveatNotes(caveats),
  };
}

function legend({ managers, caveats }: Blamed, { by, now }: BlameView): Line[] {
  const listed = by === 'manager' ? [] : managers;
  return [
    ...listed.map((one) => ({ text: describeManager(one, now), owners: [one.manager] })),
    ...caveatNotes(caveats),
  ];
}

function body(object: Blamed, { by, now }: BlameView): Line[][] {
  return by === 'line' ? [annotated(object, now)] : grouped(object, by, now);
}

function ownersOf({ owners }: BlamedField, { managers }: Blamed): Manager[] {
  return owners.flatMap((index) => managers[index] ?? []);
}

function annotated(blamed: Blamed, now: number): Line[] {
  const rows = rowsOf(blamed);
  // Most fields of an object have the same owners, so each margin is worked out once.
  const margins = new Map<string, Margin>();
  const marginOf = (field: BlamedField | undefined): Margin => {
    const key = field ? field.origin + field.owners.join() : '';
    const margin = margins.get(key) ?? describeOwners(field, blamed, now);
    margins.set(key, margin);
    return margin;
  };
  const described = rows.map(({ field }) => marginOf(field));
  const width = [...margins.values()].reduce((widest, { who }) => Math.max(widest, who.length), 0);
  const texts = new Map(
    [...margins.values()].map((one) => [one, `${one.who.padEnd(width)} ${one.when.padStart(4)} | `]),
  );
  return rows.map(({ text, field }, index) => {
    const one = described[index] as Margin;
    const { tone, owners, origin } = one;
    const margin = texts.get(one);
    return { text, tone, owners, origin, field: field?.field, verbatim: true, margin };
  });
}

interface Margin extends Pick<Line, 'tone' | 'owners' | 'origin'> {
  readonly who: string;
  readonly when: string;
}

function describeOwners(field: BlamedField | undefined, blamed: Blamed, now: number): Margin {
  const owners = field ? ownersOf(field, blamed) : [];
  const names = owners.map(({ manager, subresource }) => (subresource ? `${manager}/${subresource}` : manager));
  const origin = field && field.origin !== 'owned' ? `(${field.origin})` : undefined;
  const who = origin ?? [...new Set(names)].join(', ');
  const latest = owners.flatMap(({ time }) => time ?? []).sort();
  return { who, when: age(latest.at(-1), now), tone: field && toneOf(field, owners), owners: namesOf(owners), origin };
}

function toneOf({ origin }: BlamedField, owners: readonly Manager[]): Tone | undefined {
  if (origin !== 'owned') return origin === 'unowned' ? 'warning' : 'faint';
  return owners.some(({ category }) => category === 'manual') ? 'changed' : undefined;
}

/** The lines of a key whose value follows on later lines. */
const keyLines = remembering((key) => entryLines(key, {}).map((text) => text.replace(/ \{\}$/, '')));

/** An object as lines of YAML, each with the field that it belongs to. */
function rowsOf({ object, fields }: Blamed): Row[] {
  const byPointer = new Map(fields.map((field) => [field.pointer, field]));
  const rows: Row[] = [];
  /** What stands before the next line in place of its indent: the dashes of the list items that start there. */
  let opening: string | undefined;
  const add = (lines: readonly string[], margin: string, field?: BlamedField): void => {
    lines.forEach((text, index) => rows.push({ text: ((!index && opening) || margin) + text, field }));
    opening = undefined;
  };
  const visit = (value: Json, above: string, margin: string): void => {
    if (isList(value))
      value.forEach((item, index) => {
        const pointer = above + pointerStep(index);
        const field = byPointer.get(pointer);
        if (field) return add(yamlLines([item]), margin, field);
        const [before, start] = [opening, rows.length];
        opening = `${opening ?? margin}- `;
        visit(item, pointer, `${margin}  `);
        if (rows.length === start) opening = before;
      });
    if (!isMap(value)) return;
    for (const key of Object.keys(value).sort(compareKeys)) {
      const child = value[key] as Json;
      const pointer = above + pointerStep(key);
      const field = byPointer.get(pointer);
      add(field ? entryLines(key, child) : keyLines(key), margin, field);
      if (!field) visit(child, pointer, isList(child) ? margin : `${margin}  `);
    }
  };
  visit(object, '', '');
  return rows;
}

function grouped(blamed: Blamed, by: 'manager' | 'category', now: number): Line[][] {
  const titleOf = (manager: Manager): string =>
    by === 'manager' ? describeManager(manager, now) : CATEGORY_WORDS[manager.category];
  const block = (title: string, fields: readonly BlamedField[], own = new Set<Manager>()): Line[] => [
    line(`${title} (${count(fields.length, 'field')})`, 'heading'),
    ...fields.map((field) => {
      const others = ownersOf(field, blamed).filter((one) => !own.has(one));
      const text = `  ${field.field}${others.length ? `  (with ${listOf(others.map((one) => one.manager))})` : ''}`;
      return { text, owners: namesOf(ownersOf(field, blamed)) };
    }),
  ];
  const titles = blamed.managers.map(titleOf);
  const byTitle = groupBy(
    blamed.fields.flatMap((field) =>
      [...new Set(field.owners.map((at) => titles[at]))].map((title) => ({ title, field })),
    ),
    ({ title }) => title,
  );
  const owned = [...groupBy(blamed.managers, titleOf)].map(([title, own]) =>
    block(title, byTitle.get(title)?.map(({ field }) => field) ?? [], new Set(own)),
  );
  const rest = Object.entries(ORIGIN_WORDS).flatMap(([origin, words]) => {
    const fields = blamed.fields.filter((field) => field.origin === origin);
    return fields.length ? [block(`${origin}: ${words}`, fields)] : [];
  });
  return [...owned, ...rest];
}
