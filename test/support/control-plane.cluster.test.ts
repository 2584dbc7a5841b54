import { expect, test } from 'vitest';
import { freshNamespace, sharedCluster } from './cluster.ts';

const { request, kubectl } = sharedCluster();

test('kubectl reads what a request applied, control characters included', async () => {
  const namespace = await freshNamespace();
  const data = { text: 'a\u007fb\u0085c😀' };
  const path = `/api/v1/namespaces/${namespace}/configmaps/one?fieldManager=test`;
  expect(
    await request('PATCH', path, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'one' }, data }),
  ).toMatchObject({ code: 201 });
  const { stdout } = await kubectl(['get', 'configmap', 'one', '-n', namespace, '-o', 'json']);
  expect(JSON.parse(stdout).data).toEqual(data);
});

test('the viewer has no rights', async () => {
  const { code, stderr } = await kubectl(['--context', 'viewer', 'get', 'configmaps']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Forbidden')]);
});
