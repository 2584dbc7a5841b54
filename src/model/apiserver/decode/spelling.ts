// Some of the server's comparisons are made on Go's structs, which keep more of a request's spelling than storage does.
import { type FieldSet, NONE, SELF, node } from '../../fields/field-set.ts';
import { groupParts, isGranular, partsOf } from '../../merge/parts.ts';
import { parseQuantity } from '../../object/quantity.ts';
import { type Json, at, isEmpty, isList, isMap, omit } from '../../object/value.ts';
import { type Type, typeUnder } from '../../schema/type.ts';

/** Whether Go holds a value as it was sent otherwise than it holds the decoded one after a trip through storage. */
export function isRespelled(sent: Json | undefined, decoded: Json | undefined, type: Type | undefined): boolean {
  if (!type) return false;
  if (decoded === undefined) return isEmpty(sent);
  if (type.scalar === 'quantity') return isRespelledAmount(sent, decoded);
  if (type.scalar === 'time') return hasFinerTime(sent, decoded, type);
  if (type.scalar === 'bytes') return sent === null && decoded === '';
  return somePart(
    type.name === 'core.v1.LimitRangeItem' ? withoutEmptyDefaults(sent) : sent,
    decoded,
    type,
    isRespelled,
  );
}

/** Defaulting gives every limit for containers these two maps, so an empty one is no other spelling. */
function withoutEmptyDefaults(item: Json | undefined): Json | undefined {
  if (!isMap(item) || item['type'] !== 'Container') return item;
  return omit(item, ...['default', 'defaultRequest'].filter((key) => isEmpty(item[key])));
}

/** Whether a value was sent with a fraction of a second that storage loses. No comparison of the server's excuses that. */
export function hasFinerTime(sent: Json | undefined, decoded: Json | undefined, type: Type | undefined): boolean {
  if (type?.scalar === 'time') return !!decoded && typeof sent === 'string' && /[.,]\d*[1-9]/.test(sent);
  return somePart(sent, decoded, type, hasFinerTime);
}

/** The fields that a write other than an apply takes although it leaves them equal: those with a respelled list. */
export function respelledFields(sent: Json | undefined, decoded: Json, type: Type): FieldSet {
  if (sent === decoded || typeof decoded !== 'object') return NONE;
  if (!isGranular(decoded, type)) return hasRespelledList(sent, decoded, type) ? SELF : NONE;
  const written = groupParts(partsOf(sent, type));
  return node(
    false,
    partsOf(decoded, type).map((part) => [
      part.key,
      respelledFields(written.get(part.key)?.[0].value, part.value, part.type),
    ]),
  );
}

function hasRespelledList(sent: Json | undefined, decoded: Json | undefined, type: Type | undefined): boolean {
  return isList(decoded) ? isRespelled(sent, decoded, type) : somePart(sent, decoded, type, hasRespelledList);
}

function somePart(
  sent: Json | undefined,
  decoded: Json | undefined,
  type: Type | undefined,
  test: typeof isRespelled,
): boolean {
  if (sent === decoded) return false;
  if (isList(sent) && isList(decoded)) return decoded.some((item, index) => test(sent[index], item, type?.list?.item));
  if (sent === null && isMap(decoded)) return somePart({}, decoded, type, test);
  if (!isMap(sent) || !isMap(decoded)) return false;
  // A struct's field is there even if it was not sent. A map's entry is then a default, copied from another as it is.
  const keys = Object.keys(type?.map?.fields.size ? { ...sent, ...decoded } : sent);
  return keys.some((key) => test(at(sent, key), at(decoded, key), typeUnder(type, key)));
}

/** Go keeps an amount's digits, its scale and at times its text. Of two texts, only whole binary ones can agree in all. */
function isRespelledAmount(sent: Json | undefined, decoded: Json): boolean {
  if (typeof decoded !== 'string') return false;
  if (sent === undefined || typeof sent === 'object') return decoded === '0';
  const text = String(sent).trim();
  return text !== decoded && (!/^\d+[KMGTPE]i$/.test(text) || parseQuantity(decoded)?.kept !== undefined);
}
