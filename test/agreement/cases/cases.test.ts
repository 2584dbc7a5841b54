// Faults that other tools are reported to have, and refusals that come from a rule, a policy or another object.
// Each case.json holds a real server's answer. A plan case is about the manifest's last object.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expandPattern, parsePattern } from '../../../src/model/fields/pattern.ts';
import { ROOT, fieldwise } from '../../support/cli.ts';

const FIXTURES = join(ROOT, 'test/agreement/cases/fixtures');
const cases = readdirSync(FIXTURES).map((name) => ({
  cwd: join(FIXTURES, name),
  ...JSON.parse(readFileSync(join(FIXTURES, name, 'case.json'), 'utf8')),
}));

describe.concurrent('diff', () => {
  test.for(cases.filter(({ kind }) => kind === 'diff'))('$about', async ({ cwd, exit, mustShow, mustHide }) => {
    for (const format of ['text', 'json']) {
      const { code, stdout, stderr } = await fieldwise(['diff', 'left.yaml', 'right.yaml', '-o', format], { cwd });
      expect(code).toBe(exit);
      for (const text of mustShow) expect(stdout).toContain(text);
      for (const text of mustHide) expect(stdout + stderr).not.toContain(text);
    }
  });
});

describe.concurrent('plan', () => {
  test.for(cases.filter(({ kind }) => kind === 'plan'))(
    '$about',
    async ({ cwd, manager, force, action, conflicts, values, retained = [] }) => {
      const flags = [
        '--client=api',
        `--field-manager=${manager}`,
        ...(force ? ['--force-conflicts'] : []),
        '--show-secrets',
      ];
      const { code, stdout } = await fieldwise(
        ['plan', '-f', 'manifest.yaml', '--live', 'live.yaml', '-o', 'json', ...flags],
        { cwd },
      );
      const { objects } = JSON.parse(stdout);
      const planned = objects.pop();
      expect(objects.filter((earlier) => earlier.action !== 'create')).toEqual([]);
      expect(planned).toMatchObject({
        action,
        conflicts,
        retained: retained.map((key) => ({ field: expect.stringContaining(key) })),
      });
      expect(code).toBe({ unchanged: 0, update: 1, conflict: 3, invalid: 3 }[action]);
      for (const [pointer, value] of Object.entries(values)) {
        expect(expandPattern(parsePattern(pointer), planned.result)[0]?.value ?? null, pointer).toEqual(value);
      }
    },
  );
});
