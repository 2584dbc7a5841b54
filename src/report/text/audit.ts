import { label } from '../../manifest/identity.ts';
import type { Finding, Severity } from '../../ownership/findings.ts';
import type { AuditReport } from '../../redact/ownership.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { summarizeAudit } from '../ownership-words.ts';
import { stepLines } from './advice.ts';
import { type Line, PLAIN, type Paint, type Tone, indent, joinBlocks, line } from './lines.ts';

const FIELDS_SHOWN = 5;
const TONES: Readonly<Record<Severity, Tone>> = { error: 'refused', warning: 'changed', info: 'heading' };

export function renderAuditText(report: Redacted<AuditReport>, paint: Paint = PLAIN): string {
  const denied = report.skipped.filter(({ code }) => code === 'CLUSTER_FORBIDDEN');
  const notes = [
    ...(denied.length ? [`you may not list ${denied.map(({ kind }) => kind).join(', ')}`] : []),
    ...report.skipped.filter((one) => !denied.includes(one)).map(({ kind, message }) => `${kind}: ${message}`),
  ].map((text) => line(`not audited: ${text}`, 'warning'));
  return joinBlocks([...report.findings.map(findingLines), [...notes, line(summarizeAudit(report))]], paint);
}

function findingLines(finding: Finding): Line[] {
  const { severity, code, message, fields, fieldCount, steps } = finding;
  const more = fieldCount > FIELDS_SHOWN ? [`and ${fieldCount - FIELDS_SHOWN} more`] : [];
  const places = [...fields.slice(0, FIELDS_SHOWN), ...more].map((field) => line(field, 'faint'));
  return [
    line(`${severity} ${code} ${label(finding)}`, TONES[severity]),
    ...indent([line(message), ...indent(places), ...stepLines(steps)]),
  ];
}
