import { describeSource } from '../../model/errors/errors.ts';
import { formatPath } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { groupKind, label } from '../../model/object/identity.ts';
import { isMap, stringAt } from '../../model/object/value.ts';
import { count, listOf, tallies } from '../../model/text/words.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import { type Change, changesBetween } from '../../workflows/diff/changes/changes.ts';
import { lookInside } from '../../workflows/diff/changes/embedded.ts';
import type { Diff } from '../../workflows/diff/diff.ts';
import { programOf } from '../../workflows/diff/pairs/similarity.ts';
import type { DiffHidden, ObjectDiff } from '../../workflows/diff/result.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { Digest, Group, Item } from '../parts/digest.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
import { caveatsByText } from '../parts/notices.ts';
import { type Detail, contentLines, objectChangeLines } from '../parts/object-changes.ts';
import { overviewLines } from '../parts/overview.ts';
import { describeHidden, staleLines } from '../parts/rules.ts';
import {
  type SharedLabels,
  ONLY_SHARED,
  RELABELLED,
  onlySharedLines,
  sharedLabels,
  templateLabelLines,
} from '../parts/shared-labels.ts';

const GROUPS = {
  immutable: { title: 'Changes an immutable field', level: 'warning' },
  removed: { title: 'Only on the left', level: 'notice', inOverview: true },
  restarts: { title: 'Restarts pods', level: 'notice', inOverview: true },
  changed: { title: 'Changed', level: 'notice' },
  renamed: { title: 'Renamed', level: 'notice' },
  added: { title: 'Only on the right', level: 'notice' },
  labels: RELABELLED,
} as const satisfies Record<string, Group>;

export function renderDiffText(diff: Redacted<Diff>, paint: Paint = PLAIN, detail: Detail = {}): string {
  const shared = sharedLabels(detail.full ? [] : diff.objects);
  const digest = digestWith(diff, shared, detail);
  const entries = digest.items.map((item, index) => {
    const object = diff.objects[index] as ObjectDiff;
    return { item, object, lines: [...item.lines, ...contentLines(item, detail)] };
  });
  const brief = entries.filter(({ item, lines }) => !lines.length && item.group !== GROUPS.labels);
  return joinBlocks(
    [
      ...entries.map(({ object, lines }) => (lines.length ? [heading(object), ...indent(lines, '    ')] : [])),
      ['renamed', 'added', 'removed'].flatMap((status) =>
        brief.filter(({ object }) => object.status === status).map(({ object }) => heading(object)),
      ),
      [...shared.lines, ...onlySharedLines(digest)],
      caveatLines(diff),
      staleLines(diff.staleRules),
      [...overviewLines(digest), ...hiddenLines(diff.hidden)],
    ],
    paint,
  );
}

export function digestDiff(diff: Redacted<Diff>, detail: Detail = {}): Digest {
  return digestWith(diff, sharedLabels(detail.full ? [] : diff.objects), detail);
}

function digestWith(diff: Diff, shared: SharedLabels, detail: Detail): Digest {
  return {
    title: 'fieldwise diff',
    summary: summarize(diff),
    inputs: diff.inputs,
    groups: Object.values(GROUPS),
    items: diff.objects.map((object) => itemOf(object, shared, detail)),
    notes: [...caveatLines(diff), ...staleLines(diff.staleRules), ...hiddenLines(diff.hidden), ...shared.lines],
  };
}

function itemOf(object: ObjectDiff, shared: SharedLabels, detail: Detail): Item {
  const { kind, status, from, changes, manifest, restartsPods, sources } = object;
  const own = changes.filter((change) => !change.follows && !shared.changes.has(change));
  const lines = [
    ...objectChangeLines(kind, withRenamedItems(own), detail),
    ...templateLabelLines(changes, shared),
    ...referenceLines(changes),
  ];
  const isImmutable = changes.some(({ immutable }) => immutable);
  const isRelabelled = status === 'changed' && !lines.length && changes.some((change) => shared.changes.has(change));
  const [group = GROUPS[status], ...also] = [
    ...(isImmutable ? [GROUPS.immutable] : []),
    ...(restartsPods ? [GROUPS.restarts] : []),
    ...(isRelabelled ? [GROUPS.labels] : []),
  ];
  const remarks = [
    isImmutable && 'in an immutable field',
    restartsPods && 'restarts pods',
    isRelabelled && ONLY_SHARED,
  ];
  return {
    group,
    also,
    subject: label(object),
    verdict: [from ? `renamed from ${from}` : status, ...remarks].filter(Boolean).join(', '),
    source: sources.right ?? sources.left,
    lines,
    contents: manifest && (() => formatYaml(manifest)),
  };
}

