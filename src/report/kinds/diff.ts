import { describeNotice, describeSource } from '../../model/errors/errors.ts';
import { formatPath } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { isMap, stringAt } from '../../model/object/value.ts';
import { count, listOf } from '../../model/text/words.ts';
import { type Change, changesBetween } from '../../workflows/diff/changes/changes.ts';
import { lookInside } from '../../workflows/diff/changes/embedded.ts';
import type { Diff } from '../../workflows/diff/diff.ts';
import { programOf } from '../../workflows/diff/pairs/similarity.ts';
import type { DiffCaveat, DiffHidden, ObjectDiff } from '../../workflows/diff/result.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { changeLines } from '../parts/changes.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
import { describeHidden, describeStale } from '../parts/rules.ts';

export function renderDiffText(diff: Redacted<Diff>, paint: Paint = PLAIN): string {
  const detailed = diff.objects.filter(({ changes }) => changes.length);
  const brief = diff.objects.filter(({ changes }) => !changes.length);
  return joinBlocks(
    [
      ...detailed.map((object) => [heading(object), ...indent(detailLines(object), '    ')]),
      ['renamed', 'added', 'removed'].flatMap((kind) => brief.filter(({ status }) => status === kind).map(heading)),
      diff.caveats.map(caveatLine),
      staleLines(diff),
      [summaryLine(diff), ...hiddenLines(diff.hidden)],
    ],
    paint,
  );
}

const GROUPS: Readonly<Record<ObjectDiff['status'], Group>> = {
  changed: { title: 'Changed', level: 'notice' },
  renamed: { title: 'Renamed', level: 'notice' },
  removed: { title: 'Only on the left', level: 'notice' },
  added: { title: 'Only on the right', level: 'notice' },
};

export function digestDiff(diff: Redacted<Diff>): Digest {
  const items = diff.objects.map((object) => ({
    group: GROUPS[object.status],
    subject: label(object),
    verdict: object.from ? `renamed from ${object.from}` : object.status,
    source: object.sources.right ?? object.sources.left,
    lines: detailLines(object),
  }));
  const notes = [...diff.caveats.map(caveatLine), ...staleLines(diff), ...hiddenLines(diff.hidden)];
  return { title: 'fieldwise diff', summary: summaryLine(diff).text, groups: Object.values(GROUPS), items, notes };
}

function heading(object: ObjectDiff): Line {
  const { left, right } = object.sources;
  const where = [...new Set([left, right].flatMap((source) => (source ? [describeSource(source)] : [])))].join(', ');
  if (object.status === 'added') return line(`+ ${label(object)} is only on the right (${where})`, 'added');
  if (object.status === 'removed') return line(`- ${label(object)} is only on the left (${where})`, 'removed');
  return line(`~ ${label(object)}${object.from ? `, renamed from ${object.from}` : ''} (${where})`, 'heading');
}

function detailLines({ changes }: ObjectDiff): Line[] {
  return [...withRenamedItems(changes.filter(({ follows }) => !follows)), ...referenceLines(changes)];
}

function referenceLines(changes: readonly Change[]): Line[] {
  // A renamed list item is two changes, but one reference.
  const references = changes.filter(({ follows, type }) => follows && type !== 'removed');
  if (!references.length) return [];
  const renames = new Set(references.flatMap(({ follows = [] }) => follows.map(({ from, to }) => `${from} -> ${to}`)));
  const verb = references.length === 1 ? 'follows' : 'follow';
  return [line(`= ${count(references.length, 'reference')} ${verb} ${listOf([...renames])}`, 'faint')];
}

function caveatLine(caveat: DiffCaveat): Line {
  return line(`caveat: ${caveat.object ? `${label(caveat.object)}: ` : ''}${describeNotice(caveat)}`, 'warning');
}

function staleLines({ staleRules }: Diff): Line[] {
  return describeStale(staleRules).map((text) => line(text, 'warning'));
}

function summaryLine({ summary, objects, kubeVersion, comparedAs }: Diff): Line {
  const { unchanged, ...rest } = summary;
  const basis = {
    stored: `as Kubernetes ${kubeVersion} would store them`,
    written: 'as written',
    returned: 'as the server returned them',
  }[comparedAs];
  if (!objects.length) return line(`No differences in ${count(unchanged, 'object')}, ${basis}.`, 'heading');
  const parts = Object.entries({ ...rest, unchanged }).flatMap(([status, amount]) =>
    amount ? [`${amount} ${status}`] : [],
  );
  return line(`Objects, ${basis}: ${parts.join(', ')}.`, 'heading');
}

function hiddenLines(hidden: DiffHidden): Line[] {
  const filters = hidden.by.filter((means) => means === 'ignore' || means === 'preset').map((means) => `--${means}`);
  const sentences = [
    hidden.by.includes('rules') && describeHidden(hidden),
    filters.length > 0 && `${count(hidden.changes, 'change')} by ${listOf(filters)}.`,
    hidden.by.includes('skip-hooks') && `${count(hidden.hooks, 'Helm hook')}.`,
  ];
  return sentences.flatMap((sentence) => (sentence ? [line(`Hidden: ${sentence}`, 'faint')] : []));
}

/** Changes as lines. A container that gives way to one with the same image is shown as what differs between the two. */
function withRenamedItems(changes: readonly Change[]): Line[] {
  const imageOf = ({ before, after }: Change): string => stringAt(before ?? after, 'image');
  const containers = changes.filter((change) => isMap(change.path.at(-1)) && imageOf(change));
  if (containers.length < 2) return changes.flatMap(changeLines);
  const groups = groupBy(
    containers,
    (change) => `${formatPath(change.path.slice(0, -1))} ${programOf(imageOf(change))}`,
  );
  const shownAs = new Map<Change, readonly Change[]>();
  for (const [removed, added, third] of groups.values()) {
    if (removed?.type !== 'removed' || added?.type !== 'added' || third) continue;
    shownAs.set(removed, []).set(added, lookInside(changesBetween(removed.before, added.after, undefined, added.path)));
  }
  return changes.flatMap((change) => shownAs.get(change) ?? change).flatMap(changeLines);
}
