// Typed access to the values of a rule file. Every error has its line.
import { type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, isList, isMap, own, typeName } from '../../model/object/value.ts';
import { closest } from '../../model/text/suggest.ts';
import type { Document, Location } from '../../model/yaml/read.ts';

/** A value in a rule file, and where it is. */
export interface Entry {
  readonly value: Json | undefined;
  readonly location: Location;
  readonly document: Document;
}

export function sourceOf({ document, location }: Entry): FileLine {
  return { file: document.source.file, line: document.lineOf(location) };
}

export function refuse(entry: Entry, message: string, hint?: string): never {
  throw new FieldwiseError('BAD_RULE', message, { source: sourceOf(entry), hint });
}

/** A null counts as not given. */
export function isGiven({ value }: Entry): boolean {
  return value !== undefined && value !== null;
}

export function child(entry: Entry, key: string): Entry {
  const value = isMap(entry.value) ? own(entry.value, key) : undefined;
  return { ...entry, value, location: [...entry.location, key] };
}

/** The items of a list; none if it is not given. */
export function items(entry: Entry): Entry[] {
  if (!isGiven(entry)) return [];
  if (!isList(entry.value)) return wrongType(entry, 'a list');
  return entry.value.map((value, index) => ({ ...entry, value, location: [...entry.location, index] }));
}

/** Any scalar, as text. */
export function text(entry: Entry): string {
  return entry.value === undefined || typeof entry.value === 'object'
    ? wrongType(entry, 'a string')
    : String(entry.value);
}

export function flag(entry: Entry): boolean {
  return isGiven(entry) && (typeof entry.value === 'boolean' ? entry.value : wrongType(entry, 'true or false'));
}

export function keys(entry: Entry): string[] {
  return isMap(entry.value) ? Object.keys(entry.value) : wrongType(entry, 'a map');
}

/** Throws for an unknown key. With `onlyMisspelt`, it throws only if the key resembles a known one. */
export function checkKey(entry: Entry, key: string, known: readonly string[], onlyMisspelt = false): void {
  if (known.includes(key)) return;
  const meant = closest(key, known);
  if (meant === undefined && onlyMisspelt) return;
  const hint = meant ? `Did you mean ${meant}?` : `The keys here are: ${known.join(', ')}`;
  refuse(child(entry, key), `unknown key ${JSON.stringify(key)}`, hint);
}

function wrongType(entry: Entry, wanted: string): never {
  const key = entry.location.findLast((step) => typeof step === 'string');
  const subject = key === undefined ? 'a rule file' : key === entry.location.at(-1) ? key : `an item of ${key}`;
  if (entry.value === undefined) return refuse(entry, `${subject} is missing`);
  return refuse(
    entry,
    `${subject} must be ${wanted}, but is ${entry.value === null ? 'empty' : `a ${typeName(entry.value)}`}`,
  );
}
