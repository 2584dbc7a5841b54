import { describeSource } from '../../../model/errors/errors.ts';
import type { Item } from '../../parts/digest.ts';
import type { Line } from '../../parts/lines.ts';
import { changeMarkup } from './changes.ts';
import { type Markup, html } from './markup.ts';
import { COLOURS } from './style.ts';

/** A `deferred` item is folded, and its body is left for the page's script to draw. */
export type Fold = 'open' | 'folded' | 'deferred';

/** Every manager that the items name. A manager's place in such a list decides its colour. */
export function ownersIn(items: readonly Item[]): string[] {
  return [...new Set(items.flatMap(({ lines }) => lines.flatMap((line) => line.owners ?? [])))];
}

export function ownerMarkup(owner: string, owners: readonly string[]): Markup {
  return html`<span class="owner c${owners.indexOf(owner) % COLOURS}">${owner}</span>`;
}

export function lineMarkup(line: Line, owners: readonly string[]): Markup {
  const { text, tone, margin, origin } = line;
  const chips = origin
    ? [html`<span class="origin">${origin}</span>`]
    : (line.owners ?? []).map((owner) => ownerMarkup(owner, owners));
  const who = margin && chips.length ? html`<span class="who">${chips}</span>` : chips;
  // A line that wraps stays to the right of where it began.
  const depth = /^ */.exec(text)?.[0].length;
  const style = !!depth && html` style="--indent:${depth}"`;
  const classes = ['line', tone, margin && 'blamed'].filter(Boolean).join(' ');
  return html`<p class="${classes}"${style}>${text}${who}</p>`;
}

export function itemMarkup(item: Item, owners: readonly string[], fold: Fold): Markup {
  const { group, subject, verdict, source, lines } = item;
  const named = ownersIn([item]).map((owner) => owners.indexOf(owner));
  const attributes = html`class="item level-${group.level}" data-owners="${named.join(' ')}"`;
  const head = html`<code>${subject}</code> ${verdict} ${source && html`<small>${describeSource(source)}</small>`}`;
  if (!lines.length) return html`<div ${attributes}>${head}</div>`;
  // The lines of one change all refer to it, and it is drawn once in their place.
  const parts = lines.map((line, index) =>
    line.change ? line.change !== lines[index - 1]?.change && changeMarkup(line.change) : lineMarkup(line, owners),
  );
  const body = fold === 'deferred' ? html`<noscript>${parts}</noscript>` : parts;
  return html`<details ${attributes}${fold === 'open' && ' open'}><summary>${head}</summary><div class="body">${body}</div></details>`;
}
