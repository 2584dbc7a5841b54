import { METHOD_WORDS } from '../../appliers/helm/method.ts';
import { describeNotice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { count } from '../../model/text/words.ts';
import {
  type HelmStatus,
  type ReleaseStatus,
  type RevisionStatus,
  type Verdict,
  VERDICTS,
} from '../../workflows/helm/result.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import { noticeLines } from '../parts/notices.ts';

const METHODS = { ...METHOD_WORDS, unknown: 'unknown' } as const;
const LOOK: Readonly<Record<Verdict, readonly [words: string, tone: Tone]>> = {
  safe: ['safe', 'added'],
  changes: ['changes values', 'changed'],
  'restarts-pods': ['restarts pods', 'changed'],
  conflicts: ['conflicts', 'refused'],
  invalid: ['invalid', 'refused'],
  unknown: ['unknown', 'refused'],
};
const MAX_FINDINGS = 5;

export function renderHelmStatusText(status: Redacted<HelmStatus>, paint: Paint = PLAIN): string {
  const { releases } = status;
  const notes = releases.flatMap((release) => (release.check?.caveats ?? []).map((caveat) => ({ release, caveat })));
  const caveats = [...groupBy(notes, ({ caveat }) => describeNotice(caveat))].map(([text, [first, ...more]]) => {
    const who = `${first?.release.namespace}/${first?.release.name}${more.length ? ` and ${more.length} more` : ''}`;
    return line(`caveat for ${who}: ${text}`, 'faint');
  });
  const general = noticeLines('caveat', status.caveats, 'warning');
  const details = releases.map(detailLines);
  return joinBlocks([table(status), ...details, [...caveats, ...general, line(summaryOf(status), 'heading')]], paint);
}

function table({ releases, summary }: HelmStatus): Line[] {
  if (!releases.length) return [];
  const head = [
    'NAMESPACE',
    'NAME',
    'REVISION',
    'STATUS',
    'NEXT UPGRADE',
    ...(summary.verdicts ? ['SWITCH'] : []),
    'HISTORY',
  ];
  const rows = releases.map(({ namespace, name, revision, status, nextMethod, check, history }) => [
    namespace,
    name,
    String(revision),
    status,
    METHODS[nextMethod],
    ...(summary.verdicts ? [check ? LOOK[check.verdict][0] : '-'] : []),
    describeHistory(history),
  ]);
  const widths = head.map((title, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), title.length),
  );
  const format = (cells: readonly string[]): string =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd();
  return [verbatim(format(head), 'heading'), ...rows.map((row) => verbatim(format(row)))];
}

/** `1-3 csa, 4 ssa (failed), 5 ssa`. */
function describeHistory(history: readonly RevisionStatus[]): string {
  const runs: { from: number; to: number; words: string }[] = [];
  for (const { revision, status, method } of history) {
    const words = status === 'deployed' || status === 'superseded' ? method : `${method} (${status})`;
    const last = runs.at(-1);
    if (last?.words === words && last.to === revision - 1) last.to = revision;
    else runs.push({ from: revision, to: revision, words });
  }
  return runs.map(({ from, to, words }) => `${from === to ? from : `${from}-${to}`} ${words}`).join(', ');
}

function detailLines(release: ReleaseStatus): Line[] {
  const { namespace, name, nextMethod, because, check, errors, nextStep } = release;
  const findings = (check?.findings ?? []).map(
    ({ object, ...notice }) => `${object ? `${label(object)}: ` : ''}${describeNotice(notice)}`,
  );
  const rest = findings.length - MAX_FINDINGS;
  const verdict = check ? ` (${LOOK[check.verdict][0]})` : '';
  return [
    line(
      `${namespace}/${name}${verdict}: ${METHODS[nextMethod]} next, because ${because}`,
      check && LOOK[check.verdict][1],
    ),
    ...indent([
      ...noticeLines('error', errors, 'removed'),
      ...findings.slice(0, MAX_FINDINGS).map((text) => line(text)),
      ...(rest > 0 ? [line(`and ${rest} more`)] : []),
      verbatim(`next step: ${nextStep}`),
    ]),
  ];
}

function summaryOf({ summary: { releases, csa, ssa, unreadableRecords, verdicts } }: HelmStatus): string {
  if (!releases) return 'No releases found. -n names a namespace, and -A looks in all of them.';
  const tallies = VERDICTS.flatMap((verdict) =>
    verdicts?.[verdict] ? [`${LOOK[verdict][0]} ${verdicts[verdict]}`] : [],
  );
  return [
    `${count(releases, 'release')}: the next upgrade is client-side for ${csa} and server-side for ${ssa}.`,
    ...(tallies.length ? [`The switch: ${tallies.join(', ')}.`] : []),
    ...(unreadableRecords ? [`${count(unreadableRecords, 'record')} cannot be read.`] : []),
  ].join(' ');
}
