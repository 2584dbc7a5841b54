import { FieldwiseError } from '../../model/errors/errors.ts';

const MAX_ALTERNATIVES = 1000;

/** The globs that one with `{a,b}` stands for. */
export function alternativesOf(glob: string): string[] {
  const [pending, done]: [string[], string[]] = [[glob], []];
  for (const one of pending) {
    const group = /\{([^{}]*)\}/.exec(one);
    if (!group) done.push(one);
    for (const choice of group?.[1]?.split(',') ?? [])
      if (pending.push(one.replace(group?.[0] ?? '', () => choice)) > MAX_ALTERNATIVES)
        throw new FieldwiseError('TOO_LARGE', `a glob has more than ${MAX_ALTERNATIVES} alternatives`);
  }
  return done;
}

/** Whether a path fits a glob. `*`, `?` and `[a-z]` stay within one part of it, and `**` stands for any parts. */
export function fitsPathGlob(glob: string, path: string): boolean {
  return fitsSequence(glob.split('/'), path.split('/'), '**', fitsWildcards);
}

/** Whether a text fits a shell pattern, in which `*` stands for any characters. */
export function fitsWildcards(pattern: string, text: string): boolean {
  return fitsSequence(pattern.match(/\\.|\[[^\]]+\]|./gsu) ?? [], Array.from(text), '*', fitsCharacter);
}

function fitsCharacter(token: string, character: string): boolean {
  if (token === '?' || token === character) return true;
  if (token.startsWith('\\')) return token.slice(1) === character;
  const [, negated, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return false;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) === !negated;
}

/** It returns only to the last star, so a hostile pattern cannot take exponential time, as a RegExp could. */
function fitsSequence(
  tokens: readonly string[],
  items: readonly string[],
  star: string,
  fits: (token: string, item: string) => boolean,
): boolean {
  let [token, item, lastStar, itemAtStar] = [0, 0, -1, 0];
  while (item < items.length) {
    const next = tokens[token];
    if (next === star) [lastStar, itemAtStar] = [token++, item];
    else if (next !== undefined && fits(next, items[item] as string)) [token, item] = [token + 1, item + 1];
    else if (lastStar >= 0) [token, item] = [lastStar + 1, ++itemAtStar];
    else return false;
  }
  return tokens.slice(token).every((rest) => rest === star);
}
