import { once } from 'node:events';
import { type Server, createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeCertificate } from '../../../support/certificates.ts';
import { folder } from '../../../support/cli.ts';
import { configMap } from '../../../support/client.ts';
import { type ControlPlane, startControlPlane } from '../../../support/control-plane.ts';
import {
  apply,
  codesOf,
  deployment,
  eventually,
  livePlan,
  namespaceNamed,
  onCluster,
  secret,
  service,
} from '../../../support/live-plan.ts';
import { manifestsOf } from '../../../support/offline-plan.ts';

const certificate = makeCertificate('webhook');
/** `webhook kind/name` for each call. */
const calls: string[] = [];
let cluster: ControlPlane;
let server: Server;

const rule = (resources: string[], more = {}) => [
  { operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources, ...more },
];
const WEBHOOKS: Record<string, object> = {
  mirror: { rules: rule(['deployments']), namespaceSelector: { matchLabels: { mirror: 'on' } } },
  broken: { rules: rule(['podtemplates']) },
  deny: { rules: rule(['secrets']) },
  creates: { rules: rule(['configmaps'], { operations: ['CREATE'] }) },
  labelled: { rules: rule(['*']), objectSelector: { matchExpressions: [{ key: 'hook', operator: 'Exists' }] } },
  subresource: { rules: rule(['deployments/scale', 'services/status']) },
  starred: { rules: rule(['services/*']) },
  scoped: {
    rules: rule(['configmaps', 'namespaces'], { scope: 'Cluster' }),
    namespaceSelector: { matchLabels: { mirror: 'on' } },
  },
  group: { rules: rule(['*'], { apiGroups: ['apps'], operations: ['UPDATE'] }) },
  equivalent: { rules: rule(['horizontalpodautoscalers'], { apiVersions: ['v1'] }) },
  exact: { rules: rule(['horizontalpodautoscalers'], { apiVersions: ['v1'] }), matchPolicy: 'Exact' },
  conditional: {
    rules: rule(['serviceaccounts']),
    matchConditions: [{ name: 'named', expression: "object.metadata.name == 'a'" }],
  },
  pods: { rules: rule(['pods']), objectSelector: { matchLabels: { app: 'meshed' } } },
};

function answer(name: string, { object }: any) {
  if (name === 'deny') return { allowed: false, status: { code: 403, message: `too weak: ${atob(object.data.k)}` } };
  if (name !== 'mirror') return { allowed: true };
  const value = `mirror/${object.spec.template.spec.containers[0].image.replace('mirror/', '')}`;
  const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value }];
  return { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
}

