// The model's warnings are the server's. With WARNINGS_ON=1.29.4,1.34.3, also on the public applications.
import { expect, test } from 'vitest';
import { write } from '../../../../src/model/apiserver/write.ts';
import { placement } from '../../../../src/cluster/placement.ts';
import { groupKind, identityOf, label } from '../../../../src/model/object/identity.ts';
import { definedKind, isCrd } from '../../../../src/model/schema/crd.ts';
import { askModel, askServer, headerWarnings, modelServer, modelWarnings } from './replay.ts';
import { startControlPlane } from '../../../support/control-plane.ts';
import { readSources } from '../../../support/sources.ts';
import { thirdParty } from '../../../support/third-party.ts';
import { installCrds, isHazard } from '../../../support/writes.ts';

const VERSIONS = process.env['WARNINGS_ON']?.split(',');

// The cases leave a Node and other cluster-scoped objects behind, so they get a control plane of their own.
test.each(VERSIONS ?? ['1.34.3'])('on %s', { timeout: 600_000 }, async (version) => {
  const cluster = await startControlPlane({ version });
  try {
    expect(await askModel(version)).toEqual(await askServer(cluster));
    if (!VERSIONS) return;

    const all = (await readSources([thirdParty('corpus/apps')])).map(({ object }) => object);
    const used = new Set(all.map((object) => groupKind(identityOf(object))));
    const isStorable = (object) => !isHazard({ verb: 'create', object, manager: 'test' }, identityOf(object));
    const crds = all.filter((object) => isCrd(object) && used.has(definedKind(object)) && isStorable(object));
    const server = await modelServer(version, all.filter(isCrd));
    const objects = all.map(placement(server.catalog, 'default'));
    for (const name of new Set(objects.map((object) => identityOf(object).namespace || 'default')))
      await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });

    const [real, modelled] = [[] as string[], [] as string[]];
    let accepted = 0;
    const compare = async (object) => {
      const identity = identityOf(object);
      const { apiVersion, namespace } = identity;
      const scope = `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${namespace && `/namespaces/${namespace}`}`;
      const reply = await cluster.request(
        'POST',
        `${scope}/${server.catalog.find(identity)?.plural}?dryRun=All&fieldValidation=Strict`,
        object,
      );
      if (!reply.ok) return false;
      accepted++;
      const outcome = write({ verb: 'create', object, manager: 'test', strict: true }, undefined, server);
      real.push(...headerWarnings(reply).map((text) => `${label(identity)}: ${text}`));
      modelled.push(...modelWarnings(outcome).map((text) => `${label(identity)}: ${text}`));
      return true;
    };
    const installable = [] as typeof crds;
    for (const object of objects.filter(isCrd))
      if (await compare(object)) installable.push(...crds.filter((crd) => definedKind(crd) === definedKind(object)));
    await installCrds(cluster, installable);
    for (const object of objects.filter((one) => !isCrd(one))) await compare(object);
    console.log(`${version} accepts ${accepted} of ${objects.length} objects, with ${real.length} warnings`);
    expect(modelled.sort()).toEqual(real.sort());
    expect(real).not.toEqual([]);
  } finally {
    await cluster.stop();
  }
});
