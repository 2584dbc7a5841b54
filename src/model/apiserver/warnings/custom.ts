// Warnings for CRDs and custom resources.
import { type Json, at, equal, isMap, listAt, mapAt, stringAt } from '../../object/value.ts';
import { gatesOf } from '../../schema/feature-gates.ts';
import { isKnownFormat } from '../../schema/string-formats.ts';
import { warnsOf } from '../../schema/warning-versions.ts';
import type { Warner } from './shared.ts';

const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

export const finalizerWarnings: Warner = ({ object, live, minor }) =>
  listAt(object, 'metadata', 'finalizers').flatMap((item) => {
    const name = stringAt(item);
    const isOld = listAt(live, 'metadata', 'finalizers').includes(name);
    if (isOld || name.includes('/') || STANDARD_FINALIZERS.includes(name)) return [];
    const path = warnsOf('FinalizerPathAdvice', minor) && name.includes('.') ? ' including a path (/)' : '';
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

function unknownFormats(crd: Json | undefined, minor: number): string[] {
  const found = new Set<string>();
  for (const version of listAt(crd, 'spec', 'versions'))
    collectFormats(mapAt(version, 'schema', 'openAPIV3Schema'), found);
  return [...found].filter((format) => !isKnownFormat(format, gatesOf(minor)));
}

export const definitionWarnings: Warner = ({ object, live, minor }) => {
  if (!warnsOf('UnrecognizedCRDFormat', minor) || equal(at(object, 'spec'), at(live, 'spec'))) return [];
  const unknown = unknownFormats(object, minor);
  const old = unknown.length ? unknownFormats(live, minor) : [];
  return unknown.flatMap((format) => (old.includes(format) ? [] : `unrecognized format ${JSON.stringify(format)}`));
};
