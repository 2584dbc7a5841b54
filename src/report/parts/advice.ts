import { describeNotices } from '../../model/errors/errors.ts';
import { canonicalJson, formatJson } from '../../model/object/json-text.ts';
import type { Step, StepResult } from '../../workflows/ownership/advice/advice.ts';
import type { Removal } from '../../workflows/ownership/advice/removal.ts';
import { describeEffect } from '../../workflows/plan/explain/effects.ts';
import type { Effect, WayOut } from '../../workflows/plan/result.ts';
import { type Line, indent, line, verbatim } from './lines.ts';
import { BASIS_WORDS } from './ownership-words.ts';
import { WAY_WORDS } from './plan-words.ts';

const EFFECTS_SHOWN = 10;

/** The ways out of an object's conflicts. A change that all of them make is left to the object's list of changes. */
export function wayOutLines(ways: readonly WayOut[]): Line[] {
  const accepted = ways.filter(({ outcome }) => outcome === 'accepted');
  const keyOf = ({ field, type, after = null, reset }: Effect): string => canonicalJson([field, type, after, !!reset]);
  const made = accepted.map(({ changes }) => new Set(changes.map(keyOf)));
  const isCommon = (effect: Effect): boolean =>
    accepted.length > 1 && accepted[0]?.way === 'force' && made.every((some) => some.has(keyOf(effect)));
  const offers = accepted.flatMap(({ way, changes, kept, restartsPods }) => [
    line(WAY_WORDS[way].advice),
    ...indent([
      ...effectLines(changes.filter((effect) => !isCommon(effect))),
      ...kept.map(({ field }) => line(`${field} keeps its live value`)),
      ...(restartsPods ? [line('pods restart', 'warning')] : []),
    ]),
  ]);
  const refusals = ways
    .filter(({ outcome }) => outcome === 'refused')
    .map(({ way, errors }) => `Not a way out: ${WAY_WORDS[way].doing} is refused: ${describeNotices(errors)}`);
  return [
    ...(offers.length ? [line('Ways out:'), ...indent(offers)] : []),
    ...refusals.map((text) => line(text, 'faint')),
  ];
}

/** What is reset or removed comes first, since nobody asked for it in so many words. */
function effectLines(effects: readonly Effect[]): Line[] {
  const isLoss = ({ reset, type }: Effect): boolean => !!reset || type === 'removed';
  const shown = [...effects.filter(isLoss), ...effects.filter((one) => !isLoss(one))].slice(0, EFFECTS_SHOWN);
  const rest = effects.length - shown.length;
  return [
    ...shown.map((effect) => line(describeEffect(effect), 'warning')),
    ...(rest ? [line(`and ${rest} more; -o json has them all`, 'warning')] : []),
  ];
}

/** Steps, numbered when there are several. Each command has a line to itself, ready to be copied. */
export function stepLines(steps: readonly Step[], lead = 'Then'): Line[] {
  return steps.flatMap(({ text, command, result }, index) => {
    const number = steps.length > 1 ? `${index + 1}. ` : '';
    const margin = ' '.repeat(number.length);
    return [
      line(number + text),
      ...(command ? [verbatim(`${margin}  ${command}`, 'added')] : []),
      ...indent(result ? resultLines(result, lead) : [], margin),
    ];
  });
}

function resultLines({ manager, basis, changes, restartsPods, errors }: StepResult, lead: string): Line[] {
  const head = `${lead} the next apply of ${manager}, from ${BASIS_WORDS[basis]},`;
  if (errors.length) return [line(`${head} is refused: ${describeNotices(errors)}`, 'warning')];
  if (!changes.length) return [line(`${head} changes no value.`)];
  return [line(`${head} does this${restartsPods ? ', and pods restart' : ''}:`), ...indent(effectLines(changes))];
}

export function removalLines({ field, command, restartsPods, becomes }: Removal): Line[] {
  const effect = becomes === undefined ? 'does' : `resets it to ${formatJson(becomes)}`;
  const text = `No apply removes ${field}. This patch ${effect}, and pods ${restartsPods ? 'restart' : 'do not restart'}:`;
  return stepLines([{ text, command }]);
}
