// Follows printed advice with the real appliers, on random histories, and compares what happens with what was promised.
import patches from 'fast-json-patch';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { connect } from '../../../src/io/cluster/client.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { connectedState } from '../../../src/io/cluster/state.ts';
import { withValueAt } from '../../../src/model/fields/edit.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { helmStatus } from '../../../src/workflows/helm/status.ts';
import { audit } from '../../../src/workflows/ownership/audit/audit.ts';
import { extract, why } from '../../../src/workflows/ownership/ownership.ts';
import { plan } from '../../../src/workflows/plan/plan.ts';
import { type Random, random } from '../../agreement/fuzz/random.ts';
import { sharedCluster } from '../../support/cluster.ts';
import { replayArgoCd } from '../../support/gitops/argocd-replay.ts';
import { prepareFlux, replayFlux } from '../../support/gitops/flux-replay.ts';
import { type Lab, openLab } from '../../support/helm/lab.ts';
import { deployment, inContainer } from '../../support/helm/objects.ts';
import { decodeRecord, recordOf } from '../../support/helm/records.ts';
import { inTurns } from '../../support/in-turns.ts';
import { manifestsOf } from '../../support/offline-plan.ts';
import { valuesOf, workbench } from '../../support/ownership.ts';

/** For each applier and each command that advises it. */
const COUNT = Number(process.env['ADVICE_HISTORIES'] ?? 1);
const SEED = Number(process.env['ADVICE_SEED'] ?? 1);

const cluster = sharedCluster();
const helmRecords = { unpack: unpackRecord };
let lab: Lab;
let fluxPrepared: Promise<void> | undefined;
beforeAll(async () => void (lab = await openLab(cluster)));
afterAll(() => lab?.close());

const REPLICAS = ['spec', 'replicas'];
const CONTAINER = ['spec', 'template', 'spec', 'containers', { name: 'web' }];
const FIELDS = new Map<string, any[]>([
  ['.spec.replicas', REPLICAS],
  ['.spec.minReadySeconds', ['spec', 'minReadySeconds']],
  ['.spec.template.spec.containers[name="web"].workingDir', [...CONTAINER, 'workingDir']],
]);

/** A Deployment in a namespace of its own, and the applier that deploys it. */
async function site(first: string) {
  if (first === 'Flux') await (fluxPrepared ??= prepareFlux(cluster));
  const bench = await workbench(cluster);
  const { namespace } = bench;
  const release = await lab.release(namespace, { create: false });
  const clusterState = {
    ...connectedState(await connect({ env: bench.env, namespace }), { engine: 'local' }),
    namespace,
  };
  const kubectl = async (object: any, ...flags: string[]) => {
    const { code, stderr } = await cluster.kubectl(
      ['apply', '--validate=false', ...flags, '-f', '-'],
      JSON.stringify(object),
    );
    return !code && !/failed to re-apply/.test(stderr);
  };
  const argocd = async (object: any, options: string[]) =>
    !(await replayArgoCd(cluster, [{ object, options }], namespace)).size;
  const helm = async (object: any, step: object) => !(await release.run({ objects: [object], ...step })).code;
  const appliers: Record<string, (object: any, force: boolean) => Promise<boolean>> = {
    'kubectl apply': (object) => kubectl(object),
    'kubectl --server-side': (object) => kubectl(object, '--server-side'),
    'kubectl as ci': (object, force) =>
      kubectl(object, '--server-side', '--field-manager=ci', `--force-conflicts=${force}`),
    'Helm 3': (object) => helm(object, { helm: 3 }),
    'Helm 4': (object, forceConflicts) => helm(object, { serverSide: 'true', forceConflicts }),
    'Argo CD': (object) => argocd(object, []),
    'Argo CD server-side': (object) => argocd(object, ['ServerSideApply=true']),
    Flux: async (object) => !(await replayFlux(cluster, [{ object, spec: {} }])).size,
  };
  const here = {
    ...bench,
    release,
    clusterState,
    applier: first,
    live: () => bench.get('deployments', 'web'),
    apply: (object: any, force = false) =>
      appliers[here.applier]({ ...object, metadata: { ...object.metadata, namespace } }, force),
    edit: (patch: object) => release.edit(deployment(), 'kubectl-edit', patch),
    scale: (replicas: number) => release.edit(deployment(), 'kube-controller-manager', { spec: { replicas } }, 'scale'),
  };
  return here;
}
type Site = Awaited<ReturnType<typeof site>>;

