import { type Notice, describeNotice, describeSource } from '../../model/errors/errors.ts';
import { countBy, groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { count, firstOf, tallies } from '../../model/text/words.ts';
import { type PlannedObject, failsToDeploy, summarize } from '../../workflows/plan/result.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { ReviewReport } from '../../workflows/redact/review.ts';
import { type ReviewedApp, hasWarnings } from '../../workflows/review/result.ts';
import { type Digest, type Group, type Item, byGroup } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import { caveatsFor, noticeLines } from '../parts/notices.ts';
import { type Detail, contentLines } from '../parts/object-changes.ts';
import { overviewLines } from '../parts/overview.ts';
import { summarizePlan } from '../parts/plan-words.ts';
import { ONLY_SHARED, RELABELLED } from '../parts/shared-labels.ts';
import { digestPlan } from './plan.ts';

type Report = Redacted<ReviewReport>;

const UNKNOWN_APPS: Group = { title: 'Apps that could not be reviewed', level: 'error' };
const APP_WARNINGS: Group = { title: 'Apps with warnings', level: 'warning' };
const LEFT_BEHIND: Group = { title: 'No longer in the repository, but not deleted', level: 'warning' };
const BASE_FAULTS: Group = { title: 'Refused in the base too, which may stop the app from syncing', level: 'notice' };

/** How many of the places that have the same change are named. */
const MAX_NAMED = 6;

export function digestReview(review: Report, detail: Detail = {}): Digest {
  const apps = review.apps.filter(({ reached }) => reached).toSorted((left, right) => rankOf(left) - rankOf(right));
  const hasClusters = new Set(apps.map(({ cluster }) => cluster)).size > 1;
  const nameOf = (app: ReviewedApp): string =>
    label(app) + (hasClusters && app.name !== app.cluster && app.cluster !== '.' ? ` of ${app.cluster}` : '');
  const entries = (key: 'objects' | 'baseFaults'): { digest: Digest; placed: Placed[] } => {
    const owners = apps.flatMap((app) => app[key].map((object) => ({ app, object })));
    const digest = digestPlan(
      asPlan(
        review,
        owners.map(({ object }) => object),
      ),
      // A fault of the base is no change, so it has no part in the shared labels.
      key === 'objects' ? detail : { full: true },
    );
    const placed = owners.map(({ app, object }, index) => {
      const item = digest.items[index] as Item;
      if (item.verdict.endsWith(ONLY_SHARED)) return { app, item, alike: ONLY_SHARED };
      // Masked values may differ, and a bare verdict says too little to stand for another object.
      return { app, item, alike: item.lines.length && !object.sensitive ? object.kind : item.subject };
    });
    return { digest, placed };
  };
  const [objects, faults] = [entries('objects'), entries('baseFaults')];
  const aboutApps = (
    group: Group,
    notices: (app: ReviewedApp) => readonly Notice[],
    verdict: string,
    tone: Tone,
  ): Item[] =>
    [
      ...groupBy(
        apps.filter((app) => notices(app).length),
        (app) => notices(app).map(describeNotice).join('\n'),
      ),
    ].map(([text, same]) => {
      const [subject = '', ...alike] = same.map(nameOf);
      const lines = text.split('\n').map((one) => line(one, tone));
      const others = alike.length
        ? [sameLine(` for ${firstOf(alike, MAX_NAMED)} (${same.length} apps in all)`, alike)]
        : [];
      return { group, subject, alike, verdict, lines: [...lines, ...others] };
    });
  const leftBehind = apps.flatMap((app) =>
    app.leftBehind.map((object): Placed => {
      const lines = [line(object.because ?? 'no controller prunes it')];
      const item = { group: LEFT_BEHIND, subject: label(object), verdict: 'stays', source: object.source, lines };
      return { app, item, alike: label(app) };
    }),
  );
  const caveats = apps.flatMap((app) => app.caveats.map((caveat) => ({ name: nameOf(app), caveat })));
  const [refused, unknown, ...others] = objects.digest.groups as [Group, Group, ...Group[]];
  return {
    title: 'fieldwise review',
    summary: summarizeReview(review),
    overview: overviewOf(apps, relabelledApps(apps, objects.placed), detail),
    groups: [refused, UNKNOWN_APPS, unknown, APP_WARNINGS, ...others, LEFT_BEHIND, BASE_FAULTS],
    items: [
      ...aboutApps(UNKNOWN_APPS, ({ errors }) => errors, 'unknown', 'removed'),
      ...aboutApps(APP_WARNINGS, ({ warnings }) => warnings, 'warning', 'warning'),
      ...shownOnce(objects.placed, nameOf),
      ...shownOnce(leftBehind, nameOf),
      ...shownOnce(
        faults.placed.map((one) => ({ ...one, item: { ...one.item, group: BASE_FAULTS, also: [] } })),
        nameOf,
      ),
    ],
    notes: [...objects.digest.notes, ...caveatsFor(caveats), ...noticeLines('caveat', review.caveats, 'faint')],
  };
}

export function renderReviewText(review: Report, paint: Paint = PLAIN, detail: Detail = {}): string {
  const digest = digestReview(review, detail);
  const sections = byGroup(digest).map(([{ title, level }, items]) => [
    line(`${title}:`, 'heading'),
    ...items.flatMap(({ subject, verdict, source, lines, contents }) => [
      line(
        `  ${subject}${source ? ` (${describeSource(source)})` : ''}: ${verdict}`,
        level === 'error' ? 'refused' : undefined,
      ),
      ...indent([...lines, ...contentLines({ contents }, detail)], '      '),
    ]),
  ]);
  return joinBlocks([digest.overview ?? [], ...sections, [...digest.notes, ...overviewLines(digest)]], paint);
}

function asPlan({ kubeVersion }: Report, objects: readonly PlannedObject[]): Redacted<PlanReport> {
  const plan: PlanReport = {
    kind: 'plan',
    formatVersion: 1,
    kubeVersion,
    summary: summarize(objects, 0),
    caveats: [],
    objects,
    leftBehind: [],
    staleRules: [],
  };
  return plan as Redacted<PlanReport>;
}

/** An item, with its app. Items with the same verdict and lines are shown once if `alike` is equal too. */
interface Placed {
  readonly app: ReviewedApp;
  readonly item: Item;
  readonly alike: string;
}

function shownOnce(placed: readonly Placed[], nameOf: (app: ReviewedApp) => string): Item[] {
  // An edit inside a text is the same at whichever line.
  const sameness = ({ item, alike }: Placed): string =>
    JSON.stringify([alike, item.verdict, item.lines.map(({ text }) => text.replace(/^( *@ line) \d+$/, '$1'))]);
  return [...groupBy(placed, sameness).values()].map((same) => {
    const { item } = same[0] as Placed;
    const others = [...new Set(same.map((one) => one.item.subject))].slice(1);
    const clusters = [...new Set(same.map((one) => one.app.cluster))];
    const places = [
      others.length ? ` for ${firstOf(others, MAX_NAMED)}` : '',
      clusters.length > 1 ? ` in ${firstOf(others.length ? clusters : clusters.slice(1), MAX_NAMED)}` : '',
    ];
    const [subject = '', ...alike] = same.map(({ item: { subject }, app }) =>
      subject === label(app) ? nameOf(app) : `${subject} in ${nameOf(app)}`,
    );
    const words = `${places.join('') || ' in other apps'} (${same.length} objects in all)`;
    const also = alike.length ? [sameLine(words, alike)] : [];
    const contents = same.length > 1 && item.contents ? () => contentsOf(same, nameOf) : item.contents;
    return { ...item, subject, alike, lines: [...item.lines, ...also], contents };
  });
}

/** Says which others an item stands for. A page unfolds their full names. */
function sameLine(words: string, names: readonly string[]): Line {
  return { ...line(`the same${words}`, 'faint'), more: () => names.map((name) => line(`  ${name}`, 'faint')) };
}

/** The contents of new objects that share an item. They may differ from cluster to cluster. */
function contentsOf(same: readonly Placed[], nameOf: (app: ReviewedApp) => string): string {
  const variants = [...groupBy(same, ({ item }) => item.contents?.() ?? '')];
  return variants
    .map(
      ([yaml, some]) =>
        `# In ${firstOf(
          some.map(({ app }) => nameOf(app)),
          MAX_NAMED,
        )}\n${yaml}`,
    )
    .join('---\n');
}

/** From the worst to the most harmless. */
const RANKS: readonly (readonly [sign: string, tone: Tone | undefined, holds: (app: ReviewedApp) => unknown])[] = [
  ['!', 'refused', ({ objects }) => objects.some(failsToDeploy)],
  ['?', 'refused', ({ status, objects }) => status === 'unknown' || objects.some(({ action }) => action === 'unknown')],
  ['-', 'removed', ({ status }) => status === 'removed'],
  ['~', 'warning', (app) => app.status === 'changed' && hasWarnings(app)],
  ['+', 'warning', hasWarnings],
  ['~', 'changed', ({ objects }) => objects.some(({ action }) => action === 'delete')],
  ['~', 'changed', ({ status, objects }) => status === 'changed' && objects.some(({ restartsPods }) => restartsPods)],
  ['~', 'changed', ({ status }) => status === 'changed'],
  ['+', 'added', ({ status }) => status === 'added'],
  ['=', 'faint', () => true],
];

function rankOf(app: ReviewedApp): number {
  return RANKS.findIndex(([, , holds]) => holds(app));
}

/** The apps in which nothing changes but the labels that many objects share, as after most new versions of a chart. */
function relabelledApps(apps: readonly ReviewedApp[], placed: readonly Placed[]): Set<ReviewedApp> {
  const others = new Set(placed.filter(({ item }) => item.group !== RELABELLED).map(({ app }) => app));
  const isPlain = (app: ReviewedApp): boolean =>
    app.status === 'changed' && !app.warnings.length && !app.leftBehind.length && !app.baseFaults.length;
  return new Set(apps.filter((app) => app.objects.length && !others.has(app) && isPlain(app)));
}

/** A line for each app. Those with nothing to report share one, unless the report is given in full. */
function overviewOf(apps: readonly ReviewedApp[], relabelled: ReadonlySet<ReviewedApp>, { full }: Detail): Line[] {
  const isListed = ({ status, baseFaults }: ReviewedApp): boolean =>
    !!full || status !== 'unchanged' || baseFaults.length > 0;
  const listed = apps.filter(isListed);
  const width = Math.max(0, ...listed.map(({ cluster }) => cluster.length));
  const lines = listed.map((app) => {
    const [sign, tone] = RANKS[rankOf(app)] ?? [];
    return verbatim(
      `${sign} ${app.cluster.padEnd(width)}  ${app.name === app.cluster ? app.kind : label(app)}: ${describeApp(app)}${relabelled.has(app) ? `, ${ONLY_SHARED}` : ''}`,
      tone,
    );
  });
  const rest = apps.length - listed.length;
  const words = `= no change in ${count(rest, listed.length ? 'more app' : 'app')} that the changed files reach`;
  return rest ? [...lines, line(words, 'faint')] : lines;
}

function describeApp(app: ReviewedApp): string {
  const { status, objects, leftBehind, baseFaults } = app;
  const summary = summarize(objects, 0);
  const warnings = app.warnings.length + objects.flatMap((object) => object.warnings).length;
  const amounts = tallies([
    [summary.invalid + summary.conflict, 'refused'],
    [summary.podsRefused, 'with pods refused'],
    [summary.unknown, 'unknown'],
    [summary.delete, 'to delete'],
    [summary.recreated, 'to recreate'],
    [summary.create, 'to create'],
    [objects.filter(({ action, recreated }) => action === 'update' && !recreated).length, 'to update'],
    [summary.restartsPods, 'restarting pods'],
    [leftBehind.length, 'left behind'],
    [baseFaults.length, 'refused in the base too'],
  ]);
  const parts = [
    ...(status === 'changed' ? [] : [status === 'unchanged' ? 'no change' : status]),
    ...amounts,
    ...(warnings ? [count(warnings, 'warning')] : []),
  ];
  return parts.join(', ');
}

function summarizeReview(review: Report): string {
  const { apps, base, head } = review;
  const reached = apps.filter((app) => app.reached);
  const statuses = countBy(['changed', 'added', 'removed', 'unknown'], reached, ({ status }) =>
    status === 'unchanged' ? undefined : status,
  );
  const amounts = tallies(Object.entries(statuses).map(([status, amount]) => [amount, status])).join(', ');
  const objects = apps.flatMap((app) => app.objects);
  const opening = `From ${base.slice(0, 7)} to ${head.slice(0, 7) || 'the working tree'}, of ${count(apps.length, 'app')}: ${amounts || 'none changes'}.`;
  const { hiddenObjects, hiddenChanges } = review.summary;
  const plan = { ...asPlan(review, objects), summary: review.summary };
  return objects.length + hiddenObjects + hiddenChanges ? `${opening} ${summarizePlan(plan)}` : opening;
}
