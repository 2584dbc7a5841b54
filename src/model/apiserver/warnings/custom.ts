// Warnings for CRDs and custom resources.
import { type Json, at, equal, isMap, listAt, mapAt, stringAt } from '../../object/value.ts';
import { isKnownFormat } from '../../schema/string-formats.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import type { Warner } from './shared.ts';

const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

export const finalizerWarnings: Warner = ({ object, live, gates }) =>
  listAt(object, 'metadata', 'finalizers').flatMap((item) => {
    const name = stringAt(item);
    const isOld = listAt(live, 'metadata', 'finalizers').includes(name);
    if (isOld || name.includes('/') || STANDARD_FINALIZERS.includes(name)) return [];
    const path = gates.WarningFinalizerPathAdvice && name.includes('.') ? ' including a path (/)' : '';
    return `metadata.finalizers: "${name}": prefer a domain-qualified finalizer name${path} to avoid accidental conflicts with other finalizer writers`;
  });

/** Adds the formats of the strings in a schema to `found`. */
function collectFormats(schema: Json | undefined, found: Set<string>): void {
  if (!isMap(schema)) return;
  const { type, format, properties, items, additionalProperties, allOf, anyOf, oneOf } = schema;
  if (type === 'string' && typeof format === 'string') found.add(format);
  if (isMap(properties)) for (const key in properties) collectFormats(properties[key], found);
  collectFormats(items ?? additionalProperties, found);
  if (allOf ?? anyOf ?? oneOf) for (const one of [allOf, anyOf, oneOf].flat()) collectFormats(one, found);
}

function unknownFormats(crd: Json | undefined, gates: Gates): string[] {
  const found = new Set<string>();
  for (const version of listAt(crd, 'spec', 'versions'))
    collectFormats(mapAt(version, 'schema', 'openAPIV3Schema'), found);
  return [...found].filter((format) => !isKnownFormat(format, gates));
}

export const definitionWarnings: Warner = ({ object, live, gates }) => {
  if (!gates.WarningUnrecognizedCRDFormat || equal(at(object, 'spec'), at(live, 'spec'))) return [];
  const unknown = unknownFormats(object, gates);
  const old = unknown.length ? unknownFormats(live, gates) : [];
  return unknown.flatMap((format) => (old.includes(format) ? [] : `unrecognized format ${JSON.stringify(format)}`));
};
