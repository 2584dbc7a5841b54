import type { FileDiff } from '../../workflows/redact/diff.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import { LONG_LINE, lineDiff } from '../parts/changes.ts';
import { type Line, type Paint, indent, joinBlocks, line } from '../parts/lines.ts';
import { markedRows } from '../parts/word-diff.ts';

export function renderFileDiffText({ path, problem, texts }: Redacted<FileDiff>, paint: Paint): string {
  const heading = line(`~ ${path}, as text${problem ? ` (${problem})` : ''}`, 'heading');
  return joinBlocks([[heading, ...indent(bodyOf(texts), '    ')]], paint);
}

function bodyOf(texts: FileDiff['texts']): Line[] {
  const note = (text: string): Line[] => [line(text, 'faint')];
  if (!texts) return note('it holds a Secret, so its lines are shown only with --show-secrets');
  const { before, after } = texts;
  if ((before + after).includes('\0')) return note('it is a binary file');
  return before === after ? note('its lines are the same') : markedRows(lineDiff(before, after), LONG_LINE);
}
