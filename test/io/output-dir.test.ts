import { chmodSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeOutputDir } from '../../src/io/output-dir.ts';
import { folder } from '../support/cli.ts';
import { filesIn } from '../support/files.ts';

const named = (...names) => names.map((name) => ({ name, text: 'new' }));
const from = (dir, ...files) => ({ inputs: files.map((file) => ({ source: { file: join(dir, file), line: 1 } })) });

test('the folder is replaced whole, through a link, and keeps its mode', () => {
  const dir = folder({ 'real/old.yaml': 'old', 'real/sub/old.json': 'old', 'real/bare': 'old' });
  chmodSync(join(dir, 'real'), 0o700);
  symlinkSync('real', join(dir, 'out'));
  writeOutputDir(join(dir, 'out'), named('a/b.yaml', 'bare'));
  expect(filesIn(join(dir, 'real'))).toEqual({ 'a/b.yaml': 'new', bare: 'new' });
  expect(lstatSync(join(dir, 'out')).isSymbolicLink()).toBe(true);
  expect(statSync(join(dir, 'real')).mode & 0o777).toBe(0o700);
});

test('a folder that was read whole can be rewritten in place', () => {
  const dir = folder({ 'out/a.yaml': 'a: 1', 'out/empty.yaml': '---\n# Source: x\n' });
  writeOutputDir(join(dir, 'out'), named('b.yaml'), from(dir, 'out/a.yaml'));
  expect(filesIn(dir)).toEqual({ 'out/b.yaml': 'new' });
});

test.each([
  [{ 'out/sub/main.go': '' }, ['a.yaml'], 'sub/main.go, which is not a manifest'],
  [{ 'out/.git/x.json': '' }, ['a.yaml'], '.git, which is not a manifest'],
  [{ 'out/in.yaml': 'a: 1' }, ['a.yaml'], 'old.yaml, which was not read'],
  [{}, ['../a.yaml'], 'outside the output folder'],
  [{}, ['/a.yaml'], 'outside the output folder'],
  [{}, ['a.yaml', './a.yaml'], 'written twice'],
  [{}, ['a', 'a/b.yaml'], 'a folder too'],
  [{}, [''], 'no usable name'],
  [{}, ['a.yaml', 'x'.repeat(300)], 'the name is too long'],
])('with %j, writing %j changes nothing', (files, names, message) => {
  const dir = folder({ 'out/old.yaml': 'a: 1', ...files });
  const before = filesIn(dir);
  expect(() =>
    writeOutputDir(
      join(dir, 'out'),
      named(...names),
      from(dir, ...Object.keys(files).filter((file) => file.endsWith('.yaml'))),
    ),
  ).toThrow(message);
  expect(filesIn(dir)).toEqual(before);
});

test('a file is not replaced with a folder', () => {
  expect(() => writeOutputDir(join(folder({ out: '' }), 'out'), [])).toThrow('it is not a folder');
});
