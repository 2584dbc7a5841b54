// Admission policies, RBAC escalation and limits, against a server that has them.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folder } from '../../../support/cli.ts';
import { configMap } from '../../../support/client.ts';
import { type ControlPlane, startControlPlane } from '../../../support/control-plane.ts';
import {
  actionsOf,
  apply,
  codesOf,
  deployment,
  eventually,
  kubectl,
  livePlan,
  namespaceNamed,
  onCluster,
  secret,
  service,
} from '../../../support/live-plan.ts';
import { object } from '../../../support/scenes.ts';
import {
  API,
  CASES,
  MAP,
  OTHERS,
  POD,
  RBAC,
  checks,
  configure,
  params,
  patch,
  policy,
  under,
  when,
} from './policy-cases.ts';

let cluster: ControlPlane;

async function send(manifest, query = '') {
  const { apiVersion, kind, metadata } = manifest;
  const isScoped = !/^Cluster|^Namespace$|AdmissionPolicy|Webhook/.test(kind);
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${isScoped ? '/namespaces/shop' : ''}/${plural}/${metadata.name}`;
  return cluster.request('PATCH', `${path}?fieldManager=ci${query}`, manifest);
}
const dryRun = (manifest) => send(manifest, '&dryRun=All');
const local = (objects, more = {}) => livePlan(cluster, objects, { namespace: 'shop', engine: 'local', ...more });
async function cli(objects, ...args) {
  const { code, stdout } = await onCluster(cluster, ['plan', '-f', '-', '-n', 'shop', '-o', 'json', ...args], objects);
  return { code, ...JSON.parse(stdout) };
}

beforeAll(async () => {
  cluster = await startControlPlane({
    bare: false,
    auditLog: true,
    flags: ['--feature-gates=MutatingAdmissionPolicy=true', `--runtime-config=${API}/v1beta1=true`],
  });
  await apply(cluster, 'default', [namespaceNamed('shop', { team: 'blue' }), configMap('far', { most: '1' })]);
  await apply(cluster, 'shop', [
    object('v1', 'ServiceAccount', 'default'),
    {
      ...object('v1', 'ServiceAccount', 'strict', { secrets: [{ name: 'db' }] }),
      metadata: { name: 'strict', annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } },
    },
    configMap('wide', { most: '5' }, { limit: 'yes' }),
    configMap('narrow', { most: '2' }, { limit: 'yes' }),
  ]);
  await kubectl(cluster, ['apply', '-f', 'deploy/clusterrole.yaml']);
  await kubectl(cluster, ['create', 'clusterrolebinding', 'plan', '--clusterrole=fieldwise-plan', '--user=viewer']);
  const policies = Object.entries(CASES).map(([name, [spec, , binding]]) => policy(name, spec, binding));
  for (const one of [...policies, ...OTHERS].flat()) expect((await send(one)).body.message).toBeUndefined();
  await eventually(
    async () =>
      !(await dryRun(under('last', MAP))).ok && (await dryRun(under('mutation-param', MAP))).body.data?.most === '5',
  );
});
afterAll(() => cluster?.stop());

const content = ({ metadata, data, spec }) =>
  JSON.parse(
    JSON.stringify({ labels: metadata.labels, data, spec }).replace(/kube-api-access-\w{5}/g, 'kube-api-access'),
  );
const manifests = () => Object.entries(CASES).map(([name, [, manifest = MAP]]) => under(name, manifest));
const verdictOf = ({ name, action, result, warnings, caveats }) => ({
  name,
  caveats,
  ...(action === 'invalid' ? {} : { stored: content(result), warned: warnings.length > 0 }),
});

test("each policy gives the server's verdict, warnings and object", async () => {
  const { objects, caveats } = await local(manifests());
  expect(caveats).toEqual([]);
  for (const [index, manifest] of manifests().entries()) {
    const { ok, body, warning } = await dryRun(manifest);
    const expected = {
      name: manifest.metadata.name,
      caveats: [],
      ...(ok && { stored: content(body), warned: !!warning }),
    };
    expect.soft(verdictOf(objects[index]), body.message ?? JSON.stringify(objects[index].errors)).toEqual(expected);
  }
});

test('a policy or a binding is refused exactly when the server refuses it', async () => {
  const variables = (...pairs) => ({ variables: pairs.map(([name, expression]) => ({ name, expression })) });
  const specs = [
    ...[
      'object.a ==',
      'object.a',
      '1 + 1',
      'params.a == 1',
      'variables.a == 1',
      'request.bogus == 1',
      '[1].sort() == [1]',
      "namespaceObject.metadata.name == 'a'",
      "authorizer.path('/').check('get').allowed()",
    ].map((one) => checks(one)),
    { ...checks('variables.a'), ...variables(['a', 'true']) },
    { ...checks("variables.a == 'x'"), ...variables(['a', '1']) },
    { ...checks('variables.a.bogus == 1'), ...variables(['a', 'request']) },
    { ...checks('true'), ...variables(['a', 'variables.b'], ['b', '1']) },
    { ...checks('true'), ...variables(['a-b', '1']) },
    { ...checks('true'), ...variables(['namespace', '1']) },
    { ...checks('true'), ...variables(['a', 'true']), ...when('variables.a') },
    { ...checks('true'), ...when('params.a == 1'), ...params() },
    ...[
      { messageExpression: 'object.a' },
      { messageExpression: "'a' + object.a" },
      { messageExpression: "authorizer.path('/').check('get').reason()" },
      { message: 'a\nb' },
      { message: 'a\n' },
      { message: ' ' },
      { reason: 'Unauthorized' },
      { reason: 'Forbidden' },
    ].map((more) => ({ validations: [{ expression: 'true', ...more }] })),
    ...['null', '1', "true ? 'a' : null"].map((valueExpression) => ({
      auditAnnotations: [{ key: 'a', valueExpression }],
    })),
    configure("{'a': 1}"),
    patch('op: 1'),
    { ...configure('Object{}'), ...variables(['a', 'true']), ...when('variables.a') },
    { ...configure('Object{spec: variables.a}'), ...variables(['a', 'Object.spec{}']) },
  ];
  const all = [
    ...specs.map((spec, index) => policy(`new-${index}`, spec)[0]),
    ...[['Deny', 'Warn'], ['Deny', 'Audit'], ['Deny', 'Deny'], ['Block']].map(
      (validationActions, index) => policy(`new-${index}`, {}, { validationActions })[1],
    ),
  ];
  const { objects } = await local(all);
  for (const [index, manifest] of all.entries()) {
    const { ok, body } = await dryRun(manifest);
    expect
      .soft(objects[index].action, body.message ?? JSON.stringify(objects[index].errors))
      .toBe(ok ? 'create' : 'invalid');
  }
});

test('a computed message is shown, but never a secret that it quotes', async () => {
  const pod = {
    ...POD,
    spec: deployment('a', { env: [{ name: 'DB_PASSWORD', value: 'hunter2-x9' }] }).spec.template.spec,
  };
  const input = [configMap('', { k: 'plain' }), secret('', { k: 'hunter2-x9' }), pod].map((one) =>
    under('quoting', one),
  );
  for (const engine of ['local', 'auto']) {
    const report = await local(input, { engine });
    expect(actionsOf(report)).toEqual(['invalid', 'invalid', 'invalid']);
    expect(report.objects[0].errors[0].message).toMatch(/quoting.*has plain/);
    expect(JSON.stringify(report)).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-x9').slice(0, 8)}`));
  }
});

