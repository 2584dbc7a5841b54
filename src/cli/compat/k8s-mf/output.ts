// How k8s-mf writes its results, and fails.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { formatJson, goJson } from '../../../model/object/json-text.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import { printableLines } from '../../../report/parts/printable.ts';
import { print } from '../../terminal.ts';

export function fail(message: string): never {
  throw new FieldwiseError('K8S_MF', message);
}

export function refOf(object: JsonMap): string {
  const { kind, namespace, name } = identityOf(object);
  return [kind || 'object', ...(namespace ? [namespace] : []), name].join('/');
}

export function printLines(lines: readonly string[]): void {
  print(printableLines(lines));
}

export function printObject(object: JsonMap, output: string): void {
  print(output === 'json' ? `${goJson(object, 2)}\n` : formatYaml(object));
}

/** JSON as Go writes a struct: in the order of its fields. */
export function structJson(value: unknown, indent = 0): string {
  return formatJson(value, indent).replace(/[<>&\u2028\u2029]/g, (character) => goJson(character).slice(1, -1));
}