const SERVER_SIDE = { 'kubectl apply': 'kubectl --server-side', 'Helm 3': 'Helm 4', 'Argo CD': 'Argo CD server-side' };
const PREDECESSOR = {
  'kubectl as ci': 'kubectl apply',
  'Helm 4': 'Helm 3',
  'Argo CD server-side': 'Argo CD',
  Flux: 'kubectl apply',
};

/** Deploys, perhaps after another applier did, and lets others write. It gives the manifest. */
async function playHistory(here: Site, dice: Random, mustClash: boolean) {
  const { applier } = here;
  const manifest = deployment({ replicas: 2, minReadySeconds: 5 }, { workingDir: '/app' });
  if (PREDECESSOR[applier] && dice.chance(0.5)) {
    here.applier = PREDECESSOR[applier];
    expect(await here.apply(manifest)).toBe(true);
    here.applier = applier;
    if (!mustClash) expect(await here.apply(manifest)).toBe(true);
  } else expect(await here.apply(manifest)).toBe(true);
  const changes = [
    () => here.scale(4),
    () => here.edit({ spec: { minReadySeconds: 9 } }),
    () => here.edit(inContainer({ workingDir: '/tmp' })),
  ];
  const additions = [
    () => here.edit({ metadata: { labels: { by: 'hand' } } }),
    () => here.edit(inContainer({ tty: true })),
  ];
  const sure = dice.pick(mustClash ? changes : [...changes, ...additions]);
  for (const write of [...changes, ...additions]) if (write === sure || dice.chance(0.3)) await write();
  return manifest;
}

/** Runs an apply, and checks that it is refused, or changes the promised values and no others. */
async function expectKept(here: Site, promise: any, apply: () => Promise<boolean>, story: string) {
  const before = await here.live();
  const accepted = await apply();
  expect.soft(accepted ? 'accepted' : 'refused', story).toBe(promise.outcome);
  if (!accepted) return;
  const after = await here.live();
  const promised = promise.changes.reduce((all, { path, after: value }) => withValueAt(all, path, value), before);
  const [expected, found] = [promised, after]
    .map(valuesOf)
    .map((one) => ({ ...one, metadata: { ...one.metadata, labels: { ...one.metadata.labels } } }));
  expect.soft(patches.compare(expected, found), story).toEqual([]);
  expect.soft(patches.compare(before.spec.template, after.spec.template).length > 0, story).toBe(promise.restartsPods);
}

/** Does what the steps say. `field` is the one that they call "it". */
async function followSteps(here: Site, steps: readonly any[], first: any, field: any[]) {
  let manifest = first;
  const story = `${here.applier}: ${JSON.stringify(steps)}`;
  expect(steps.at(-1).result, story).toBeDefined();
  for (const { text, command, result } of steps) {
    if (command) await here.paste(command);
    if (/^Drop it|without it|out of the manifest/.test(text)) manifest = withValueAt(manifest, field, undefined);
    if (/switch .*server-side/i.test(text)) here.applier = SERVER_SIDE[here.applier] ?? here.applier;
    if (result) await expectKept(here, result, () => here.apply(manifest), story);
  }
}

async function followWay(here: Site, way: any, manifest: any, conflicts: readonly any[]) {
  const edit = (all: any, { path, live }: any) => withValueAt(all, path, way.way === 'share' ? live : undefined);
  const sent = way.way === 'force' ? manifest : conflicts.reduce(edit, manifest);
  await expectKept(here, way, () => here.apply(sent, way.way === 'force'), `${here.applier}: ${JSON.stringify(way)}`);
}

