// Values that are encrypted with SOPS, which only the controller can decrypt.
import { type Path, type Step, formatPath, valueAt } from '../../model/fields/path.ts';
import { SOPS_PREFIX } from '../../model/object/sensitive.ts';
import { type Json, type JsonMap, isList, isMap, mapAt, mapValues, omit, stringAt } from '../../model/object/value.ts';
import { decodeBytes, encodeBase64 } from '../../model/text/base64.ts';

/** What `flux build` prints in place of an encrypted value. */
export const MASK = '**SOPS**';
const PLACEHOLDERS = new Map<string, Json>(Object.entries({ int: 1, float: 1, bool: false }));

/** Replaces each encrypted value by the live one, or by a placeholder if there is no live one. */
export function withoutCiphertext(manifest: JsonMap, live: JsonMap | undefined): { object: JsonMap; fields: string[] } {
  const isSecret = manifest['kind'] === 'Secret';
  if (!isSecret && !isMap(manifest['sops'])) return { object: manifest, fields: [] };
  const fields: string[] = [];
  // Flux sends all of a Secret's values under `data`, including those of `stringData`.
  const data = new Map<string, Json>();

  function replaceCiphertext(value: Json, path: Path): Json {
    if (isList(value)) return value.map((item, index) => replaceCiphertext(item, [...path, stepTo(item, index)]));
    if (isMap(value)) return mapValues(value, (child, key) => replaceCiphertext(child, [...path, key]));
    if (typeof value !== 'string') return value;
    const isData = isSecret && path.length === 2 && (path[0] === 'data' || path[0] === 'stringData');
    // A Secret from a secretGenerator holds whole encrypted files, in base64.
    const content = isData && path[0] === 'data' ? (decodeBytes(value) ?? value) : value;
    const type = encryptedType(value);
    if (!type && !(isData && (content.includes(MASK) || content.includes(SOPS_PREFIX)))) return value;
    const place = isData ? ['data', ...path.slice(1)] : path;
    fields.push(formatPath(place));
    const known = valueAt(live, place);
    if (!isData) return known ?? PLACEHOLDERS.get(type ?? '') ?? MASK;
    data.set(path[1] as string, known ?? encodeBase64(placeholderFor(path[1] as string)));
    return value;
  }

  const object = replaceCiphertext(omit(manifest, 'sops'), []) as JsonMap;
  if (!data.size) return { object, fields };
  const stringData = omit(mapAt(object, 'stringData'), ...data.keys());
  return { object: { ...object, stringData, data: { ...mapAt(object, 'data'), ...Object.fromEntries(data) } }, fields };
}

/** The type of the value that a SOPS ciphertext holds; undefined if the text is not one. */
function encryptedType(text: string): string | undefined {
  return text.startsWith(SOPS_PREFIX) ? /,type:(\w+)\]$/.exec(text)?.[1] : undefined;
}

/** A live list may have more items than the manifest's, so an item is looked up by its name if that is not encrypted. */
function stepTo(item: Json, index: number): Step {
  const name = stringAt(item, 'name');
  return name && !encryptedType(name) ? { name } : index;
}

/** The placeholder for a Secret's key. The server checks that a registry's credentials are JSON. */
function placeholderFor(key: string): string {
  return key.startsWith('.docker') ? JSON.stringify({ [MASK]: {} }) : MASK;
}