beforeAll(async () => {
  server = createServer({ cert: certificate.cert, key: certificate.key }, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as any;
    const name = (incoming.url as string).replace(/^\/|\?.*/g, '');
    calls.push(`${name} ${request.requestKind.kind}/${request.name}`);
    if (name === 'broken') outgoing.statusCode = 500;
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, ...answer(name, request) } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cluster = await startControlPlane({ webhooks: true });
  const webhooks = Object.entries(WEBHOOKS).map(([name, body]) => ({
    name: `${name}.example.com`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`,
      caBundle: btoa(certificate.cert),
    },
    ...body,
  }));
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'hooks' },
    webhooks,
  };
  await apply(cluster, 'default', [namespaceNamed('shop', { mirror: 'on' }), configuration]);
  const probe = async () =>
    (await cluster.request('POST', '/api/v1/namespaces/shop/secrets?dryRun=All', secret('a', { k: 'x' }))).code;
  await eventually(async () => (await probe()) === 403);
  await apply(cluster, 'shop', [deployment('web'), configMap('old', {}, { hook: 'yes' })]);
});

afterAll(async () => {
  await cluster.stop();
  server.close();
});

test('the webhooks that the local engine names are those that the server calls', async () => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const elsewhere = { ...deployment('other'), metadata: { name: 'other', namespace: 'default' } };
  const objects = [
    deployment('web'),
    deployment('new'),
    elsewhere,
    configMap('old'),
    configMap('new'),
    service('new'),
    namespaceNamed('plain'),
    namespaceNamed('mirrored', { mirror: 'on' }),
    {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'a' },
      spec: { scaleTargetRef, maxReplicas: 2 },
    },
  ];
  const local = await livePlan(cluster, objects, { namespace: 'shop', engine: 'local' });
  const named = local.objects.flatMap(({ kind, name, caveats }) =>
    caveats.map(
      ({ message }: any) => `${/webhook (\w+)\.example\.com \(hooks\) is called/.exec(message)?.[1]} ${kind}/${name}`,
    ),
  );
  calls.length = 0;
  const asked = await livePlan(cluster, objects, { namespace: 'shop', engine: 'server' });
  expect(new Set(named)).toEqual(new Set(calls));
  expect(named).toHaveLength(8);
  expect([asked.caveats, ...asked.objects.map(({ caveats }) => caveats)].flat()).toEqual([]);
});

test('a webhook is named only where its matchConditions hold', async () => {
  const accounts = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } }));
  const { objects } = await livePlan(cluster, accounts, { engine: 'local' });
  calls.length = 0;
  await livePlan(cluster, accounts, { engine: 'server' });
  expect(calls).toEqual(['conditional ServiceAccount/a']);
  expect(objects.map(({ caveats }) => codesOf(caveats))).toEqual([['MUTATING_WEBHOOK'], []]);
});

test("a refusal of pods that a mutating webhook may avert is not certain, and another workload's is", async () => {
  const strict = namespaceNamed('strict', { 'pod-security.kubernetes.io/enforce': 'restricted' });
  const pod = { apiVersion: 'v1', kind: 'Pod', ...deployment('meshed').spec.template };
  pod.metadata['name'] = 'one';
  const input = [strict, deployment('meshed'), deployment('plain'), pod];
  const [, meshed, plain, bare] = (await livePlan(cluster, input, { namespace: 'strict', engine: 'local' })).objects;
  expect([meshed.pods.outcome, plain.pods.outcome, bare.action]).toEqual(['unknown', 'refused', 'unknown']);
  expect(meshed.caveats).toMatchObject([
    { message: expect.stringMatching(/pods.example.com.* is called for its pods/) },
  ]);
  expect(codesOf(meshed.warnings)).toContain('PODS_MAY_BE_REFUSED');
});

test('a restart that rests on a webhook is possible, and the server shows that there is none', async () => {
  const run = (...args: string[]) =>
    onCluster(cluster, ['plan', '-f', '-', '-n', 'shop', '--field-manager=ci', ...args], [deployment('web')]);
  const local = await run('--engine=local');
  expect(local.stdout).toMatch(
    /update, possible restart of pods[^]*mirror\.example\.com[^]*A restart is possible in 1 workload/,
  );
  expect(await run()).toMatchObject({ code: 0, stdout: 'Plan for Kubernetes 1.34: 1 unchanged.\n' });

  const file = `${folder()}/snapshot.json`;
  await onCluster(cluster, ['snapshot', '-f', '-', '-n', 'shop', '--output-file', file], [deployment('web')]);
  const [offline] = JSON.parse((await run('--live', file, '-o', 'json')).stdout).objects;
  expect(offline).toMatchObject({ restartsPods: true, restartCertainty: 'possible' });
});

test("a restart is certain when the user's own change causes it", async () => {
  const previous = manifestsOf([deployment('web')]);
  const report = await livePlan(cluster, [deployment('web', { args: ['-v'] })], {
    namespace: 'shop',
    engine: 'local',
    previous,
  });
  expect(report.objects[0].restartCertainty).toBe('certain');
});

test("a webhook's 403 is a refusal and not a missing right, and its words are masked for a Secret", async () => {
  const plan = async (showSecrets: boolean) =>
    (await livePlan(cluster, [secret('a', { k: 'hunter2' })], { showSecrets })).objects[0];
  const masked = await plan(false);
  expect([masked.action, masked.engine, codesOf(masked.errors)]).toEqual(['invalid', 'server', ['ADMISSION_DENIED']]);
  expect(masked.errors[0].message).toContain('deny.example.com');
  expect(JSON.stringify(masked)).not.toContain('hunter2');
  expect((await plan(true)).errors[0].message).toContain('too weak: hunter2');
});

test('an object whose webhook fails is unknown, and the webhook is named', async () => {
  const template = {
    apiVersion: 'v1',
    kind: 'PodTemplate',
    metadata: { name: 'a' },
    template: deployment('a').spec.template,
  };
  const [object] = (await livePlan(cluster, [template])).objects;
  expect(object).toMatchObject({
    action: 'unknown',
    errors: [{ message: expect.stringContaining('broken.example.com') }],
  });
});
