import { expect, test } from 'vitest';
import { parseGoFlags } from '../../../src/cli/compat/go-flags.ts';

const FLAGS = { s: { type: 'string', help: '' }, l: { type: 'list', help: '' }, b: { type: 'boolean', help: '' } };
const parse = (line) => parseGoFlags(line.split(' '), FLAGS);

test.each([
  ['-s a --s=b=c -l -b --l=', { s: 'b=c', l: ['-b', ''], b: false }, []],
  ['-b false -s a', { s: '', l: [], b: true }, ['false', '-s', 'a']],
  ['-b -b=F -- -s', { s: '', l: [], b: false }, ['-s']],
])('%s', (line, values, rest) => expect(parse(line)).toEqual({ values, rest, help: false }));

test.each([
  ['-s', '-s needs a value'],
  ['-b=yes', '-b takes true or false'],
  ['-constructor', 'unknown flag -constructor'],
])('%s is refused', (line, message) => expect(() => parse(line)).toThrow(message));