/** Each follows one piece of its command's advice, and says whether there was any. */
const ADVISERS: Record<string, (here: Site, manifest: any, dice: Random) => Promise<boolean>> = {
  async plan(here, manifest, dice) {
    const input = {
      manifests: manifestsOf([manifest]),
      clusterState: here.clusterState,
      client: kubectlServerSide('ci', false),
    };
    const [{ waysOut = [], conflicts }] = (await plan(input)).objects;
    await followWay(here, dice.pick(waysOut), manifest, conflicts);
    return true;
  },
  async 'helm plan'(here, manifest, dice) {
    const [{ waysOut = [], conflicts }] = (await here.release.plan({ objects: [manifest], serverSide: 'true' }))
      .objects;
    await followWay(here, dice.pick(waysOut), manifest, conflicts);
    return true;
  },
  async 'helm status'(here, manifest, dice) {
    const [{ check }] = (await helmStatus({ ...helmRecords, clusterState: here.clusterState, check: true })).releases;
    const [{ conflicts }] = (await here.release.plan({ serverSide: 'true' })).objects;
    here.applier = 'Helm 4';
    await followWay(here, dice.pick(check?.waysOut ?? []), manifest, conflicts);
    return true;
  },
  async audit(here, manifest, dice) {
    const { findings } = await audit({
      clusterState: here.clusterState,
      namespace: here.namespace,
      manifests: [manifest],
      helmRecords,
    });
    // A finding's result counts on the steps of those before it, and on no apply in between.
    const taken = findings.slice(0, 1 + dice.below(findings.length)).filter(({ steps }) => steps.length);
    const isUpgrade = ({ text }: any) => text.includes('Helm 4');
    const steps = taken.flatMap((one) => one.steps);
    const joined = steps.map((step) =>
      step === steps.at(-1) || isUpgrade(step) ? step : { ...step, result: undefined },
    );
    if (joined.length) await followSteps(here, joined, manifest, REPLICAS);
    return joined.length > 0;
  },
  async why(here, manifest, dice) {
    const [field, path] = dice.pick([...FIELDS]);
    const input = { objects: [await here.live()], clusterState: here.clusterState, helmRecords };
    const [{ applier, fields }] = (await why({ ...input, field: parsePattern(field) })).objects;
    const steps = fields[0].ifDropped?.otherwise ?? [];
    // The promise holds for the manifest that it names.
    const isImplied = steps.at(-1)?.result?.basis === 'entry';
    const sent = isImplied ? (await extract({ ...input, manager: applier?.manager }))[0].object : manifest;
    if (steps.length) await followSteps(here, steps, sent, path);
    return steps.length > 0;
  },
};

const APPLIERS = ['kubectl apply', 'kubectl as ci', 'Helm 3', 'Helm 4', 'Argo CD', 'Argo CD server-side', 'Flux'];

test.each([
  ['plan', ['kubectl as ci', 'kubectl as ci']],
  ['helm plan', ['Helm 4']],
  ['helm status', ['Helm 3']],
  ['audit', APPLIERS],
  ['why', APPLIERS],
])('following the advice of %s does what it promised', async (command, appliers) => {
  const histories = appliers.flatMap((applier) => Array.from({ length: COUNT }, () => applier));
  const followed = await inTurns([...histories.entries()], async ([index, applier]) => {
    const [here, dice] = [await site(applier), random(SEED, command.length, index)];
    const manifest = await playHistory(here, dice, command !== 'audit' && command !== 'why');
    return ADVISERS[command](here, manifest, dice);
  });
  const count = followed.filter(Boolean).length;
  console.log(`${command}: advice followed in ${count} of ${histories.length} histories`);
  expect(count).toBeGreaterThan(histories.length / 2);
});

