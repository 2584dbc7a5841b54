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

const API = 'admissionregistration.k8s.io';
const RBAC = 'rbac.authorization.k8s.io';
let cluster: ControlPlane;

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const rules = (more = {}) => [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'], ...more }];
const checks = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
const when = (...expressions) => ({
  matchConditions: expressions.map((expression, index) => ({ name: `c${index}`, expression })),
});
const only = (rule, more = {}) => ({ matchConstraints: { resourceRules: rules(rule), ...more } });
const params = (kind = 'ConfigMap', apiVersion = 'v1') => ({ paramKind: { apiVersion, kind } });
const ref = (more, parameterNotFoundAction = 'Deny') => ({ paramRef: { ...more, parameterNotFoundAction } });
const patch = (...operations) => ({
  mutations: [
    {
      patchType: 'JSONPatch',
      jsonPatch: { expression: `[${operations.map((one) => `JSONPatch{${one}}`).join(', ')}]` },
    },
  ],
});
const configure = (expression) => ({
  mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
});

/** A policy and its binding, for the objects that have the label `case: NAME`. */
function policy(name, spec, binding = {}) {
  const [version, kind, own, bound] = spec.mutations
    ? ['v1beta1', 'MutatingAdmissionPolicy', { reinvocationPolicy: 'Never', failurePolicy: 'Fail' }, {}]
    : ['v1', 'ValidatingAdmissionPolicy', {}, { validationActions: ['Deny'] }];
  const matchConstraints = {
    resourceRules: rules(),
    ...spec.matchConstraints,
    objectSelector: { matchLabels: { case: name } },
  };
  return [
    object(`${API}/${version}`, kind, name, { spec: { ...own, ...spec, matchConstraints } }),
    object(`${API}/${version}`, `${kind}Binding`, name, { spec: { policyName: name, ...bound, ...binding } }),
  ];
}
const under = (name, one, labels = {}) => ({
  ...one,
  metadata: { ...one.metadata, name, labels: { ...labels, case: name } },
});

const MAP = configMap('', { size: '3' });
const WEB = deployment('web', { resources: { limits: { cpu: 0.5 } } });
const POD = object('v1', 'Pod', '', { spec: WEB.spec.template.spec });
const ROLE = object(`${RBAC}/v1`, 'ClusterRole', '');
const HPA = object('autoscaling/v2', 'HorizontalPodAutoscaler', '', {
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 2 },
});
const CLAIM = object('v1', 'PersistentVolumeClaim', '', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const JOB = object('batch/v1', 'Job', '', {
  spec: { template: { spec: { ...WEB.spec.template.spec, restartPolicy: 'Never' } } },
});
const BALANCER = object('v1', 'Service', '', {
  spec: { type: 'LoadBalancer', externalTrafficPolicy: 'Local', ports: [{ port: 80 }] },
});
const WARN = { validationActions: ['Warn'] };
const IGNORE = { failurePolicy: 'Ignore' };
const BROKEN = 'object.absent == 1';
const FITS = 'int(object.data.size) <= int(params.data.most)';
const audited = { auditAnnotations: [{ key: 'a', valueExpression: 'string(object.absent)' }] };

const CASES: Record<string, [spec: object, manifest?: object, binding?: object]> = {
  passes: [checks("object.data.size == '3'", 'oldObject == null')],
  denies: [checks('true', "object.data.size == '4'")],
  warns: [checks('false'), MAP, WARN],
  'warns-in-two-lines': [checks('false ||\nfalse'), MAP, WARN],
  'warns-before-line-end': [checks('false\n'), MAP, WARN],
  'warns-with-message': [{ validations: [{ expression: 'false ||\nfalse', message: 'no' }] }, MAP, WARN],
  'warns-with-tab': [{ validations: [{ expression: 'false', messageExpression: "'a\\tb'" }] }, MAP, WARN],
  'error-before-line-end': [checks(`${BROKEN}\n`), MAP, WARN],
  'condition-in-two-lines': [{ ...checks('true'), ...when(`true &&\n${BROKEN}`) }, MAP, WARN],
  'denies-in-two-lines': [checks('false ||\nfalse')],
  audits: [checks('false'), MAP, { validationActions: ['Audit'] }],
  'error-denies': [checks(BROKEN)],
  'error-warns': [checks(BROKEN), MAP, WARN],
  'error-ignored': [{ ...checks(BROKEN), ...IGNORE }],
  'annotation-error': [audited, MAP, WARN],
  'condition-false': [{ ...checks('false'), ...when(BROKEN, 'false') }],
  'condition-error': [{ ...checks('true'), ...when(BROKEN, 'true') }],
  'condition-ignored': [{ ...checks('false'), ...when(BROKEN), ...IGNORE }],
  'condition-namespace': [{ ...checks('false'), ...when('namespaceObject == null') }],
  variables: [
    {
      ...checks('variables.twice == 6'),
      variables: [
        { name: 'size', expression: 'int(object.data.size)' },
        { name: 'twice', expression: 'variables.size * 2' },
        { name: 'unused', expression: BROKEN },
      ],
    },
  ],
  request: [
    checks(
      "request.operation == 'CREATE' && request.namespace == 'shop' && request.name == 'request'",
      "request.resource.resource == 'configmaps' && request.kind.group == '' && !has(request.subResource)",
      "request.userInfo.username == 'admin' && 'system:masters' in request.userInfo.groups",
      "namespaceObject.metadata.labels.team == 'blue' && request.options.fieldManager == 'ci'",
    ),
  ],
  'own-namespace': [checks("namespaceObject == null && request.namespace == 'own-namespace'"), namespaceNamed('')],
  'no-namespace': [checks("request.namespace == ''"), ROLE],
  defaults: [
    checks("object.spec.replicas == 1 && object.spec.template.spec.containers[0].resources.limits.cpu == '500m'"),
    WEB,
  ],
  token: [checks("object.spec.volumes.all(v, v.name.startsWith('kube-api-access-'))"), POD],
  'claim-phase': [checks('has(object.status.phase)'), CLAIM],
  'job-labels': [checks('size(object.spec.template.metadata.labels) < 4'), JOB],
  'health-check': [checks("object.spec.all(key, key != 'healthCheckNodePort')"), BALANCER],
  excluded: [{ ...checks('false'), ...only({}, { excludeResourceRules: rules({ resourceNames: ['excluded'] }) }) }],
  'other-name': [{ ...checks('false'), ...only({ resourceNames: ['other'] }) }],
  updates: [{ ...checks('false'), ...only({ operations: ['UPDATE'] }) }],
  'cluster-scope': [{ ...checks('false'), ...only({ scope: 'Cluster' }) }],
  equivalent: [{ ...checks('object.spec.targetCPUUtilizationPercentage < 80'), ...only({ apiVersions: ['v1'] }) }, HPA],
  converted: [{ ...checks('object.spec.targetCPUUtilizationPercentage == 80'), ...only({ apiVersions: ['v1'] }) }, HPA],
  exact: [{ ...checks('false'), ...only({ apiVersions: ['v1'] }, { matchPolicy: 'Exact' }) }, HPA],
  'unserved-version': [{ ...checks('false'), ...only({ apiVersions: ['v9'] }) }],
  'other-namespace': [
    checks('false'),
    MAP,
    { matchResources: { namespaceSelector: { matchLabels: { team: 'red' } } } },
  ],
  'selector-unscoped': [
    checks('false'),
    ROLE,
    { matchResources: { namespaceSelector: { matchLabels: { team: 'red' } } } },
  ],
  'param-named': [{ ...checks(FITS), ...params() }, MAP, ref({ name: 'wide' })],
  'param-each': [{ ...checks(FITS), ...params() }, MAP, ref({ selector: { matchLabels: { limit: 'yes' } } })],
  'param-elsewhere': [{ ...checks(FITS), ...params() }, MAP, ref({ name: 'far', namespace: 'default' })],
  'param-missing': [{ ...checks('true'), ...params() }, MAP, { ...ref({ name: 'none' }), ...WARN }],
  'param-optional': [{ ...checks('false'), ...params() }, MAP, ref({ name: 'none' }, 'Allow')],
  'param-ignored': [{ ...checks('false'), ...params(), ...IGNORE }, MAP, ref({ name: 'none' })],
  'param-null': [{ ...checks('params == null'), ...params() }],
  'param-unscoped': [{ ...checks('true'), ...params() }, ROLE, ref({ name: 'wide' }, 'Allow')],
  'param-unserved': [{ ...checks('true'), ...params('Limit', 'example.com/v1') }, MAP, WARN],
  'add-label': [patch("op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: 'c'")],
  'test-fails': [patch("op: 'remove', path: '/data/size'", "op: 'test', path: '/kind', value: 'Pod'")],
  'replace-missing': [
    patch("op: 'replace', path: '/data/new', value: 'x'", "op: 'move', from: '/data/size', path: '/data/was'"),
  ],
  'remove-missing': [patch("op: 'remove', path: '/data/none'")],
  'remove-ignored': [{ ...patch("op: 'remove', path: '/data/none'"), ...IGNORE }],
  'patch-unknown': [{ ...patch("op: 'add', path: '/bogus', value: 1"), ...IGNORE }],
  appended: [
    {
      ...patch(
        "op: 'add', path: '/spec/containers/-', value: {'name': 'c' + string(size(object.spec.containers)), 'image': 'a'}",
      ),
      reinvocationPolicy: 'IfNeeded',
    },
    POD,
  ],
  sidecar: [
    configure("Object{spec: Object.spec{containers: [Object.spec.containers{name: 'side', image: 'side:1'}]}}"),
    POD,
  ],
  atomic: [configure("Object{spec: Object.spec{tolerations: [Object.spec.tolerations{operator: 'Exists'}]}}"), POD],
  misnamed: [configure("Object{metadata: Object.spec{labels: {'a': 'b'}}}")],
  'mutation-param': [
    {
      ...configure('Object{data: {"most": variables.most}}'),
      ...params(),
      variables: [{ name: 'most', expression: 'params.data.most' }],
    },
    MAP,
    ref({ name: 'wide' }),
  ],
  'mutation-skipped': [{ ...configure("Object{data: {'a': 'b'}}"), ...when("object.data.size == '4'") }],
};
const QUOTING = {
  validations: [
    {
      expression: 'false',
      messageExpression: "'has ' + string(object.?data.k.orValue(object.?spec.containers[0].env[0].value.orValue('')))",
      message: 'is wrong',
    },
  ],
};
const OTHERS = [
  policy('quoting', QUOTING),
  policy('by-user', checks("'deployers' in request.userInfo.groups")),
  policy('authorizer', checks("authorizer.requestResource.check('delete').allowed()")),
  policy('address', checks("object.spec.clusterIP.startsWith('10.')")),
  policy('last', checks('false')),
];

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