test('what depends on an unknown user, the authorizer or an allocation is a caveat', async () => {
  const input = [under('by-user', MAP), under('authorizer', MAP), under('address', service('a'))];
  const { objects } = await local(input, { context: 'viewer' });
  expect(objects.map(({ action, caveats }) => [action, ...codesOf(caveats)])).toEqual(
    input.map(() => ['create', 'POLICY_MAY_DENY']),
  );
});

test('the user who applies is the one who plans, unless another is named', async () => {
  const input = [under('by-user', MAP)];
  expect([(await dryRun(input[0])).ok, ...actionsOf(await local(input))]).toEqual([false, 'invalid']);
  expect(actionsOf(await cli(input, '--applied-by=ci', '--applied-by-group=deployers'))).toEqual(['create']);
  expect(actionsOf(await cli(input, '--applied-by=ci', '--context=viewer'))).toEqual(['invalid']);
});

test('a warning about escalation stands exactly where the server refuses the user', async () => {
  const role = (name, rule, kind = 'Role') =>
    object(`${RBAC}/v1`, kind, name, { rules: [{ apiGroups: [''], verbs: ['get'], ...rule }] });
  const binding = (name, kind, target, user = 'other') =>
    object(`${RBAC}/v1`, 'RoleBinding', name, {
      roleRef: { kind, name: target },
      subjects: [{ kind: 'User', name: user }],
    });
  const deployer = role('deployer', { resources: ['pods', '*/status'] });
  deployer.rules.push(
    { apiGroups: [RBAC], resources: ['roles', 'rolebindings'], verbs: ['get', 'create', 'patch'] },
    { apiGroups: [RBAC], resources: ['clusterroles'], verbs: ['bind'], resourceNames: ['cluster-admin'] },
    { apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: ['db'] },
  );
  await apply(cluster, 'shop', [deployer, binding('deployer', 'Role', 'deployer', 'ci')]);
  const input = [
    binding('early', 'Role', 'held'),
    role('held', { resources: ['pods', 'services/status'] }),
    binding('late', 'Role', 'held'),
    role('one-secret', { resources: ['secrets'], resourceNames: ['db'] }),
    role('all-secrets', { resources: ['secrets'] }),
    role('any-verb', { resources: ['pods'], verbs: ['*'] }),
    binding('bindable', 'ClusterRole', 'cluster-admin'),
    binding('stronger', 'ClusterRole', 'fieldwise-plan'),
  ];
  const { objects } = await cli(input, '--context=viewer', '--applied-by=ci');
  const unnamed = await local(input, { context: 'viewer' });
  expect([codesOf(unnamed.caveats), codesOf(unnamed.objects[0].caveats)]).toEqual([
    ['ESCALATION_UNCHECKED'],
    ['ROLE_MISSING'],
  ]);
  const { stdout } = await cluster.kubectl(
    ['apply', '--server-side', '--as=ci', '-n', 'shop', '-f', '-', '-o', 'name'],
    input.map((one) => JSON.stringify(one)).join('\n'),
  );
  const accepted = objects.filter(({ warnings }) => !warnings.length).map(({ name }) => name);
  expect(accepted).toEqual(stdout.match(/(?<=\/).+/g));
  expect(accepted).toHaveLength(4);
});

