import { describeNotice, describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import {
  type Action,
  type PlannedChange,
  type PlannedConflict,
  type PlannedObject,
  isRefused,
} from '../../workflows/plan/result.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { wayOutLines } from '../parts/advice.ts';
import { changeLines, inline } from '../parts/changes.ts';
import type { Digest, Group } from '../parts/digest.ts';
import { type Line, type Paint, type Tone, PLAIN, indent, joinBlocks, line, verbatim } from '../parts/lines.ts';
import {
  ORIGINS,
  describeLeftBehind,
  describeOverwrite,
  describeOwnershipMoves,
  describeRetained,
  describeWarnings,
  summarizePlan,
  verdictOf,
} from '../parts/plan-words.ts';
import { describeStale } from '../parts/rules.ts';
import { describeOwner } from '../parts/words.ts';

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

const GROUPS = {
  refused: { title: 'Refused', level: 'error' },
  unknown: { title: 'Unknown', level: 'error' },
  warnings: { title: 'With warnings', level: 'warning' },
  restarts: { title: 'Restarts pods', level: 'warning' },
  delete: { title: 'Deleted', level: 'warning' },
  update: { title: 'Updated', level: 'notice' },
  create: { title: 'Created', level: 'notice' },
  remarks: { title: 'Unchanged, with remarks', level: 'notice' },
  unchanged: { title: 'Unchanged', level: 'none' },
} as const satisfies Record<string, Group>;

export function digestPlan(plan: Redacted<PlanReport>): Digest {
  const { common, notes } = notesOf(plan);
  const items = plan.objects.map((object) => {
    const warnings = object.warnings.map((warning) => line(`warning: ${describeNotice(warning)}`, 'warning'));
    const lines = [...warnings, ...detailLines(object, common)];
    return {
      group: groupOf(object, lines),
      subject: label(object),
      verdict: verdictOf(object),
      source: object.source,
      lines,
    };
  });
  return {
    title: 'fieldwise plan',
    summary: summarizePlan(plan),
    groups: Object.values(GROUPS),
    items,
    notes: [...leftBehindLines(plan), ...notes],
  };
}

function groupOf({ action, restartsPods, warnings, pods }: PlannedObject, lines: readonly Line[]): Group {
  if (action === 'conflict' || action === 'invalid' || pods?.outcome === 'refused') return GROUPS.refused;
  if (warnings.length && action !== 'unknown') return GROUPS.warnings;
  return restartsPods ? GROUPS.restarts : action === 'unchanged' && lines.length ? GROUPS.remarks : GROUPS[action];
}

export function renderPlanText(plan: Redacted<PlanReport>, paint: Paint = PLAIN): string {
  const { common, notes } = notesOf(plan);
  // Objects that take one line each stand together.
  const blocks: Line[][] = [];
  let brief: Line[] | undefined;
  for (const object of plan.objects) {
    const details = detailLines(object, common);
    if (details.length) {
      blocks.push([headLine(object), ...indent(details, '    ')]);
      brief = undefined;
    } else if (object.action !== 'unchanged' || object.restartsPods) {
      if (!brief) blocks.push((brief = []));
      brief.push(headLine(object));
    }
  }
  const warnings = describeWarnings(plan).map((warning) => line(`warning: ${warning}`, 'warning'));
  return joinBlocks(
    [warnings, ...blocks, leftBehindLines(plan), [...notes, line(summarizePlan(plan), 'heading')]],
    paint,
  );
}

/** What concerns the whole plan, and which of the objects' caveats that covers. */
function notesOf(plan: PlanReport): { readonly common: ReadonlySet<string>; readonly notes: readonly Line[] } {
  const caveats = plan.objects.flatMap((object) =>
    object.caveats.map((caveat) => ({ object, text: describeNotice(caveat) })),
  );
  const common = new Map([...groupBy(caveats, ({ text }) => text)].filter(([, uses]) => uses.length > MAX_REPEATS));
  const shared = [...common].map(([text, uses]) => {
    const examples = uses.slice(0, 2).map(({ object }) => label(object));
    return line(`caveat for ${examples.join(', ')} and ${uses.length - examples.length} more: ${text}`, 'warning');
  });
  const general = plan.caveats.map((caveat) => line(`caveat: ${describeNotice(caveat)}`, 'faint'));
  const stale = describeStale(plan.staleRules).map((text) => line(text, 'warning'));
  return { common: new Set(common.keys()), notes: [...stale, ...shared, ...general] };
}

function leftBehindLines({ leftBehind }: PlanReport): Line[] {
  return leftBehind.map((object) => line(describeLeftBehind(object), object.live === 'absent' ? 'faint' : 'warning'));
}

function headLine(object: PlannedObject): Line {
  const [sign, tone] = LOOK[object.pods?.outcome === 'refused' ? 'invalid' : object.action];
  return line(`${sign} ${label(object)} (${describeSource(object.source)}): ${verdictOf(object)}`, tone);
}

function detailLines(object: PlannedObject, givenElsewhere: ReadonlySet<string>): Line[] {
  const effects = [
    ...object.changes.flatMap(plannedChangeLines),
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
  const refused = isRefused(object);
  const lead = `${object.action === 'conflict' ? 'If it were forced' : 'If it were allowed'}${object.restartsPods ? `, pods ${object.restartCertainty === 'possible' ? 'might' : 'would'} restart` : ''}:`;
  return [
    ...object.errors.map((error) => line(`error: ${describeNotice(error)}`, 'removed')),
    ...(object.pods?.outcome === 'refused' ? object.pods.errors : []).map((error) =>
      line(`pods: ${describeNotice(error)}`, 'removed'),
    ),
    ...object.conflicts.flatMap(conflictLines),
    ...wayOutLines(object.waysOut ?? []),
    ...(refused && effects.length ? [line(lead), ...indent(effects)] : effects),
    ...object.caveats
      .map(describeNotice)
      .filter((text) => !givenElsewhere.has(text))
      .map((text) => line(`caveat: ${text}`, 'warning')),
  ];
}

function plannedChangeLines(change: PlannedChange): Line[] {
  const origin = ORIGINS[change.origin ?? 'manifest'];
  return [...changeLines(change), ...(origin ? indent([line(`(${origin})`, 'faint')], '    ') : [])];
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
