import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeInPlace } from '../../../src/io/files/in-place.ts';
import { openOutputDir, writeOutputDir } from '../../../src/io/files/output-dir.ts';
import { readSources } from '../../support/sources.ts';
import { folder } from '../../support/cli.ts';
import { filesIn, outputIn } from '../../support/files.ts';

const named = (...names) => names.map((name) => ({ name, text: 'new' }));
const write = async (dir, names, options = {}) => writeOutputDir(openOutputDir(dir, options), named(...names));

test('earlier output is replaced whole, through a link, and the folder keeps its mode', async () => {
  const dir = folder();
  await write(join(dir, 'real'), ['old.yaml', 'sub/old.json', 'bare', 'a', 'c/d.yaml']);
  chmodSync(join(dir, 'real'), 0o700);
  symlinkSync('real', join(dir, 'out'));
  await write(join(dir, 'out'), ['a/b.yaml', 'bare', 'c']);
  expect(outputIn(join(dir, 'real'))).toEqual({ 'a/b.yaml': 'new', bare: 'new', c: 'new' });
  expect(readdirSync(join(dir, 'real')).sort()).toEqual(['.fieldwise-output', 'a', 'bare', 'c']);
  expect(lstatSync(join(dir, 'out')).isSymbolicLink()).toBe(true);
  expect(statSync(join(dir, 'real')).mode & 0o777).toBe(0o700);
});

test('a file that was added to earlier output, or edited there, is named and kept', async () => {
  const dir = folder();
  await write(dir, ['a.yaml', 'b.yaml']);
  writeFileSync(join(dir, 'a.yaml'), 'edited');
  writeFileSync(join(dir, 'mine.yaml'), 'mine');
  const before = filesIn(dir);
  await expect(write(dir, ['a.yaml'])).rejects.toThrow('no earlier run wrote: a.yaml (edited since), mine.yaml');
  expect(filesIn(dir)).toEqual(before);
});

test('an adopted folder needs --overwrite only once', async () => {
  const dir = folder({ 'old.yaml': 'old' });
  await write(dir, ['a.yaml'], { overwrite: true });
  await write(dir, ['b.yaml']);
  expect(outputIn(dir)).toEqual({ 'b.yaml': 'new' });
});

test.each([
  [{ 'out/sub/main.go': '' }, ['a.yaml'], 'not manifests: sub/main.go'],
  [{ 'out/.git/x.json': '' }, ['a.yaml'], 'not manifests: .git'],
  [{ 'out/.github/ci.yaml': '' }, ['a.yaml'], 'not manifests: .github/ci.yaml'],
  [{}, ['../a.yaml'], 'outside the output folder'],
  [{}, ['/a.yaml'], 'outside the output folder'],
  [{}, ['a.yaml', './a.yaml'], 'written twice'],
  [{}, ['a', 'a/b.yaml'], 'a folder too'],
  [{}, [''], 'no usable name'],
  [{}, ['.fieldwise-output'], "the folder's marker"],
  [{}, ['a.yaml', 'x'.repeat(300)], 'the name is too long'],
  [{}, ['old.yaml', 'sub/a.yaml', `new/${'x'.repeat(300)}`], 'the name is too long'],
])('with %j, writing %j changes nothing, even with --overwrite', async (files, names, message) => {
  const dir = folder({ 'out/old.yaml': 'a: 1', ...files });
  const before = [filesIn(dir), readdirSync(dir, { recursive: true })];
  await expect(write(join(dir, 'out'), names, { overwrite: true })).rejects.toThrow(message);
  expect([filesIn(dir), readdirSync(dir, { recursive: true })]).toEqual(before);
});

test('a file is not replaced with a folder', () => {
  expect(() => openOutputDir(join(folder({ out: '' }), 'out'))).toThrow('it is not a folder');
});

test.each(['in.yaml', 'a.yaml'])('%s, saved during the run, stops it', async (name) => {
  const dir = folder({ 'in.yaml': 'a: 1' });
  const output = openOutputDir(dir, { overwrite: true });
  writeFileSync(join(dir, name), 'saved meanwhile');
  await expect(writeOutputDir(output, named('a.yaml'), [join(dir, 'in.yaml')])).rejects.toThrow('during this run');
  expect(filesIn(dir)).toEqual({ 'in.yaml': 'a: 1', [name]: 'saved meanwhile' });
});

test('a file that is added during the run stays, and does not become output', async () => {
  const dir = folder();
  const output = openOutputDir(dir);
  writeFileSync(join(dir, 'late.yaml'), 'late');
  await writeOutputDir(output, named('a.yaml'));
  expect(outputIn(dir)).toEqual({ 'a.yaml': 'new', 'late.yaml': 'late' });
  await expect(write(dir, ['a.yaml'])).rejects.toThrow('late.yaml');
});

test.each(['a: 22\n', 'a: 1 # new\n'])('a file that is saved as %j during an edit in place stays', async (text) => {
  const dir = folder({ 'in.yaml': 'a: 1\n' });
  const output = openOutputDir(dir);
  const edits = (await readSources([dir])).map((before) => ({ before, after: { a: 3 } }));
  writeFileSync(join(dir, 'in.yaml'), text);
  await expect(writeInPlace(output, edits, [])).rejects.toThrow('changed during this run');
  expect(filesIn(dir)).toEqual({ 'in.yaml': text });
});
