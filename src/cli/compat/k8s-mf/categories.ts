import { NEVER_OWNED } from '../../../model/apiserver/ownership/resolve.ts';
import { type Entry, fieldsOf, withoutEntries } from '../../../model/fields/entries.ts';
import { type FieldSet, difference, isNone, leaves, setOf, subset } from '../../../model/fields/field-set.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import type { Json, JsonMap } from '../../../model/object/value.ts';
import type { Type } from '../../../model/schema/type.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import { placeOf } from '../../../workflows/ownership/subject/places.ts';
import { print } from '../../terminal.ts';
import { CATEGORY_NAMES, classify } from './classify.ts';
import { type ReadingFlags, readObject } from './input.ts';
import { fail, printLines, refOf, structJson } from './output.ts';

interface Flags extends ReadingFlags {
  readonly byManager?: boolean;
  readonly category?: string;
}

const bytewise = (left: string, right: string): number => Buffer.compare(Buffer.from(left), Buffer.from(right));

function pathsOf(set: FieldSet): string[] {
  return leaves(set)
    .map((keys) => placeOf(keys).field)
    .sort(bytewise);
}

/** What k8s-mf calls defaults: the fields that no entry has. */
export function unownedIn(object: JsonMap, type: Type, entries: readonly Entry[]): FieldSet {
  const owned = fieldsOf(entries);
  return setOf(leaves(claimsOf(withoutEntries(object), type)).filter((keys) => isNone(subset(owned, keys))));
}

export async function categories(flags: Flags, words: readonly string[]): Promise<void> {
  const { output, byManager, category: only } = flags;
  if (!['', 'text', 'tree', 'json', 'yaml'].includes(output)) fail(`unknown output format "${output}"`);
  const { object, type, entries } = await readObject(flags, words);
  const sorted = entries.toSorted((left, right) => bytewise(left.manager, right.manager));
  const groups = CATEGORY_NAMES.filter((name) => !only || name === only)
    .map((name) => ({ name, members: sorted.filter((entry) => classify(entry).category === name) }))
    .filter(({ members }) => members.length);
  const claims = sorted.flatMap(({ manager, fields }) => pathsOf(fields).map((path) => ({ manager, path })));
  const coOwnedFields = [...groupBy(claims, ({ path }) => path)]
    .filter(([, owners]) => owners.length > 1)
    .map(([path, owners]) => ({ path, managers: owners.map(({ manager }) => manager) }))
    .sort((left, right) => bytewise(left.path, right.path));
  const defaultFields = pathsOf(difference(unownedIn(object, type, entries), NEVER_OWNED));

  if (output === 'json' || output === 'yaml') {
    const blocks = groups.map(({ name, members }) => blockData(name, members));
    const listed = only && !blocks.length ? null : blocks;
    const report = { resource: refOf(object), categories: listed, defaultFields, coOwnedFields };
    return print(output === 'json' ? `${structJson(report, 2)}\n` : formatYaml(report));
  }
  const section = (title: string, lines: readonly string[]): string[] => (lines.length ? ['', title, ...lines] : []);
  printLines([
    `Resource: ${refOf(object)}`,
    ...(groups.length ? [] : ['', 'No managed fields found.']),
    ...groups.flatMap(({ name, members }) => blockLines(name, members, byManager)),
    ...section(
      'CO-OWNED FIELDS (owned by more than one manager — likely apply conflicts):',
      coOwnedFields.map(({ path, managers }) => `  ${path}  <-  ${managers.join(', ')}`),
    ),
    ...section(
      'DEFAULT FIELDS (present on the object but owned by no manager — API-server defaults):',
      defaultFields.map((path) => `  ${path}`),
    ),
  ]);
}

function blockData(category: string, members: readonly Entry[]): Json {
  const paths = (set: FieldSet): Json => (isNone(set) ? null : pathsOf(set));
  const managers = members.map((entry) => {
    const { manager, operation, subresource, fields } = entry;
    const { display, heuristic } = classify(entry);
    const optional = { ...(subresource && { subresource }), ...(heuristic && { heuristic }) };
    return { manager, display, category, operation, ...optional, paths: paths(fields) };
  });
  return { category, managers, paths: paths(fieldsOf(members)) };
}

function blockLines(category: string, members: readonly Entry[], byManager: boolean | undefined): string[] {
  const names = members.map((entry) => {
    const { display, heuristic } = classify(entry);
    return `${entry.manager}${display === entry.manager ? '' : ` (${display})`}${heuristic ? ' [guessed]' : ''}`;
  });
  const list = (set: FieldSet, head: (amount: number) => string): string[] => {
    const paths = pathsOf(set);
    return [`  ${head(paths.length)}`, ...paths.map((path) => `    ${path}`)];
  };
  const body = byManager
    ? members.flatMap(({ manager, operation, subresource, fields }) =>
        list(fields, (n) => `${manager} (op=${operation})${subresource ? ` [${subresource}]` : ''} — ${n} field(s)`),
      )
    : list(fieldsOf(members), (n) => `${n} field(s):`);
  return ['', `${category.toUpperCase()} — ${members.length} manager(s): ${names.join(', ')}`, ...body];
}
