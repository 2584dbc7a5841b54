import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createApiServer } from '../../src/library/api-server.ts';
import { parseManifests } from '../../src/model/yaml/manifests.ts';
import { WIDGET_CRD } from '../appliers/kubectl/histories.ts';
import { knowable } from '../support/stored.ts';

const read = (file) => parseManifests(readFileSync(file, 'utf8'), file).map(({ object }) => object);
const web = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { a: '1' } };
const ci = { fieldManager: 'ci' };
const refusal = (write) => {
  try {
    return write();
  } catch (error) {
    return error;
  }
};

test('an apply and a scaling leave what a real server was left with', async () => {
  const [[manifest], [saved]] = [read('examples/plan/app.yaml'), read('examples/plan/live.yaml')];
  const server = await createApiServer();
  server.apply(manifest, { fieldManager: 'kubectl' });
  server.patch(web, { spec: { replicas: 5 } }, { fieldManager: 'kube-controller-manager', subresource: 'scale' });
  expect(knowable(server.get(web) as any)).toEqual(knowable(saved));

  expect(refusal(() => server.apply(manifest, { fieldManager: 'kubectl' }))).toMatchObject({
    name: 'ApiError',
    status: 409,
    causes: [{ field: '.spec.replicas', manager: 'kube-controller-manager' }],
  });
  expect(server.apply(manifest, { fieldManager: 'kubectl', force: true })).toMatchObject({ spec: { replicas: 2 } });
});

test('a write that changes nothing keeps the resourceVersion, and a stale one is a conflict', async () => {
  const server = await createApiServer();
  const first = server.apply(settings, ci);
  expect(server.apply(settings, ci)).toEqual(first);
  const second = server.update({ ...first, data: { a: '2' } }, ci);
  expect(second.metadata).toMatchObject({ uid: first.metadata['uid'], namespace: 'default' });
  expect(second.metadata['resourceVersion']).not.toBe(first.metadata['resourceVersion']);
  expect(refusal(() => server.update({ ...first, data: {} }, ci))).toMatchObject({ reason: 'Conflict' });
});

test('refusals have the reasons of a real server', async () => {
  const server = await createApiServer();
  expect(refusal(() => server.update(settings, ci))).toMatchObject({ reason: 'NotFound', status: 404 });
  server.create(settings, ci);
  expect(refusal(() => server.create(settings, ci))).toMatchObject({ reason: 'AlreadyExists', status: 409 });
  expect(refusal(() => server.apply({ ...settings, date: {} }, ci))).toMatchObject({ reason: 'Invalid', status: 422 });
  expect(refusal(() => server.apply({ kind: 'ConfigMap' }, ci))).toMatchObject({ reason: 'Invalid' });
  expect(refusal(() => server.apply(settings, { fieldManager: '' }))).toMatchObject({ reason: 'Invalid', status: 422 });
  const copy = { ...settings, metadata: { name: 'copy', resourceVersion: '5' } };
  expect(refusal(() => server.create(copy, ci))).toMatchObject({ status: 500 });
  server.create(read('examples/plan/app.yaml')[0], ci);
  expect(server.get({ ...web, apiVersion: 'apps/v9' })).toBeUndefined();
});

test('a CRD gives its resources a schema until it is deleted', async () => {
  const server = await createApiServer();
  const widget = {
    apiVersion: 'kubectl.example.com/v1',
    kind: 'Widget',
    metadata: { name: 'w' },
    spec: { size: 'big' },
  };
  server.create(WIDGET_CRD, ci);
  expect(refusal(() => server.apply(widget, ci))).toMatchObject({ causes: [{ field: '.spec.size' }] });
  expect(server.delete({ ...WIDGET_CRD, name: WIDGET_CRD.metadata.name })).toBe(true);
  expect(server.apply(widget, ci)).toMatchObject(widget);
});

test('a CRD is served at once, and so its scope is fixed at once', async () => {
  const server = await createApiServer();
  const rescoped = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, scope: 'Cluster' } };
  server.apply(WIDGET_CRD, ci);
  expect(refusal(() => server.apply(rescoped, ci))).toMatchObject({ causes: [{ field: '.spec.scope' }] });
});

test('callers share nothing with the store, and generated names differ', async () => {
  const server = await createApiServer();
  const object = { ...settings, metadata: { generateName: 'run-', labels: undefined }, data: { a: '1' } };
  const [first, second] = [server.create(object, ci), server.create(object, ci)];
  object.data.a = (first['data'] as any).a = 'changed';
  expect(first.metadata.name).not.toBe(second.metadata.name);
  expect(server.list(settings).map((one) => one['data'])).toEqual([{ a: '1' }, { a: '1' }]);
});

test('admission is an option', async () => {
  const warnings: string[] = [];
  const server = await createApiServer({
    admission: { appliedBy: 'ci' },
    onWarning: ({ message }) => warnings.push(message),
  });
  const named = (name, namespace = 'default') => ({ ...settings, metadata: { name, namespace } });
  const admission = (kind, spec) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: 'p' },
    spec,
  });
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const validations = [{ expression: 'object.metadata.name != request.userInfo.username' }];
  server.create(admission('ValidatingAdmissionPolicy', { matchConstraints: { resourceRules }, validations }), ci);
  const bind = (action) =>
    server.apply(admission('ValidatingAdmissionPolicyBinding', { policyName: 'p', validationActions: [action] }), ci);
  server.create(
    { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { configmaps: '1' } } },
    ci,
  );
  bind('Deny');
  expect(() => server.create(named('a', 'absent'), ci)).toThrow(expect.objectContaining({ status: 404 }));
  expect(() => server.create(named('ci'), ci)).toThrow(expect.objectContaining({ status: 422 }));
  bind('Warn');
  server.create(named('ci'), ci);
  expect(warnings).toEqual([expect.stringContaining('ValidatingAdmissionPolicy p')]);
  expect(() => server.create(named('second'), ci)).toThrow(expect.objectContaining({ status: 403 }));
  server.delete({ ...settings, name: 'ci' });
  expect(server.create(named('second'), ci).metadata.name).toBe('second');
});
