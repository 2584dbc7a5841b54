// Objects that SOPS has encrypted. Its checksum covers every value, in order, so any change stops the decryption.
import type { Notice } from '../../model/errors/errors.ts';
import { SOPS_PREFIX, VALUE_KEYS } from '../../model/object/sensitive.ts';
import { type JsonMap, mapAt, stringAt } from '../../model/object/value.ts';
import { formatYaml, formatYamlInOrder } from '../../model/yaml/write.ts';

export const ENCRYPTED: Notice = { code: 'ENCRYPTED', message: 'it is encrypted with SOPS, so it is left as written' };

export function isEncrypted(object: JsonMap): boolean {
  const values = VALUE_KEYS.flatMap((key) => Object.values(mapAt(object, key)));
  return (
    stringAt(object, 'sops', 'mac') !== '' ||
    values.some((value) => typeof value === 'string' && value.startsWith(SOPS_PREFIX))
  );
}

/** An object as kubectl writes it, except that an encrypted one keeps the order of its keys. */
export function formatManifest(object: JsonMap): string {
  return isEncrypted(object) ? formatYamlInOrder(object) : formatYaml(object);
}
