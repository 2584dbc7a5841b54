import { expect, test } from 'vitest';
import { fieldwise } from '../../support/cli.ts';

test.each(['help', 'help --help', 'help help'])('%s lists the commands', async (line) => {
  expect(await fieldwise(line.split(' '))).toMatchObject({ code: 0, stdout: expect.stringContaining('validate') });
});
