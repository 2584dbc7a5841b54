import { type Digest, type Item, byGroup } from '../digest.ts';
import type { Line } from '../text/lines.ts';
import { describeSource } from '../words.ts';
import { SCRIPT, STYLE } from './assets.ts';
import { changeMarkup } from './changes.ts';
import { Markup, html } from './markup.ts';

/** So many objects start unfolded; more would bury the list. */
const OPEN_ITEMS = 25;
const COLOURS = 8;

/** A report as one page that needs nothing else and can make no request. */
export function renderHtml(digest: Digest): string {
  const groups = byGroup(digest);
  const open = new Set(
    groups.flatMap(([{ level }, items]) => (level === 'none' && groups.length > 1 ? [] : items)).slice(0, OPEN_ITEMS),
  );
  const owners = [...new Set(digest.items.flatMap(({ lines }) => lines.flatMap((line) => line.owners ?? [])))];
  const colours = new Map(owners.map((owner, index) => [owner, index % COLOURS]));
  const chip = (owner: string): Markup => html`<span class="owner c${colours.get(owner)}">${owner}</span>`;

  const filters = groups.map(
    ([{ title, level }, items], index) =>
      html`<label class="${level}"
        ><input type="checkbox" value="${index}" checked /> ${title} <b>${items.length}</b></label
      >`,
  );
  const sections = groups.map(
    ([{ title, level }, items]) =>
      html`<section class="${level}">
        <h2>${title}</h2>
        ${items.map((item) => itemMarkup(item, open.has(item), chip))}
      </section>`,
  );
  const notes =
    digest.notes.length > 0 &&
    html`<aside aria-label="Notes">${digest.notes.map((note) => lineMarkup(note, chip))}</aside>`;
  const policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
  return [
    html`<!doctype html>
      <html lang="en">
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
       `,
    html`<meta name="viewport" content="width=device-width,initial-scale=1" /><link rel="icon" href="data:," />
      <title>${digest.title}</title>`,
    html`<style>${new Markup(STYLE)}</style>`,
    html`<header>
      <h1>${digest.title}</h1>
      <p>${digest.summary}</p>
      ${notes}${owners.length > 0 && html`<p class="legend">Managers: ${owners.map(chip)}</p>`}
    </header>`,
    html`<nav aria-label="Filters">
      <input type="search" placeholder="Search (press /)" aria-label="Search" />${filters}<button>Unfold all</button
      ><button>Fold all</button><output></output>
    </nav>`,
    html`<main>${sections}</main>
      <script>
        ${new Markup(SCRIPT)};
      </script>
      </html>`,
  ]
    .map(({ text }) => `${text}\n`)
    .join('');
}

function itemMarkup({ subject, verdict, source, lines }: Item, open: boolean, chip: (owner: string) => Markup): Markup {
  const head = html`<code>${subject}</code>
    <span>${verdict}</span> ${source && html`<small>${describeSource(source)}</small>`}`;
  if (!lines.length) return html`<div class="item">${head}</div>`;
  // The lines of one change all refer to it, and it is drawn once in their place.
  const body = lines.map((line, index) =>
    line.change ? line.change !== lines[index - 1]?.change && changeMarkup(line.change) : lineMarkup(line, chip),
  );
  return html`<details class="item" ${open && html` open`}>
    <summary>${head}</summary>
    <div class="body">${body}</div>
  </details>`;
}

function lineMarkup({ text, tone, owners = [] }: Line, chip: (owner: string) => Markup): Markup {
  return html`<p class="line ${tone}"><span>${text}</span>${owners.map(chip)}</p>`;
}
