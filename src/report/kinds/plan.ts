import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { type Notice, describeNotice, describeSource } from '../../model/errors/errors.ts';
import { withoutLastApplied } from '../../model/fields/last-applied.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { type JsonMap, omit } from '../../model/object/value.ts';
import { count, listOf } from '../../model/text/words.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import {
  type Action,
  type Impact,
  type PlannedConflict,
  type PlannedObject,
  IMPACT_WORDS,
  failsToDeploy,
  isRefused,
  podRefusals,
  reallyRestarts,
  podsFail,
} from '../../workflows/plan/result.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { wayOutLines } from '../parts/advice.ts';
import { inline } from '../parts/changes.ts';
import type { Digest, Group, Item } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import { caveatsByText, noticeLines } from '../parts/notices.ts';
import { type Detail, contentLines, objectChangeLines } from '../parts/object-changes.ts';
import { overviewLines } from '../parts/overview.ts';
import { describeOwner } from '../parts/ownership-words.ts';
import {
  describeLeftBehind,
  describeOverwrite,
  describeOwnershipMoves,
  describeRetained,
  describeWarnings,
  isLeftDeleted,
  summarizePlan,
  verdictOf,
} from '../parts/plan-words.ts';
import { staleLines } from '../parts/rules.ts';
import {
  type SharedLabels,
  ONLY_SHARED,
  RELABELLED,
  onlySharedLines,
  sharedLabels,
  templateLabelLines,
} from '../parts/shared-labels.ts';

const LOOK: Readonly<Record<Action, readonly [sign: string, tone: Tone]>> = {
  create: ['+', 'added'],
  update: ['~', 'heading'],
  unchanged: ['=', 'heading'],
  delete: ['-', 'removed'],
  conflict: ['!', 'refused'],
  invalid: ['!', 'refused'],
  unknown: ['?', 'refused'],
};

/** A caveat that more objects than this share is given once, at the end. */
const MAX_REPEATS = 3;

/** These caveats say what happens to an object, so they stay with it even if it does not change. */
const ABOUT_THE_OBJECT: ReadonlySet<string> = new Set(['SKIPPED', 'BEING_DELETED']);
const MAX_IMPACT = 20;

const GROUPS = {
  refused: { title: 'Refused', level: 'error' },
  unknown: { title: 'Unknown', level: 'error' },
  delete: { title: 'Deleted', level: 'warning' },
  recreated: { title: 'Deleted and created again', level: 'warning' },
  warnings: { title: 'With warnings', level: 'warning' },
  restarts: { title: 'Restarts pods', level: 'warning' },
  mayRestart: { title: 'May restart pods', level: 'warning' },
  update: { title: 'Updated', level: 'notice' },
  create: { title: 'Created', level: 'notice' },
  labels: RELABELLED,
  remarks: { title: 'Unchanged, with remarks', level: 'notice' },
  unchanged: { title: 'Unchanged', level: 'none' },
} as const satisfies Record<string, Group>;

/** What several objects have in common is given once, and left out of each. */
interface Common {
  readonly labels: SharedLabels;
  readonly caveats: ReadonlyMap<PlannedObject, readonly { readonly caveat: Notice }[]>;
  /** The caveats, and all else that concerns the whole plan. */
  readonly notes: readonly Line[];
}

export function digestPlan(plan: Redacted<PlanReport>, detail: Detail = {}): Digest {
  return digestWith(plan, commonOf(plan, detail), detail);
}

function digestWith(plan: PlanReport, common: Common, detail: Detail): Digest {
  return {
    title: 'fieldwise plan',
    summary: summarizePlan(plan),
    groups: Object.values(GROUPS),
    items: plan.objects.map((object) => itemOf(object, common, detail)),
    notes: [...leftBehindLines(plan), ...common.notes, ...common.labels.lines],
  };
}

function itemOf(object: PlannedObject, common: Common, detail: Detail): Item {
  const { action, changes } = object;
  // Reading a result masks it, which takes time.
  const created = action === 'create' ? object.result : undefined;
  const warnings = noticeLines('warning', object.warnings, 'warning');
  const lines = [...warnings, ...detailLines(object, common, detail)];
  const isRelabelled = changes.length > 0 && changes.every((change) => common.labels.changes.has(change));
  const plain =
    action === 'create'
      ? 'create'
      : action === 'update'
        ? isRelabelled && !lines.length
          ? 'labels'
          : 'update'
        : lines.length
          ? 'remarks'
          : 'unchanged';
  const [group = GROUPS[plain], ...also] = graveGroupsOf(object);
  return {
    group,
    also,
    subject: label(object),
    verdict: verdictOf(object) + (isRelabelled ? `, ${ONLY_SHARED}` : ''),
    source: object.source,
    lines,
    contents: created && (() => formatYaml(asCreated(created))),
  };
}

/** Every group of the overview that an object belongs to. */
function graveGroupsOf(object: PlannedObject): Group[] {
  const { action, recreated, warnings, restartCertainty } = object;
  return [
    failsToDeploy(object) && GROUPS.refused,
    action === 'unknown' && GROUPS.unknown,
    (action === 'delete' || isLeftDeleted(object)) && GROUPS.delete,
    recreated && GROUPS.recreated,
    warnings.length > 0 && GROUPS.warnings,
    reallyRestarts(object) && (restartCertainty === 'possible' ? GROUPS.mayRestart : GROUPS.restarts),
  ].filter((group) => group !== false);
}

function asCreated(result: JsonMap): JsonMap {
  return withoutLastApplied(withoutBookkeeping(omit(result, 'status')));
}

