import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, folder, run } from '../../support/cli.ts';

/** What opens and closes each shape, and how many levels that is. */
const SHAPES = {
  lists: ['[', ']', 1],
  maps: ['{"a":', '}', 1],
  'named items': ['[{"name":"a","b":', '}]', 2],
  'unnamed items': ['[{"b":', '}]', 2],
} as const;
// V8's stack is 984 KB on most machines, and 864 KB on arm64.
const CLI = ['--stack-size=820', join(ROOT, 'dist/cli.js')];
const COMMANDS = [
  ['diff old.json new.json', 1],
  ['diff old.json new.json -o json', 1],
  ['diff old.json new.json --suggest-rules', 0],
  ['plan -f new.json --live old.json --force-conflicts', 1],
  ['defaults -f new.json', 0],
] as const;

test.each(Object.entries(SHAPES))('%s nested up to the limit do not run out of stack', async (_, shape) => {
  const [open, close, levels] = shape;
  const times = 998 / levels;
  const object = (leaf) =>
    `{"apiVersion":"example.com/v1","kind":"Deep","metadata":{"name":"a"},"spec":${open.repeat(times)}${leaf}${close.repeat(times)}}`;
  const cwd = folder({ 'old.json': object(1), 'new.json': object(2) });
  const ends = await Promise.all(
    COMMANDS.map(([line]) => run(process.execPath, [...CLI, ...line.split(' ')], { cwd })),
  );
  expect(ends.map(({ code, stderr }, index) => [COMMANDS[index]![0], code, stderr.includes('error:')])).toEqual(
    COMMANDS.map((command) => [...command, false]),
  );
});
