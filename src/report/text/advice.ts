import type { Notice } from '../../model/errors/errors.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { Step } from '../../workflows/ownership/advice.ts';
import type { Removal } from '../../workflows/ownership/removal.ts';
import { describeNotice } from '../words.ts';
import { type Line, line, verbatim } from './lines.ts';

/** Steps, numbered when there are several. Each command has a line to itself, ready to be copied. */
export function stepLines(steps: readonly Step[]): Line[] {
  return steps.flatMap(({ text, command }, index) => {
    const number = steps.length > 1 ? `${index + 1}. ` : '';
    return [line(number + text), ...(command ? [verbatim(`${' '.repeat(number.length)}  ${command}`, 'added')] : [])];
  });
}

export function removalLines({ field, command, restartsPods, becomes }: Removal): Line[] {
  const effect = becomes === undefined ? 'does' : `resets it to ${formatJson(becomes)}`;
  const text = `No apply removes ${field}. This patch ${effect}, and pods ${restartsPods ? 'restart' : 'do not restart'}:`;
  return stepLines([{ text, command }]);
}

export function caveatLines(caveats: readonly Notice[]): Line[] {
  return caveats.map((caveat) => line(`note: ${describeNotice(caveat)}`, 'warning'));
}
