import { count } from '../../../model/text/words.ts';
import { type Digest, type Item, byGroup } from '../../parts/digest.ts';
import type { Line } from '../../parts/lines.ts';
import { type Fold, itemMarkup, lineMarkup, ownerMarkup, ownersIn } from './items.ts';
import { Markup, html } from './markup.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';

/** So many objects start unfolded, and so many notes; more would bury the list. */
const OPEN = { items: 25, notes: 12 };
/** The bodies of so many objects are in the page from the start, where the browser's own search finds them. */
const DRAWN_ITEMS = 250;
/** In a longer report, a batch is laid out only near the window. Watching each object for that would slow every frame. */
const BATCH = 25;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/** A report as one page that needs nothing else and can make no request. */
export function renderHtml(digest: Digest): string {
  const owners = ownersIn(digest.items);
  const legend =
    owners.length > 0 && html`<p class="legend">Managers:${owners.map((owner) => ownerMarkup(owner, owners))}</p>`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:,">
<title>${digest.title}</title>
<style>${new Markup(STYLE)}</style>
<header><h1>${digest.title}</h1><p>${digest.summary}</p>${notesMarkup(digest.overview ?? [], 'Overview', 'more line')}${notesMarkup(digest.notes)}${legend}</header>
${digest.items.length > 0 && listMarkup(digest, owners)}
</html>
`.text;
}

function notesMarkup(notes: readonly Line[], name = 'Notes', noun = 'more note'): Markup | false {
  const lines = notes.map((note) => lineMarkup(note, []));
  const rest = lines.slice(OPEN.notes);
  const more = rest.length > 0 && html`<details><summary>${count(rest.length, noun)}</summary>${rest}</details>`;
  return lines.length > 0 && html`<aside aria-label="${name}">${lines.slice(0, OPEN.notes)}${more}</aside>`;
}

function listMarkup(digest: Digest, owners: readonly string[]): Markup {
  const groups = byGroup(digest);
  const first = groups.flatMap(([, items]) => items).slice(0, DRAWN_ITEMS);
  const folds = new Map<Item, Fold>(first.map((item, index) => [item, index < OPEN.items ? 'open' : 'folded']));
  const batchMarkup = (items: readonly Item[]): Markup =>
    html`<div class="batch" style="--rows:${items.length}">${items.map((item) => itemMarkup(item, owners, folds.get(item) ?? 'deferred'))}</div>`;
  const sections = groups.map(
    ([{ title, level }, items]) =>
      html`<section class="level-${level}"><h2>${title}</h2>${inBatches(items).map(batchMarkup)}</section>`,
  );
  const boxes = groups.map(
    ([{ title, level }, items]) =>
      html`<label class="level-${level}"><input type="checkbox" checked> ${title} <b>${items.length}</b></label>`,
  );
  const options = owners.map((owner, index) => html`<option value="${index}">${owner}</option>`);
  return html`<nav aria-label="Filters">
<input type="search" placeholder="Search (press /)" aria-label="Search">
${boxes}
${owners.length > 1 && html`<select aria-label="Manager"><option value="">Any manager</option>${options}</select>`}
<button>Unfold all</button><button>Fold all</button><output></output>
</nav>
<main${digest.items.length > DRAWN_ITEMS && html` class="long"`}>${sections}</main>
<script>${new Markup(SCRIPT)}</script>`;
}

function inBatches(items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH) }, (_, at) => items.slice(at * BATCH, (at + 1) * BATCH));
}
