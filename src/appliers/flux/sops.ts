// Values that only the controller can decrypt.
import { type Path, type Step, formatPath, valueAt } from '../../model/fields/path.ts';
import { SOPS_PREFIX } from '../../model/object/sensitive.ts';
import { type Json, type JsonMap, isList, isMap, mapAt, mapValues, omit, stringAt } from '../../model/object/value.ts';
import { decodeBytes, encodeBase64 } from '../../model/text/base64.ts';

/** What `flux build` prints in place of an encrypted value. */
const MASK = '**SOPS**';
const STAND_INS = new Map<string, Json>(Object.entries({ int: 1, float: 1, bool: false }));

/** A manifest with the live value in place of each encrypted one, or a stand-in where there is none. */
export function withoutCiphertext(manifest: JsonMap, live: JsonMap | undefined): { object: JsonMap; fields: string[] } {
  const isSecret = manifest['kind'] === 'Secret';
  if (!isSecret && !isMap(manifest['sops'])) return { object: manifest, fields: [] };
  const fields: string[] = [];
  // A Secret's own values are all sent as data.
  const data = new Map<string, Json>();

  function reveal(value: Json, path: Path): Json {
    if (isList(value)) return value.map((item, index) => reveal(item, [...path, stepTo(item, index)]));
    if (isMap(value)) return mapValues(value, (child, key) => reveal(child, [...path, key]));
    if (typeof value !== 'string') return value;
    const isData = isSecret && path.length === 2 && (path[0] === 'data' || path[0] === 'stringData');
    // A generated Secret holds whole encrypted files.
    const content = isData && path[0] === 'data' ? (decodeBytes(value) ?? value) : value;
    const type = encryptedType(value);
    if (!type && !(isData && (content.includes(MASK) || content.includes(SOPS_PREFIX)))) return value;
    const place = isData ? ['data', ...path.slice(1)] : path;
    fields.push(formatPath(place));
    const known = valueAt(live, place);
    if (!isData) return known ?? STAND_INS.get(type ?? '') ?? MASK;
    data.set(path[1] as string, known ?? encodeBase64(standIn(path[1] as string)));
    return value;
  }

  const object = reveal(omit(manifest, 'sops'), []) as JsonMap;
  if (!data.size) return { object, fields };
  const stringData = omit(mapAt(object, 'stringData'), ...data.keys());
  return { object: { ...object, stringData, data: { ...mapAt(object, 'data'), ...Object.fromEntries(data) } }, fields };
}

/** The type of the value that a text is the ciphertext of; undefined if it is none. */
function encryptedType(text: string): string | undefined {
  return text.startsWith(SOPS_PREFIX) ? /,type:(\w+)\]$/.exec(text)?.[1] : undefined;
}

/** A live list may have more items than the manifest's, so an item with a readable name is found by that. */
function stepTo(item: Json, index: number): Step {
  const name = stringAt(item, 'name');
  return name && !encryptedType(name) ? { name } : index;
}

/** The server checks that a registry's credentials are JSON. */
function standIn(key: string): string {
  return key.startsWith('.docker') ? JSON.stringify({ [MASK]: {} }) : MASK;
}
