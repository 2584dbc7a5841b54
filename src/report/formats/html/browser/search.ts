// Finds words in the objects of the page, and marks them.
import { all, one, unfold } from './dom.ts';

export interface Entry {
  readonly element: HTMLElement;
  readonly kind: string;
  /** How many objects it stands for. */
  readonly size: number;
  readonly groups: readonly string[];
  readonly owners: readonly string[];
  /** In lower case, as the report and as kubectl spell it: `deployment shop/web`, `deployment/web`, `web`. */
  readonly names: readonly string[];
}

/** How well an object matches, from the best to the worst. */
export const RANK = { wholeName: 0, name: 1, contents: 2, none: 3 } as const;

/** More marks in one object would cost time and tell nothing new. */
const MAX_MARKS = 200;
const texts = new Map<Entry, string>();

type Facts = Pick<Entry, 'kind' | 'groups' | 'owners'> & { readonly alike?: readonly string[] };

export function entryOf(element: HTMLElement): Entry {
  const { alike = [], ...facts } = JSON.parse(element.dataset['facts'] ?? '') as Facts;
  const subjects = [one('code', element).textContent, ...alike];
  const names = subjects.flatMap((subject) => {
    const [kind, path = ''] = subject.toLowerCase().split(' ');
    const name = path.slice(path.indexOf('/') + 1);
    return [subject.toLowerCase(), `${kind}/${path}`, `${kind}/${name}`, path, name];
  });
  return { ...facts, element, size: subjects.length, names };
}

export function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** `deploy/web` and `deployments/web` become `deployment/web`. */
function withKind(word: string, kind: string): string {
  const [, start, name] = /^([a-z]{2,}?)(?:e?s)?(\/.*)/.exec(word) ?? [];
  return start && kind.toLowerCase().startsWith(start) ? kind.toLowerCase() + name : word;
}

export function rankOf(entry: Entry, words: readonly string[]): number {
  const missing = words.filter(
    (word) => !entry.names.some((name) => name.includes(word) || name.includes(withKind(word, entry.kind))),
  );
  if (!missing.length) return entry.names.includes(words.join(' ')) ? RANK.wholeName : RANK.name;
  return missing.every((word) => textOf(entry).includes(word)) ? RANK.contents : RANK.none;
}

/** All that an object shows, drawn or not, and the paths of its fields. */
export function textOf(entry: Entry): string {
  const known = texts.get(entry);
  if (known !== undefined) return known;
  const { element } = entry;
  const undrawn = element.querySelector('noscript')?.textContent;
  const parts = undrawn
    ? [one('summary', element).textContent, ...textsInMarkup(undrawn)]
    : [element.textContent, ...spellingsOf(all('[data-field]', element).map(fieldOf).join('\n'))];
  const text = parts.join('\n').toLowerCase();
  texts.set(entry, text);
  return text;
}

/**
 * The text and the paths in an undrawn body. Making elements of all bodies would hold up the first key, and the report's
 * markup is simple: every `<`, `>`, `"` and `&` of a value is a numeric reference.
 */
function textsInMarkup(markup: string): string[] {
  const decoded = (text: string): string => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));
  const fields = (markup.match(/data-field="[^"]*/g) ?? []).map((attribute) => attribute.slice('data-field="'.length));
  return [decoded(markup.replace(/<[^>]*>/g, '')), ...spellingsOf(decoded(fields.join('\n')))];
}

const fieldOf = ({ dataset }: HTMLElement): string => dataset['field'] ?? '';

/** Paths, one to a line, as the report spells them, without their quotes, and without their list items. */
function spellingsOf(fields: string): string[] {
  return [fields, fields.replaceAll('"', ''), fields.replace(/\[.*?\]/g, '')];
}

export function clearMarks(): void {
  for (const line of all('.found')) line.classList.remove('found');
  for (const mark of all('mark')) {
    const parent = mark.parentNode;
    mark.replaceWith(mark.textContent);
    parent?.normalize();
  }
}

/** Marks the words in an object, and the lines whose field has one. With `reveal`, it unfolds down to the first. */
export function markMatches({ element, kind }: Entry, words: readonly string[], reveal: boolean): void {
  // No text of the page spells `deployment/web`.
  const prefix = `${kind.toLowerCase()}/`;
  const wanted = words.flatMap((word) => {
    const full = withKind(word, kind);
    return full.startsWith(prefix) ? [word, full.slice(prefix.length)] : word;
  });
  const escaped = wanted.filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(`(${escaped.join('|')})`, 'i');
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes: Text[] = [];
  while (nodes.length < MAX_MARKS && walker.nextNode()) {
    const node = walker.currentNode as Text;
    if (pattern.test(node.data) && !node.parentElement?.closest('mark, noscript')) nodes.push(node);
  }
  const mark = (textContent: string): HTMLElement => Object.assign(document.createElement('mark'), { textContent });
  for (const node of nodes)
    node.replaceWith(...node.data.split(pattern).map((part, at) => (at % 2 ? mark(part) : part)));
  for (const line of all('[data-field]', element)) {
    const hasPath = words.some(
      (word) => word.includes('.') && spellingsOf(fieldOf(line).toLowerCase()).some((path) => path.includes(word)),
    );
    if (hasPath && !line.querySelector('mark')) line.classList.add('found');
  }
  if (reveal) unfold(element.querySelector('.body mark, .found'));
}
