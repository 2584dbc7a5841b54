// DRIFT_EDITS=500 makes that many hand edits in each round. DRIFT_APPS=. applies all of the public applications too.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { valueAt } from '../../../src/model/fields/path.ts';
import { firstBy } from '../../../src/model/object/group-by.ts';
import { fieldwise, folder, run } from '../../support/cli.ts';
import { controllersRun, freshNamespace, fullCluster } from '../../support/cluster.ts';
import { APPLIERS, EDITORS, EDITS, GROUP, editable, runCommands, tended } from '../../support/drift.ts';
import { prepareFlux } from '../../support/gitops/flux-replay.ts';
import { get, inTurn, jsonPatch, pathOf } from '../../support/gitops/requests.ts';
import { apply, asText, deployment, eventually, install, kubectl, widgetCrd } from '../../support/live-plan.ts';
import { readSources } from '../../support/sources.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';

const cluster = fullCluster();
const SEED = Number(process.env['DRIFT_SEED'] ?? 1);
const IS_LONG_RUN = !!process.env['DRIFT_EDITS'];
/** For each applier, in each of its two rounds: one for the commands, and one for the next apply. */
const EDITS_EACH = Math.ceil(Number(process.env['DRIFT_EDITS'] ?? 30) / Object.keys(APPLIERS).length);
/** So many of a report's commands go through a shell and kubectl. The patches of the others are sent as they are. */
const THROUGH_SHELL = IS_LONG_RUN ? 4 : 1;
const env = { KUBECONFIG: cluster.kubeconfig, XDG_CACHE_HOME: folder() };
const CLUSTER_SCOPED = /^(?:Cluster(?:Role|RoleBinding)|PersistentVolume)$/;

const placed = (objects: any[], namespace: string) =>
  objects.map((one) => (CLUSTER_SCOPED.test(one.kind) ? one : { ...one, metadata: { ...one.metadata, namespace } }));
const nameOf = ({ kind, name, metadata }: any) => `${kind} ${name ?? metadata.name}`;

async function drift(flags: string[], namespace: string, objects: any[]) {
  const { code, stdout, stderr } = await fieldwise(['drift', ...flags, '-n', namespace, '-o', 'json'], {
    input: asText(objects),
    env,
  });
  expect(stderr.replace(/^note: .* is slow to answer.*\n/m, '')).toBe('');
  const report = JSON.parse(stdout);
  // The Argo CD and Flux of every test have the same app, whose cluster-scoped objects stay behind.
  const own = report.objects.filter((one) => one.status !== 'extra' || one.namespace);
  return { ...report, objects: own, code, stdout };
}

async function usableNamespace() {
  const namespace = await freshNamespace(cluster);
  await eventually(
    async () => (await cluster.request('GET', `/api/v1/namespaces/${namespace}/serviceaccounts/default`)).ok,
  );
  return namespace;
}

/** Makes random edits, and gives what a report should say of each. */
async function editByHand(objects: any[], seed: number) {
  const all = objects.flatMap((object) =>
    EDITS.filter(({ kind }) => kind === object.kind).map((edit) => ({ object, edit })),
  );
  const [shuffled] = fc.sample(fc.shuffledSubarray(all, { minLength: all.length }), { seed, numRuns: 1 });
  const editors = fc.sample(fc.constantFrom(...EDITORS), { seed, numRuns: EDITS_EACH });
  const chosen = firstBy(shuffled, ({ object, edit }) => nameOf(object) + edit.group).slice(0, EDITS_EACH);
  expect(chosen).toHaveLength(EDITS_EACH);
  for (const [index, { object, edit }] of chosen.entries()) {
    const url = `${pathOf(object)}${edit.subresource ?? ''}?fieldManager=${editors[index]}`;
    const { ok, body } = await cluster.request('PATCH', url, edit.patch, 'application/json-patch+json');
    expect(ok, body.message).toBe(true);
    // The server records a scale only if the replicas had an owner before it.
    const entries = edit.subresource && (await get(cluster, object)).metadata.managedFields;
    if (entries && !entries.some((one) => one.subresource === 'scale' && one.manager === editors[index]))
      editors[index] = undefined;
  }
  return chosen.flatMap(({ object, edit }, index) =>
    edit.fields.map((field) => `${nameOf(object)} ${field} by ${edit.anonymous ? undefined : editors[index]}`),
  );
}

