import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import { type Cluster, attach } from './control-plane.ts';

/** The bare control plane that all cluster tests share. A test that needs other options starts its own. */
export const sharedCluster = (): Cluster => attach(inject('controlPlane'));

/** Creates a namespace that no other test uses, and gives its name. */
export async function freshNamespace(cluster: Cluster = sharedCluster()): Promise<string> {
  const name = `test-${randomBytes(4).toString('hex')}`;
  const { ok, body } = await cluster.request('POST', '/api/v1/namespaces', { metadata: { name } });
  if (!ok) throw new Error(`cannot create a namespace: ${body.message}`);
  return name;
}
