import { describeSource } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { count, listOf, tallies } from '../../model/text/words.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import { type Change, changesBetween } from '../../workflows/diff/changes/changes.ts';
import { lookInside } from '../../workflows/diff/changes/embedded.ts';
import {
  type Author,
  type DriftedField,
  type DriftedObject,
  type NextApply,
  type Status,
  isIncomplete,
} from '../../workflows/drift/result.ts';
import type { DriftReport } from '../../workflows/redact/drift.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { changeLines } from '../parts/changes.ts';
import type { Digest, Group, Item } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import { noticeLines } from '../parts/notices.ts';
import { overviewLines } from '../parts/overview.ts';
import { staleLines } from '../parts/rules.ts';

const LOOK: Readonly<Record<Status, readonly [sign: string, tone: Tone]>> = {
  drifted: ['~', 'heading'],
  missing: ['-', 'removed'],
  extra: ['+', 'added'],
  unknown: ['?', 'refused'],
};

const GROUPS: Readonly<Record<Status, Group>> = {
  unknown: { title: 'Unknown', level: 'error' },
  drifted: { title: 'Drifted', level: 'warning' },
  missing: { title: 'Missing', level: 'warning' },
  extra: { title: 'Extra', level: 'warning' },
};

/** A longer command would bury the rest of the report. */
const MAX_COMMAND = 3000;
/** So many lines of an extra object are shown, each with so many characters. */
const [MAX_CONTENT, MAX_ROW] = [20, 200];

export function renderDriftText(report: Redacted<DriftReport>, paint: Paint): string {
  const digest = digestDrift(report);
  const blocks = report.objects.map((object, index) => {
    const [sign, tone] = LOOK[object.status];
    const { subject, verdict, source, lines } = digest.items[index] as Item;
    const where = source ? ` (${describeSource(source)})` : '';
    return [line(`${sign} ${subject}${where}: ${verdict}`, tone), ...indent(lines, '    ')];
  });
  return joinBlocks([...blocks, [...digest.notes, ...overviewLines(digest)]], paint);
}

export function digestDrift(report: Redacted<DriftReport>): Digest {
  const items = report.objects.map((object) => ({
    group: GROUPS[object.status],
    subject: label(object),
    verdict: verdictOf(object),
    source: object.source,
    lines: detailLines(object),
  }));
  return {
    title: 'fieldwise drift',
    summary: summarize(report),
    groups: Object.values(GROUPS),
    items,
    notes: noteLines(report),
  };
}

function summarize(report: DriftReport): string {
  const { summary } = report;
  const found = tallies(
    (['drifted', 'missing', 'extra', 'unknown'] as const).map((status) => [summary[status], status]),
  );
  const hidden = [
    ...(summary.hiddenObjects ? [count(summary.hiddenObjects, 'object')] : []),
    ...(summary.hiddenFields ? [count(summary.hiddenFields, 'field')] : []),
  ];
  const counts = [...found, `${summary.inStep} in step`].join(', ');
  const head = isIncomplete(report)
    ? `Drift: ${counts}. Not everything could be compared, so there may be more.`
    : found.length
      ? `Drift: ${counts}.`
      : `No drift in ${count(summary.inStep, 'object')}.`;
  return hidden.length ? `${head} Ignored: ${listOf(hidden)}.` : head;
}

function noteLines({ summary, appliers, caveats, staleRules, objects }: DriftReport): Line[] {
  const legend = [
    ...(summary.drifted ? ['Changes go from the manifest (before) to the live object (after).'] : []),
    ...(objects.some(({ status }) => status !== 'unknown')
      ? [`The next apply is by ${appliers.join('; or by ')}.`]
      : []),
    ...(objects.some(({ revert }) => revert.length)
      ? ['A patch leaves kubectl-patch owning its fields; fieldwise audit shows how to hand them back.']
      : []),
  ];
  return [
    ...staleLines(staleRules),
    ...noticeLines('caveat', caveats, 'faint'),
    ...legend.map((text) => line(text, 'faint')),
  ];
}

function verdictOf({ status, fields, reason, app }: DriftedObject): string {
  const verdict =
    status === 'drifted'
      ? `drifted in ${count(fields.length, 'field')}`
      : status === 'extra'
        ? `extra, ${reason === 'marked' ? "with the app's marks" : 'made by hand'}`
        : status;
  return app ? `${verdict} (${app})` : verdict;
}

function detailLines(object: DriftedObject): Line[] {
  const { status, errors, caveats, nextApply, blocked } = object;
  const next = nextApply && describeNext({ nextApply, blocked }, status);
  return [
    ...object.fields.flatMap((field) => [
      ...changesOf(field, object).flatMap(changeLines),
      ...indent([authorLine(field, describeNext(field, status))], '    '),
    ]),
    ...contentLines(object),
    ...(next ? [status === 'extra' ? authorLine(object, next) : line(next, 'faint')] : []),
    ...noticeLines(status === 'unknown' ? 'error' : 'the next apply is refused', errors, 'removed'),
    ...commandLines(object),
    ...noticeLines('caveat', caveats, 'warning'),
  ];
}

function contentLines({ content }: DriftedObject): Line[] {
  const rows = content ? formatYaml(content).trimEnd().split('\n') : [];
  const rest = rows.length - MAX_CONTENT;
  const shown = (rest > 1 ? rows.slice(0, MAX_CONTENT) : rows).map((text) =>
    verbatim(`+ ${text.length > MAX_ROW ? `${text.slice(0, MAX_ROW)}...` : text}`, 'added'),
  );
  return rest > 1 ? [...shown, line(`${rest} more lines are in -o json`, 'faint')] : shown;
}

/** A field as changes from its wanted value to its live one, with the details inside a list or a text. */
function changesOf({ field, path, live, wanted, reordered }: DriftedField, { sensitive }: DriftedObject): Change[] {
  const whole: Change = { field, path, type: reordered ? 'reordered' : 'changed', before: wanted, after: live };
  const changes = reordered ? [] : changesBetween(wanted, live, undefined, path);
  return !changes.length ? [whole] : sensitive ? changes : lookInside(changes);
}

function authorLine({ manager, time }: Author, next: string): Line {
  const who = manager === undefined ? 'no author is recorded' : `by ${manager}${time ? ` at ${time}` : ''}`;
  return { ...line(`${who}; ${next}`, 'faint'), owners: manager === undefined ? [] : [manager] };
}

function describeNext({ nextApply, blocked }: NextApply, status: Status): string {
  const verb = status === 'missing' ? 'create' : status === 'extra' ? 'delete' : 'revert';
  if (blocked) return `the next apply would ${verb} it, but fails`;
  if (nextApply === 'reverts') return `the next apply ${verb}s it`;
  if (nextApply === 'conflicts') return 'the next apply conflicts on it';
  return status === 'extra' ? 'the next apply keeps it' : 'the next apply does not revert it';
}

function commandLines({ status, command, restartsPods, caveats }: DriftedObject): Line[] {
  if (!command) return [];
  const isPartial = caveats.some(({ code }) => code === 'SECRET_NOT_IN_PATCH' || code === 'NO_REVERT');
  const purpose =
    status === 'missing'
      ? 'To create it'
      : status === 'extra'
        ? 'To delete it'
        : `To put ${isPartial ? 'a part of it' : 'it'} back`;
  const lead = `${purpose}${restartsPods ? ', which restarts its pods' : ''}`;
  if (command.length > MAX_COMMAND)
    return [line(`${lead}, take the command from -o json. It is too long to show here.`)];
  return [line(`${lead}:`), verbatim(`  ${command}`)];
}
