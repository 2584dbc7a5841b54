import type { Change } from '../../../workflows/diff/changes/changes.ts';
import { viewOf } from '../../parts/changes.ts';
import type { Line } from '../../parts/lines.ts';
import { type Markup, html } from './markup.ts';

/** A change with its old value on the left and its new value on the right. */
export function changeMarkup(change: Change): Markup {
  const { field, note, inner, rows } = viewOf(change);
  const head = html`<div class="field">
    <span class="type ${change.type}">${change.type}</span> ${field}${note && html` <i>${note}</i>`}
  </div>`;
  if (inner.length)
    return html`<div class="change">
      ${head}
      <div class="inner">${inner.map(changeMarkup)}</div>
    </div>`;
  return html`<div class="change">
    ${head}
    <div class="sides">${sideBySide(rows)}</div>
  </div>`;
}

/** Each run of removed lines faces the run of added lines that follows it. */
function sideBySide(rows: readonly Line[]): Markup[] {
  const cells: Markup[] = [];
  let [removed, added]: [Markup[], Markup[]] = [[], []];
  const flush = (): void => {
    if (removed.length || added.length) cells.push(html`<del>${removed}</del><ins>${added}</ins>`);
    [removed, added] = [[], []];
  };
  for (const { text, tone } of rows) {
    const row = html`<p>${tone === 'faint' && !text.startsWith('  ') ? text : text.slice(2)}</p>`;
    if (tone === 'removed') removed.push(row);
    else if (tone === 'added') added.push(row);
    else {
      flush();
      cells.push(
        html`<div class="faint">${row}</div>
          <div class="faint">${row}</div>`,
      );
    }
  }
  flush();
  return cells;
}
