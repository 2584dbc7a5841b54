// The script of an HTML report, which can also be read without it.
import { all, one, show, unfold } from './dom.ts';
import { type Filters, fillFormFromAddress, form, readForm, writeAddress } from './filters.ts';
import { type Entry, RANK, clearMarks, entryOf, markMatches, rankOf, textOf, wordsOf } from './search.ts';

/** Of the matches, so many by name move to the top, so many are marked at once, and so many are unfolded. */
const MOST = { moved: 100, marked: 50, unfolded: 10 };

const entries = new Map(all('.item').map((element) => [element, entryOf(element)]));
const sizeOf = (some: readonly Entry[]): number => some.reduce((sum, { size }) => sum + size, 0);
const total = sizeOf([...entries.values()]);
const byName = one('#by-name');
const search = one<HTMLInputElement>('[name=q]', form);
/** Where each object that has moved to the top belongs. */
const homes = new Map<HTMLElement, Comment>();
/** The batches that are in or near the window. */
const near = new Set<Element>([byName]);
let filters = readForm();

/** A body in <noscript> is mere text to the browser, until this makes elements of it. */
function draw(item: HTMLElement): void {
  const held = item.querySelector('noscript');
  if (!held) return;
  held.outerHTML = held.textContent;
  showOwnedLines(item);
}

/** Draws and marks an object that the reader is about to see. */
function prepare(item: HTMLElement): void {
  if (item.hasAttribute('open')) draw(item);
  const [entry, words] = [entries.get(item), wordsOf(filters.q)];
  if (entry && words.length) markMatches(entry, words, false);
}

function prepareNear(): void {
  for (const batch of near) all('.item:not([hidden])', batch).forEach(prepare);
}

/** In blame, leaves the lines of the chosen manager, and the keys that they lie under. */
function showOwnedLines(item: HTMLElement): void {
  if (!item.closest('.owned-lines')) return;
  let depthBelow = 0;
  for (const line of all('.line', item).reverse()) {
    const isOwned = all('.owner', line).some(({ textContent }) => textContent === filters.manager);
    // A list's items are indented no further than its key.
    const depth = /^ *-?/.exec(line.textContent)?.[0].length ?? 0;
    const isShown = !filters.manager || isOwned || depth < depthBelow;
    if (isShown) depthBelow = depth;
    show(line, isShown);
  }
}

function passes({ kind, groups, owners }: Entry): boolean {
  return (
    (!filters.kind || kind === filters.kind) &&
    (!filters.manager || owners.includes(filters.manager)) &&
    groups.some((title) => !filters.hide.includes(title))
  );
}

function moveToTop(items: readonly HTMLElement[]): void {
  for (const [item, home] of homes) home.replaceWith(item);
  homes.clear();
  for (const item of items) {
    const home = new Comment();
    item.replaceWith(home);
    homes.set(item, home);
    byName.append(item);
  }
}

function hideEmptySections(isFiltered: boolean): void {
  for (const batch of all('.batch')) {
    const rows = all('.item:not([hidden])', batch).length;
    show(batch, rows > 0);
    batch.style.setProperty('--rows', String(rows));
  }
  for (const note of all('.elsewhere')) show(note, !isFiltered);
  for (const section of all('main section'))
    show(section, !!section.querySelector('.item:not([hidden]), .elsewhere:not([hidden])'));
}

function apply(chosen: Filters): void {
  const changesManager = chosen.manager !== filters.manager;
  filters = chosen;
  const words = wordsOf(filters.q);
  const found = [...entries.values()]
    .filter(passes)
    .map((entry) => ({ entry, rank: rankOf(entry, words) }))
    .filter(({ rank }) => rank !== RANK.none)
    .sort((left, right) => left.rank - right.rank);
  const shown = new Set(found.map(({ entry }) => entry.element));
  const named = words.length ? found.filter(({ rank }) => rank <= RANK.name) : [];
  clearMarks();
  for (const item of entries.keys()) {
    show(item, shown.has(item));
    if (changesManager) showOwnedLines(item);
  }
  moveToTop(named.slice(0, MOST.moved).map(({ entry }) => entry.element));
  hideEmptySections(shown.size < entries.size || words.length > 0);
  for (const [index, { entry, rank }] of (words.length ? found.slice(0, MOST.marked) : []).entries()) {
    const reveals = (rank === RANK.contents || entry.size > 1) && index < MOST.unfolded;
    if (reveals) draw(entry.element);
    markMatches(entry, words, reveals);
  }
  prepareNear();
  show(one('#no-match'), !shown.size);
  one<HTMLOutputElement>('output', form).value = `${sizeOf(found.map(({ entry }) => entry))} of ${total} shown`;
}

/** Applies the filters of the address, and shows the object that it names. */
function followAddress(): void {
  fillFormFromAddress();
  apply(readForm());
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  unfold(target);
  draw(target);
  target.scrollIntoView();
}

/** In short turns, so that the first search finds the texts ready and no key waits for them. */
function readAhead(rest: Iterator<Entry>): void {
  for (const end = performance.now() + 5; performance.now() < end;) {
    const next = rest.next();
    if (next.done) return;
    textOf(next.value);
  }
  setTimeout(() => readAhead(rest));
}

const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) near[isIntersecting ? 'add' : 'delete'](target);
    prepareNear();
  },
  { rootMargin: '100%' },
);
for (const batch of all('.batch')) watcher.observe(batch);
// The filters stay at the top of the window, and must not cover what a link or the focus scrolls to.
new ResizeObserver(() => one('main').style.setProperty('--filters', `${one('nav').offsetHeight}px`)).observe(form);

form.addEventListener('submit', (event) => event.preventDefault());
form.addEventListener('input', () => {
  apply(readForm());
  const top = one('header').getBoundingClientRect().bottom;
  if (top < 0) scrollBy(0, top);
  writeAddress(filters);
});
for (const name of ['unfold', 'fold'])
  one(`[name=${name}]`, form).addEventListener('click', () => {
    for (const item of all<HTMLDetailsElement>('details.item')) item.open = name === 'unfold';
  });
addEventListener('hashchange', followAddress);
// A link to the address that the page already has causes no `hashchange`.
addEventListener('click', ({ target }) => {
  if (target instanceof HTMLAnchorElement && target.hash === location.hash) followAddress();
});
addEventListener(
  'toggle',
  ({ target }) => {
    if (target instanceof HTMLElement && target.parentElement && near.has(target.parentElement)) prepare(target);
  },
  true,
);
addEventListener('beforeprint', () => all('.item[open]').forEach(draw));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});

// The reader may have typed while the page loaded.
if (location.hash) followAddress();
else apply(readForm());
readAhead(entries.values());
