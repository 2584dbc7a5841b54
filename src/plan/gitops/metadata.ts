import type { Notice } from '../../manifest/errors.ts';
import { closest } from '../../manifest/suggest.ts';
import { type JsonMap, at, isEmpty, isMap, mapValues, stringAt, withAt } from '../../manifest/value.ts';

/** Adds labels or annotations as a Go client does, which reads a null among them as an empty string. */
export function withMetadata(object: JsonMap, key: 'labels' | 'annotations', added: JsonMap): JsonMap {
  const present = at(object, 'metadata', key) ?? {};
  // Anything but a map stays, to be refused.
  if (!isMap(present) || isEmpty(added)) return object;
  return withAt(object, ['metadata', key], { ...mapValues(present, (value) => value ?? ''), ...added });
}

/** The words of an annotation that is a list with commas. */
export function annotationWords(object: JsonMap | undefined, key: string): string[] {
  const words = stringAt(object, 'metadata', 'annotations', key).split(',');
  return [...new Set(words.map((word) => word.trim()).filter(Boolean))];
}

/** The code of a setting that a controller passes over without a word. */
export const UNKNOWN_SETTING = 'UNKNOWN_SETTING';

/** A warning for each word that is not a known one. `what` is such as "a sync option". */
export function unknownWords(words: readonly string[], known: readonly string[], what: string): Notice[] {
  return words.flatMap((word) => {
    if (known.includes(word)) return [];
    const sameKey = known.filter((one) => one.includes('=') && one.split('=')[0] === word.split('=')[0]);
    const meant = closest(word, known) ?? closest(`${word}=true`, known) ?? sameKey.join(' or ');
    // Only what looks like a setting is repeated, in case something else has landed there.
    const quoted = /^[A-Za-z-]{1,32}(\s*[=:]\s*[A-Za-z]{0,10})?$/.test(word) ? word : 'a value';
    const advice = meant ? `; did you mean ${meant}?` : known.length < 8 ? `; it takes ${known.join(', ')}` : '';
    return { code: UNKNOWN_SETTING, message: `${quoted} is not ${what}, and has no effect${advice}` };
  });
}
