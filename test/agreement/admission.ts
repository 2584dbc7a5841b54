// Holds a read-only plan against a real API server whose admission plugins are on. Each case is a namespace with random
// guards and a few objects. All cases are planned with a token that can only read, and are then really applied, in order.
import { setTimeout as sleep } from 'node:timers/promises';
import { random } from './fuzz/random.ts';
import type { Cluster } from '../support/control-plane.ts';
import { accepted, judgePlan } from './judge.ts';
import type { Verdict } from './scores.ts';
import { type Api, type Settings, apiOf, readManifests, runCli } from './session.ts';
import { each } from './suites.ts';
import { CLUSTER_OBJECTS, guardsOf, manifestsOf, namespaceLabels, object } from './tenants.ts';

interface Tenant {
  readonly namespace: any;
  readonly labels: Record<string, string>;
  readonly guards: readonly any[];
  readonly manifests: readonly any[];
}

/** The cluster must have the default plugins and no controllers, which would rewrite the quotas' status. */
export async function playAdmission(
  cluster: Cluster,
  settings: Settings,
  flags: readonly string[],
): Promise<Verdict[]> {
  if (settings.cases > 1300) throw new Error('there are node ports for 1,300 cases');
  const templates = (await readManifests(cluster, settings.manifests))
    .filter(({ kind }) => kind === 'Deployment' || kind === 'DaemonSet')
    .map(({ spec }) => spec.template.spec);
  const tenants = Array.from({ length: settings.cases }, (_, index): Tenant => {
    const [rng, name] = [random(settings.seed, index), `case-${index}`];
    return {
      namespace: object('v1', 'Namespace', name),
      labels: namespaceLabels(rng),
      guards: guardsOf(rng, name),
      manifests: manifestsOf(rng, name, templates, 30_100 + 2 * index),
    };
  });
  const manifests = tenants.flatMap((tenant) => tenant.manifests);
  const api = apiOf(cluster);
  await api.discover([...CLUSTER_OBJECTS, ...manifests]);
  await cluster.kubectl(['create', 'clusterrole', 'reader', '--verb=get,list', '--resource=*.*']);
  await cluster.kubectl(['create', 'clusterrolebinding', 'reader', '--clusterrole=reader', '--user=viewer']);
  await setGuards(api, tenants);

  const args = [
    'plan',
    '-f',
    'manifest.yaml',
    '--client=api',
    '--field-manager=deployer',
    '--show-secrets',
    '-o',
    'json',
  ];
  const printed = await runCli(settings, [...args, ...flags], { 'manifest.yaml': manifests }, cluster.kubeconfig);
  const plans = new Map<string, any>(
    JSON.parse(printed).objects.map((one: any) => [`${one.namespace}/${one.name}`, one]),
  );
  return (await each(tenants, (tenant) => deploy(api, tenant, plans))).flat();
}

async function setGuards(api: Api, tenants: readonly Tenant[]): Promise<void> {
  const createAll = async (objects: readonly any[]): Promise<void> => {
    for (const one of objects) {
      const { ok, body } = await api.create(one);
      if (!ok) throw new Error(`${one.kind}: ${body.message}`);
      if (one.status) await api.patch(one, 'kube-controller-manager', { status: one.status }, '/status');
    }
  };
  await createAll(CLUSTER_OBJECTS);
  await each(tenants, async ({ namespace, guards, labels }) => {
    await createAll([namespace, ...guards]);
    // The labels come last, so that no policy judges the guards themselves.
    await api.patch(namespace, 'platform', { metadata: { labels } });
  });
  // The plugins read from caches, and nothing tells when those have caught up.
  await sleep(5000);
}

/** A Pod without its service account's token volume, whose name is random. */
function withoutToken(one: any): any {
  if (one?.kind !== 'Pod') return one;
  return JSON.parse(JSON.stringify(one), (key, value) => {
    if (key !== 'volumes' && key !== 'volumeMounts') return value;
    const kept = value.filter(({ name }: any) => !name.startsWith('kube-api-access'));
    return kept.length ? kept : undefined;
  });
}

const GUARD =
  /PodSecurity|quota|ValidatingAdmissionPolicy|PriorityClass|RuntimeClass|service account|already allocated|usage per|ratio per|must be less than or equal to \w+ limit/;
const missed = (message: string): string => `(missed) ${GUARD.exec(message)?.[0] ?? message.slice(-60)}`;

/** Applies a tenant's objects, and scores each one's verdict, its warnings, and a Deployment's pods. */
async function deploy(api: Api, tenant: Tenant, plans: ReadonlyMap<string, any>): Promise<Verdict[]> {
  const home = { ...tenant.namespace, metadata: { ...tenant.namespace.metadata, labels: tenant.labels } };
  const files = { 'live.yaml': [home, ...CLUSTER_OBJECTS, ...tenant.guards], 'manifest.yaml': tenant.manifests };
  const verdicts: Verdict[] = [];
  for (const manifest of tenant.manifests) {
    const { namespace } = manifest.metadata;
    const name = `${namespace}/${manifest.metadata.name}`;
    const planned = plans.get(name);
    const note = (score: string, outcome: string, server: unknown, where: string | false | undefined): void => {
      verdicts.push({
        score,
        name,
        outcome,
        fault: where ? { where } : undefined,
        files,
        answers: { server, planned },
      });
    };

    const { ok, body, warning } = await api.apply(manifest, 'deployer');
    if (!ok) {
      note('verdicts', 'refused', body, planned?.action !== 'invalid' && missed(body.message));
      continue;
    }
    const fault = judgePlan(
      accepted(withoutToken(body)),
      planned && { ...planned, result: withoutToken(planned.result) },
      manifest,
    );
    note('verdicts', 'accepted', body, fault && `${manifest.kind} ${fault.where}`);

    const warns = planned?.warnings?.some(({ code }: any) => code === 'SERVER_WARNING');
    if (warning) note('warnings', 'warned', warning, !warns && missed(warning));
    else note('warnings', 'silent', undefined, warns && '(false warning)');

    if (manifest.kind !== 'Deployment') continue;
    const { metadata, spec } = body.spec.template;
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, generateName: 'web-', namespace }, spec };
    const tried = await api.create(pod, 'dryRun=All');
    const said = planned?.pods?.outcome;
    if (tried.ok) note('pods', 'admitted', tried.body, said !== 'admitted' && `(admitted, not ${said})`);
    else note('pods', 'refused', tried.body, said !== 'refused' && missed(tried.body.message));
  }
  return verdicts;
}
