// `format.dns1123Label().validate(name)` and its kin. Rules put the complaints in messages, so they are the server's.
import { hasFormat } from '../../schema/string-formats.ts';
import { spend } from '../budget.ts';
import { STRING, listType, objectType, optionalType } from '../types.ts';
import { CelList, type Failure, NONE, NO_OVERLOAD, Opaque, Optional, type Value, sizeOf } from '../values.ts';
import { type Overload, func, matching, method, reading } from './overload.ts';

const FORMAT = objectType('kubernetes.NamedFormat');

type Complaints = (text: string) => readonly string[];

class NamedFormat extends Opaque {
  readonly type = FORMAT;
  readonly complaints: Complaints;
  /** The length of the pattern that the server charges for. */
  readonly patternSize: number;

  constructor(complaints: Complaints, patternSize: number) {
    super();
    this.complaints = complaints;
    this.patternSize = patternSize;
  }

  equals(other: Value): boolean | Failure {
    return other instanceof NamedFormat ? this === other : NO_OVERLOAD;
  }
}

const tooLong = (text: string, most: number): string[] =>
  new TextEncoder().encode(text).length > most ? [`must be no more than ${most} characters`] : [];

function patterned(pattern: string, most: number, wanted: string, examples: readonly string[]): Complaints {
  const regex = new RegExp(`^(?:${pattern})$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  const complaint = `${wanted} (e.g. ${shown}regex used for validation is '${pattern}')`;
  return (text) => {
    // At worst, these patterns take quadratic time in JavaScript's engine.
    spend(text.length ** 2 / 1000);
    return [...tooLong(text, most), ...(regex.test(text) ? [] : [complaint])];
  };
}

const WORD = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const LOWER_CASE = 'must consist of lower case alphanumeric characters';
const ENDS = 'and must start and end with an alphanumeric character';
const NAME_WANTED = `consist of alphanumeric characters, '-', '_' or '.', ${ENDS}`;

const subdomain = patterned(
  `${WORD}(\\.${WORD})*`,
  253,
  `a lowercase RFC 1123 subdomain ${LOWER_CASE}, '-' or '.', ${ENDS}`,
  ['example.com'],
);
const plainLabel = patterned(WORD, 63, `a lowercase RFC 1123 label ${LOWER_CASE} or '-', ${ENDS}`, [
  'my-name',
  '123-abc',
]);
const label: Complaints = (text) =>
  text.includes('.') && hasFormat(text, 'k8s-long-name')
    ? [...tooLong(text, 63), 'must not contain dots']
    : plainLabel(text);
const serviceLabel = patterned(
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  63,
  `a DNS-1035 label ${LOWER_CASE} or '-', start with an alphabetic character, and end with an alphanumeric character`,
  ['my-name', 'abc-123'],
);
const labelValue = patterned(`(${NAME})?`, 63, `a valid label must be an empty string or ${NAME_WANTED}`, [
  'MyValue',
  'my_value',
  '12345',
]);
const namePart = patterned(NAME, 63, `must ${NAME_WANTED}`, ['MyName', 'my.name', '123-abc']);

function qualifiedName(text: string): readonly string[] {
  const [name = '', prefix, ...more] = text.split('/').reverse();
  if (more.length)
    return [
      `a qualified name ${namePart('/').join('')} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  const ofPrefix = prefix === undefined ? [] : prefix ? subdomain(prefix) : ['must be non-empty'];
  const ofName = [...(name ? [] : ['must be non-empty']), ...namePart(name)];
  return [...ofPrefix.map((one) => `prefix part ${one}`), ...ofName.map((one) => `name part ${one}`)];
}

/** The start of a generated name may end in a dash. The server overwrites that, and the character before it. */
function asPrefix(complaints: Complaints): Complaints {
  return (text) => complaints(text.replace(/.-$/s, 'a'));
}

function schemaFormat(name: string, complaint: string): Complaints {
  return (text) => (hasFormat(text, name) ? [] : [complaint]);
}

const FORMATS: ReadonlyMap<string, NamedFormat> = new Map([
  ['dns1123Label', new NamedFormat(label, 30)],
  ['dns1123Subdomain', new NamedFormat(subdomain, 60)],
  ['dns1035Label', new NamedFormat(serviceLabel, 30)],
  ['dns1123LabelPrefix', new NamedFormat(asPrefix(label), 30)],
  ['dns1123SubdomainPrefix', new NamedFormat(asPrefix(subdomain), 60)],
  ['dns1035LabelPrefix', new NamedFormat(asPrefix(serviceLabel), 30)],
  ['qualifiedName', new NamedFormat(qualifiedName, 60)],
  ['labelValue', new NamedFormat(labelValue, 40)],
  ['uri', new NamedFormat(schemaFormat('uri', 'invalid URI for request'), 1103)],
  ['uuid', new NamedFormat(schemaFormat('uuid', 'does not match the UUID format'), 70)],
  ['byte', new NamedFormat(schemaFormat('byte', 'invalid base64'), 84)],
  ['date', new NamedFormat(schemaFormat('date', 'invalid date'), 71)],
  ['datetime', new NamedFormat(schemaFormat('datetime', 'invalid datetime'), 71)],
]);

function validate(format: NamedFormat, text: string): Value {
  const complaints = format.complaints(text);
  return complaints.length ? new Optional(new CelList(complaints)) : NONE;
}

export const NAMED_FORMAT_FUNCTIONS: readonly Overload[] = [
  ...Array.from(FORMATS, ([name, format]) => func(`format.${name}`, [], FORMAT, () => format)),
  func('format.named', [STRING], optionalType(FORMAT), (name: string) => new Optional(FORMATS.get(name))),
  method('validate', [FORMAT, STRING], optionalType(listType(STRING)), validate, {
    pricedByName: true,
    cost: ([format, text]) => (format instanceof NamedFormat ? matching(sizeOf(text), format.patternSize) : 1),
    estimate: (_format, text) => ({ cost: reading(text.size.max) * 32 }),
  }),
];