async function putBack(drifted: any[], seed: number) {
  const size = { minLength: THROUGH_SHELL, maxLength: THROUGH_SHELL };
  const [sample] = fc.sample(fc.subarray(drifted, size), { seed, numRuns: 1 });
  await runCommands(
    cluster,
    sample.map(({ command }) => command),
  );
  await inTurn(
    drifted.filter((one) => !sample.includes(one)),
    (one) => jsonPatch(cluster, { ...one, metadata: one }, 'kubectl-patch', one.revert),
  );
}

const findings = ({ objects }) =>
  objects.flatMap((one) =>
    one.status === 'drifted'
      ? one.fields.map(({ field, manager }) => `${nameOf(one)} ${field} by ${manager}`)
      : `${nameOf(one)} ${one.status}`,
  );

beforeAll(async () => {
  await Promise.all([controllersRun(cluster), prepareFlux(cluster), install(cluster, widgetCrd(GROUP))]);
});

test.each(Object.keys(APPLIERS).map((name, index) => [name, index] as const))(
  'after %s, hand edits are all that has drifted, the commands revert them, and the next apply does as foretold',
  async (name, index) => {
    const applier = APPLIERS[name];
    const namespace = await usableNamespace();
    const copies = Array.from({ length: Math.ceil(EDITS_EACH / 18) }, (_, copy) => editable(`web-${copy}`));
    const targets = placed(copies.flat(), namespace);
    const objects = [...targets, ...placed(tended(namespace), namespace)];
    const flags = [...applier.flags(namespace), '--show-secrets'];
    expect(await applier.apply(cluster, objects, namespace)).toBe('');
    const liveOf = (wanted: string) =>
      get(
        cluster,
        objects.find((one) => nameOf(one) === wanted),
      );
    await eventually(
      async () =>
        (await liveOf('Deployment scaled')).spec.replicas === 2 &&
        !!(await liveOf('PersistentVolumeClaim bound')).spec.volumeName &&
        !!(await liveOf(`ClusterRole ${namespace}`)).rules?.length &&
        !!(await liveOf('Secret token')).data,
    );

    // The commands hardly depend on the applier, so a short run tries them with one.
    if (IS_LONG_RUN || index === 0) {
      const made = await editByHand(targets, SEED + index);
      const first = await drift(flags, namespace, objects);
      expect(findings(first).sort()).toEqual(made.sort());
      expect(first.objects.filter(({ command }) => !command)).toEqual([]);
      await putBack(first.objects, SEED + index);
      if (IS_LONG_RUN) expect(findings(await drift(flags, namespace, objects))).toEqual([]);
    }

    // The second report also shows that the commands have left nothing of the first edits.
    const madeAgain = await editByHand(targets, SEED + index + 100);
    const second = await drift(flags, namespace, objects);
    expect(findings(second).sort()).toEqual(madeAgain.sort());
    const conflicts = new Map<string, string[]>();
    const edited = targets.filter((object) => second.objects.some((one) => nameOf(one) === nameOf(object)));
    await inTurn(applier.conflictsAs ? edited : [], async (object) => {
      const { body } = await cluster.request(
        'PATCH',
        `${pathOf(object)}?fieldManager=${applier.conflictsAs}&dryRun=All`,
        object,
      );
      conflicts.set(nameOf(object), body.reason === 'Conflict' ? body.details.causes.map(({ field }) => field) : []);
    });
    await applier.apply(cluster, objects, namespace);
    const [foretold, observed] = [[], []] as string[][];
    for (const one of second.objects) {
      const after = await liveOf(nameOf(one));
      for (const { field, path, live, reordered, nextApply } of one.fields) {
        const value: any = valueAt(after, path);
        const isKept = isDeepStrictEqual(reordered ? value.map((item) => ({ name: item.name })) : value, live);
        const outcome = conflicts.get(nameOf(one))?.includes(field) ? 'conflicts' : isKept ? 'keeps' : 'reverts';
        foretold.push(`${nameOf(one)} ${field} ${nextApply}`);
        observed.push(`${nameOf(one)} ${field} ${outcome}`);
      }
    }
    expect(foretold).toEqual(observed);
  },
);

