import type { EngineChoice } from '../../cluster/engine.ts';
import { type ClusterState, withEnginesLoaded } from '../../cluster/state.ts';
import { identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { loadBundle, loadNearestBundle } from '../../model/schema/bundle.ts';
import { clusterCatalog } from '../../model/schema/cluster-catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import type { GateOverrides } from '../../model/schema/feature-gates.ts';
import type { Connection } from '../../workflows/host.ts';
import type { KubeClient } from './client.ts';
import { dryRuns } from './dry-runs.ts';
import { entryStore } from './entry-store.ts';
import { liveStateOf } from './live-state.ts';
import { readSchemas } from './schemas.ts';

interface ConnectedStateOptions extends Pick<ClusterState, 'onProgress'> {
  readonly engine?: EngineChoice;
  /** The bundle to take defaults and checks from, instead of the one nearest to the cluster's version. */
  readonly kubeVersion?: string;
  readonly featureGates?: GateOverrides;
  /** CRDs to use instead of the cluster's. */
  readonly crds?: readonly JsonMap[];
}

/** The cluster state of a real cluster. Nothing is dialled until it is asked something. */
export function connectedState(client: KubeClient, options: ConnectedStateOptions = {}): ClusterState {
  const { engine = 'auto', kubeVersion, featureGates, crds = [], onProgress } = options;
  return {
    origin: 'cluster',
    namespace: client.namespace,
    live: liveStateOf(client),
    async schemasFor(objects, written) {
      const [version] = await Promise.all([client.version(), client.discovery()]);
      const bundle = await (kubeVersion
        ? loadBundle(kubeVersion, featureGates)
        : loadNearestBundle(version.kubeVersion, featureGates));
      const schemas = await readSchemas(client, bundle, objects.map(identityOf));
      const known = { ...schemas, crds: [...schemas.crds, ...crds.filter(isCrd)] };
      return withEnginesLoaded(clusterCatalog(bundle, known)(objects, written), objects);
    },
    engine,
    dryRuns: dryRuns(client),
    onProgress,
  };
}

/** The client as the jobs see it. */
export function connectionOf(client: KubeClient, onProgress?: ClusterState['onProgress']): Connection {
  return {
    server: client.server,
    state: (options) => connectedState(client, { ...options, onProgress }),
    discovery: () => client.discovery(),
    gitVersion: async () => (await client.version()).gitVersion,
    readSchemas: async (kinds) =>
      readSchemas(client, await loadNearestBundle((await client.version()).kubeVersion), kinds),
    managedFields: entryStore(client),
  };
}
