import type { Item } from '../digest.ts';
import type { Line } from '../text/lines.ts';
import { describeSource } from '../words.ts';
import { COLOURS } from './assets.ts';
import { changeMarkup } from './changes.ts';
import { type Markup, html } from './markup.ts';

/** Every manager that the items name. A manager's place in such a list decides its colour. */
export function ownersIn(items: readonly Item[]): string[] {
  return [...new Set(items.flatMap(({ lines }) => lines.flatMap((line) => line.owners ?? [])))];
}

export function ownerMarkup(owner: string, owners: readonly string[]): Markup {
  return html`<span class="owner c${owners.indexOf(owner) % COLOURS}">${owner}</span>`;
}

export function lineMarkup(line: Line, owners: readonly string[]): Markup {
  return html`<p class="line ${line.tone}"><span>${line.text}</span>${line.owners?.map((owner) => ownerMarkup(owner, owners))}</p>`;
}

export function itemsMarkup(
  items: readonly Item[],
  owners: readonly string[],
  isOpen: (item: Item) => boolean,
): Markup {
  return html`${items.map((item) => itemMarkup(item, owners, isOpen(item)))}`;
}

function itemMarkup(
  { group, subject, verdict, source, lines }: Item,
  owners: readonly string[],
  open: boolean,
): Markup {
  const head = html`<code>${subject}</code> <span>${verdict}</span> ${source && html`<small>${describeSource(source)}</small>`}`;
  if (!lines.length) return html`<div class="item level-${group.level}">${head}</div>`;
  // The lines of one change all refer to it, and it is drawn once in their place.
  const body = lines.map((line, index) =>
    line.change ? line.change !== lines[index - 1]?.change && changeMarkup(line.change) : lineMarkup(line, owners),
  );
  return html`<details class="item level-${group.level}" ${open && html`open`}><summary>${head}</summary><div class="body">${body}</div></details>`;
}
