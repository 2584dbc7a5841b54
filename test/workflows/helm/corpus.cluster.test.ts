// Manifests of public applications, which the project may not hold.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readSources } from '../../support/sources.ts';
import { groupKind } from '../../../src/model/object/identity.ts';
import { withAt } from '../../../src/model/object/value.ts';
import { definedKind, isCrd } from '../../../src/model/schema/crd.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { type Lab, openLab } from '../../support/helm/lab.ts';

const APPS = thirdPartyOrSkip('corpus/apps');
// HELM_APPS=. takes them all.
const CHOSEN = new RegExp(process.env['HELM_APPS'] ?? 'podinfo|ingress-nginx|metallb');
const NEEDS_A_BACKEND = /^APIService$|WebhookConfiguration$/;
/** No server takes these. */
const BROKEN = new Set(['gis-cluster', 'cockroachdb-budget', 'fibre-channel-example-pod']);

describe.skipIf(!APPS)('an application that Helm 3 installed is switched as predicted', () => {
  // Their CRDs and cluster roles would be in the way of other tests.
  let cluster: ControlPlane;
  let lab: Lab;
  beforeAll(async () => {
    cluster = await startControlPlane();
    lab = await openLab(cluster);
  });
  afterAll(async () => {
    lab.close();
    await cluster.stop();
  });

  test.each(APPS ? readdirSync(APPS).filter((file) => CHOSEN.test(file)) : ['none'])('%s', async (file) => {
    const all = (await readSources([join(APPS, file)]))
      // A hook would wait for a Job that nothing runs, so each becomes an ordinary object.
      .map(({ object }): any => withAt(object, ['metadata', 'annotations', 'helm.sh/hook'], undefined))
      .filter(({ kind, metadata }) => !NEEDS_A_BACKEND.test(kind) && !BROKEN.has(metadata.name));
    const used = new Set(all.map(groupKind));
    const crds = all.filter((object) => isCrd(object) && used.has(definedKind(object)));
    const objects = all.filter((object) => !crds.includes(object));
    const own = new Set(objects.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name));
    for (const name of new Set(objects.map(({ metadata }) => metadata.namespace))) {
      if (name && !own.has(name)) await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });
    }
    const release = await lab.release(`app-${file.replace('.yaml', '')}`);
    await release.must({ helm: 3, crds, objects, takeOwnership: true });

    const { plan, faults, observed } = await release.rehearse({ serverSide: 'true', objects }, ['local']);
    expect(faults, observed.stderr.slice(-2000)).toEqual([]);
    expect(plan.objects).toHaveLength(objects.length);
  });
});
