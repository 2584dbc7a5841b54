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
  const parts = path.split('/');
  return fittingLengths(glob.split('/'), parts, '**', fitsWildcards).at(-1) === parts.length;
}

/** Whether a text fits a shell pattern, in which `*` stands for any characters. */
export function fitsWildcards(pattern: string, text: string): boolean {
  const characters = Array.from(text);
  return fittingLengths(tokensOf(pattern), characters, '*', fitsCharacter).at(-1) === characters.length;
}

/** A text less its shortest or longest start or end that fits a shell pattern and is not empty. */
export function trimWildcards(pattern: string, text: string, side: 'start' | 'end', isLongest: boolean): string {
  const fromSide = (items: string[]): string[] => (side === 'end' ? items.toReversed() : items);
  const characters = fromSide(Array.from(text));
  const lengths = fittingLengths(fromSide(tokensOf(pattern)), characters, '*', fitsCharacter).filter(Boolean);
  return fromSide(characters.slice(lengths.at(isLongest ? -1 : 0))).join('');
}

function tokensOf(pattern: string): string[] {
  return pattern.match(/\\.|\[[^\]]{1,255}\]|./gsu) ?? [];
}

function fitsCharacter(token: string, character: string): boolean {
  if (token === '?' || token === character) return true;
  if (token.startsWith('\\')) return token.slice(1) === character;
  const [, negated, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return false;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low = '', high = low]) => low <= character && character <= high) === !negated;
}

/** The length of each start of `items` that fits, ascending. It never backtracks, as a RegExp would on a hostile pattern. */
function fittingLengths(
  tokens: readonly string[],
  items: readonly string[],
  star: string,
  fits: (token: string, item: string) => boolean,
): number[] {
  let lengths = [0];
  for (const token of tokens) {
    const [shortest] = lengths;
    if (shortest === undefined) break;
    lengths =
      token === star
        ? Array.from({ length: items.length - shortest + 1 }, (_, more) => shortest + more)
        : lengths.filter((at) => at < items.length && fits(token, items[at] as string)).map((at) => at + 1);
  }
  return lengths;
}
