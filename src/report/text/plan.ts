import { groupBy } from '../../manifest/group-by.ts';
import { label } from '../../manifest/identity.ts';
import {
  type Action,
  type PlannedChange,
  type PlannedConflict,
  type PlannedObject,
  isRefused,
} from '../../plan/result.ts';
import type { PlanReport } from '../../redact/plan.ts';
import type { Redacted } from '../../redact/redacted.ts';
import {
  ORIGINS,
  WAYS_OUT,
  describeLeftBehind,
  describeOverwrite,
  describeOwnershipMoves,
  describeRetained,
  summarizePlan,
  verdictOf,
} from '../plan-words.ts';
import { describeStale } from '../rules.ts';
import { describeNotice, describeOwner, describeSource } from '../words.ts';
import { changeLines, inline } from './changes.ts';
import { type Line, PLAIN, type Paint, type Tone, indent, joinBlocks, line } from './lines.ts';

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

export function renderPlanText(plan: Redacted<PlanReport>, paint: Paint = PLAIN): string {
  const caveats = plan.objects.flatMap((object) =>
    object.caveats.map((caveat) => ({ object, text: describeNotice(caveat) })),
  );
  const common = new Map([...groupBy(caveats, ({ text }) => text)].filter(([, uses]) => uses.length > MAX_REPEATS));

  // Objects that take one line each stand together.
  const blocks: Line[][] = [];
  let brief: Line[] | undefined;
  for (const object of plan.objects) {
    const details = detailLines(object, new Set(common.keys()));
    if (details.length) {
      blocks.push([headLine(object), ...indent(details, '    ')]);
      brief = undefined;
    } else if (object.action !== 'unchanged' || object.restartsPods) {
      if (!brief) blocks.push((brief = []));
      brief.push(headLine(object));
    }
  }
  const shared = [...common].map(([text, uses]) => {
    const examples = uses.slice(0, 2).map(({ object }) => label(object));
    return line(`caveat for ${examples.join(', ')} and ${uses.length - examples.length} more: ${text}`, 'warning');
  });
  const general = plan.caveats.map((caveat) => line(`caveat: ${describeNotice(caveat)}`, 'faint'));
  const left = plan.leftBehind.map((object) =>
    line(describeLeftBehind(object), object.live === 'absent' ? 'faint' : 'warning'),
  );
  const stale = plan.staleRules.map((rule) => line(`stale rule: ${describeStale(rule)}`, 'warning'));
  return joinBlocks([...blocks, left, [...stale, ...shared, ...general, line(summarizePlan(plan), 'heading')]], paint);
}

function headLine(object: PlannedObject): Line {
  const [sign, tone] = LOOK[object.action];
  return line(`${sign} ${label(object)} (${describeSource(object.source)}): ${verdictOf(object)}`, tone);
}

function detailLines(object: PlannedObject, givenElsewhere: ReadonlySet<string>): Line[] {
  const effects = [
    ...object.changes.flatMap(plannedChangeLines),
    ...object.overwrites.map((overwrite) => line(`lost: ${describeOverwrite(overwrite)}`, 'warning')),
    ...object.retained.map((field) => line(`stays: ${describeRetained(field)}`, 'warning')),
    ...describeOwnershipMoves(object.ownershipChanges).map((move) => line(`ownership: ${move}`, 'faint')),
  ];
  const refused = isRefused(object);
  const lead = `${object.action === 'conflict' ? 'If it were forced' : 'If it were allowed'}${object.restartsPods ? `, pods ${object.restartCertainty === 'possible' ? 'might' : 'would'} restart` : ''}:`;
  return [
    ...object.errors.map((error) => line(`error: ${describeNotice(error)}`, 'removed')),
    ...object.conflicts.flatMap(conflictLines),
    ...(object.conflicts.length ? [line('Ways out:'), ...indent(WAYS_OUT.map((way) => line(way)))] : []),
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
    line(`conflict: ${conflict.field} is owned by ${describeOwner(conflict)}`, 'removed'),
    ...indent([line(`live:     ${inline(conflict.live)}`), line(`manifest: ${inline(conflict.desired)}`)]),
  ];
}
