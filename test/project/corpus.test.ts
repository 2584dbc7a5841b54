// Manifests of public applications, which the project may not hold.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import { readSources } from '../support/sources.ts';
import { thirdPartyOrSkip } from '../support/third-party.ts';
import { offlinePlan } from '../support/offline-plan.ts';

const APPS = thirdPartyOrSkip('corpus/apps');

test.skipIf(!APPS)(
  'of the public applications, a plan refuses just the objects that a real server refuses',
  async () => {
    const refused: string[] = [];
    for (const file of readdirSync(APPS).sort()) {
      const manifests = (await readSources([join(APPS, file)])).map(({ object }) => object);
      const { objects } = await offlinePlan(manifests, [], kubectlServerSide('kubectl', false));
      refused.push(
        ...objects
          .filter(({ action }) => action !== 'create')
          .map(({ action, name, errors }) => `${action} ${name} ${errors[0]?.code}`),
      );
    }
    expect(refused).toEqual([
      'invalid gis-cluster WRONG_TYPE',
      'invalid cockroachdb-budget NOT_SERVED',
      'invalid fibre-channel-example-pod WRONG_TYPE',
    ]);
  },
);
