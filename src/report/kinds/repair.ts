import { describeNotice } from '../../model/errors/errors.ts';
import { label } from '../../model/object/identity.ts';
import { count } from '../../model/text/words.ts';
import type { Move, NextApply, RepairedObject } from '../../workflows/ownership/repairs/preview.ts';
import type { Place } from '../../workflows/ownership/subject/places.ts';
import type { RepairReport } from '../../workflows/redact/ownership.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { removalLines, stepLines } from '../parts/advice.ts';
import { changeLines } from '../parts/changes.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line } from '../parts/lines.ts';
import { caveatNotes } from '../parts/notices.ts';
import { describeNextApply, describeOwner, summarizeRepair } from '../parts/ownership-words.ts';

const FIELDS_SHOWN = 8;
const VERDICTS: Readonly<Record<RepairedObject['status'], string>> = {
  pending: 'to repair',
  done: 'repaired',
  unchanged: 'nothing to do',
  refused: 'refused',
  failed: 'failed',
  unknown: 'no answer, so it may have been written',
};

/** What a repair would do. */
export function renderRepairText(report: Redacted<RepairReport>, paint: Paint = PLAIN): string {
  const worthShowing = report.objects.filter(({ status, caveats }) => status !== 'unchanged' || caveats.length);
  const blocks = (report.objects.length === 1 ? report.objects : worthShowing).map(objectLines);
  return joinBlocks([...blocks, [...caveatNotes(report.caveats), line(summarizeRepair(report))]], paint);
}

/** What a repair did, for a reader who has seen what it would do. */
export function renderOutcomeText(
  report: Redacted<RepairReport>,
  shown: Redacted<RepairReport>,
  paint: Paint = PLAIN,
): string {
  const effects = (one?: RepairedObject): string => JSON.stringify([one?.moves, one?.nextApply?.changes.length]);
  const lines = report.objects.flatMap((object, index) => {
    const earlier = shown.objects[index];
    if (earlier?.status !== 'pending') return [];
    if (object.status === 'pending') return [line(`${label(object)}: not reached`, 'warning')];
    if (effects(object) === effects(earlier)) return [title(object), ...indent(errorLines(object))];
    return [...objectLines(object), line('  It had changed in the meantime, and was decided again.', 'warning')];
  });
  const undo = report.undo ? stepLines([{ text: 'To undo it:', command: report.undo.command }]) : [];
  return `\n${joinBlocks([lines, [line(summarizeRepair(report)), ...undo]], paint)}`;
}

function title(object: RepairedObject): Line {
  return line(`${label(object)}: ${VERDICTS[object.status]}`, object.errors.length ? 'refused' : 'heading');
}

function errorLines({ errors }: Pick<RepairedObject, 'errors'>): Line[] {
  return errors.map((error) => line(describeNotice(error), 'refused'));
}

function objectLines(object: RepairedObject): Line[] {
  const { moves, nextApply, caveats, steps } = object;
  const body = [
    ...errorLines(object),
    ...moves.flatMap((move) =>
      moveLines(
        move,
        nextApply?.basis === 'unknown',
        moves.some(({ gains }) => gains.length),
      ),
    ),
    ...(nextApply ? nextApplyLines(nextApply) : []),
    ...caveatNotes(caveats),
    ...stepLines(steps),
  ];
  return [title(object), ...indent(body)];
}

/** Lost fields are only counted when another manager's gains list them. Gains that may be deleted are all listed. */
function moveLines(move: Move, atRisk: boolean, moved: boolean): Line[] {
  const part = (verb: string, places: readonly Place[], limit: number): Line[] => {
    if (!places.length) return [];
    const rest = limit && places.length > limit ? [line(`and ${places.length - limit} more`, 'faint')] : [];
    const fields = [...places.slice(0, limit).map(({ field }) => line(field)), ...rest];
    return [line(`${describeOwner(move)} ${verb} ${count(places.length, 'field')}`), ...indent(fields)];
  };
  return [
    ...part('gains', move.gains, atRisk ? Infinity : FIELDS_SHOWN),
    ...part('gives up', move.loses, moved ? 0 : FIELDS_SHOWN),
  ];
}

function nextApplyLines(next: NextApply): Line[] {
  const conflicts = next.conflicts.map((one) => line(`${one.field} conflicts with ${describeOwner(one)}`, 'refused'));
  const refusals = [...conflicts, ...errorLines(next)];
  return [
    line(describeNextApply(next)),
    ...indent([...refusals, ...(refusals.length && next.changes.length ? [line('If it went through:')] : [])]),
    ...indent(next.changes.flatMap(changeLines)),
    ...next.strays.flatMap(removalLines),
  ];
}
