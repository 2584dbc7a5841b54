// The errors and conflicts of a request, each at its line in the manifest.
import { type Notice, describeNotice } from '../model/errors/errors.ts';
import { canonicalJson } from '../model/object/json-text.ts';
import { parseQuantity } from '../model/object/quantity.ts';
import { type Json, type JsonList, isList, isMap } from '../model/object/value.ts';
import { type Document, type Location, parseDocuments } from '../model/yaml/read.ts';
import { inline } from '../report/parts/changes.ts';
import { describeOwner } from '../report/parts/ownership-words.ts';
import { type PlannedConflict, type PlannedObject, podRefusals } from '../workflows/plan/result.ts';
import type { Exchange } from './cluster.ts';
import { FILE } from './request.ts';

export interface Problem {
  readonly line: number;
  readonly message: string;
  readonly details?: readonly string[];
}

/** The problems of each object, in the order of `results`. */
export function problemsOf({ request, results }: Exchange): Problem[][] {
  const documents = parseDocuments(request.manifest, FILE);
  return results.map((result) => {
    // An item of a List is not a document, and has all its problems at its first line.
    const document = documents.find(({ source }) => source.line === result.source.line);
    const lineOf = (field = ''): number => (document ? lineOfField(document, field) : result.source.line);
    const problem = (lead: string) => (notice: Notice) => ({
      line: lineOf(notice.field),
      message: lead + describeNotice(notice),
    });
    return [
      ...result.errors.map(problem('')),
      ...podRefusals(result).map(problem('Its pods are refused: ')),
      ...result.conflicts.map((conflict) => ({
        line: lineOf(conflict.field),
        message: `${conflict.field} is owned by ${describeOwner(conflict)}`,
        details: conflictDetails(conflict, result),
      })),
    ];
  });
}

function conflictDetails(conflict: PlannedConflict, result: PlannedObject): string[] {
  if (conflict.live === undefined) return [];
  const [live, desired] = [inline(conflict.live), inline(conflict.desired)];
  const values = `The live value is ${live}, and the manifest has ${desired}.`;
  if (!isSameAmount(conflict, result)) return [values];
  return [
    values,
    `They are the same amount, but the server looks for conflicts before it converts ${desired} to its stored form. Write ${live} to share the field.`,
  ];
}

/** Text that only looks like an amount, as in a ConfigMap, is told apart by the fact that forcing it changes the value. */
function isSameAmount({ field, live, desired }: PlannedConflict, { waysOut = [] }: PlannedObject): boolean {
  const [stored, sent] = [live, desired].map((value) =>
    typeof value === 'string' || typeof value === 'number' ? parseQuantity(String(value))?.nanos : undefined,
  );
  const forced = waysOut.find(({ way, outcome }) => way === 'force' && outcome === 'accepted');
  const isKept = !!forced && forced.changes.every((change) => change.field !== field || change.type === 'equivalent');
  return stored !== undefined && stored === sent && isKept;
}

const lineOfField = ({ value, lineOf }: Document, field: string): number => lineOf(locate(value, field));

/** A list's step in a field's name: `[2]`, `[name="web"]` or `[="value"]`. */
const ITEM = /^\[((?:"(?:\\.|[^"\\])*"|[^\]"])*)\]/;

/** Follows a field's name into a value, as far as the value has it. A key may contain dots, so the longest one wins. */
function locate(value: Json | undefined, field: string): Location {
  if (isMap(value)) {
    const [key] = Object.keys(value)
      .filter((one) => field.startsWith(`.${one}`) && /^(?:$|[.[])/.test(field.slice(one.length + 1)))
      .sort((left, right) => right.length - left.length);
    return key === undefined ? [] : [key, ...locate(value[key], field.slice(key.length + 1))];
  }
  const [step, selector = ''] = ITEM.exec(field) ?? [];
  if (!step || !isList(value)) return [];
  const index = /^\d+$/.test(selector) ? Number(selector) : indexOfItem(value, selector);
  return index < 0 ? [] : [index, ...locate(value[index], field.slice(step.length))];
}

/** The item with the most of the selector's keys. A manifest may leave out one that has a default, such as protocol. */
function indexOfItem(list: JsonList, selector: string): number {
  const matches = list.map((item) => {
    const entries = isMap(item) ? Object.entries(item) : [['', item] as const];
    return entries.filter(([key, value]) => `,${selector},`.includes(`,${key}=${canonicalJson(value)},`)).length;
  });
  return matches.indexOf(matches.reduce((most, one) => Math.max(most, one), 1));
}
