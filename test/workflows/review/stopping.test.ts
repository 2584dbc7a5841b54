import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { nodeHost } from '../../../src/io/host.ts';
import { runReview } from '../../../src/workflows/review/run.ts';
import { application, changed, map } from '../../support/review.ts';

test('a stop signal ends a review between two apps, though planning waits for nothing', async () => {
  const names = ['a', 'b', 'c'];
  const apps = (side) => Object.fromEntries(names.map((name) => [`${name}/all.yaml`, map(name, { side })]));
  const dir = changed({ 'cluster/apps.yaml': names.map((name) => application(name)), ...apps('base') }, apps('head'));
  const send = process.kill.bind(process);
  // After its clean-up, the run sends itself the signal again.
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
  onTestFinished(() => kill.mockRestore());
  const planned: number[] = [];
  const onProgress = (task, done) => {
    if (task !== 'planning apps') return;
    planned.push(done);
    send(process.pid, 'SIGHUP');
  };

  const host = nodeHost({}, { warn() {}, onProgress });
  await expect(runReview([join(dir, 'cluster')], { offline: true }, host)).rejects.toThrow('interrupted');
  expect(planned).toEqual([1]);
  expect(kill).toHaveBeenCalledWith(process.pid, 'SIGHUP');
});
