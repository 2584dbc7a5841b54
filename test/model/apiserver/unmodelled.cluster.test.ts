// What a cluster serves beyond the model: APIs that are off by default, and all that is newer than --kube-version.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { onCluster, widget, widgetCrd } from '../../support/live-plan.ts';
import { installCrds } from '../../support/writes.ts';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await startControlPlane({
    flags: [
      '--runtime-config=resource.k8s.io/v1beta1=true,certificates.k8s.io/v1beta1=true',
      '--feature-gates=ClusterTrustBundle=true',
    ],
  });
});
afterAll(() => cluster.stop());

async function planned(objects: object[], ...args: string[]) {
  const { stdout } = await onCluster(cluster, ['plan', '-f', '-', '-o', 'json', ...args], objects);
  return JSON.parse(stdout).objects.map(({ action, caveats }: any) => [
    action,
    ...caveats.map(({ code }: any) => code),
  ]);
}

test("a kind that the model lacks is not held to another version's checks, or to the usual form of names", async () => {
  const claim = {
    apiVersion: 'resource.k8s.io/v1beta1',
    kind: 'ResourceClaim',
    metadata: { name: 'a' },
    spec: { devices: { requests: [{ name: 'a', deviceClassName: 'gpu' }] } },
  };
  const authority = readFileSync(cluster.caFile, 'utf8')
    .split(/(?=-----BEGIN)/)
    .at(-1);
  const trust = {
    apiVersion: 'certificates.k8s.io/v1beta1',
    kind: 'ClusterTrustBundle',
    metadata: { name: 'example.com:a:b' },
    spec: { signerName: 'example.com/a', trustBundle: authority },
  };
  const objects = [claim, trust, { ...claim, metadata: { name: 'b', labels: { 'not valid': '' } } }];
  for (const engine of ['server', 'local']) {
    expect(await planned(objects, '--engine', engine)).toEqual([['create'], ['create'], ['invalid']]);
  }
  expect(await planned([trust], '--live', '/dev/null', '--kube-version', '1.38')).toEqual([['create', 'NO_SCHEMA']]);
});

test("a custom resource's name must be a domain name, which is a caveat where nothing tells of its CRD", async () => {
  const crd = widgetCrd('names.example.com');
  await installCrds(cluster, [crd]);
  const objects = [{ ...widget(crd.spec.group, {}), metadata: { name: 'My_Widget' } }];
  for (const engine of ['server', 'local']) expect(await planned(objects, '--engine', engine)).toEqual([['invalid']]);
  const [offline] = await planned(objects, '--live', '/dev/null');
  expect(offline.sort()).toEqual(['NAME_MAY_BE_REFUSED', 'NO_SCHEMA', 'create']);
});

test("a value that only the cluster's schema lists gets a caveat, and one that neither lists is refused", async () => {
  const quotas = ['VolumeAttributesClass', 'Novel'].map((scopeName) => ({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: scopeName.toLowerCase() },
    spec: { scopeSelector: { matchExpressions: [{ scopeName, operator: 'Exists' }] } },
  }));
  const expected = [['create'], ['invalid']];
  for (const engine of ['server', 'local']) expect(await planned(quotas, '--engine', engine)).toEqual(expected);
  expect(await planned(quotas, '--engine', 'local', '--kube-version', '1.32')).toEqual([
    ['create', 'VALUE_NOT_MODELLED'],
    ['invalid'],
  ]);
});
