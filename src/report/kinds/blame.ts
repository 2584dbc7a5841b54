import { namesOf } from '../../model/fields/entries.ts';
import { pointerOf } from '../../model/fields/pointer.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { type Json, isList, isMap } from '../../model/object/value.ts';
import { count, listOf } from '../../model/text/words.ts';
import { compareKeys, yamlLines } from '../../model/yaml/write.ts';
import type { Blamed, BlamedField } from '../../workflows/ownership/blame.ts';
import type { Manager } from '../../workflows/ownership/subject/subject.ts';
import type { BlameReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { caveatLines } from '../parts/advice.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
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
  return joinBlocks([...blocks, caveatLines(report.caveats)], paint);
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
    notes: caveatLines(caveats),
  };
}

function legend({ managers, caveats }: Blamed, { by, now }: BlameView): Line[] {
  const listed = by === 'manager' ? [] : managers;
  return [
    ...listed.map((one) => ({ text: describeManager(one, now), owners: [one.manager] })),
    ...caveatLines(caveats),
  ];
}

function body(object: Blamed, { by, now }: BlameView): Line[][] {
  return by === 'line' ? [annotated(object, now)] : grouped(object, by, now);
}

function ownersOf({ owners }: BlamedField, { managers }: Blamed): Manager[] {
  return owners.flatMap((index) => managers[index] ?? []);
}

function annotated(blamed: Blamed, now: number): Line[] {
  const fields = new Map(blamed.fields.map((field) => [field.pointer, field]));
  const rows = rowsOf(blamed.object, [], fields).map(({ text, field }) => {
    const owners = field ? ownersOf(field, blamed) : [];
    const names = owners.map(({ manager, subresource }) => (subresource ? `${manager}/${subresource}` : manager));
    const origin = field && field.origin !== 'owned' ? `(${field.origin})` : undefined;
    const who = origin ?? [...new Set(names)].join(', ');
    const latest = owners.flatMap(({ time }) => time ?? []).sort();
    const tone = field && toneOf(field, owners);
    return { text, who, when: age(latest.at(-1), now), tone, owners: namesOf(owners), origin, field: field?.field };
  });
  const width = rows.reduce((widest, { who }) => Math.max(widest, who.length), 0);
  return rows.map(({ who, when, ...row }) => ({
    ...row,
    verbatim: true,
    margin: `${who.padEnd(width)} ${when.padStart(4)} | `,
  }));
}

function toneOf({ origin }: BlamedField, owners: readonly Manager[]): Tone | undefined {
  if (origin !== 'owned') return origin === 'unowned' ? 'warning' : 'faint';
  return owners.some(({ category }) => category === 'manual') ? 'changed' : undefined;
}

/** A map or a list as lines of YAML, each with the field that it belongs to. */
function rowsOf(value: Json, location: readonly (string | number)[], fields: ReadonlyMap<string, BlamedField>): Row[] {
  const lines = (piece: Json, field?: BlamedField): Row[] => yamlLines(piece).map((text) => ({ text, field }));
  if (isList(value)) {
    return value.flatMap((item, index) => {
      const field = fields.get(pointerOf([...location, index]));
      if (field) return lines([item], field);
      return rowsOf(item, [...location, index], fields).map((row, at) => ({
        ...row,
        text: (at ? '  ' : '- ') + row.text,
      }));
    });
  }
  const entries = Object.entries(isMap(value) ? value : {}).sort(([left], [right]) => compareKeys(left, right));
  return entries.flatMap(([key, child]) => {
    const field = fields.get(pointerOf([...location, key]));
    if (field) return lines({ [key]: child }, field);
    const head = lines({ [key]: {} }).map(({ text }) => ({ text: text.replace(/ \{\}$/, '') }));
    const margin = isList(child) ? '' : '  ';
    return [...head, ...rowsOf(child, [...location, key], fields).map((row) => ({ ...row, text: margin + row.text }))];
  });
}

function grouped(blamed: Blamed, by: 'manager' | 'category', now: number): Line[][] {
  const titleOf = (manager: Manager): string =>
    by === 'manager' ? describeManager(manager, now) : CATEGORY_WORDS[manager.category];
  const block = (title: string, fields: readonly BlamedField[], own: readonly Manager[] = []): Line[] => [
    line(`${title} (${count(fields.length, 'field')})`, 'heading'),
    ...fields.map((field) => {
      const others = ownersOf(field, blamed).filter((one) => !own.includes(one));
      const text = `  ${field.field}${others.length ? `  (with ${listOf(others.map((one) => one.manager))})` : ''}`;
      return { text, owners: namesOf(ownersOf(field, blamed)) };
    }),
  ];
  const owned = [...groupBy(blamed.managers, titleOf)].map(([title, own]) => {
    const fields = blamed.fields.filter((field) => ownersOf(field, blamed).some((one) => own.includes(one)));
    return block(title, fields, own);
  });
  const rest = Object.entries(ORIGIN_WORDS).flatMap(([origin, words]) => {
    const fields = blamed.fields.filter((field) => field.origin === origin);
    return fields.length ? [block(`${origin}: ${words}`, fields)] : [];
  });
  return [...owned, ...rest];
}