test("time zones, mountable Secrets and the size of a request get the server's verdict", async () => {
  const template = { spec: { ...POD.spec, restartPolicy: 'Never' } };
  const zones = [
    'Europe/Lisbon',
    'europe/lisbon',
    'Europe/LISBON',
    'Europe/Lisbonn',
    'Asia/Kolkata',
    'US/Pacific',
    'UTC',
    'utc',
    'Etc/GMT+5',
    'PST',
    'EST5EDT',
    'CET',
    'Local',
    '+01:00',
    '',
  ];
  const mounting = (name, more) =>
    object('v1', 'Pod', name, { spec: { ...POD.spec, serviceAccountName: 'strict', ...more } });
  const large = (name, bytes) => deployment(name, { args: [randomBytes(bytes / 2).toString('hex')] });
  const input = [
    ...zones.map((timeZone, index) =>
      object('batch/v1', 'CronJob', `zone-${index}`, {
        spec: { timeZone, schedule: '0 * * * *', jobTemplate: { spec: { template } } },
      }),
    ),
    ...['db', 'other'].map((name) => mounting(name, { volumes: [{ name: 'a', secret: { secretName: name } }] })),
    mounting('env', deployment('a', { envFrom: [{ secretRef: { name: 'other' } }] }).spec.template.spec),
    mounting('pull', { imagePullSecrets: [{ name: 'db' }] }),
    large('too-large', 3_200_000),
    large('large', 1_600_000),
  ];
  const { objects } = await local(input);
  for (const [index, manifest] of input.entries())
    expect
      .soft(objects[index].action, zones[index] ?? manifest.metadata.name)
      .toBe((await dryRun(manifest)).ok ? 'create' : 'invalid');
  expect([codesOf(objects.at(-1).warnings), (await send(input.at(-1))).ok]).toEqual([['BEYOND_DEFAULT_LIMIT'], false]);
});

