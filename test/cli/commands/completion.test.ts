import { expect, test } from 'vitest';
import { candidates } from '../../../src/cli/commands/completion.ts';
import { createProgram } from '../../../src/cli/program.ts';

test.each([
  ['de', ['defaults']],
  ['config g', ['generate']],
  ['plan --force', ['--force-conflicts']],
  ['plan --fail-on ', ['changes', 'warnings', 'refused']],
  ['plan --fail-on=r', ['--fail-on=refused']],
  ['plan --fail-on = r', ['refused']],
  ['plan -o j', ['json']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['plan -f ', []],
  ['diff ol', []],
])('"%s" completes to %j', (line, expected) => {
  expect(candidates(createProgram(), line.split(' '))).toEqual(expected);
});
