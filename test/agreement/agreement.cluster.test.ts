// A short run of the published scores, so that neither they nor their harness can decay unseen.
import { expect, onTestFinished, test } from 'vitest';
import { playAdmission } from './admission.ts';
import { playAgreement } from './agreement.ts';
import { faultsIn } from './scores.ts';
import { BUILT_CLI, OWN_MANIFESTS } from './session.ts';
import { folder } from '../support/cli.ts';
import { startControlPlane } from '../support/control-plane.ts';

test('plans from a saved file and from a snapshot, and diffs, agree with the server', async () => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  const settings = { seed: 1, cases: 20, manifests: OWN_MANIFESTS, cli: BUILT_CLI, scratch: folder() };
  const verdicts = await playAgreement(plane, settings);
  expect(faultsIn(verdicts)).toEqual([]);
  expect(new Set(verdicts.map(({ outcome }) => outcome))).toEqual(
    new Set(['create', 'update', 'unchanged', 'conflict', 'invalid', 'same', 'different']),
  );
});

test('a read-only plan agrees with a server that has random guards', async () => {
  const plane = await startControlPlane({ bare: false });
  onTestFinished(plane.stop);
  const settings = { seed: 1, cases: 40, manifests: OWN_MANIFESTS, cli: BUILT_CLI, scratch: folder() };
  const verdicts = await playAdmission(plane, settings, ['--engine=local', '--context=viewer']);
  expect(faultsIn(verdicts)).toEqual([]);
  expect(new Set(verdicts.map(({ outcome }) => outcome))).toEqual(
    new Set(['accepted', 'refused', 'admitted', 'warned', 'silent']),
  );
});
