import { FieldwiseError } from '../errors/errors.ts';
import type { Holding } from './value-index.ts';
import { type Json, type JsonMap, listAt, mapAt, own, stringAt } from './value.ts';

const KEY = String.raw`[\w./-]+`;
const TERM = new RegExp(
  String.raw`^(?:(?<not>!)?\s*(?<bare>${KEY})|(?<key>${KEY})(?:\s*(?<sign>==?|!=|<|>)\s*(?<value>[\w.-]*)|\s+(?<word>in|notin)\s*\((?<values>[\w.,\s-]*)\)))$`,
);
const OPERATORS: Readonly<Record<string, string>> = { '!=': 'NotIn', notin: 'NotIn', '<': 'Lt', '>': 'Gt' };

/** Parses a selector as `-l` takes it, such as `app=web,tier in (a,b)`, into a LabelSelector. */
export function parseSelector(text: string): JsonMap {
  const terms = text.trim() ? text.split(/,(?![^(]*\))/) : [];
  const matchExpressions = terms.map((term): JsonMap => {
    const { not, bare, key, sign, value, word, values } = TERM.exec(term.trim())?.groups ?? {};
    if (bare) return { key: bare, operator: not ? 'DoesNotExist' : 'Exists' };
    if (!key) {
      throw new FieldwiseError('INVALID_SELECTOR', `"${text}" is not a label selector`, {
        hint: "Write it as kubectl takes it, such as app=web,tier!=db or 'env in (dev,test)'.",
      });
    }
    const listed = (value ?? values ?? '').split(',').map((one) => one.trim());
    return { key, operator: OPERATORS[sign ?? word ?? ''] ?? 'In', values: listed };
  });
  return { matchExpressions };
}

/** Whether an object has the labels that a selector asks for. An empty selector selects everything. */
export function selects(selector: Json | undefined, object: JsonMap): boolean {
  const labels = mapAt(object, 'metadata', 'labels');
  return (
    Object.entries(mapAt(selector, 'matchLabels')).every(([key, value]) => own(labels, key) === value) &&
    listAt(selector, 'matchExpressions').every((term) => holds(term, own(labels, stringAt(term, 'key'))))
  );
}

/** Of the objects that `find` gives for each single value that a parsed selector asks for, the fewest. */
export function candidatesFor(
  selector: JsonMap,
  find: (holding: Holding) => readonly JsonMap[],
): readonly JsonMap[] | undefined {
  return listAt(selector, 'matchExpressions')
    .filter((term) => stringAt(term, 'operator') === 'In' && listAt(term, 'values').length === 1)
    .map((term) => {
      const key = stringAt(term, 'key');
      const valuesOf = (object: JsonMap): Json[] => [own(mapAt(object, 'metadata', 'labels'), key) ?? null];
      return find({ by: `label ${key}`, valuesOf, value: listAt(term, 'values')[0] as Json });
    })
    .sort((left, right) => left.length - right.length)[0];
}

function holds(term: Json, label: Json | undefined): boolean {
  const values = listAt(term, 'values');
  const excess = /^-?\d+$/.test(stringAt(label)) ? Number(label) - Number(values[0]) : NaN;
  switch (stringAt(term, 'operator')) {
    case 'In':
      return label !== undefined && values.includes(label);
    case 'NotIn':
      return label === undefined || !values.includes(label);
    case 'Exists':
      return label !== undefined;
    case 'DoesNotExist':
      return label === undefined;
    case 'Lt':
      return excess < 0;
    case 'Gt':
      return excess > 0;
    default:
      return false;
  }
}
