import { randomBytes } from 'node:crypto';
import { inject, vi } from 'vitest';
import { type Cluster, attach } from './control-plane.ts';

/** The bare control plane of this worker, which its test files use in turn. A test that needs other options starts its own. */
export function sharedCluster(): Cluster {
  const planes = inject('bareControlPlanes');
  return attach(planes[Number(process.env['VITEST_POOL_ID']) % planes.length]!);
}

/**
 * The control plane with the default admission plugins and the controllers. Test files use it at the same time, so a
 * policy must select only the test's own namespaces. It is started if a test file names this function.
 */
export const fullCluster = (): Cluster => attach(inject('fullControlPlane')!);

/** Creates a namespace that no other test uses, and gives its name. */
export async function freshNamespace(cluster: Cluster = sharedCluster()): Promise<string> {
  const name = `test-${randomBytes(4).toString('hex')}`;
  const { ok, body } = await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });
  if (!ok) throw new Error(`cannot create a namespace: ${body.message}`);
  return name;
}

/** Waits until a control plane's controllers are at work. */
export async function controllersRun(cluster: Cluster): Promise<void> {
  const started = async () => (await cluster.request('GET', '/api/v1/namespaces/default/serviceaccounts/default')).ok;
  await vi.waitUntil(started, { timeout: 120_000, interval: 250 });
}
