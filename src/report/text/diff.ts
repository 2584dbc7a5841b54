import type { Diff, DiffCaveat, ObjectDiff } from '../../diff/result.ts';
import { label } from '../../manifest/identity.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { count, describeNotice, describeSource } from '../words.ts';
import { changeLines } from './changes.ts';
import { type Line, PLAIN, type Paint, indent, joinBlocks, line } from './lines.ts';

export function renderDiffText(diff: Redacted<Diff>, paint: Paint = PLAIN): string {
  const changed = diff.objects.filter(({ changes }) => changes.length);
  const oneSided = diff.objects.filter(({ changes }) => !changes.length);
  return joinBlocks(
    [...changed.map(objectLines), oneSided.flatMap(objectLines), diff.caveats.map(caveatLine), [summaryLine(diff)]],
    paint,
  );
}

function objectLines(object: ObjectDiff): Line[] {
  const { left, right } = object.sources;
  const where = [left, right].flatMap((source) => (source ? [describeSource(source)] : [])).join(', ');
  if (object.status === 'added') return [line(`+ ${label(object)} is only on the right (${where})`, 'added')];
  if (object.status === 'removed') return [line(`- ${label(object)} is only on the left (${where})`, 'removed')];
  return [line(`~ ${label(object)} (${where})`, 'heading'), ...indent(object.changes.flatMap(changeLines), '    ')];
}

function caveatLine(caveat: DiffCaveat): Line {
  return line(`caveat: ${caveat.object ? `${label(caveat.object)}: ` : ''}${describeNotice(caveat)}`, 'warning');
}

function summaryLine({ summary, objects, kubeVersion }: Diff): Line {
  const { unchanged, ...rest } = summary;
  const basis = `as Kubernetes ${kubeVersion} would store them`;
  if (!objects.length) return line(`No differences in ${count(unchanged, 'object')}, ${basis}.`, 'heading');
  const parts = Object.entries({ ...rest, unchanged }).flatMap(([status, amount]) =>
    amount ? [`${amount} ${status}`] : [],
  );
  return line(`Objects, ${basis}: ${parts.join(', ')}.`, 'heading');
}
