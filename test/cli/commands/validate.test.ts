// The verdicts themselves are held to a real server elsewhere. These tests are about order, input and output.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { validate } from '../../../src/library/index.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { helmBin } from '../../support/helm/programs.ts';
import { recordOf } from '../../support/helm/records.ts';
import { asText, deployment, namespaceNamed, service, widget, widgetCrd } from '../../support/live-plan.ts';

const API = 'admissionregistration.k8s.io/v1';
const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const run = (args: string[], objects: object[] = [], cwd?: string) =>
  fieldwise(args, { input: asText(objects), cwd, env: { KUBECONFIG: '/nonexistent' } });
const verdicts = ({ objects }: any) =>
  objects.map(({ name, action, pods }) => `${name} ${pods?.outcome === 'refused' ? 'no pods' : action}`);
const quota = (hard, status?) => object('v1', 'ResourceQuota', 'budget', { spec: { hard }, ...(status && { status }) });

test("the input's own CRDs, namespaces, policies and parameters count, in any order", async () => {
  const rule = { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['widgets'] };
  const objects = [
    { ...widget('example.com', { size: 9 }), metadata: { name: 'large' } },
    widget('example.com'),
    deployment('root', { securityContext: { privileged: true } }),
    object('v1', 'ConfigMap', 'limit', { data: { most: '5' } }),
    object(API, 'ValidatingAdmissionPolicyBinding', 'binding', {
      spec: {
        policyName: 'policy',
        validationActions: ['Deny'],
        paramRef: { name: 'limit', parameterNotFoundAction: 'Deny' },
      },
    }),
    object(API, 'ValidatingAdmissionPolicy', 'policy', {
      spec: {
        paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
        matchConstraints: { resourceRules: [rule] },
        validations: [{ expression: 'object.spec.size <= int(params.data.most)' }],
      },
    }),
    widgetCrd('example.com'),
    namespaceNamed('default', { 'pod-security.kubernetes.io/enforce': 'baseline' }),
  ];
  const expected = [
    'large invalid',
    'one create',
    'root no pods',
    ...['limit', 'binding', 'policy', 'widgets.example.com', 'default'].map((name) => `${name} create`),
  ];
  const report = await validate(objects);
  expect(verdicts(report)).toEqual(expected);
  expect([report.caveats, ...report.objects.map(({ caveats }) => caveats)].flat()).toEqual([]);
  expect(verdicts(await validate(objects.toReversed()))).toEqual(expected.toReversed());
});

test('each copy of an object is a create, as is one that is live or has only a generateName', async () => {
  const [blue, green] = ['blue', 'green'].map((app) => ({ ...deployment(app), metadata: { name: 'web' } }));
  const generated = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'run-' } };
  expect(verdicts(await validate([blue, green, generated]))).toEqual(['web create', 'web create', 'run-xxxxx create']);
  const live = [quota({ services: '1' }, { hard: { services: '1' }, used: { services: '1' } }), service('a')];
  expect(verdicts(await validate([service('a')], { live }))).toEqual(['a create']);
  expect(verdicts(await validate([service('b')], { live }))).toEqual(['b invalid']);
  expect(verdicts(await validate([service('a'), service('b'), quota({ services: '1' })]))).toEqual([
    'a create',
    'b invalid',
    'budget create',
  ]);
});

test('it prints only problems and a count', async () => {
  const endpoints = object('v1', 'Endpoints', 'db');
  expect(await run(['validate', '-f', '-'], [service('a'), deployment('web')])).toEqual({
    code: 0,
    stdout: 'Validated 2 objects for Kubernetes 1.34: 2 valid.\n',
    stderr: '',
  });
  const { code, stdout } = await run(['validate', '-'], [service('a'), service('b', { prots: [] }), endpoints]);
  expect(stdout).toBe(`<stdin>:2: Service default/b: refused
    error: .spec.prots unknown field; did you mean ports?
<stdin>:3: Endpoints default/db: valid, with 1 warning
    warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice

Validated 3 objects for Kubernetes 1.34: 2 valid, 1 refused. 1 warning.
  Refused (1): Service default/b
  With warnings (1): Endpoints default/db
`);
  expect(code).toBe(3);
  expect((await run(['validate', '-', '--fail-on', 'warnings'], [endpoints])).code).toBe(1);
  expect((await run(['validate', '-'])).code).toBe(2);
});

