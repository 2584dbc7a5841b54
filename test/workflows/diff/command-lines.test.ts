import { expect, test } from 'vitest';
import { textsIn } from '../../../src/model/object/value.ts';
import { changesBetween } from '../../../src/workflows/diff/changes/changes.ts';

const edits = (old: string[], now: string[]): string[] =>
  changesBetween(old, now, undefined, ['containers', { name: 'a' }, 'command']).map(({ type, before, after }) =>
    type === 'reordered' ? type : [type, ...textsIn([before ?? null, after ?? null])].join(' '),
  );

test.each([
  'sh -c script',
  'sh -e -c script sh first',
  'app --verbose serve --port 80 -v file',
  'run -e a -e b --x=1 -- run a',
])('one word less or more in %s is one change', (line) => {
  const words = line.split(' ');
  for (const [index, word] of words.entries()) {
    const rest = words.toSpliced(index, 1);
    expect([edits(words, rest), edits(rest, words)]).toEqual([[`removed ${word}`], [`added ${word}`]]);
  }
});

test.each([
  ['sh -c script', 'sh -ec script', ['removed -c', 'added -ec']],
  ['app a b -v', 'app b c -v', ['removed a', 'added c']],
  ['app --a 1 --b 2', 'app --a 2', ['removed --b', 'removed 2', 'changed 1 2']],
])('from %s to %s, the words that stay are no change', (old, now, expected) => {
  expect(edits(old.split(' '), now.split(' '))).toEqual(expected);
});
