import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { GATED_SERVER_FLAGS, gatedBundle } from './gated-server.ts';
import { record } from './record.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { recordingOf, scenariosOf } from '../../support/scenarios.ts';

test.skipIf(process.env['FIELDWISE_TEST_VERSION'])(
  'with its feature gates on, the server still answers as recorded',
  async () => {
    const [plane, bundle] = await Promise.all([startControlPlane({ flags: GATED_SERVER_FLAGS }), gatedBundle()]);
    onTestFinished(() => plane.stop());
    const lines = await Promise.all(scenariosOf('gates').map((one) => record(plane, bundle, one)));
    await expect(lines.join('')).toMatchFileSnapshot(fileURLToPath(recordingOf('gates-on')));
  },
);