test('a kind without a schema is unknown, and exits 2 unless that is allowed', async () => {
  const strict = await run(['validate', '-', '-o', 'json'], [widget('example.com')]);
  expect([strict.code, JSON.parse(strict.stdout).kind, ...verdicts(JSON.parse(strict.stdout))]).toEqual([
    2,
    'plan',
    'one unknown',
  ]);
  const lenient = await run(['validate', '-', '--ignore-missing-schemas'], [widget('example.com')]);
  expect([lenient.code, lenient.stdout]).toEqual([
    0,
    'skipped for want of a schema: Widget\nValidated 1 object for Kubernetes 1.34: 1 skipped.\n',
  ]);
});

test('the pre-commit hook renders the overlay of a patch, and passes over other YAML', async () => {
  const [{ entry, args }] = parse(readFileSync('.pre-commit-hooks.yaml', 'utf8'));
  const patch = (replicas) => JSON.stringify(object('apps/v1', 'Deployment', 'web', { spec: { replicas } }));
  const hook = (replicas, ...files) =>
    run(
      [...entry.split(' ').slice(1), ...args, ...files],
      [],
      folder({
        'app/kustomization.yaml': 'resources: [web.yaml]\npatches:\n  - path: patches/replicas.yaml\n',
        'app/web.yaml': JSON.stringify(deployment('web')),
        'app/patches/replicas.yaml': patch(replicas),
        'ci.yaml': 'jobs: {}\n',
        'service.yaml': JSON.stringify(service('a')),
      }),
    );
  const passed = await hook(2, 'app/patches/replicas.yaml', 'app/web.yaml', 'ci.yaml', 'service.yaml');
  expect([passed.code, passed.stdout]).toEqual([
    0,
    'caveat: passed over 1 file with no whole manifest: ci.yaml\nValidated 2 objects for Kubernetes 1.34: 2 valid.\n',
  ]);
  expect((await hook(-1, 'app/patches/replicas.yaml')).code).toBe(3);
  expect((await hook(2, 'ci.yaml')).code).toBe(0);
});

test('the pre-commit hook follows a file to the overlays and the chart that use it', async () => {
  const [{ entry, args, verbose }] = parse(readFileSync('.pre-commit-hooks.yaml', 'utf8'));
  const dir = folder({
    'base/kustomization.yaml': 'resources: [web.yaml]',
    'base/web.yaml': JSON.stringify(deployment('web', { image: '' })),
    'image/kustomization.yaml':
      'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{ path: image.yaml }]',
    'image/image.yaml': JSON.stringify(deployment('web')),
    'prod/kustomization.yaml': 'namespace: prod\nresources: [../base]\ncomponents: [../image]',
    'chart/Chart.yaml': '{ apiVersion: v2, name: chart, version: 1.0.0 }',
    'chart/values.yaml': 'part: { name: named }',
    'chart/charts/part/Chart.yaml': '{ apiVersion: v2, name: part, version: 1.0.0 }',
    'chart/charts/part/templates/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .Values.name }} }',
    'library/Chart.yaml': '{ apiVersion: v2, name: library, version: 1.0.0, type: library }',
    'kind.yaml': 'apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster',
    'skaffold.yaml': 'apiVersion: skaffold/v4beta6\nkind: Config\nmetadata: { name: shop }',
    'schema.json': '{ "properties": { "apiVersion": {}, "kind": {} } }',
    'flow.yaml': '{ apiVersion: v1, kind: ConfigMap, metadata: { name: flow } }',
    'typo.yaml': 'apiVersion: v1\nknd: ConfigMap\nmetadata: { name: typo }',
  });
  const HELM_BIN = await helmBin(3);
  const hook = async (...files) => {
    const { stdout, stderr } = await fieldwise([...entry.split(' ').slice(1), ...args, '-o', 'json', ...files], {
      cwd: dir,
      env: { HELM_BIN },
    });
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  };
  const others = ['library/Chart.yaml', 'kind.yaml', 'skaffold.yaml', 'schema.json'];
  const [base, all] = await Promise.all([
    hook('base/web.yaml'),
    hook('image/image.yaml', 'chart/charts/part/templates/a.yaml', 'flow.yaml', 'typo.yaml', ...others),
  ]);
  expect(base.objects).toMatchObject([{ namespace: 'prod', action: 'create' }]);
  expect(verdicts(all)).toEqual(['web create', 'named create', 'flow create', 'typo invalid']);
  expect(all.caveats).toMatchObject([{ code: 'FILES_SKIPPED', message: expect.stringContaining('4 files') }]);
  expect(verbose).toBe(true);
});

