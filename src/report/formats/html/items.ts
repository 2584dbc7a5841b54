import { describeSource } from '../../../model/errors/errors.ts';
import { type Item, groupsOf, kindOf } from '../../parts/digest.ts';
import type { Line } from '../../parts/lines.ts';
import { changeMarkup } from './changes.ts';
import { type Content, type Markup, html, preformatted } from './markup.ts';

/** A `deferred` item is folded, and its body is left for the page's script to draw. */
export type Fold = 'open' | 'folded' | 'deferred';

const HUES = [215, 30, 150, 285, 345, 185, 75, 250];

/** Every manager that the items name. A manager's place in such a list decides its colour. */
export function ownersIn(items: readonly Item[]): string[] {
  return [...new Set(items.flatMap(({ lines }) => lines.flatMap((line) => line.owners ?? [])))];
}

export function ownerMarkup(owner: string, owners: readonly string[]): Markup {
  return html`<span class="owner" style="--hue:${HUES[owners.indexOf(owner) % HUES.length]}">${owner}</span>`;
}

export function lineMarkup(line: Line, owners: readonly string[]): Markup {
  const { text, tone, margin, origin, field, more } = line;
  const chips = origin
    ? [html`<span class="origin">${origin}</span>`]
    : (line.owners ?? []).map((owner) => ownerMarkup(owner, owners));
  const who = margin && chips.length ? html`<span class="who">${chips}</span>` : chips;
  // A line that wraps stays to the right of where it began.
  const depth = depthOf(line);
  const classes = ['line', tone, margin && 'blamed'].filter(Boolean).join(' ');
  const attributes = html`class="${classes}"${depth > 0 && html` style="--indent:${depth}"`}${field && html` data-field="${field}"`}`;
  return more
    ? html`<details class="more"><summary ${attributes}>${text}${who}</summary>${linesMarkup(more(), owners)}</details>`
    : html`<p ${attributes}>${text}${who}</p>`;
}

/** The lines of one change all refer to it, and it is drawn once in their place. */
function linesMarkup(lines: readonly Line[], owners: readonly string[]): Content {
  return lines.map((line, index) =>
    line.change
      ? line.change !== lines[index - 1]?.change && changeMarkup(line.change, depthOf(line))
      : lineMarkup(line, owners),
  );
}

function depthOf({ text }: Line): number {
  return /^ */.exec(text)?.[0].length ?? 0;
}

export function itemMarkup(item: Item, owners: readonly string[], fold: Fold, id: string): Markup {
  const { group, subject, alike, verdict, source, lines, contents } = item;
  const facts = {
    kind: kindOf(item),
    alike,
    groups: groupsOf(item).map(({ title }) => title),
    owners: ownersIn([item]),
  };
  const attributes = html`class="item level-${group.level}" id="${id}" data-facts="${JSON.stringify(facts)}"`;
  const link = html`<a class="link" href="#${id}" aria-label="Link to this object" title="Link to this object"></a>`;
  const head = html`<code>${subject}</code> ${verdict} ${link}${source && html`<small>${describeSource(source)}</small>`}`;
  if (!lines.length && !contents) return html`<div ${attributes}>${head}</div>`;
  const yaml = contents && preformatted(contents());
  const parts = [
    linesMarkup(lines, owners),
    yaml && lines.length
      ? html`<details class="more"><summary class="line faint">its contents</summary>${yaml}</details>`
      : yaml,
  ];
  const body = fold === 'deferred' ? html`<noscript>${parts}</noscript>` : parts;
  const isOpen = fold === 'open' && lines.length > 0;
  return html`<details ${attributes}${isOpen && ' open'}><summary>${head}</summary><div class="body">${body}</div></details>`;
}
