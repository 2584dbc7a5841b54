import { diffArrays } from 'diff';
import type { Path, Step } from '../../../model/fields/path.ts';
import { itemStep } from '../../../model/merge/parts.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { canonicalJson } from '../../../model/object/json-text.ts';
import { type Json, type JsonList, type JsonMap, at } from '../../../model/object/value.ts';
import type { ListType } from '../../../model/schema/type.ts';
import { isCredentialArgument } from '../../redact/credential-names.ts';
import { likeliestPairs } from './likeness.ts';

/** An item of the old list and its counterpart in the new one. Either may be missing. */
export interface ItemPair {
  readonly step: Step;
  readonly old: Json | undefined;
  readonly now: Json | undefined;
  /** Its index in the new list. */
  readonly index?: number;
}

export interface KeyedAlignment {
  readonly pairs: readonly ItemPair[];
  /** Each side's keys, if the items that both have are in another order. */
  readonly order?: { readonly before: JsonList; readonly after: JsonList };
}

/** Past this many differing items, the search for the shortest edit stops. */
const MAX_EDITS = 1000;

/** Pairs items by the schema's keys, or else by their `name`. Undefined if the keys are missing or not unique. */
export function alignByKey(before: JsonList, after: JsonList, list: ListType | undefined): KeyedAlignment | undefined {
  const stepOf = list && list.relation !== 'atomic' ? (item: Json) => itemStep(item, list) : byName;
  const [old, now] = [indexed(before, stepOf), indexed(after, stepOf)];
  if (!old || !now) return undefined;
  const pairs: ItemPair[] = [];
  old.forEach(({ step, item }, key) => now.has(key) || pairs.push({ step, old: item, now: undefined }));
  let [last, moved] = [-1, false];
  now.forEach(({ step, item, index }, key) => {
    const former = old.get(key);
    pairs.push({ step, old: former?.item, now: item, index });
    if (!former) return;
    moved ||= former.index < last;
    last = former.index;
  });
  const steps = (side: typeof old): JsonList => [...side.values()].map(({ step }) => step);
  return moved ? { pairs, order: { before: steps(old), after: steps(now) } } : { pairs };
}

function byName(item: Json): JsonMap | undefined {
  const name = at(item, 'name');
  return typeof name === 'string' ? { name } : undefined;
}

interface KeyedItem {
  readonly step: JsonMap;
  readonly item: Json;
  readonly index: number;
}

function indexed(items: JsonList, stepOf: (item: Json) => JsonMap | undefined): Map<string, KeyedItem> | undefined {
  const found = new Map<string, KeyedItem>();
  const hasKeys = items.every((item, index) => {
    const step = stepOf(item);
    return step && found.set(canonicalJson(step), { step, item, index }).size > index;
  });
  return hasKeys ? found : undefined;
}

export function isPermutation(before: JsonList, after: JsonList): boolean {
  const sorted = (items: JsonList): string => items.map(canonicalJson).sort().join('\n');
  return before.length === after.length && sorted(before) === sorted(after);
}

/** Finds the runs of equal items that both lists have, and pairs the items between them by likeness. */
export function alignByLikeness(before: JsonList, after: JsonList): ItemPair[] {
  const runs = diffArrays(before.map(canonicalJson), after.map(canonicalJson), { maxEditLength: MAX_EDITS }) ?? [
    { removed: true, added: false, count: before.length },
    { removed: false, added: true, count: after.length },
  ];
  const pairs: ItemPair[] = [];
  let [from, to, gone, come] = [0, 0, 0, 0];
  const closeGap = (): void => {
    const [old, now] = [before.slice(from, from + gone), after.slice(to, to + come)];
    for (const [left = -1, right = -1] of likeliestPairs(old, now))
      pairs.push({ step: right < 0 ? from + left : to + right, old: old[left], now: now[right] });
    [from, to, gone, come] = [from + gone, to + come, 0, 0];
  };
  for (const { added, removed, count } of runs) {
    if (removed) gone += count;
    else if (added) come += count;
    else {
      closeGap();
      [from, to] = [from + count, to + count];
    }
  }
  closeGap();
  return pairs;
}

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
  const pair = (word: Word, partner: Word): void => {
    if (!partners.has(word) && free.delete(partner)) partners.set(word, partner);
  };
  const pairBy = (keyOf: (word: Word) => string, fits: (word: Word, partner: Word) => unknown = () => true): void => {
    const waiting = groupBy([...free].reverse(), keyOf);
    for (const word of now) {
      const queue = partners.has(word) ? [] : (waiting.get(keyOf(word)) ?? []);
      if (queue.length && fits(word, queue.at(-1) as Word)) pair(word, queue.pop() as Word);
    }
  };
  const pairInPlace = (keyOf: (word: Word) => string, fits?: (word: Word, partner: Word) => unknown): void => {
    const places = placesOf(old, now, partners);
    pairBy((word) => `${places.get(word)} ${keyOf(word)}`, fits);
  };
  const byFlag = ({ role, flag }: Word): string => `${role} ${flag}`;
  const exactly = (word: Word): string => `${byFlag(word)} ${word.text}`;
  const byText = ({ text }: Word): string => text;

  // Where a word is repeated, the uses that stay the same pair up first, starting from both ends of the line.
  for (const indexOf of [(step: number): number => step, (step: number): number => -1 - step]) {
    for (let step = 0; ; step++) {
      const [word, partner] = [now.at(indexOf(step)), old.at(indexOf(step))];
      if (!word || !partner || exactly(word) !== exactly(partner)) break;
      pair(word, partner);
    }
  }
  pairBy(exactly);
  // A word that stays in its place is no change, though it comes to follow a flag, or ceases to.
  pairInPlace(byText, (word, partner) => !word.flag || !partner.flag);
  pairBy(byFlag, ({ flag }) => flag);
  pairInPlace(byText);
  pairInPlace(byFlag);
  const order = now.flatMap((word) => partners.get(word)?.index ?? []);
  return {
    pairs: [
      ...[...free].map(({ index, text, flag }) => ({ step: index, old: text, now: undefined, flag })),
      ...now.map((word) => ({ step: word.index, old: partners.get(word)?.text, now: word.text, flag: word.flag })),
    ],
    moved: order.some((index, at) => index < (order[at - 1] ?? 0)),
  };
}

/** For each word of both sides, the old index of the last paired word up to it. */
function placesOf(old: readonly Word[], now: readonly Word[], partners: ReadonlyMap<Word, Word>): Map<Word, number> {
  const paired = new Set(partners.values());
  const places = new Map<Word, number>();
  for (const side of [old, now]) {
    let last = -1;
    for (const word of side) {
      last = (paired.has(word) ? word : partners.get(word))?.index ?? last;
      places.set(word, last);
    }
  }
  return places;
}

function wordsOf(list: JsonList): Word[] | undefined {
  if (!list.every((item) => typeof item === 'string')) return undefined;
  // Reports show a word's flag, which in `-pPASSWORD` ends after one letter.
  const flags = list.map((text, index) =>
    text.startsWith('-p') && isCredentialArgument(list, index) ? '-p' : flagOf(text),
  );
  return list.map((text, index) => {
    const [flag, previous = ''] = [flags[index], list[index - 1]];
    if (flag) return { text, index, flag, role: 'flag' };
    return { text, index, flag: flags[index - 1] === previous ? previous : '', role: 'value' };
  });
}
