// The report of `validate`: a plan of which only the problems are shown.
import { type Notice, describeNotice, describeSource } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { count, firstOf, tallies } from '../../model/text/words.ts';
import { type PlannedObject, isRefused, podRefusals, podsFail } from '../../workflows/plan/result.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, indent, joinBlocks, line } from '../parts/lines.ts';
import { caveatsFor, noticeLines } from '../parts/notices.ts';
import { overviewLines } from '../parts/overview.ts';
import { podsVerdict } from '../parts/plan-words.ts';

const GROUPS = {
  refused: { title: 'Refused', level: 'error' },
  unknown: { title: 'Unknown', level: 'error' },
  warnings: { title: 'With warnings', level: 'warning' },
} as const satisfies Record<string, Group>;

/** `--ignore-missing-schemas` leaves an object without a schema `unknown`, but with no error. */
const isSkipped = ({ action, errors }: PlannedObject): boolean => action === 'unknown' && !errors.length;

function problemOf(object: PlannedObject): readonly [Group, verdict: string] | undefined {
  if (isRefused(object)) return [GROUPS.refused, 'refused'];
  if (podsFail(object)) return [GROUPS.refused, podsVerdict(object)];
  if (object.action === 'unknown' && !isSkipped(object)) return [GROUPS.unknown, 'unknown'];
  return object.warnings.length
    ? [GROUPS.warnings, `valid, with ${count(object.warnings.length, 'warning')}`]
    : undefined;
}

function problemLines(object: PlannedObject): Line[] {
  const listed = (lead: string, notices: readonly Notice[], tone: Line['tone']): Line[] =>
    notices.map((notice) => line(`${lead}: ${describeNotice(notice).replace(/^the server warns: /, '')}`, tone));
  return [
    ...listed('error', object.errors, 'removed'),
    ...listed('pods', podRefusals(object), 'removed'),
    ...listed('warning', object.warnings, 'warning'),
  ];
}

/** Each caveat once, with the objects that have it. */
function noteLines({ objects, caveats }: PlanReport): Line[] {
  const uses = objects.flatMap((object) =>
    isSkipped(object) ? [] : object.caveats.map((caveat) => ({ name: label(object), caveat })),
  );
  const skipped = [...new Set(objects.filter(isSkipped).map(({ kind }) => kind))].sort();
  return [
    ...caveatsFor(uses),
    ...noticeLines('caveat', caveats, 'faint'),
    ...(skipped.length ? [line(`skipped for want of a schema: ${firstOf(skipped, 10)}`, 'faint')] : []),
  ];
}

function summarize({ objects, kubeVersion, summary }: PlanReport): string {
  const skipped = objects.filter(isSkipped).length;
  const parts = tallies([
    [summary.create - summary.podsRefused, 'valid'],
    [summary.invalid, 'refused'],
    [summary.podsRefused, 'whose pods are refused'],
    [summary.unknown - skipped, 'unknown'],
    [skipped, 'skipped'],
  ]).join(', ');
  const warnings = objects.reduce((sum, object) => sum + object.warnings.length, 0);
  const lacksSchemas = objects.some(({ errors }) => errors.some(({ code }) => code === 'NO_SCHEMA'));
  return [
    `Validated ${count(objects.length, 'object')} for Kubernetes ${kubeVersion}${parts && `: ${parts}`}.`,
    ...(warnings ? [`${count(warnings, 'warning')}.`] : []),
    ...(lacksSchemas ? ['--ignore-missing-schemas skips the kinds without a schema.'] : []),
  ].join(' ');
}

export function digestValidation(report: Redacted<PlanReport>): Digest {
  const items = report.objects.flatMap((object) => {
    const problem = problemOf(object);
    if (!problem) return [];
    return {
      group: problem[0],
      verdict: problem[1],
      subject: label(object),
      source: object.source,
      lines: problemLines(object),
    };
  });
  return {
    title: 'fieldwise validate',
    summary: summarize(report),
    groups: Object.values(GROUPS),
    items,
    notes: noteLines(report),
  };
}

export function renderValidationText(report: Redacted<PlanReport>, paint: Paint): string {
  const digest = digestValidation(report);
  const problems = digest.items.flatMap(({ group, subject, verdict, source, lines }) => [
    line(
      `${source && describeSource(source)}: ${subject}: ${verdict}`,
      group.level === 'error' ? 'refused' : 'heading',
    ),
    ...indent(lines, '    '),
  ]);
  return joinBlocks([problems, [...digest.notes, ...overviewLines(digest)]], paint);
}
