import { label } from '../../model/object/identity.ts';
import type { Finding, Severity } from '../../workflows/ownership/audit/case.ts';
import type { AuditReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { stepLines } from '../parts/advice.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, indent, joinBlocks, line } from '../parts/lines.ts';
import { caveatNotes } from '../parts/notices.ts';
import { summarizeAudit } from '../parts/ownership-words.ts';

const FIELDS_SHOWN = 5;
const TONES: Readonly<Record<Severity, Tone>> = { error: 'refused', warning: 'changed', info: 'heading' };

const GROUPS: Readonly<Record<Severity, Group>> = {
  error: { title: 'Errors', level: 'error' },
  warning: { title: 'Warnings', level: 'warning' },
  info: { title: 'For information', level: 'notice' },
};

export function renderAuditText(report: Redacted<AuditReport>, paint: Paint): string {
  const blocks = report.findings.map((finding) => [
    line(`${finding.severity} ${finding.code} ${label(finding)}`, TONES[finding.severity]),
    ...indent(findingLines(finding, finding.managers)),
  ]);
  return joinBlocks([...blocks, [...noteLines(report), line(summarizeAudit(report))]], paint);
}

export function digestAudit(report: Redacted<AuditReport>): Digest {
  const managers = [...new Set(report.findings.flatMap((finding) => finding.managers))];
  const items = report.findings.map((finding) => ({
    group: GROUPS[finding.severity],
    subject: label(finding),
    verdict: finding.code,
    lines: findingLines(finding, managersOf(finding, managers)),
  }));
  return {
    title: 'fieldwise audit',
    summary: summarizeAudit(report),
    groups: Object.values(GROUPS),
    items,
    notes: noteLines(report),
  };
}

function noteLines({ skipped, caveats, findings }: AuditReport): Line[] {
  const denied = skipped.filter(({ code }) => code === 'CLUSTER_FORBIDDEN');
  const missed = [
    ...(denied.length ? [`you may not list ${denied.map(({ kind }) => kind).join(', ')}`] : []),
    ...skipped.filter((one) => !denied.includes(one)).map(({ kind, message }) => `${kind}: ${message}`),
  ].map((text) => line(`not audited: ${text}`, 'warning'));
  const pointer = line('fieldwise drift shows the values of hand edits, and how to put them back.', 'faint');
  return [...caveatNotes(caveats), ...missed, ...(findings.some(({ code }) => code === 'HAND_EDIT') ? [pointer] : [])];
}

/** The managers that a finding is about, and those of the known ones that its message names. */
function managersOf({ message, managers }: Finding, known: readonly string[]): string[] {
  const words = ` ${message.replace(/'s\b|[.:](?= |$)|[,;()]/g, ' ')} `;
  return [...new Set([...managers, ...known.filter((manager) => words.includes(` ${manager} `))])];
}

function findingLines({ message, fields, fieldCount, steps, caveats }: Finding, owners: readonly string[]): Line[] {
  const places = indent(fields.map((field) => line(field, 'faint')));
  const rest = { ...line(`  and ${fieldCount - FIELDS_SHOWN} more`, 'faint'), more: () => places.slice(FIELDS_SHOWN) };
  return [
    { text: message, owners },
    ...places.slice(0, FIELDS_SHOWN),
    ...(fieldCount > FIELDS_SHOWN ? [rest] : []),
    ...caveatNotes(caveats),
    ...stepLines(steps),
  ];
}