test('after a rollback to client-side, why knows that Helm resets dropped replicas', async () => {
  const { release, scale, json, live } = await site('Helm 3');
  await release.must({ helm: 3, objects: [deployment()] });
  await release.must({ serverSide: 'true', objects: [deployment()] });
  await release.must({ rollback: 1 });
  await scale(4);
  const [{ applied, fields }] = (await json('why deploy/web .spec.replicas')).objects;
  expect([applied.method, fields[0].ifDropped]).toMatchObject(['client-side', { outcome: 'reset', value: 1 }]);
  expect((await json('audit')).findings).toMatchObject([{ code: 'AUTOSCALER_FIGHT', severity: 'error' }]);
  await release.must({ objects: [deployment({})] });
  expect((await live()).spec.replicas).toBe(1);
});

test("after a failed switch, a rollback does not report the server's defaults as dropped from the chart", async () => {
  const here = await site('Helm 3');
  const scaled = deployment({ replicas: 2 });
  await here.release.must({ helm: 3, objects: [scaled] });
  await here.edit({ spec: { replicas: 4 } });
  await expect(here.release.must({ serverSide: 'true', objects: [scaled] })).rejects.toThrow(/conflict/);
  expect((await here.release.plan({ rollback: 1 })).objects[0].retained).toEqual([]);
});

test('a takeover by a client-side release removes no hand edit, and audit still finds it', async () => {
  const here = await site('Helm 3');
  await here.apply(deployment());
  await here.edit({ metadata: { labels: { by: 'hand' } } });
  const chart = `${lab.wrap([deployment()])}/objects`;
  const [{ nextApply }] = (await here.json('takeover deploy/web --to helm --yes --manifest', chart)).objects;
  expect(nextApply.changes).toEqual([]);
  await expectKept(here, { ...nextApply, outcome: 'accepted' }, () => here.apply(deployment()), 'the upgrade');

  const { findings } = await here.json('audit');
  expect(findings).toMatchObject([{ code: 'HAND_EDIT', fields: ['.metadata.labels.by'] }]);
  await followSteps(here, findings[0].steps, deployment(), []);
  expect((await here.live()).metadata.labels.by).toBeUndefined();
});

test('helm status and helm plan say that forcing, or staying client-side, scales an autoscaled Deployment down', async () => {
  const here = await site('Helm 3');
  await here.apply(deployment());
  await here.scale(4);
  const [{ nextStep }] = (await helmStatus({ ...helmRecords, clusterState: here.clusterState, check: true })).releases;
  expect(nextStep).toMatch(/force them \(then .*\.spec\.replicas changes from 4 to 2\): run helm upgrade/);
  const { waysOut } = (await here.release.plan({ serverSide: 'true' })).outcome;
  expect(waysOut.filter((way) => way.includes('from 4 to 2'))).toEqual(
    ['--force-conflicts', '--server-side=false', 'helm rollback'].map((words) => expect.stringContaining(words)),
  );
  await here.release.run({ serverSide: 'true', objects: [deployment()] });
  await here.release.must({ rollback: 1 });
  expect((await here.live()).spec.replicas).toBe(2);
});

test('helm status says what the rollback of a stuck release does', async () => {
  const here = await site('Helm 3');
  await here.apply(deployment());
  await here.apply(deployment({ replicas: 3 }));
  await here.scale(4);
  // An upgrade that is killed after its writes leaves its record so.
  const record = decodeRecord(await here.get('secrets', 'sh.helm.release.v1.web.v2'));
  const stuck = recordOf({ ...record, info: { ...record.info, status: 'pending-upgrade' } });
  expect((await cluster.kubectl(['replace', '-f', '-'], JSON.stringify(stuck))).code).toBe(0);
  const [{ nextStep }] = (await helmStatus({ ...helmRecords, clusterState: here.clusterState, check: true })).releases;
  expect(nextStep).toMatch(/roll back \(then .*\.spec\.replicas changes from 4 to 2\): helm rollback web 1 /);
  await here.release.must({ rollback: 1 });
  expect((await here.live()).spec.replicas).toBe(2);
});
