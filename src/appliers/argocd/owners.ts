// Argo CD never prunes an object that has an owner, and it infers some owners that Kubernetes does not record.
import { listAll, affectsOneRead } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { groupKind, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, listAt, stringAt } from '../../model/object/value.ts';

const STATEFUL_SETS = { apiVersion: 'apps/v1', kind: 'StatefulSet' };

/** The owner that Argo CD finds for a live object, if any. `statefulSets` are the live ones in its namespace. */
export function ownerOf(live: JsonMap, statefulSets: readonly JsonMap[]): string | undefined {
  const identity = identityOf(live);
  const annotation = (key: string): string => stringAt(live, 'metadata', 'annotations', key);
  const [reference] = listAt(live, 'metadata', 'ownerReferences');
  if (reference) return `${stringAt(reference, 'kind')} ${stringAt(reference, 'name')}`;
  switch (groupKind(identity)) {
    case 'Endpoints':
      return `Service ${identity.name}`;
    case 'ClusterServiceVersion.operators.coreos.com':
      return annotation('olm.operatorGroup') ? `OperatorGroup ${annotation('olm.operatorGroup')}` : undefined;
    case 'Secret': {
      const account = annotation('kubernetes.io/service-account.name');
      const isToken = live['type'] === 'kubernetes.io/service-account-token';
      return isToken && account && annotation('kubernetes.io/service-account.uid')
        ? `ServiceAccount ${account}`
        : undefined;
    }
    case 'PersistentVolumeClaim': {
      const stem = /^(.*)-\d+$/.exec(identity.name)?.[1];
      const owner = statefulSets.find((set) => {
        const { name, namespace } = identityOf(set);
        const claims = listAt(set, 'spec', 'volumeClaimTemplates').map((one) => stringAt(one, 'metadata', 'name'));
        return namespace === identity.namespace && claims.some((claim) => stem?.endsWith(`${claim}-${name}`));
      });
      return owner && `StatefulSet ${identityOf(owner).name}`;
    }
    default:
      return undefined;
  }
}

/** The live StatefulSets in the namespaces of the PersistentVolumeClaims among these objects, where they can be listed. */
export async function statefulSetsNearClaims(objects: readonly JsonMap[], { live }: ClusterState): Promise<JsonMap[]> {
  const claims = objects.map(identityOf).filter((one) => groupKind(one) === 'PersistentVolumeClaim');
  const lists = [...new Set(claims.map(({ namespace }) => namespace))].map((namespace) =>
    listAll(live, { ...STATEFUL_SETS, namespace }).catch((error: unknown) => {
      if (affectsOneRead(error)) return [];
      throw error;
    }),
  );
  return (await Promise.all(lists)).flat();
}
