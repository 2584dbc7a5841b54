import { type FileLine, type Notice, FieldwiseError } from '../errors/errors.ts';
import type { Manifest } from '../object/identity.ts';
import { VALUE_KEYS, toManifest } from '../object/sensitive.ts';
import { type Json, type JsonMap, isList, isMap, mapAt, own, stringAt, textOf, typeName } from '../object/value.ts';
import { type Document, type DocumentCache, type Location, parseDocuments } from './read.ts';

const DUPLICATE_KEY: Notice = {
  code: 'DUPLICATE_YAML_KEY',
  message: 'a map has the same key twice, and only the last value counts, as in kubectl',
};

/**
 * The objects in YAML or JSON text. `List`s are unpacked, and so are the plain maps and lists in which Jsonnet
 * nests its objects. Any other map is returned as it is, for the caller to judge.
 */
export function parseManifests(text: string, file: string, cache?: DocumentCache, firstLine = 1): Manifest[] {
  const manifests: Manifest[] = [];
  const add = (one: Manifest): number => manifests.push(one);
  parseDocuments(text, file, cache, firstLine).forEach((document) => manifestsIn(document).forEach(add));
  return manifests;
}

function manifestsIn(document: Document): Manifest[] {
  const { value, repeats, source } = document;
  if (!repeats?.length) return unpack(value, [], document);
  const notes = repeats.map(({ offset }) => ({ ...DUPLICATE_KEY, source: below(source, offset) }));
  return unpack(withOneKind(document), [], document).map((one, index) => (index ? one : { ...one, notes }));
}

/** Parses manifests that have been applied already and cannot be corrected, so a repeated key is not reported. */
export function parseAppliedManifests(text: string, file: string): Manifest[] {
  return parseDocuments(text, file).flatMap((document) => unpack(document.value, [], document));
}

/** A document's value. Throws if it has `kind` twice: those are two objects, and the second would replace the first. */
export function withOneKind({ value, repeats, source }: Document): Json {
  const second = repeats?.find(({ isKind }) => isKind);
  if (!second) return value;
  throw new FieldwiseError(
    'MISSING_SEPARATOR',
    'this document has a second "kind", so kubectl would drop the first object',
    {
      source: below(source, second.offset),
      hint: 'Put a line with --- between the two objects, or remove the repeated key.',
    },
  );
}

function below({ file, line }: FileLine, offset: number): FileLine {
  return { file, line: line + offset };
}

function unpack(value: Json, location: Location, document: Document): Manifest[] {
  if (value === null) return [];
  if (isList(value)) return value.flatMap((item, index) => unpack(item, [...location, index], document));
  const source = sourceOf(location, document);
  if (!isMap(value))
    throw new FieldwiseError('NOT_AN_OBJECT', `expected a Kubernetes object, but found a ${typeName(value)}`, {
      source,
      hint: "An object is a map with apiVersion, kind and metadata. Check that no program's messages are mixed in.",
    });
  if (isHelmProgress(value))
    throw new FieldwiseError('NOT_A_MANIFEST', 'these are Helm\'s "Pulled:" and "Digest:" lines, and not a manifest', {
      source,
      hint: "Helm prints them for a chart from a registry. Take them out: helm template ... | sed '/^Pulled: /,/^Digest: /d'",
    });
  if (isObjectList(value)) return unpack(itemsOf(value), [...location, 'items'], document);
  if (hasKind(value) || !countObjects(value)) return [checkSecretKeys(toManifest(value, source))];
  return Object.entries(value).flatMap(([key, child]) =>
    countObjects(child) ? unpack(child, [...location, key], document) : [],
  );
}

/** Refuses a Secret with a typo such as `{password:hunter2}`. YAML reads that as a key, and reports show keys. */
export function checkSecretKeys(manifest: Manifest): Manifest {
  if (!manifest.sensitive) return manifest;
  const includesValue = ([key, value]: [string, Json]): boolean => value === null && /[:=\s]/.test(key);
  const place = VALUE_KEYS.find((name) => Object.entries(mapAt(manifest.object, name)).some(includesValue));
  if (!place) return manifest;
  throw new FieldwiseError(
    'SECRET_IN_KEY',
    `a key under ${place} has no value, and seems to have the value in its name`,
    {
      source: manifest.source,
      hint: 'Put a colon and a space between each key and its value.',
    },
  );
}

function sourceOf(location: Location, document: Document): FileLine {
  if (location.length === 0) return document.source;
  // Finding the line takes a second parse, and most runs never ask for it.
  return {
    file: document.source.file,
    get line(): number {
      return document.lineOf(location);
    },
  };
}

function isHelmProgress(map: JsonMap): boolean {
  return !!stringAt(map, 'Pulled') && stringAt(map, 'Digest').startsWith('sha256:');
}

function hasKind(map: JsonMap): boolean {
  return textOf(map['kind']) !== '';
}

/** A custom kind may end in "List" too, so the name alone does not decide. */
function isObjectList(map: JsonMap): boolean {
  const kind = textOf(map['kind']);
  if (!kind.endsWith('List')) return false;
  const items = own(map, 'items');
  return items === null || isList(items) || (kind === 'List' && items === undefined);
}

/** The server leaves kind and apiVersion off the items of a typed list, such as a PodList. */
function itemsOf(list: JsonMap): Json {
  const [apiVersion, kind] = [stringAt(list, 'apiVersion'), stringAt(list, 'kind').slice(0, -'List'.length)];
  const items = own(list, 'items') ?? null;
  if (!kind || !isList(items)) return items;
  return items.map((item) =>
    isMap(item) && !hasKind(item) && !stringAt(item, 'apiVersion') ? { ...item, apiVersion, kind } : item,
  );
}

/** How many objects are nested in plain maps and lists. NaN if there is other data too, which unpacking would lose. */
function countObjects(value: Json): number {
  if (value === null) return 0;
  if (typeof value !== 'object') return NaN;
  if (isMap(value) && hasKind(value) && stringAt(value, 'apiVersion')) return 1;
  return Object.values(value).reduce<number>((count, child) => count + countObjects(child), 0);
}
