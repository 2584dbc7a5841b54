// The real Helm 3 and Helm 4 on a real, bare server. Scripts use it too, so it imports nothing from vitest.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineChoice } from '../../../src/cluster/engine.ts';
import { listAll } from '../../../src/cluster/live-state.ts';
import { connect } from '../../../src/io/cluster/client.ts';
import { connectedState } from '../../../src/io/cluster/state.ts';
import { identityOf, storageKey } from '../../../src/model/object/identity.ts';
import { formatJson } from '../../../src/model/object/json-text.ts';
import { CONTEXT_PLUGINS, type Cluster, type Output } from '../control-plane.ts';
import { type Observed, disagreements } from './compare.ts';
import { helmBin } from './programs.ts';
import { type Step, RELEASE, planStep } from './step.ts';

export type Lab = Awaited<ReturnType<typeof openLab>>;
export type Release = Awaited<ReturnType<Lab['release']>>;

export async function openLab(cluster: Cluster) {
  const dir = mkdtempSync(join(tmpdir(), 'fieldwise-helm-'));
  const bins = { 3: await helmBin(3), 4: await helmBin(4) };
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('HELM_'));
  const homes = { HELM_CACHE_HOME: dir, HELM_CONFIG_HOME: dir, HELM_DATA_HOME: dir, XDG_CACHE_HOME: dir };
  const env = { ...Object.fromEntries(inherited), ...cluster.env, ...homes };

  const helm = (version: 3 | 4, args: string[], more: Record<string, string> = {}) =>
    new Promise<Output>((resolve) => {
      const options = { env: { ...env, ...more }, maxBuffer: 2 ** 28 };
      const child = execFile(bins[version], args, options, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
    });

  /** A chart of these files. */
  function chartOf(files: Record<string, string>) {
    const chart = mkdtempSync(join(dir, 'chart-'));
    for (const [name, text] of Object.entries({
      'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.2.3\n',
      ...files,
    })) {
      mkdirSync(join(chart, name, '..'), { recursive: true });
      writeFileSync(join(chart, name), text);
    }
    return chart;
  }

  /** A chart that renders exactly these objects, whatever braces they hold. */
  function wrap(objects: any[], crds: any[] = []) {
    const text = objects.map((object) => `---\n${formatJson(object)}\n`).join('');
    const files = crds.map((crd, index) => [`crds/${index}.yaml`, formatJson(crd)]);
    return chartOf({ objects: text, 'templates/all.yaml': '{{ .Files.Get "objects" }}', ...Object.fromEntries(files) });
  }

  let client = await connect({ env });
  /** Forgets what the cluster serves, after a CRD has come or gone. */
  const rediscover = async () => void (client = await connect({ env }));
  const stateIn = (namespace: string, engine: EngineChoice) => ({
    ...connectedState(client, { engine }),
    namespace,
    admission: { disabledPlugins: CONTEXT_PLUGINS },
  });

  /** A release in a namespace of its own. It watches every object that one of its steps has named. */
  async function release(namespace: string, { create = true } = {}) {
    if (create) await cluster.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const ownEnv: Record<string, string> = {};
    const watched = new Map<string, any>();
    const watch = async (objects: any[]) => {
      const { catalog } = await stateIn(namespace, 'local').schemasFor(objects);
      for (const identity of objects.map(identityOf)) {
        const placed = {
          ...identity,
          namespace: catalog.isNamespaced(identity) === false ? '' : identity.namespace || namespace,
        };
        watched.set(storageKey(placed), placed);
      }
    };
    if (!create) await watch([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }]);
    const state = async () => {
      const { live } = stateIn(namespace, 'local');
      const records = await listAll(live, { apiVersion: 'v1', kind: 'Secret', namespace, labelSelector: 'owner=helm' });
      const found = await live.read([...watched.values()]);
      return [...records, ...found.flatMap((one) => (one.status === 'found' ? [one.object] : []))] as any[];
    };

    const run = async (step: Step) => {
      await watch([...(step.crds ?? []), ...(step.objects ?? [])]);
      // A Helm that runs beside this one could write an older list of API groups into a shared cache.
      if (step.crds) ownEnv['KUBECACHEDIR'] ??= join(dir, `${namespace}-crds`);
      const command = step.objects
        ? ['upgrade', '--install', RELEASE, wrap(step.objects, step.crds)]
        : ['rollback', RELEASE, String(step.rollback)];
      const output = await helm(step.helm ?? 4, [...command, '-n', namespace, ...flagsOf(step)], ownEnv);
      if (step.crds || step.objects?.some(({ kind }) => kind === 'CustomResourceDefinition')) await rediscover();
      return output;
    };
    return {
      namespace,
      state,
      run,
      /** Runs a step that has to succeed. */
      async must(step: Step) {
        const { code, stderr } = await run(step);
        if (code) throw new Error(stderr);
      },
      plan: (step: Step, engine: EngineChoice = 'local') => planStep(stateIn(namespace, engine), step),
      /** Plans a step with each engine, runs it, and says where a plan was wrong. */
      async rehearse(step: Step, engines: EngineChoice[] = ['local', 'auto']) {
        await watch([...(step.crds ?? []), ...(step.objects ?? [])]);
        const before = await state();
        const plans: any[] = await Promise.all(engines.map((engine) => planStep(stateIn(namespace, engine), step)));
        const { code, stderr } = await run(step);
        const observed: Observed = { before, after: await state(), code, stderr };
        const faults = plans.flatMap((plan, index) =>
          disagreements(plan, observed).map((fault) => `${engines[index]}: ${fault}`),
        );
        return { plan: plans[0], observed, faults };
      },
      /** Another manager's patch: strategic for a built-in kind, and a merge patch otherwise. */
      edit(object: any, manager: string, patch: any, subresource = '') {
        const type = subresource || object.apiVersion.includes('example') ? 'merge' : 'strategic-merge';
        const path = `${pathOf(object, namespace)}${subresource && `/${subresource}`}?fieldManager=${manager}`;
        return cluster.request('PATCH', path, patch, `application/${type}-patch+json`);
      },
      create: (object: any, manager: string) =>
        cluster.request('POST', `${pathOf(object, namespace).replace(/\/[^/]+$/, '')}?fieldManager=${manager}`, object),
      remove: (object: any) => cluster.request('DELETE', pathOf(object, namespace)),
      /** Deletes a CRD, and waits until its kind is not served. */
      async undefine(crd: any) {
        await cluster.request('DELETE', pathOf(crd, namespace));
        while ((await cluster.request('GET', `/apis/${crd.spec.group}`)).ok) await sleep(100);
        // Helm would go by what it has cached.
        ownEnv['KUBECACHEDIR'] = join(dir, namespace);
        await rediscover();
      },
      get: async (object: any) => (await cluster.request('GET', pathOf(object, namespace))).body,
    };
  }

  const close = () => rmSync(dir, { recursive: true, force: true });
  return { cluster, bins, env, helm, chartOf, wrap, release, rediscover, close };
}

function pathOf({ apiVersion, kind, metadata }, namespace: string) {
  const scope = kind === 'CustomResourceDefinition' ? '' : `/namespaces/${namespace}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${kind.toLowerCase()}s/${metadata.name}`;
}

function flagsOf(step: Step): string[] {
  const flags = {
    [`--server-side=${step.serverSide}`]: step.serverSide,
    '--force-conflicts': step.forceConflicts,
    [step.helm === 3 ? '--force' : '--force-replace']: step.forceReplace,
    '--take-ownership': step.takeOwnership,
    '--rollback-on-failure': step.rollbackOnFailure,
    '--no-hooks': step.noHooks,
    '--skip-crds': step.skipCrds,
    '--create-namespace': step.createNamespace,
    '--disable-openapi-validation': step.objects && !step.validates,
  };
  return Object.keys(flags).filter((flag) => flags[flag]);
}
