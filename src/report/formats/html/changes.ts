import type { Change } from '../../../workflows/diff/changes/changes.ts';
import { fieldOf, noteOn, viewOf } from '../../parts/changes.ts';
import type { Line } from '../../parts/lines.ts';
import { type Run, endOfText, runsOf, unsigned, wordDiff } from '../../parts/word-diff.ts';
import { type Content, type Markup, html } from './markup.ts';

/** A change with its old value on the left and its new value on the right. `depth` is its indentation. */
export function changeMarkup(change: Change, depth = 0, outerField = ''): Markup {
  const { type, immutable } = change;
  const { inner, rows } = viewOf(change);
  const [field, note] = [outerField + change.field, noteOn(change)];
  const remarks = [note && html` <i>${note}</i>`, immutable && html` <b class="immutable">immutable</b>`];
  const head = html`<div class="field" data-field="${field}"><span class="type ${type}">${type}</span> ${fieldOf(change)}${remarks}</div>`;
  const body = inner.length
    ? inner.map((one) => changeMarkup(one, 2, field))
    : html`<div class="sides ${type}">${runsOf(rows).map(runMarkup)}</div>`;
  return html`<div class="change"${depth > 0 && html` style="margin-left:${depth}ch"`}>${head}${body}</div>`;
}

function runMarkup({ removed, added, context }: Run): Markup {
  if (context) {
    const text = (context.text.startsWith('  ') ? unsigned(context) : context.text).replace(/\r$/, '');
    return html`<p class="faint">${text}</p><p class="faint again">${text}</p>`;
  }
  const edits = removed.map((row, index) => added[index] && wordDiff(unsigned(row), unsigned(added[index])));
  const side = (rows: readonly Line[], name: 'removed' | 'added'): Markup[] =>
    rows.map((row, index) => {
      const words = edits[index]?.map((edit) => [
        edit.same.replace(/\r$/, ''),
        edit[name] && html`<b>${withVisibleEnd(edit[name], !unsigned(row).endsWith(edit[name]))}</b>`,
      ]);
      return html`<p>${words ?? withVisibleEnd(unsigned(row))}</p>`;
    });
  return html`<del>${side(removed, 'removed')}</del><ins>${side(added, 'added')}</ins>`;
}

/** The style shows the blanks at the end of a line, and the text that a reader copies stays as it is. */
function withVisibleEnd(text: string, isMidLine = false): Content {
  if (isMidLine) return text;
  const end = endOfText(text);
  const blanks = text.slice(end).replaceAll('\r', '');
  return [
    text.slice(0, end),
    blanks && html`<span class="blank" title="blanks at the end of the line">${blanks}</span>`,
    text.endsWith('\r') && html`<span class="cr" title="the line ends in CRLF"></span>`,
  ];
}
