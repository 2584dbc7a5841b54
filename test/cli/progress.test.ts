import { afterEach, expect, test, vi } from 'vitest';
import { progressLine } from '../../src/cli/terminal.ts';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test.each([
  [true, '\rPlanning 2/3\x1b[K\r\x1b[K'],
  [false, ''],
])('progress with isTTY %s is shown late, seldom, and wiped', (isTTY, expected) => {
  vi.useFakeTimers().stubEnv('TERM', 'xterm');
  let written = '';
  const { update, clear } = progressLine({ isTTY, write: (text: unknown) => Boolean((written += String(text))) });
  update('Planning', 1, 3);
  vi.advanceTimersByTime(500);
  update('Planning', 2, 3);
  update('Planning', 3, 3);
  clear();
  expect(written).toBe(expected);
});
