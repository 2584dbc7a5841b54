import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { kubectlClientSide } from '../../../src/appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { HISTORIES, NAMESPACE, RECORDING, WIDGET_CRD, named } from './histories.ts';
import { deployment } from '../../support/arbitrary.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { offlinePlan } from '../../support/offline-plan.ts';
import { knowable } from '../../support/stored.ts';
import fc from 'fast-check';

const COUNT = Number(process.env['KUBECTL_HISTORIES'] ?? 30);
const { kubectl, request } = sharedCluster();
const stream = (objects) => objects.map((object) => JSON.stringify(object)).join('\n');
const pathOf = ({ apiVersion, kind, metadata }) =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`;

async function read(object) {
  const { ok, body } = await request('GET', pathOf(object));
  return ok ? body : undefined;
}

beforeAll(async () => {
  await kubectl(['create', 'namespace', NAMESPACE]);
  await kubectl(['create', '-f', '-'], stream([WIDGET_CRD]));
  expect(await kubectl(['wait', '--for=condition=Established', `crd/${WIDGET_CRD.metadata.name}`])).toMatchObject({
    code: 0,
  });
});

async function play({ name, steps, action, conflicts = [] }: (typeof HISTORIES)[number]) {
  const subject = named(steps[0].object, name);
  const send = async ({ object, args }) => {
    const sent = object ? named(object, name) : subject;
    if (args) return kubectl([...args, '-f', '-'], stream([sent]));
    const { ok, body } = await request('PATCH', `${pathOf(sent)}?fieldManager=kubectl`, sent);
    return { code: ok ? 0 : 1, stderr: ok ? '' : body.message };
  };
  for (const step of steps.slice(0, -1)) expect(await send(step), name).toMatchObject({ code: 0 });
  const live = knowable(await read(subject));
  const { code, stderr } = await send(steps.at(-1));
  expect(code, `${name}: ${stderr}`).toBe(action === 'conflict' || action === 'invalid' ? 1 : 0);
  for (const word of conflicts.flatMap((conflict) => conflict.split(' '))) expect(stderr).toContain(word);
  return `${JSON.stringify(name)}:${JSON.stringify({ live, stored: code === 0 ? knowable(await read(subject)) : undefined })}`;
}

// To record again after changing a history: npm run test:cluster -- kubectl --update
test('the recorded histories are what the real kubectl does', async () => {
  const lines: string[] = [];
  for (const history of HISTORIES) lines.push(await play(history));
  await expect(`{\n${lines.join(',\n')}\n}\n`).toMatchFileSnapshot(fileURLToPath(RECORDING));
});

test('a dry run of the move to server-side keeps a dropped field that the plan, like the real run, deletes', async () => {
  const metadata = { name: 'moved', namespace: await freshNamespace() };
  const [old, now] = [{ a: '1', b: '2' }, { a: '1' }].map((data) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data,
  }));
  await kubectl(['apply', '-f', '-'], stream([old]));
  const dryRun = await kubectl(['apply', '--server-side', '--dry-run=server', '-o', 'json', '-f', '-'], stream([now]));
  const [planned] = (await offlinePlan([now], [await read(now)], kubectlServerSide('kubectl', false))).objects;
  await kubectl(['apply', '--server-side', '-f', '-'], stream([now]));

  expect(JSON.parse(dryRun.stdout).data).toEqual({ a: '1', b: '2' });
  expect((await read(now)).data).toEqual({ a: '1' });
  expect(planned.changes).toMatchObject([{ field: '.data.b', type: 'removed' }]);
});

test('client-side apply agrees with the real kubectl on random histories', async () => {
  const namespace = await freshNamespace();
  const histories = fc
    .sample(fc.tuple(deployment, deployment, deployment), { seed: 7, numRuns: COUNT })
    .map((versions, index) =>
      versions.map((one) => ({ ...one, metadata: { ...one.metadata, name: `random-${index}`, namespace } })),
    );
  await kubectl(['apply', '-f', '-'], stream(histories.map(([first]) => first)));
  for (const [, edit] of histories) {
    await request('PATCH', `${pathOf(edit)}?fieldManager=editor`, edit, 'application/strategic-merge-patch+json');
  }
  const manifests = histories.map(([, , next]) => next);
  const live = (await Promise.all(manifests.map(read))).filter(Boolean);
  const { objects } = await offlinePlan(manifests, live, kubectlClientSide('kubectl-client-side-apply'));
  const accepted = new Set((await kubectl(['apply', '-o', 'name', '-f', '-'], stream(manifests))).stdout.split('\n'));

  expect(accepted.size).toBeGreaterThan(COUNT / 2);
  for (const [index, planned] of objects.entries()) {
    const stored = accepted.has(`deployment.apps/${planned.name}`) ? await read(manifests[index]) : undefined;
    expect.soft(knowable(planned.result), planned.name).toEqual(knowable(stored));
  }
});
