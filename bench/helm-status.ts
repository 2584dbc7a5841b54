import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type Cluster, startControlPlane } from '../test/support/control-plane.ts';
import { helmBin } from '../test/support/helm/programs.ts';
import { inTurns } from '../test/support/in-turns.ts';
import { decodeRecord, recordOf } from '../test/support/helm/records.ts';
import { built, printFigures, sideBySide } from './measure.ts';

const [NAMESPACES, RELEASES, REVISIONS] = [20, 200, 10];

/** `helm status -A` beside `helm list -A`, on a control plane of its own. */
export async function benchHelmStatus(scratch: string): Promise<void> {
  const [helm3, helm4] = [await helmBin(3), await helmBin(4)];
  const cluster = await startControlPlane();
  try {
    await storeFleet(cluster, await realRelease(cluster, helm3, join(scratch, 'app')));
    const { env } = cluster;
    printFigures(
      `${RELEASES} releases of ${REVISIONS} revisions`,
      sideBySide([
        { name: 'fieldwise helm status -A', words: built('cli', 'helm', 'status', '-A'), exits: [0], env },
        { name: 'helm list -A (4.2.0)', words: [helm4, 'list', '-A'], exits: [0], env },
        { name: 'helm list -A (3.19.0)', words: [helm3, 'list', '-A'], exits: [0], env },
      ]),
    );
  } finally {
    await cluster.stop();
  }
}

/** What Helm 3 stores for the chart that `helm create` writes. */
export async function realRelease(cluster: Cluster, helm: string, chart: string): Promise<object> {
  const env = { ...process.env, ...cluster.env };
  execFileSync(helm, ['create', chart], { env });
  execFileSync(helm, ['install', 'sample', chart], { env });
  const path = '/api/v1/namespaces/default/secrets/sh.helm.release.v1.sample.v1';
  const { body } = await cluster.request('GET', path);
  await cluster.request('DELETE', path);
  return decodeRecord(body);
}

/** Copies of one record under other names: 2,000 runs of Helm would take ten minutes. */
export async function storeFleet(cluster: Cluster, sample: object, releases = RELEASES): Promise<void> {
  const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index + 1);
  await inTurns(upTo(NAMESPACES), (team) =>
    cluster.request('POST', '/api/v1/namespaces', { metadata: { name: `team-${team}` } }),
  );
  await inTurns(upTo(releases), async (app) => {
    const [name, namespace] = [`app-${app}`, `team-${(app % NAMESPACES) + 1}`];
    for (const version of upTo(REVISIONS)) {
      const info = { status: version === REVISIONS ? 'deployed' : 'superseded' };
      const record = recordOf({ ...sample, name, namespace, version, info });
      const { ok, body } = await cluster.request('POST', `/api/v1/namespaces/${namespace}/secrets`, record);
      if (!ok) throw new Error(body.message);
    }
  });
}