function heading(object: ObjectDiff): Line {
  const { left, right } = object.sources;
  const old = left && describeSource(left);
  const now = right && describeSource(right);
  const where = old && now && old !== now ? `${old}, ${now}` : (old ?? now);
  if (object.status === 'added') return line(`+ ${label(object)} is only on the right (${where})`, 'added');
  if (object.status === 'removed') return line(`- ${label(object)} is only on the left (${where})`, 'removed');
  return line(`~ ${label(object)}${object.from ? `, renamed from ${object.from}` : ''} (${where})`, 'heading');
}

function referenceLines(changes: readonly Change[]): Line[] {
  // A renamed list item is two changes, but one reference.
  const references = changes.filter(({ follows, type }) => follows && type !== 'removed');
  if (!references.length) return [];
  const renames = new Set(references.flatMap(({ follows = [] }) => follows.map(({ from, to }) => `${from} -> ${to}`)));
  const verb = references.length === 1 ? 'follows' : 'follow';
  return [line(`= ${count(references.length, 'reference')} ${verb} ${listOf([...renames])}`, 'faint')];
}

/** The caveats that bear on the objects that differ. The kinds that lack a CRD share one. */
function caveatLines({ caveats, objects }: Diff): Line[] {
  if (!caveats.length) return [];
  const [names, kinds] = [new Set(objects.map(label)), new Set(objects.map(groupKind))];
  const relevant = caveats.filter(({ object, resource }) =>
    object ? names.has(label(object)) : !resource || kinds.has(groupKind(resource)),
  );
  const lacksCrd = relevant.filter(({ resource, message }) => resource && message.startsWith('the CRD of '));
  const lacking = [...new Set(lacksCrd.flatMap(({ resource }) => (resource ? groupKind(resource) : [])))];
  if (lacking.length < 2) return caveatsByText(relevant);
  const message = `the CRDs of ${listOf(lacking)} were not found (add them with --crds), so their objects were compared as plain data`;
  return caveatsByText([{ code: 'NO_SCHEMA', message }, ...relevant.filter((caveat) => !lacksCrd.includes(caveat))]);
}

function summarize({ summary, objects, kubeVersion, comparedAs }: Diff): string {
  const { unchanged, ...rest } = summary;
  const basis = {
    stored: `as Kubernetes ${kubeVersion} would store them`,
    written: 'as written',
    returned: 'as the server returned them',
  }[comparedAs];
  if (!objects.length) return `No differences in ${count(unchanged, 'object')}, ${basis}.`;
  const parts = tallies(Object.entries({ ...rest, unchanged }).map(([status, amount]) => [amount, status]));
  return `Objects, ${basis}: ${parts.join(', ')}.`;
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

/** A container that gives way to one with the same image is shown as what differs between the two. */
function withRenamedItems(changes: readonly Change[]): readonly Change[] {
  const imageOf = ({ before, after }: Change): string => stringAt(before ?? after, 'image');
  const containers = changes.filter((change) => isMap(change.path.at(-1)) && imageOf(change));
  if (containers.length < 2) return changes;
  const groups = groupBy(
    containers,
    (change) => `${formatPath(change.path.slice(0, -1))} ${programOf(imageOf(change))}`,
  );
  const shownAs = new Map<Change, readonly Change[]>();
  for (const [removed, added, third] of groups.values()) {
    if (removed?.type !== 'removed' || added?.type !== 'added' || third) continue;
    const between = lookInside(changesBetween(removed.before, added.after, undefined, added.path));
    shownAs.set(removed, []).set(
      added,
      between.map((change) => ({ ...change, immutable: added.immutable })),
    );
  }
  return changes.flatMap((change) => shownAs.get(change) ?? change);
}
