import { label } from '../../model/object/identity.ts';
import type { Json } from '../../model/object/value.ts';
import { shortened } from '../../model/text/words.ts';
import type { Step } from '../../workflows/ownership/advice/advice.ts';
import type { Manager } from '../../workflows/ownership/subject/subject.ts';
import type { ExplainedField } from '../../workflows/ownership/why.ts';
import type { WhyReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { removalLines, stepLines } from '../parts/advice.ts';
import { inline } from '../parts/changes.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import { caveatNotes } from '../parts/notices.ts';
import {
  describeApplied,
  describeChange,
  describeDrop,
  describeHistory,
  describeManager,
} from '../parts/ownership-words.ts';

const VALUE_WIDTH = 100;

/** `now` is the time that ages are counted to, in milliseconds. */
export function renderWhyText(report: Redacted<WhyReport>, now: number, paint: Paint = PLAIN): string {
  const blocks = report.objects.flatMap((object) => [
    [line(`${label(object)} ${describeApplied(object.applied)}`, 'heading'), ...indent(caveatNotes(object.caveats))],
    ...object.fields.map((field) => fieldLines(field, object.applier, now)),
  ]);
  return joinBlocks([...blocks, caveatNotes(report.caveats)], paint);
}

function brief(value: Json | undefined): string {
  return shortened(inline(value), VALUE_WIDTH);
}

function fieldLines(field: ExplainedField, applier: Manager | undefined, now: number): Line[] {
  const { owners, atomic, inManifest, ifDropped, ifChanged, removal } = field;
  const otherwise = (title: string, steps: readonly Step[], lead?: string): Line[] =>
    steps.length ? indent([line(title), ...indent(stepLines(steps, lead))]) : [];
  const body = [
    ...(atomic ? [line('This value is owned whole, and its parts have no owners of their own.', 'faint')] : []),
    ...(owners.length ? owners.map((one) => line(`Owned by ${describeManager(one, now)}`)) : [line('Owned by nobody')]),
    line(`How it got there: ${describeHistory(field)}`),
  ];
  if (applier && ifDropped) {
    const condition = inManifest ? `If ${applier.manager} drops it` : `If ${applier.manager} leaves it out`;
    body.push(line(`${condition}: ${describeDrop(field, ifDropped, applier, brief(ifDropped.value))}`));
    body.push(...otherwise(ifDropped.outcome === 'kept' ? 'To remove it:' : 'To keep it:', ifDropped.otherwise));
  }
  if (removal) body.push(...indent(removalLines(removal), ifDropped ? '  ' : ''));
  if (applier && ifChanged) {
    body.push(line(`If ${applier.manager} applies another value: ${describeChange(ifChanged)}`));
    body.push(...otherwise('To change it all the same:', ifChanged.otherwise, 'Apart from that,'));
  }
  return [verbatim(`${field.field}: ${brief(field.value)}`, 'heading'), ...indent(body)];
}
