// Seeded random histories of one release: installs, hand edits, upgrades, failures, rollbacks and the switch.
import { random } from '../../agreement/fuzz/random.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { FieldwiseError } from '../../../src/model/errors/errors.ts';
import type { Observed } from './compare.ts';
import type { Lab, Release } from './lab.ts';
import { GROUP, configMap, deployment, hook, inContainer, secret, service, widget, widgetCrd } from './objects.ts';
import { decodeRecord, isRecord } from './records.ts';
import type { Step } from './step.ts';

export interface Played {
  readonly namespace: string;
  readonly step: Step;
  readonly observed: Observed;
  readonly status: string;
  readonly faults: string[];
}

function dice(seed: number) {
  const { chance, pick } = random(seed);
  return { chance, pick: <T>(...items: T[]): T => pick(items) };
}
type Dice = ReturnType<typeof dice>;

/** What each value of the chart may be. */
const VALUES: Record<string, unknown[]> = {
  replicas: [1, 2, 3, undefined],
  image: ['web:1', 'web:2', 'web:latest'],
  env: [
    undefined,
    [{ name: 'A', value: '1' }],
    [
      { name: 'A', value: '2' },
      { name: 'B', value: '1' },
    ],
  ],
  cpu: [undefined, '500m', 0.5, '1'],
  strategy: [undefined, undefined, { type: 'Recreate' }, { rollingUpdate: { maxSurge: 1 } }],
  data: [{ mode: 'fast' }, { mode: 'slow' }, { mode: 'fast', level: '2' }],
  keys: [{ a: '1' }, { a: '1', b: '2' }, { a: '3' }, undefined],
  service: [{}, { type: 'NodePort' }, { ports: [{ name: 'http', port: 8080 }] }, undefined],
  widget: [{ size: 1, colour: 'red' }, { size: 2 }, { size: 1, tier: 'gold' }, undefined],
  extra: [undefined, {}, { annotations: { 'helm.sh/resource-policy': 'keep' } }],
  hook: [undefined, undefined, 'pre-upgrade,pre-rollback', 'post-install,post-upgrade'],
};
const FAULTS = ['negative', 'unknown', 'duplicate', 'selector', 'uncreatable'];

function chartOf(values: any, fault?: string) {
  const env =
    fault === 'duplicate'
      ? [
          { name: 'A', value: '1' },
          { name: 'A', value: '2' },
        ]
      : values.env;
  const spec = {
    replicas: fault === 'negative' ? -1 : values.replicas,
    strategy: values.strategy,
    ...(fault === 'unknown' && { replica: 3 }),
    ...(fault === 'selector' && { selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }),
  };
  const objects = [
    values.keys && secret(values.keys),
    values.extra && configMap({ more: '1' }, 'extra', values.extra),
    fault === 'uncreatable' && configMap({ 'bad key': '1' }, 'broken'),
    configMap(values.data),
    values.hook && hook(values.hook),
    values.service && service(values.service),
    deployment(spec, { image: values.image, env, resources: values.cpu && { limits: { cpu: values.cpu } } }),
    values.widget && widget(values.widget),
  ];
  return JSON.parse(JSON.stringify(objects.filter(Boolean)));
}

function editByHand(release: Release, { pick }: Dice) {
  const restart = { spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } } } };
  return pick<() => Promise<unknown>>(
    () =>
      release.edit(
        deployment(),
        pick('kubectl', 'kube-controller-manager'),
        { spec: { replicas: pick(2, 5) } },
        'scale',
      ),
    () => release.edit(deployment(), 'kubectl-set', inContainer({ image: pick('web:2', 'web:hotfix') })),
    () => release.edit(deployment(), 'kubectl-set', inContainer({ env: [{ name: pick('A', 'DEBUG'), value: '9' }] })),
    () => release.edit(deployment(), 'kubectl-rollout', restart),
    () =>
      release.edit(pick<any>(deployment(), service(), widget()), 'kubectl-label', {
        metadata: { labels: { team: 'a' } },
      }),
    () =>
      release.edit(configMap(), 'kubectl-edit', {
        data: pick<any>({ mode: 'edited' }, { added: '1' }, { mode: null }),
      }),
    () => release.edit(secret({}), 'kubectl-patch', { stringData: { a: 'rotated' } }),
    () => release.edit(widget(), 'kubectl-patch', { spec: pick<any>({ size: 7 }, { colour: 'blue' }) }),
    () =>
      release.edit(service(), 'kubectl-annotate', { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } }),
    () => release.remove(pick<any>(configMap(), service())),
    () => release.create(configMap({ more: '2' }, 'extra'), 'kubectl-create'),
  )();
}

function flagsFor({ chance, pick }: Dice): Step {
  if (chance(0.2)) return { helm: 3, forceReplace: chance(0.1) };
  const serverSide = pick<Step['serverSide']>(undefined, undefined, 'true', 'true', 'true', 'false');
  return { serverSide, ...(chance(0.25) ? { forceConflicts: true } : { forceReplace: chance(0.08) }) };
}

/** Defines the Widgets that charts may hold. */
export async function installWidgets(lab: Lab) {
  await lab.cluster.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', widgetCrd());
  const isListed = async () => (await lab.cluster.request('GET', `/apis/${GROUP}/v1`)).ok;
  while (!(await isListed())) await sleep(100);
  await lab.rediscover();
}

/** Plays one history. Every run of Helm in it is predicted first, by the model alone. */
export async function playHistory(lab: Lab, seed: number): Promise<Played[]> {
  const roll = dice(seed);
  const { chance, pick } = roll;
  const release = await lab.release(`history-${seed}`);
  const values = Object.fromEntries(Object.entries(VALUES).map(([name, choices]) => [name, pick(...choices)]));
  const played: Played[] = [];
  const play = async (step: Step) => {
    const { namespace } = release;
    try {
      const { plan, observed, faults } = await release.rehearse(step, ['local']);
      played.push({ namespace, step, observed, faults, status: plan.outcome.status });
    } catch (error) {
      if (!(error instanceof FieldwiseError)) throw error;
      // Where there is no plan, Helm must refuse too, and write nothing.
      const before = await release.state();
      const { code, stderr } = await release.run(step);
      const after = await release.state();
      const agrees = code && JSON.stringify(before) === JSON.stringify(after);
      played.push({
        namespace,
        step,
        observed: { before, after, code, stderr },
        faults: agrees ? [] : [error.message],
        status: error.code,
      });
    }
  };

  await play({ helm: pick<3 | 4>(3, 3, 4), objects: chartOf(values) });
  for (let steps = pick(2, 3, 4); steps; steps--) {
    for (let edits = pick(0, 1, 1, 2); edits; edits--) await editByHand(release, roll);
    const revisions = (await release.state()).filter(isRecord).map((record) => decodeRecord(record).version);
    if (revisions.length > 1 && chance(0.35)) {
      await play({ ...flagsFor(roll), rollback: pick(...revisions.sort((left, right) => left - right)) });
      continue;
    }
    for (const [name, choices] of Object.entries(VALUES)) if (chance(0.2)) values[name] = pick(...choices);
    const objects = chartOf(values, chance(0.15) ? pick(...FAULTS) : undefined);
    await play({ ...flagsFor(roll), takeOwnership: chance(0.15), objects });
  }
  return played;
}