test('a value that is encrypted with SOPS is not judged', async () => {
  const value = 'ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]';
  const data = { 'tls.crt': value, 'tls.key': value };
  const secret = (name) => object('v1', 'Secret', name, { type: 'kubernetes.io/tls', data, sops: { mac: value } });
  expect((await validate([secret('keys'), secret('Bad_Name')])).objects).toMatchObject([
    { action: 'create', warnings: [], caveats: [{ code: 'SOPS_ENCRYPTED' }] },
    { action: 'invalid', errors: [{ field: '.metadata.name' }] },
  ]);
});

test.each([
  ['1.35', 0],
  ['1.36', 1],
])('%s has %i warning for external IPs', async (kubeVersion, warnings) => {
  const { objects } = await validate([service('a', { externalIPs: ['192.0.2.1'] })], { kubeVersion });
  expect(objects[0]!.warnings).toHaveLength(warnings);
});

test('audit --kube-version finds what an upgrade breaks', async () => {
  const owned = (one, manager, apiVersion = one.apiVersion) => {
    const managedFields = [
      { manager, apiVersion, operation: 'Update', fieldsType: 'FieldsV1', fieldsV1: { 'f:spec': {} } },
    ];
    return {
      ...one,
      metadata: { namespace: one.kind === 'FlowSchema' ? undefined : 'shop', ...one.metadata, managedFields },
    };
  };
  const flow = object('flowcontrol.apiserver.k8s.io/v1', 'FlowSchema', 'flow', {
    spec: { priorityLevelConfiguration: { name: 'a' } },
  });
  const OLD = 'flowcontrol.apiserver.k8s.io/v1beta3';
  const manifest = `---\n# Source: a/templates/flow.yaml\n${JSON.stringify({ ...flow, apiVersion: OLD })}\n`;
  const ranges = { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: '10.1.2.3/16' } }] }] };
  const live = [
    owned(flow, 'operator', OLD),
    owned(object('networking.k8s.io/v1', 'NetworkPolicy', 'ranges', { spec: ranges }), 'ci'),
    owned(object('v1', 'Endpoints', 'managed'), 'kube-controller-manager'),
    owned(deployment('web'), 'ci'),
    recordOf({ name: 'shop', namespace: 'shop', version: 1, info: { status: 'deployed' }, manifest }),
  ];
  const findings = async (...flags) => {
    const { stdout, stderr } = await run(['audit', '--live', '-', '-o', 'json', ...flags], live);
    expect(stderr).toBe('');
    return JSON.parse(stdout)
      .findings.map(({ code, name }) => `${code} ${name}`)
      .sort();
  };
  expect(await findings()).toEqual([]);
  expect(await findings('--kube-version', '1.31')).toEqual(['WARNED_BY_VERSION flow']);
  expect(await findings('--kube-version', '1.36')).toEqual([
    'REFUSED_BY_VERSION ranges',
    'RELEASE_HOLDS_REMOVED_API sh.helm.release.v1.shop.v1',
    'WRITES_REMOVED_API flow',
  ]);
});