test('missing and extra objects are found and put right, and a command fails once its object has moved on', async () => {
  const namespace = await usableNamespace();
  const objects = placed(editable('web'), namespace);
  const [web, , , settings, secret] = objects;
  await apply(cluster, namespace, objects);
  await cluster.request('DELETE', pathOf(settings));
  await kubectl(cluster, ['create', 'rolebinding', 'stray', '--clusterrole=admin', '--user=ann', '-n', namespace]);
  const image = (value: string) =>
    jsonPatch(cluster, web, 'ann', [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value }]);
  await image('web:2');
  await jsonPatch(cluster, secret, 'ann', [
    { op: 'replace', path: '/data/a', value: btoa('hunter2-x') },
    { op: 'add', path: '/data/c', value: btoa('hunter2-y') },
  ]);

  const first = await drift(['-f', '-'], namespace, objects);
  expect(first.code).toBe(1);
  expect(first.objects.map((one) => `${nameOf(one)} ${one.status}`)).toEqual([
    'Deployment web drifted',
    'ConfigMap web missing',
    'Secret web drifted',
    'RoleBinding stray extra',
  ]);
  expect(first.objects[3]).toMatchObject({ reason: 'by-hand', manager: 'kubectl-create', nextApply: 'keeps' });
  expect(first.stdout).not.toContain(btoa('hunter2').slice(0, 8));
  expect(first.objects[2].caveats).toMatchObject([{ code: 'SECRET_NOT_IN_PATCH' }]);

  // A snapshot masks the Secret's values. Its new key shows, and so does the writer of the changed one.
  const taken = await fieldwise(['snapshot', '-n', namespace], { env });
  const saved = [
    '-f',
    '-',
    '--show-secrets',
    '--live',
    join(folder({ 'snapshot.json': taken.stdout }), 'snapshot.json'),
  ];
  const masked = await drift(saved, namespace, objects);
  expect(masked.code).toBe(2);
  expect(findings(masked)).toEqual(findings(first).filter((one) => !one.includes('.data.a')));
  expect(masked.objects[2].caveats).toMatchObject([
    { code: 'MASKED_VALUES' },
    { field: '.data.a', message: expect.stringContaining('ann') },
  ]);
  expect(masked.objects[2].revert).toEqual(first.objects[2].revert);
  expect(first.objects[3].content.subjects).toMatchObject([{ name: 'ann' }]);

  await image('web:3');
  const [stale, ...rest] = first.objects.map(({ command }) => command);
  expect((await run('bash', ['-c', stale], { env: cluster.env })).code).toBe(1);
  await runCommands(cluster, rest);
  const second = await drift(['-f', '-', '--show-secrets'], namespace, objects);
  expect(findings(second)).toEqual([
    'Deployment web .spec.template.spec.containers[name="web"].image by ann',
    'Secret web .data.a by ann',
  ]);
  await runCommands(
    cluster,
    second.objects.map(({ command }) => command),
  );
  expect(await drift(['-f', '-'], namespace, objects)).toMatchObject({
    code: 0,
    caveats: [],
    summary: { inStep: objects.length },
  });
});

