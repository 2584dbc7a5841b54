// A CRD's changes, told by what they do to the fields of its custom resources.
import { formatPath } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Json, at, isList, isMap, stringAt } from '../../model/object/value.ts';
import { count } from '../../model/text/words.ts';
import type { Change } from '../../workflows/diff/changes/changes.ts';
import { flow } from './changes.ts';
import { type Line, type Tone, indent, line, verbatim } from './lines.ts';
import { type Place, filled, joinPlaces } from './places.ts';

/** The gravest first. `changed` may make a field stricter or not. */
const EFFECTS = {
  removed: ['-', 'removed'],
  tightened: ['~', 'changed'],
  changed: ['~', 'changed'],
  added: ['+', 'added'],
  loosened: ['~', 'changed'],
} as const satisfies Record<string, readonly [sign: string, tone: Tone]>;

interface Finding {
  readonly effect: keyof typeof EFFECTS | 'description';
  readonly place: Place;
  readonly detail: string;
}

/** The keywords that refuse some values by being there, and those that allow more. */
const LIMITS =
  /^(?:(?:min|max)(?:imum|Length|Items|Properties)|exclusive\w+|multipleOf|pattern|format|enum|required|uniqueItems|allOf|anyOf|oneOf|not|x-kubernetes-validations)$/;
const ALLOWANCES = new Set(['nullable', 'x-kubernetes-preserve-unknown-fields']);
const SCHEMA_DEPTH = ['spec', 'versions', 'VERSION', 'schema', 'openAPIV3Schema'].length;

/** Whether a CRD's change adds or removes a version, or lies in a version's schema. */
export function isSchemaChange({ path, type }: Change): boolean {
  if (path[0] !== 'spec' || path[1] !== 'versions' || !isMap(path[2])) return false;
  if (path.length === 3) return type === 'added' || type === 'removed';
  return path[3] === 'schema' && path.length > SCHEMA_DEPTH;
}

export function schemaLines(changes: readonly Change[]): Line[] {
  return [...groupBy(changes, ({ path }) => stringAt(path[2], 'name'))].flatMap(([version, some]) => {
    const whole = some.find(({ path }) => path.length === 3);
    return whole ? [versionLine(version, whole)] : versionSchemaLines(version, some.flatMap(findingsOf));
  });
}

function versionLine(name: string, { type, before, after }: Change): Line {
  const roles = ['served', 'storage', 'deprecated'].filter((role) => at(before ?? after, role));
  const text = `version ${name} is ${type} (${roles.join(', ') || 'not served'})`;
  return type === 'added' ? line(`+ ${text}`, 'added') : line(`- ${text}`, 'removed');
}

function versionSchemaLines(version: string, findings: readonly Finding[]): Line[] {
  const byEffect = groupBy(findings, ({ effect }) => effect as string);
  const fieldsWith = (effect: string): number => new Set(byEffect.get(effect)?.map(({ place }) => place.join(''))).size;
  const reworded = byEffect.get('description')?.length;
  const tallies = [
    ...Object.keys(EFFECTS).flatMap((one) => (fieldsWith(one) ? `${count(fieldsWith(one), 'field')} ${one}` : [])),
    ...(reworded ? [`${count(reworded, 'description')} reworded`] : []),
  ];
  const lines = Object.entries(EFFECTS).flatMap(([effect, [sign, tone]]) => {
    const some = byEffect.get(effect) ?? [];
    const withDetail = ({ place, detail }: Finding): Place => [...place.slice(0, -1), `${place.at(-1)} (${detail})`];
    const texts =
      some.length && (effect === 'added' || effect === 'removed')
        ? filled(`${sign} ${effect}:`, joinPlaces(some.map(withDetail)))
        : [...groupBy(some, ({ detail }) => detail)].flatMap(([detail, same]) =>
            filled(
              `${sign} ${effect}, ${detail}, at`,
              joinPlaces(same.map(({ place }) => place)).map((field) => field || 'the root'),
            ),
          );
    return texts.map((text) => verbatim(text, tone));
  });
  return [line(`~ schema of ${version}: ${tallies.join(', ')}`, 'changed'), ...indent(lines, '    ')];
}

function findingsOf(change: Change): Finding[] {
  const { type, before, after } = change;
  const place: string[] = [];
  let rest = change.path.slice(SCHEMA_DEPTH);
  while (rest.length > 1) {
    const [keyword, name] = rest;
    if (keyword === 'properties' && typeof name === 'string') place.push(`.${name}`);
    else if (keyword === 'items') place.push('[]');
    else if (keyword === 'additionalProperties') place.push('.*');
    else break;
    rest = rest.slice(keyword === 'properties' ? 2 : 1);
  }
  const [keyword, value] = [rest[0], before ?? after];
  if (type === 'added' || type === 'removed') {
    if (!rest.length) return [{ effect: type, place, detail: describeField(value) }];
    if (keyword === 'properties' && isMap(value))
      return Object.entries(value).map(([name, field]) => ({
        effect: type,
        place: [...place, `.${name}`],
        detail: describeField(field),
      }));
  }
  if (keyword === 'description') return [{ effect: 'description', place, detail: '' }];
  const isItem = rest.length === 2;
  const name = formatPath(isItem && typeof rest[1] !== 'string' ? rest.slice(0, 1) : rest).slice(1) || 'schema';
  const [old, now] = [describeValue(before), describeValue(after)];
  const detail =
    type === 'added'
      ? `${name} ${isItem ? 'gains' : 'is now'} ${now}`
      : type === 'removed'
        ? `${name} ${isItem ? 'loses' : 'is no longer'} ${old}`
        : `${name} ${old} -> ${now}`;
  return [{ effect: rest.length > 2 ? 'changed' : effectOf(name, isItem, change), place, detail }];
}

function effectOf(keyword: string, isItem: boolean, { type, before, after }: Change): Finding['effect'] {
  const stricter = (isStricter: boolean): Finding['effect'] => (isStricter ? 'tightened' : 'loosened');
  if (ALLOWANCES.has(keyword) && (before === true || after === true)) return stricter(before === true);
  if (!LIMITS.test(keyword) || (isItem && keyword === 'oneOf') || before === false || after === false) return 'changed';
  const isChoice = isItem && (keyword === 'enum' || keyword === 'anyOf');
  if (type === 'added' || type === 'removed') return stricter((type === 'added') !== isChoice);
  // One item gave way to another: a value is no longer allowed, or a new field is required.
  if (isItem && (keyword === 'enum' || keyword === 'required')) return 'tightened';
  if (typeof before !== 'number' || typeof after !== 'number' || keyword === 'multipleOf') return 'changed';
  return stricter(keyword.startsWith('min') === after > before);
}

/** A field's type, and its default, which every object gets. */
function describeField(schema: Json | undefined): string {
  const type = stringAt(schema, 'type') || (at(schema, 'x-kubernetes-int-or-string') ? 'int or string' : 'any');
  const byDefault = at(schema, 'default');
  return byDefault === undefined ? type : `${type}, default ${flow(byDefault)}`;
}

/** A validation rule is told by its expression. */
function describeValue(value: Json | undefined): string {
  if (isList(value)) return `[${value.map(describeValue).join(', ')}]`;
  return stringAt(value, 'rule').replace(/\s*\n\s*/g, ' ') || flow(value ?? null);
}
