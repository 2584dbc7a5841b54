// Our verdicts against those of the real `flux diff kustomization`, on public applications that the project may not hold.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../../src/io/cluster/client.ts';
import { connectedState } from '../../../src/io/cluster/state.ts';
import { readSources } from '../../support/sources.ts';
import { identityOf, storageKey } from '../../../src/model/object/identity.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { plan as planOf } from '../../../src/workflows/plan/plan.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';
import { CONTEXT_PLUGINS, startControlPlane } from '../../support/control-plane.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { fluxDiff, prepareFlux } from '../../support/gitops/flux-replay.ts';
import { kustomization, syncOf } from '../../support/gitops/plan.ts';
import { inTurn } from '../../support/gitops/requests.ts';
import { manifestsOf } from '../../support/offline-plan.ts';
import { installCrds } from '../../support/writes.ts';

const APPS = thirdPartyOrSkip('corpus/apps');
// The documented figure is for FLUX_DIFF_APPS=. which takes them all.
const CHOSEN = new RegExp(process.env['FLUX_DIFF_APPS'] ?? 'metallb|podinfo');

/** The objects of the applications, each once and in a namespace. Nothing is kept that makes a server call out. */
async function corpus(): Promise<any[]> {
  const files = readdirSync(APPS).filter((file) => CHOSEN.test(file));
  const all: any[] = (await readSources(files.map((file) => join(APPS, file)))).map(({ object }) => object);
  for (const { kind, spec } of all) if (kind === 'CustomResourceDefinition') delete spec.conversion;
  const catalog = createCatalog(await loadBundle(), all);
  const objects = all
    .filter(({ kind }) => kind !== 'APIService' && !kind.endsWith('WebhookConfiguration'))
    .map(({ metadata: { namespace = 'default', ...metadata }, ...rest }) => ({
      ...rest,
      metadata: catalog.isNamespaced(rest) === false ? metadata : { ...metadata, namespace },
    }));
  return [...new Map(objects.map((object) => [storageKey(identityOf(object)), object])).values()];
}

/** A later release: some objects get a real change, some lose a field, and some only spell a value another way. */
function revised(object, index: number) {
  const next = structuredClone(object);
  const pod = next.spec?.template?.spec ?? (next.kind === 'Pod' ? next.spec : undefined);
  if (index % 4 === 0 && pod) pod.containers[0].image += '-next';
  else if (index % 4 === 0) next.metadata.annotations = { ...next.metadata.annotations, revision: 'next' };
  else if (index % 4 === 1) delete next.metadata.labels;
  else if (index % 4 === 2 && pod)
    Object.assign(pod, { restartPolicy: pod.restartPolicy ?? 'Always', hostPID: pod.hostPID ?? false });
  return next;
}

test.skipIf(!APPS)(
  'with no hand edits, the plan has the verdicts of flux diff',
  async () => {
    const cluster = await startControlPlane();
    onTestFinished(cluster.stop);
    const objects = await corpus();
    await prepareFlux(cluster);
    const spaces = new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []));
    await inTurn([...spaces], (name) => cluster.request('POST', '/api/v1/namespaces', { metadata: { name } }));
    const crds = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
    await installCrds(cluster, crds);

    const tally: Record<string, number> = {};
    async function compare(manifests: any[]) {
      const proxy = await startFaultProxy(cluster);
      const clusterState = {
        ...connectedState(await connect({ kubeconfig: cluster.kubeconfig }), { engine: 'local' }),
        admission: { disabledPlugins: CONTEXT_PLUGINS },
      };
      const plan = await planOf({ manifests: manifestsOf(manifests), clusterState, sync: syncOf(kustomization()) });
      // After an error the CLI may exit before it has printed the other verdicts, so the refused go by themselves.
      const runs = [];
      for (const refused of [false, true]) {
        const part = manifests.filter((_, index) => (plan.objects[index].action === 'invalid') === refused);
        if (part.length) runs.push(await fluxDiff(proxy.kubeconfig, part));
      }
      const [stdout, stderr] = ['stdout', 'stderr'].map((name) => runs.map((run) => run[name]).join(''));
      for (const { kind, namespace, name, action, errors, caveats } of plan.objects) {
        const subject = [kind, namespace, name].filter(Boolean).join('/');
        const said = (word: string) => stdout.includes(`► ${subject} ${word}\n`);
        const isRefused = [' dry-run failed', ' invalid', ' not found', ' namespace not'].some((word) =>
          stderr.includes(subject + word),
        );
        const theirs = said('created') ? 'create' : said('drifted') ? 'update' : isRefused ? 'invalid' : 'unchanged';
        tally[theirs] = (tally[theirs] ?? 0) + 1;
        expect.soft(action, `${subject} ${JSON.stringify([errors, caveats])}`).toBe(theirs);
      }
      return proxy.requests.filter(({ method }) => method === 'PATCH');
    }

    const dryRuns = await compare(objects);
    await inTurn(dryRuns, ({ url, body }) => cluster.request('PATCH', url.replace(/dryRun=All&?/, ''), String(body)));
    await compare(objects);
    await compare(objects.map(revised));
    console.log(`flux diff on ${objects.length} objects, three times: ${JSON.stringify(tally)}`);
    expect(Object.keys(tally).sort()).toEqual(['create', 'invalid', 'unchanged', 'update']);
  },
  600_000,
);
