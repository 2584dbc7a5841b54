import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readText } from '../../../src/io/files/read.ts';
import { readSources } from '../../support/sources.ts';
import { identityOf } from '../../../src/model/object/identity.ts';
import { folder } from '../../support/cli.ts';

const kinds = async (...sources) => (await readSources(sources)).map(({ object }) => identityOf(object).kind).join('');

test('a folder is read depth first in order, without .git, other files or loops', async () => {
  const dir = folder({
    'b.yml': 'kind: C',
    'a/z.json': '{"kind": "A"}',
    'a.yaml': 'kind: B',
    '.git/x.yaml': 'kind: X',
    'notes.txt': 'kind: T',
  });
  symlinkSync(dir, join(dir, 'a/loop'));
  symlinkSync('nowhere', join(dir, '.#a.yaml'));
  symlinkSync('notes.txt', join(dir, 'link.yaml'));
  expect(await kinds(dir)).toBe('ABCT');
  expect(await kinds(join(dir, 'notes.txt'), join(dir, '.git'))).toBe('TX');
});

test('every encoding reads as the same text', async () => {
  const utf16 = () => Buffer.from('\ufeffé: 😀\r\n', 'utf16le');
  const files = { bom: '\ufeffé: 😀\r\n', little: utf16(), big: utf16().swap16() };
  const dir = folder(files);
  for (const name of Object.keys(files)) expect(await readText(join(dir, name))).toBe('é: 😀\n');
});

test('what cannot be read is named, with the reason', async () => {
  const dir = folder();
  symlinkSync('nowhere', join(dir, 'dead.yaml'));
  await expect(kinds(join(dir, 'x'))).rejects.toThrow(`cannot read ${dir}/x: no such file or folder`);
  await expect(kinds(dir)).rejects.toThrow(`cannot read ${dir}/dead.yaml`);
  await expect(readText(dir)).rejects.toThrow('it is a folder');
  await expect(kinds('-', '-')).rejects.toThrow('named twice');
});
