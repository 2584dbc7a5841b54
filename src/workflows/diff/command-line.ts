import type { Path } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import type { JsonList } from '../../model/object/value.ts';
import type { ItemPair } from './align.ts';

interface FlagAlignment {
  readonly pairs: readonly (ItemPair & { readonly flag: string })[];
  /** Whether the words that both sides have are in another order. */
  readonly moved: boolean;
}

interface Word {
  readonly text: string;
  readonly index: number;
  /** The flag that this word is, or seems to be the value of. Empty for any other word. */
  readonly flag: string;
  readonly role: 'flag' | 'value';
}

const FLAG = /^--?[A-Za-z][\w.-]*(?==|$)/;

/** Whether a path leads to a container's `args` or `command`, in a built-in kind or a custom one. */
export function isCommandLine(path: Path): boolean {
  const [list, key] = [path.at(-3), path.at(-1)];
  return (key === 'args' || key === 'command') && typeof list === 'string' && /containers$/i.test(list);
}

/** The flag that a word starts with, such as `--port` for `--port=80`. */
export function flagOf(word: string): string | undefined {
  return FLAG.exec(word)?.[0];
}

/** Pairs the words of two command lines by the flag that they set. Undefined if there are no flags to go by. */
export function alignByFlag(before: JsonList, after: JsonList): FlagAlignment | undefined {
  const [old, now] = [wordsOf(before), wordsOf(after)];
  if (!old || !now || ![...old, ...now].some(({ flag }) => flag)) return undefined;
  const partners = new Map<Word, Word>();
  const free = new Set(old);
  const byFlag = ({ role, flag }: Word): string => `${role} ${flag}`;
  // Where a flag is repeated, the uses that stay the same pair up first.
  for (const keyOf of [(word: Word): string => `${byFlag(word)} ${word.text}`, byFlag]) {
    const waiting = groupBy([...free].reverse(), keyOf);
    for (const word of now) {
      const partner = partners.has(word) ? undefined : waiting.get(keyOf(word))?.pop();
      if (partner && free.delete(partner)) partners.set(word, partner);
    }
  }
  const order = now.flatMap((word) => partners.get(word)?.index ?? []);
  return {
    pairs: [
      ...[...free].map(({ index, text, flag }) => ({ step: index, old: text, now: undefined, flag })),
      ...now.map((word) => ({ step: word.index, old: partners.get(word)?.text, now: word.text, flag: word.flag })),
    ],
    moved: order.some((index, at) => index < (order[at - 1] ?? 0)),
  };
}

function wordsOf(list: JsonList): Word[] | undefined {
  if (!list.every((item) => typeof item === 'string')) return undefined;
  return list.map((text, index) => {
    const [flag, previous = ''] = [flagOf(text), list[index - 1]];
    if (flag) return { text, index, flag, role: 'flag' };
    return { text, index, flag: flagOf(previous) === previous ? previous : '', role: 'value' };
  });
}
