// The live objects, with the owners of each line.
import { label } from '../../model/object/identity.ts';
import { digestBlame } from '../../report/kinds/blame.ts';
import type { Line } from '../../report/parts/lines.ts';
import type { BlameReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { element, ownerChip } from './elements.ts';

const MAX_UNFOLDED_LINES = 200;
const LEGEND =
  'A word in brackets marks a field without an owner: a default, a field that the server manages, or one that was given up.';

export function liveView(report: Redacted<BlameReport>): HTMLElement[] {
  if (!report.objects.length) return [element('p', 'faint', 'No object has been written yet.')];
  const { items } = digestBlame(report, { by: 'line', now: Date.now() });
  const cards = report.objects.map((object, index) => {
    // Only the lines of the object's YAML have a margin.
    const rows = (items[index]?.lines ?? []).filter(({ margin }) => margin !== undefined).map(row);
    const note = !object.managers.length && element('p', 'faint', 'No manager owns any of its fields.');
    const card = element('details', 'card', element('summary', '', element('code', '', label(object))), note, rows);
    return Object.assign(card, { open: rows.length <= MAX_UNFOLDED_LINES });
  });
  return [...cards, element('p', 'faint', LEGEND)];
}

function row({ text, owners = [], origin }: Line): HTMLElement {
  const code = element('span', origin ? 'code faint' : 'code', text.trimStart());
  code.style.marginLeft = `${text.length - text.trimStart().length}ch`;
  return element('div', 'field', code, element('span', 'who', origin ?? owners.map(ownerChip)));
}