export function renderPlanText(plan: Redacted<PlanReport>, paint: Paint = PLAIN, detail: Detail = {}): string {
  const common = commonOf(plan, detail);
  const digest = digestWith(plan, common, detail);
  // Objects that take one line each stand together.
  const blocks: Line[][] = [];
  let brief: Line[] | undefined;
  for (const [index, item] of digest.items.entries()) {
    const object = plan.objects[index] as PlannedObject;
    // The warnings of all objects stand at the top.
    const details = [...item.lines.slice(object.warnings.length), ...contentLines(item, detail)];
    if (details.length) {
      blocks.push([headLine(object, item), ...indent(details, '    ')]);
      brief = undefined;
    } else if (item.group !== GROUPS.labels && (object.action !== 'unchanged' || object.restartsPods)) {
      if (!brief) blocks.push((brief = []));
      brief.push(headLine(object, item));
    }
  }
  const warnings = describeWarnings(plan).map((warning) => line(`warning: ${warning}`, 'warning'));
  const labels = [...common.labels.lines, ...onlySharedLines(digest)];
  return joinBlocks(
    [warnings, ...blocks, labels, leftBehindLines(plan), [...common.notes, ...overviewLines(digest)]],
    paint,
  );
}

function commonOf(plan: PlanReport, { full }: Detail): Common {
  const uses = plan.objects.flatMap((object) => object.caveats.map((caveat) => ({ object, caveat })));
  const isIdle = ({ object, caveat }: (typeof uses)[number]): boolean =>
    !full && object.action === 'unchanged' && !ABOUT_THE_OBJECT.has(caveat.code);
  const [idle, others] = [uses.filter(isIdle), uses.filter((use) => !isIdle(use))];
  const byText = groupBy(others, ({ caveat }) => describeNotice(caveat));
  const repeated = [...byText.values()].filter((same) => same.length > MAX_REPEATS).flat();
  const linesOf = (some: typeof uses): Line[] =>
    caveatsByText(some.map(({ object, caveat }) => ({ ...caveat, object })));
  const codes = listOf([...new Set(idle.map(({ caveat }) => caveat.code))]);
  const unchanged = count(new Set(idle.map(({ object }) => object)).size, 'unchanged object');
  const onUnchanged = {
    ...line(`caveats for ${unchanged}, which --full shows: ${codes}`, 'faint'),
    more: () => indent(linesOf(idle)),
  };
  return {
    labels: sharedLabels(full ? [] : plan.objects.filter((object) => object.action === 'update')),
    caveats: groupBy([...idle, ...repeated], ({ object }) => object),
    notes: [
      ...staleLines(plan.staleRules),
      ...linesOf(repeated),
      ...(idle.length ? [onUnchanged] : []),
      ...noticeLines('caveat', plan.caveats, 'faint'),
    ],
  };
}

function leftBehindLines({ leftBehind }: PlanReport): Line[] {
  return leftBehind.map((object) => line(describeLeftBehind(object), object.live === 'absent' ? 'faint' : 'warning'));
}

function headLine(object: PlannedObject, { verdict }: Item): Line {
  const [sign, tone] = LOOK[podsFail(object) ? 'invalid' : object.action];
  return line(`${sign} ${label(object)} (${describeSource(object.source)}): ${verdict}`, tone);
}

function detailLines(object: PlannedObject, { labels, caveats }: Common, detail: Detail): Line[] {
  const own = object.changes.filter((change) => !labels.changes.has(change));
  const effects = [
    ...objectChangeLines(object.kind, own, detail),
    ...templateLabelLines(object.changes, labels),
    ...object.overwrites.map((overwrite) => ({
      ...line(`lost: ${describeOverwrite(overwrite)}`, 'warning'),
      owners: [overwrite.manager],
    })),
    ...object.retained.map((field) => ({
      ...line(`stays: ${describeRetained(field)}`, 'warning'),
      owners: field.managers,
    })),
    ...describeOwnershipMoves(object.ownershipChanges).map((move) => line(`ownership: ${move}`, 'faint')),
  ];
  const ownCaveats = object.caveats.filter((one) => !caveats.get(object)?.some(({ caveat }) => caveat === one));
  const refused = isRefused(object);
  const lead = `${object.action === 'conflict' ? 'If it were forced' : 'If it were allowed'}${object.restartsPods ? `, pods ${object.restartCertainty === 'possible' ? 'might' : 'would'} restart` : ''}:`;
  return [
    ...noticeLines('error', object.errors, 'removed'),
    ...noticeLines('pods', podRefusals(object), 'removed'),
    ...impactLines(object.impact ?? []),
    ...object.conflicts.flatMap(conflictLines),
    ...wayOutLines(object.waysOut ?? []),
    ...(refused && effects.length ? [line(lead), ...indent(effects)] : effects),
    ...noticeLines('caveat', ownCaveats, 'warning'),
  ];
}

function impactLines(impact: readonly Impact[]): Line[] {
  const shown = impact
    .slice(0, MAX_IMPACT)
    .map((one) => `${label(one)} ${IMPACT_WORDS[one.effect]}: ${[one.field, one.message].join(' ').trim()}`);
  const rest = impact.length > MAX_IMPACT ? [`and ${impact.length - MAX_IMPACT} more, which -o json lists`] : [];
  return [...shown, ...rest].map((text) => line(`impact: ${text}`, 'warning'));
}

function conflictLines(conflict: PlannedConflict): Line[] {
  return [
    {
      ...line(`conflict: ${conflict.field} is owned by ${describeOwner(conflict)}`, 'removed'),
      owners: [conflict.manager],
    },
    ...indent([verbatim(`live:     ${inline(conflict.live)}`), verbatim(`manifest: ${inline(conflict.desired)}`)]),
  ];
}
