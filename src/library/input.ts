// What callers hand to the library, and how it is checked. Types do not bind a caller in JavaScript.
import { FieldwiseError } from '../model/errors/errors.ts';
import { type Json, type JsonMap, isMap } from '../model/object/value.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { parseYaml } from '../model/yaml/read.ts';
import { formatYamlStream } from '../model/yaml/write.ts';
import { type SourceObjects, type SourceText, textOf } from '../workflows/sources.ts';

export type { SourceText };

/** An object as the library hands it out. It is the caller's to keep and to change. */
export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [key: string]: Json | undefined };
  [key: string]: unknown;
}

/** Manifests: YAML or JSON text, a named text, an object, or a list of any of these. */
export type Input = string | SourceText | object | readonly (string | SourceText | object)[];

/** Each part of an input as a source. A string is text, and never a path. */
export function sourcesOf(input: Input | undefined, name: string): (SourceText | SourceObjects)[] {
  const parts: readonly unknown[] = input === undefined ? [] : Array.isArray(input) ? input : [input];
  return parts.flatMap((part, index) => {
    if (isSourceText(part)) return part;
    const file = Array.isArray(input) ? `${name}[${index}]` : name;
    if (Array.isArray(part) && part.some(isSourceText)) return sourcesOf(part, file);
    return typeof part === 'string' ? { file, text: part } : { file, objects: part };
  });
}

/** The same for an option that means something else when it is left out than when it is empty. */
export function givenSources(input: Input | undefined, name: string): ReturnType<typeof sourcesOf> | undefined {
  return input === undefined ? undefined : sourcesOf(input, name);
}

function isSourceText(part: unknown): part is SourceText {
  return isMap(part) && typeof part['file'] === 'string' && typeof part['text'] === 'string' && !part['kind'];
}

/** A copy of a caller's object that holds only JSON. */
export function toJsonMap(value: object): JsonMap {
  const { file, text } = textOf({ file: 'the object', objects: value });
  const copy = parseYaml(text, file);
  if (isMap(copy)) return copy;
  throw new FieldwiseError('NOT_AN_OBJECT', 'expected one object');
}

/** A misspelt choice must not be taken for the default. */
export function checkChoice<T extends string | number>(
  name: string,
  value: T | undefined,
  choices: readonly T[],
): void {
  if (value === undefined || choices.includes(value)) return;
  throw new FieldwiseError('USAGE', `"${name}" must be one of: ${choices.join(', ')}`);
}

/** The objects in YAML or JSON, read as Kubernetes reads them. An integer past 2^53 is a `bigint`. */
export function parse(input: Input): KubernetesObject[] {
  const texts = sourcesOf(input, 'input').map(textOf);
  return texts.flatMap(({ file, text }) => parseManifests(text, file)).map(({ object }) => object as KubernetesObject);
}

/** Objects as YAML, written as kubectl writes them. */
export function stringify(objects: readonly object[]): string {
  return formatYamlStream(objects.map(toJsonMap));
}