test('a limit that a dry run does not reach is a warning in every plan that asks the model', async () => {
  const input = [
    service('low', { type: 'NodePort', ports: [{ port: 80, nodePort: 80 }] }),
    under('large', { ...POD, spec: { containers: [{ name: 'a', image: 'a', args: ['a'.repeat(1.7e6)] }] } }),
  ];
  const { objects } = await local(input, { engine: 'auto' });
  for (const [index, one] of input.entries()) {
    const answers = [(await dryRun(one)).ok, (await send(one)).ok, ...codesOf(objects[index].warnings)];
    expect(answers).toEqual([true, false, 'BEYOND_DEFAULT_LIMIT']);
  }
});

test('the ClusterRole is enough for a plan without a caveat, in few requests, and shows no Secret or log', async () => {
  const requests = () =>
    readFileSync(cluster.auditLog as string, 'utf8')
      .split('\n')
      .filter((line) => /"username":"viewer".*"objectRef"/.test(line)).length;
  const input = ['a', 'b', 'c', 'd'].flatMap((name) => [deployment(name), service(name), configMap(name)]);
  const before = requests();
  const report = await local(input, { context: 'viewer' });
  expect(requests() - before).toBeLessThanOrEqual(16);
  const auto = await local(input, { context: 'viewer', engine: 'auto' });
  for (const { caveats, objects } of [report, auto]) {
    expect([caveats, objects.flatMap((one) => one.caveats)]).toEqual([[], []]);
    expect(objects[0]).toMatchObject({ action: 'create', pods: { outcome: 'admitted' } });
  }
  for (const words of [
    'get secrets',
    'get pods --subresource=log',
    'get pods --subresource=exec',
    'get nodes --subresource=proxy',
  ])
    expect((await cluster.kubectl(['auth', 'can-i', '--context=viewer', ...words.split(' ')])).stdout).toMatch(/^no/);
});

test("a snapshot holds the policies, their parameters and other namespaces' node ports", async () => {
  const port = (name) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort: 30_080 }] });
  await apply(cluster, 'default', [port('holder')]);
  const input = [...manifests().filter(({ metadata }) => metadata.name !== 'request'), port('taker')];
  const file = `${folder()}/snapshot.json`;
  await onCluster(cluster, ['snapshot', '-f', '-', '-n', 'shop', '--context=viewer', '--output-file', file], input);
  const [offline, live] = [await cli(input, '--live', file), await local(input)];
  expect(codesOf(offline.caveats)).toEqual(['SNAPSHOT_AGE', 'ESCALATION_UNCHECKED']);
  expect(offline.objects.map(verdictOf)).toEqual(live.objects.map(verdictOf));
  expect(codesOf(offline.objects.at(-1).errors)).toEqual(['ALREADY_ALLOCATED']);
});

test.each(['local', 'auto'])('each denial names its policy and a way out, once, with the %s engine', async (engine) => {
  const { objects } = await local(manifests(), { engine });
  const denied = objects.filter(({ action }) => action === 'invalid');
  expect(denied.length).toBeGreaterThan(10);
  for (const { name, errors } of denied) {
    const last = errors.at(-1);
    if (last.code !== 'ADMISSION_DENIED') continue;
    expect.soft(last.message).toContain(`AdmissionPolicy ${name} `);
    expect.soft(last.message).toMatch(/in the binding|from the binding|that first/);
  }
  expect(denied.find(({ name }) => name === 'denies').errors).toMatchObject([
    { message: expect.stringContaining('it checks .data.size; change that') },
  ]);
});

test("a policy that reads the client's own options is a caveat", async () => {
  const [planned] = (await local([under('by-option', MAP)])).objects;
  expect(codesOf(planned.caveats)).toEqual(['POLICY_MAY_DENY']);
  expect((await dryRun(under('by-option', MAP))).ok).toBe(false);
  expect((await send(under('by-option', MAP), '&dryRun=All&fieldValidation=Strict')).ok).toBe(true);
});
