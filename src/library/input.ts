import { FieldwiseError } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import { formatJson } from '../model/object/json-text.ts';
import { type Json, type JsonMap, isMap } from '../model/object/value.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { type DocumentCache, parseYaml } from '../model/yaml/read.ts';
import { checkRendered } from '../model/yaml/unrendered.ts';

/** An object as the library hands it out. It is the caller's to keep and to change. */
export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [key: string]: Json | undefined };
  [key: string]: unknown;
}

/** YAML or JSON text, with the file name that reports and errors give for it. */
export interface SourceText {
  readonly file: string;
  readonly text: string;
}

/** Manifests: YAML or JSON text, a named text, an object, or a list of any of these. */
export type Input = string | SourceText | object | readonly (string | SourceText | object)[];

/** Each part of an input as text. An object goes through JSON, as it would on its way to a server. */
export function textsOf(input: Input | undefined, name: string): SourceText[] {
  const parts: readonly unknown[] = input === undefined ? [] : Array.isArray(input) ? input : [input];
  return parts.flatMap((part, index) => {
    if (isSourceText(part)) return part;
    const file = Array.isArray(input) ? `${name}[${index}]` : name;
    if (Array.isArray(part) && part.some(isSourceText)) return textsOf(part, file);
    return { file, text: typeof part === 'string' ? part : jsonOf(part, file) };
  });
}

export function manifestsOf(input: Input | undefined, name: string, cache?: DocumentCache): Manifest[] {
  return textsOf(input, name).flatMap(({ file, text }) => parseManifests(text.replaceAll('\r\n', '\n'), file, cache));
}

/** The same for manifests as they will be applied, and so not the files of a kustomization or a chart. */
export function renderedManifestsOf(input: Input | undefined, name: string, cache?: DocumentCache): Manifest[] {
  const texts = textsOf(input, name);
  const byFile = new Map(texts.map(({ file, text }) => [file, text]));
  checkRendered([...byFile.keys()], (file) => byFile.get(file) ?? '');
  return manifestsOf(texts, name, cache);
}

/** A copy of a caller's object that holds only JSON. */
export function toJsonMap(value: object): JsonMap {
  const copy = parseYaml(jsonOf(value, 'the object'), 'the object');
  if (isMap(copy)) return copy;
  throw new FieldwiseError('NOT_AN_OBJECT', 'expected one object');
}

function isSourceText(part: unknown): part is SourceText {
  return isMap(part) && typeof part['file'] === 'string' && typeof part['text'] === 'string' && !part['kind'];
}

function jsonOf(value: unknown, name: string): string {
  // JSON makes `{}` of a Promise or a Map, and any two of those would compare as equal.
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (value && typeof value === 'object' && !['Object', 'Array', 'Module'].includes(type)) {
    const hint = type === 'Promise' ? 'Await it first.' : 'Give text, or a plain object.';
    throw new FieldwiseError('NOT_AN_OBJECT', `${name} is of the type ${type}, which holds no manifest`, { hint });
  }
  try {
    if (typeof value === 'object' && value !== null) return formatJson(value);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new FieldwiseError('NOT_AN_OBJECT', `${name} is neither text nor an object that JSON can hold`);
}
