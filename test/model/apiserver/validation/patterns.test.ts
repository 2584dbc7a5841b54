import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../../../src/appliers/kubectl/server-side.ts';
import { crdFor } from '../../../support/crd.ts';
import { offlinePlan } from '../../../support/offline-plan.ts';

const crdWith = (pattern: string) =>
  crdFor('example.test', 'Route', { host: { type: 'string', pattern } }, { scope: 'Cluster' });
const HOSTNAME = String.raw`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`;

test.each([
  ['long text', HOSTNAME, 'checkout.staging.eu-west-1.example.com', 'Checkout.staging.eu-west-1.example.com'],
  ['nested repeats', '^(a+)+$', 'a'.repeat(5000), `${'a'.repeat(5000)}!`],
  ["Go's own syntax", String.raw`\A[[:alpha:]]\pL\z`, 'aé', 'a1'],
  ['text beyond ASCII', String.raw`^.\S$`, '😀\u00a0', '😀😀😀'],
])("a CRD's pattern is matched as Go matches it: %s", async (_name, pattern, good, bad) => {
  const routes = [good, bad].map((host, n) => ({
    apiVersion: 'example.test/v1',
    kind: 'Route',
    metadata: { name: `r${n}` },
    host,
  }));
  const { objects } = await offlinePlan(routes, [crdWith(pattern)], kubectlServerSide('ci', false));
  expect(objects.map(({ action }) => action)).toEqual(['create', 'invalid']);
  expect(objects[1]!.errors).toMatchObject([{ field: '.host', message: `must match ${pattern}` }]);
});
