import { type Digest, byGroup } from '../digest.ts';
import { SCRIPT, STYLE } from './assets.ts';
import { itemsMarkup, lineMarkup, ownerMarkup, ownersIn } from './items.ts';
import { Markup, html } from './markup.ts';

/** So many objects start unfolded; more would bury the list. */
const OPEN_ITEMS = 25;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/** A report as one page that needs nothing else and can make no request. */
export function renderHtml(digest: Digest): string {
  const groups = byGroup(digest);
  const open = new Set(groups.flatMap(([, items]) => items).slice(0, OPEN_ITEMS));
  const owners = ownersIn(digest.items);
  const filters = groups.map(
    ([{ title, level }, items]) =>
      html`<label class="level-${level}"><input type="checkbox" checked> ${title} <b>${items.length}</b></label>`,
  );
  const sections = groups.map(
    ([{ title, level }, items]) =>
      html`<section class="level-${level}"><h2>${title}</h2>${itemsMarkup(items, owners, (item) => open.has(item))}</section>`,
  );
  const notes =
    digest.notes.length > 0 &&
    html`<aside aria-label="Notes">${digest.notes.map((note) => lineMarkup(note, owners))}</aside>`;
  const legend =
    owners.length > 0 && html`<p class="legend">Managers: ${owners.map((owner) => ownerMarkup(owner, owners))}</p>`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:,">
<title>${digest.title}</title>
<style>${new Markup(STYLE)}</style>
<header><h1>${digest.title}</h1><p>${digest.summary}</p>${notes}${legend}</header>
<nav aria-label="Filters">
<input type="search" placeholder="Search (press /)" aria-label="Search">
${filters}
<button>Unfold all</button><button>Fold all</button><output></output>
</nav>
<main>${sections}</main>
<script>${new Markup(SCRIPT)}</script>
</html>
`.text;
}
