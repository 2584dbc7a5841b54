// The script of an HTML report. It holds nothing from the report, which can be read without it.

export const SCRIPT = String.raw`
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [nav] = all('nav');
const [[search], [manager], [output]] = ['[type=search]', 'select', 'output'].map((one) => all(one, nav));
const sections = all('section').map((element, index) => ({
  element,
  box: all('[type=checkbox]', nav)[index],
  batches: all('.batch', element),
}));
const items = all('.item');

// A body in <noscript> is mere text to the browser. It becomes elements when it is unfolded near the window.
const near = new Set();
function draw(root) {
  for (const held of all('[open]:not([hidden]) noscript', root)) held.outerHTML = held.textContent;
}
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) isIntersecting ? near.add(target) : near.delete(target);
  near.forEach(draw);
}, { rootMargin: '100%' });
for (const batch of all('.batch')) watcher.observe(batch);
addEventListener('toggle', ({ target }) => near.has(target.parentElement) && draw(target), true);
addEventListener('beforeprint', () => draw(document));

const texts = new Map();
function textOf(item) {
  if (!texts.has(item)) {
    const held = item.querySelector('noscript')?.textContent.replace(/<[^>]*>/g, '');
    const body = held?.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    texts.set(item, (held ? item.firstChild.textContent + body : item.textContent).toLowerCase());
  }
  return texts.get(item);
}
// In short turns, so that the first search finds the texts ready and no key waits for them.
(function readAhead(from) {
  const end = performance.now() + 5;
  while (from < items.length && performance.now() < end) textOf(items[from++]);
  if (from < items.length) (window.requestIdleCallback ?? setTimeout)(() => readAhead(from));
})(0);

function show(element, shown) {
  if (element.hidden === shown) element.hidden = !shown;
  return shown;
}
function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const owner = manager?.value;
  const matches = (item) =>
    (!owner || item.dataset.owners.split(' ').includes(owner)) && words.every((word) => textOf(item).includes(word));
  let shown = 0;
  for (const { element, box, batches } of sections) {
    const before = shown;
    for (const batch of box.checked ? batches : []) {
      const rows = [...batch.children].filter((item) => show(item, matches(item))).length;
      if (show(batch, rows > 0)) batch.style.setProperty('--rows', rows);
      shown += rows;
    }
    show(element, shown > before);
  }
  near.forEach(draw);
  output.value = shown + ' of ' + items.length + ' shown';
}
nav.addEventListener('input', () => {
  filter();
  const top = all('header')[0].getBoundingClientRect().bottom;
  if (top < 0) scrollBy(0, top);
});
// The reader may have typed while the page loaded.
filter();

all('button', nav).forEach((button, index) =>
  button.addEventListener('click', () => all('details.item').forEach((item) => (item.open = index === 0))));
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});
`;
