// Warnings about the settings that a controller silently ignores.
import type { Code } from '../../model/errors/codes.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type Json, type JsonMap, at, isList, mapAt } from '../../model/object/value.ts';
import { closest } from '../../model/text/suggest.ts';
import { LIVE } from './settings.ts';

export const UNKNOWN_SETTING: Code = 'UNKNOWN_SETTING';

/** A warning for each word that is not a known one. `what` is such as "a sync option". */
export function unknownWords(words: readonly string[], known: readonly string[], what: string): Notice[] {
  return words.flatMap((word) => {
    if (known.includes(word)) return [];
    const sameKey = known.filter((one) => one.includes('=') && one.split('=')[0] === word.split('=')[0]);
    const meant = closest(word, known) ?? closest(`${word}=true`, known) ?? sameKey.join(' or ');
    // The message quotes only what looks like a setting, since any other text could be a secret.
    const quoted = /^[A-Za-z-]{1,32}(\s*[=:]\s*[A-Za-z]{0,10})?$/.test(word) ? word : 'a value';
    const advice = meant ? `; did you mean ${meant}?` : known.length < 8 ? `; it takes ${known.join(', ')}` : '';
    return { code: UNKNOWN_SETTING, message: `${quoted} is not ${what}, and has no effect${advice}` };
  });
}

/**
 * Keys that look like one of these dotted settings, but are misspelt or stand at another level.
 * The server prunes such a key, so the controller never sees it.
 */
export function mistypedSettings(app: JsonMap | undefined, settings: readonly string[]): Notice[] {
  const byKey = new Map(settings.map((setting) => [setting.slice(setting.lastIndexOf('.') + 1), setting]));
  const parents = new Set(settings.map((setting) => setting.slice(0, setting.lastIndexOf('.'))));
  return [...parents].flatMap((parent) =>
    keysAt(app, parent).flatMap((key) => {
      const [written, meant] = [`${parent}.${key}`, byKey.get(closest(key, byKey.keys()) ?? '')];
      if (!meant || meant === written) return [];
      return {
        code: UNKNOWN_SETTING,
        message: `${written} is not a setting, and has no effect; did you mean ${meant}?`,
      };
    }),
  );
}

/** The keys of the map at a dotted path, or of each map of the list there. */
function keysAt(app: JsonMap | undefined, path: string): string[] {
  const value: Json | undefined = at(app, ...path.split('.'));
  return [...new Set((isList(value) ? value : [value]).flatMap((item) => Object.keys(mapAt(item))))];
}

/** A warning for each JSON pointer of a setting that has a wildcard or lacks its leading slash. */
export function mistypedPointers(pointers: readonly string[], setting: string): Notice[] {
  return [...new Set(pointers)].flatMap((pointer) => {
    const warning = (fault: string): Notice => ({
      code: UNKNOWN_SETTING,
      message: `"${pointer}" in ${setting} ${fault}`,
    });
    if (pointer.split('/').includes('*')) return warning('ignores nothing: a JSON pointer has no wildcard');
    if (pointer.startsWith('/')) return [];
    const isDotted = pointer.startsWith('.') || !pointer.includes('/');
    const meant = isDotted
      ? pointer
          .split(/[.[\]]+/)
          .filter(Boolean)
          .join('/')
      : pointer;
    return warning(`ignores nothing: a JSON pointer starts with a slash${meant && `; did you mean /${meant}?`}`);
  });
}

/** Prefixes warnings about an object's settings with the file and line of that object. */
export function located(warnings: readonly Notice[], owner: Manifest | undefined): Notice[] {
  const place = owner && owner.source !== LIVE ? `${describeSource(owner.source)}: ` : '';
  return warnings.map((warning) => ({ ...warning, message: place + warning.message }));
}
