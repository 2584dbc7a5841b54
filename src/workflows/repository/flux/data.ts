// The ConfigMaps and Secrets from which Flux takes variables and values.
import type { Manifest } from '../../../model/object/identity.ts';
import { SOPS_PREFIX } from '../../../model/object/sensitive.ts';
import { mapAt, textOf } from '../../../model/object/value.ts';
import { decodeBase64 } from '../../../model/text/base64.ts';

/** The keys and the texts that the stored object has. */
export function dataOf({ object }: Manifest): Map<string, string> {
  const entries = (key: string): [string, string][] =>
    Object.entries(mapAt(object, key)).map(([name, value]) => [name, textOf(value)]);
  if (object['kind'] !== 'Secret') return new Map(entries('data'));
  const decoded = entries('data').map(([name, value]): [string, string] => [name, decodeBase64(value) ?? value]);
  return new Map([...decoded, ...entries('stringData')]);
}

export function isEncrypted(text: string): boolean {
  return text.includes(SOPS_PREFIX);
}

/** Stands for an encrypted value. It is valid as a name, a label and a host. */
export function standInFor(name: string): string {
  return `encrypted-${name
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 30)}`.replace(/-+$/, '');
}
