import { count } from '../../../model/text/words.ts';
import { type Digest, type Group, type Item, byGroup, kindOf, membersOf, namesOf } from '../../parts/digest.ts';
import type { Line } from '../../parts/lines.ts';
import { overviewOf } from '../../parts/overview.ts';
import { SCRIPT, STYLE } from './bundled.js';
import { type Fold, itemMarkup, lineMarkup, ownerMarkup, ownersIn } from './items.ts';
import { type Content, Markup, html } from './markup.ts';

/** What starts unfolded: so many items, of at most so many lines; so many notes; so many names of a group. */
const OPEN = { items: 25, lines: 30, notes: 8, names: 12 };
/** The bodies of so many objects are in the page from the start, where the browser's own search finds them. */
const DRAWN_ITEMS = 250;
/** In a longer report, a batch is laid out only near the window. Watching each object for that would slow every frame. */
const BATCH = 25;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

type Ids = ReadonlyMap<Item, string>;

/** A report as one page that needs nothing else and can make no request. */
export function renderHtml(digest: Digest): string {
  const { title, summary, inputs, items } = digest;
  const [owners, ids] = [ownersIn(items), idsOf(items)];
  const compared =
    inputs && html`<p class="inputs">Left: <code>${inputs.left}</code> Right: <code>${inputs.right}</code></p>`;
  const legend =
    owners.length > 0 && html`<p class="legend">Managers:${owners.map((owner) => ownerMarkup(owner, owners))}</p>`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
<header><h1>${title}</h1>${compared}<p>${summary}</p>${overviewMarkup(digest, ids)}${asideMarkup('Apps', digest.overview ?? [])}${asideMarkup('Notes', digest.notes)}${legend}</header>
${items.length > 0 && [filtersMarkup(digest, owners), listMarkup(digest, owners, ids), html`<script>${new Markup(SCRIPT)}</script>`]}
</html>
`.text;
}

/** An id has the form of the page's address, so that a link needs no script. It stays the same from report to report. */
function idsOf(items: readonly Item[]): Ids {
  const uses = new Map<string, number>();
  return new Map(
    items.map((item) => {
      const name = item.subject.replaceAll(' ', '/').replace(/[^\w./:-]/g, '_');
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      return [item, `object=${name}${use > 1 ? `~${use}` : ''}`];
    }),
  );
}

function linkMarkup(item: Item, ids: Ids, name = item.subject): Markup {
  return html`<a href="#${ids.get(item)}">${name}</a>`;
}

function overviewMarkup(digest: Digest, ids: Ids): Content {
  const rows = overviewOf(digest).map(([{ title, level }, items]) => {
    const names = items.flatMap((item) =>
      namesOf([item]).map(
        (name) => html`<li>${linkMarkup(item, ids, name)}${level === 'error' && ` ${item.verdict}`}</li>`,
      ),
    );
    const rest = names.slice(OPEN.names);
    const more = rest.length > 0 && html`<details><summary>and ${rest.length} more</summary><ul>${rest}</ul></details>`;
    return html`<div class="level-${level}"><dt>${title} (${names.length})</dt><dd><ul>${names.slice(0, OPEN.names)}</ul>${more}</dd></div>`;
  });
  return rows.length > 0 && html`<dl class="overview" aria-label="Overview">${rows}</dl>`;
}

function asideMarkup(name: string, notes: readonly Line[]): Content {
  const lines = notes.map((note) => lineMarkup(note, []));
  const rest = lines.slice(OPEN.notes);
  const more = rest.length > 0 && html`<details><summary>${count(rest.length, 'more line')}</summary>${rest}</details>`;
  return lines.length > 0 && html`<aside aria-label="${name}">${lines.slice(0, OPEN.notes)}${more}</aside>`;
}

function filtersMarkup(digest: Digest, owners: readonly string[]): Markup {
  const boxes = membersOf(digest).map(
    ([{ title, level }, items]) =>
      html`<label class="level-${level}"><input type="checkbox" name="group" value="${title}" checked> ${title} <b>${namesOf(items).length}</b></label>`,
  );
  const choice = (name: string, label: string, values: readonly string[]): Content =>
    values.length > 1 &&
    html`<select name="${name}" aria-label="${label}"><option value="">Any ${name}</option>${values.map((value) => html`<option value="${value}">${value}</option>`)}</select>`;
  // A browser that restores the form itself would show a filter that the address does not have.
  return html`<nav aria-label="Filters"><form autocomplete="off">
<input type="search" name="q" placeholder="Search (press /)" aria-label="Search">
${choice('kind', 'Kind', [...new Set(digest.items.map(kindOf))].sort())}${choice('manager', 'Manager', owners)}
<button type="button" name="unfold">Unfold all</button><button type="button" name="fold">Fold all</button><output></output>
<div class="groups">${boxes}</div>
</form></nav>`;
}

function listMarkup(digest: Digest, owners: readonly string[], ids: Ids): Markup {
  const first = byGroup(digest)
    .flatMap(([, items]) => items)
    .slice(0, DRAWN_ITEMS);
  const isOpen = (item: Item, index: number): boolean =>
    digest.items.length === 1 || (index < OPEN.items && (item.lines.length <= OPEN.lines || !!digest.hasOwnedLines));
  const folds = new Map<Item, Fold>(first.map((item, index) => [item, isOpen(item, index) ? 'open' : 'folded']));
  const batchMarkup = (items: readonly Item[]): Markup =>
    html`<div class="batch" style="--rows:${items.length}">${items.map((item) => itemMarkup(item, owners, folds.get(item) ?? 'deferred', ids.get(item) ?? ''))}</div>`;
  const sectionMarkup = ([{ title, level }, items]: readonly [Group, readonly Item[]]): Markup => {
    const isHere = ({ group }: Item): boolean => group.title === title;
    const above = items.filter((item) => !isHere(item)).map((item) => html`<li>${linkMarkup(item, ids)}</li>`);
    const elsewhere = above.length > 0 && html`<div class="elsewhere">Shown above: <ul>${above}</ul></div>`;
    return html`<section class="level-${level}"><h2>${title}</h2>${elsewhere}${inBatches(items.filter(isHere)).map(batchMarkup)}</section>`;
  };
  const classes = [digest.items.length > DRAWN_ITEMS && 'long', digest.hasOwnedLines && 'owned-lines'];
  return html`<main class="${classes.filter(Boolean).join(' ')}">
<p id="no-match" hidden>No object matches. <a href="#">Clear the search and the filters</a></p>
<section id="by-name" class="level-notice" hidden><h2>Names that match</h2></section>
${membersOf(digest).map(sectionMarkup)}
</main>`;
}

function inBatches(items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH) }, (_, at) => items.slice(at * BATCH, (at + 1) * BATCH));
}