test('a user who may only read sees the drift', async () => {
  const namespace = await usableNamespace();
  const objects = placed([deployment('web')], namespace);
  await apply(cluster, namespace, objects);
  await kubectl(cluster, ['scale', 'deployment/web', '--replicas=0', '-n', namespace]);
  await kubectl(cluster, [
    'create',
    'rolebinding',
    'view',
    '--clusterrole=view',
    '--user=drift-viewer',
    '-n',
    namespace,
  ]);
  const viewer = ['-f', '-', '--as', 'drift-viewer'];
  const seen = await drift(viewer, namespace, objects);
  expect(findings(seen)).toEqual(['Deployment web .spec.replicas by undefined']);
  // The view role may not list RoleBindings, so a stray one would go unseen.
  expect(seen.code).toBe(2);
  expect(seen.caveats).toContainEqual({ code: 'KIND_UNREADABLE', message: expect.stringContaining('RoleBinding') });
});

const APPS = process.env['DRIFT_APPS'] ? thirdPartyOrSkip('corpus/apps') : '';

describe.skipIf(!APPS)('public applications that were just applied have not drifted', () => {
  /** No server takes these. */
  const BROKEN = new Set(['gis-cluster', 'cockroachdb-budget', 'fibre-channel-example-pod']);
  /** An APIService has no backend here. All applications share one namespace, where one's limits would refuse another's objects. */
  const LEFT_OUT = /^(?:APIService|Namespace|ResourceQuota|LimitRange)$/;
  let all: any[];
  let clusterScoped: Set<string>;

  beforeAll(async () => {
    const files = readdirSync(APPS).filter((file) => new RegExp(process.env['DRIFT_APPS']).test(file));
    const read = (await readSources(files.map((file) => join(APPS, file)))).map(({ object }): any => object);
    all = firstBy(read, (one) => one.apiVersion + nameOf(one)).filter(
      (one) => !LEFT_OUT.test(one.kind) && !BROKEN.has(one.metadata.name),
    );
    const crds = all.filter(({ kind }) => kind === 'CustomResourceDefinition');
    all = firstBy(
      all.filter((one) => !crds.includes(one)),
      nameOf,
    );
    // The replays write in the order given, and a Pod needs its ServiceAccount.
    all.sort((left, right) => Number(left.kind === 'Pod') - Number(right.kind === 'Pod'));
    if (crds.length) {
      await apply(cluster, 'default', crds);
      const isEstablished = async (crd) =>
        (await get(cluster, crd)).status.conditions?.some((one) => one.type === 'Established' && one.status === 'True');
      await inTurn(crds, (crd) => eventually(() => isEstablished(crd)));
      expect(findings(await drift(['-f', '-'], 'default', crds))).toEqual([]);
    }
    const table = await kubectl(cluster, ['api-resources', '--namespaced=false', '--no-headers']);
    clusterScoped = new Set(table.split('\n').map((line) => line.trim().split(' ').at(-1)));
  });

  /** A copy that can stand beside those of the other appliers. A hook would wait for a Job that nothing runs. */
  function copyOf(original: any, namespace: string) {
    const copy = structuredClone(original);
    if (clusterScoped.has(copy.kind))
      copy.metadata = { ...copy.metadata, name: `${copy.metadata.name}-${namespace}`, namespace: undefined };
    else copy.metadata.namespace = namespace;
    delete copy.metadata.annotations?.['helm.sh/hook'];
    for (const port of copy.kind === 'Service' ? (copy.spec.ports ?? []) : []) delete port.nodePort;
    return copy;
  }

  test.each(Object.keys(APPLIERS))('%s', async (name) => {
    const namespace = await usableNamespace();
    const objects = all.map((one) => copyOf(one, namespace));
    expect.soft(await APPLIERS[name].apply(cluster, objects, namespace)).toBe('');
    // The controllers have been through the applications once they have made the pods of a later Deployment.
    const last = placed([deployment('last')], await usableNamespace());
    await apply(cluster, last[0].metadata.namespace, last);
    await eventually(async () => !!(await get(cluster, last[0])).status.replicas);
    const report = await drift(APPLIERS[name].flags(namespace), namespace, objects);
    expect(findings(report)).toEqual([]);
    expect(report.summary.inStep + report.summary.hiddenObjects).toBe(objects.length);
  });
});
