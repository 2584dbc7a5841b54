import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { substitute } from '../../../../src/workflows/repository/flux/substitute.ts';
import { useRenderers } from '../../../support/repository.ts';

useRenderers();

describe('substitution is that of flux envsubst', () => {
  const env = { A: 'one.two.three', E: '', U: 'ÜP' };
  const real = (input) =>
    spawnSync('flux', ['envsubst'], { input, env: { ...env, PATH: process.env['PATH'] }, encoding: 'utf8' });
  const ours = (text) => substitute(text, (name) => env[name] ?? '');

  test('for each form', () => {
    const forms = String.raw`#A #U A^ A^^ U,, A:4 A:4:3 A:40 A#*. A##*. A%.* A%%.* A#x A/e/E A//e/E A/#one/1 A/%three/3 A/./ A/./\/ E:-d E:=d E=d A:-d A:+d E:+d E:?d N:-a:b N:-$$ N:- N:-x@{A}y A:@{N:-2}`;
    const text = `${forms
      .split(' ')
      .map((form) => `${form} \${${form.replace('@', '$')}}`.replace(/^\S+/, (name) => name.replaceAll('$', '')))
      .join('\n')}\n$A $$ $$$ $\${A} a$ \\\\ \\\${A}\n`;
    expect(ours(text)).toBe(real(text).stdout);
  });

  test.each(['${A', '${}', '${A-d}', '${a.b}', '${A[0]}'])('in refusing %s', (text) => {
    expect(real(text).status).toBe(1);
    expect(() => ours(text)).toThrow('cannot parse');
  });
});
