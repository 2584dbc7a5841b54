import type { Discovery } from '../../model/schema/discovery.ts';
import { CRD_KIND, groupKind } from '../../model/object/identity.ts';
import { listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { definedKind } from '../../model/schema/crd.ts';
import { type LiveState, listAll } from '../live-state.ts';

const SHORT_NAMES: Readonly<Record<string, string>> = {
  CertificateSigningRequest: 'csr',
  ConfigMap: 'cm',
  CronJob: 'cj',
  CustomResourceDefinition: 'crd crds',
  DaemonSet: 'ds',
  Deployment: 'deploy',
  Endpoints: 'ep',
  HorizontalPodAutoscaler: 'hpa',
  Ingress: 'ing',
  LimitRange: 'limits',
  Namespace: 'ns',
  NetworkPolicy: 'netpol',
  Node: 'no',
  PersistentVolume: 'pv',
  PersistentVolumeClaim: 'pvc',
  Pod: 'po',
  PodDisruptionBudget: 'pdb',
  PriorityClass: 'pc',
  ReplicaSet: 'rs',
  ReplicationController: 'rc',
  ResourceQuota: 'quota',
  Service: 'svc',
  ServiceAccount: 'sa',
  StatefulSet: 'sts',
  StorageClass: 'sc',
};
const IN_ALL =
  /^(?:Pod|ReplicationController|Service|(?:DaemonSet|Deployment|ReplicaSet|StatefulSet)\.apps|HorizontalPodAutoscaler\.autoscaling|(?:Cron)?Job\.batch)$/;

/** Discovery for saved objects: their kinds, with the plurals and short names that a cluster would give them. */
export async function savedTypes(live: LiveState): Promise<Discovery> {
  const crds = await listAll(live, CRD_KIND).catch(() => []);
  const declared = new Map(crds.map((crd) => [definedKind(crd), mapAt(crd, 'spec', 'names')]));
  const resources = (await live.kinds()).map((name) => {
    const names = declared.get(groupKind(name));
    const singular = name.kind.toLowerCase();
    const builtIn = Object.hasOwn(SHORT_NAMES, name.kind) ? SHORT_NAMES[name.kind]?.split(' ') : [];
    return {
      ...name,
      singular,
      plural: stringAt(names, 'plural') || `${singular.replace(/(?<![aeiou])y$/, 'ie').replace(/(?<=s|x|ch)$/, 'e')}s`,
      shortNames: names ? listAt(names, 'shortNames').map((short) => stringAt(short)) : (builtIn ?? []),
      categories: IN_ALL.test(groupKind(name)) ? ['all'] : listAt(names, 'categories').map((one) => stringAt(one)),
      verbs: [],
      subresources: [],
    };
  });
  return { resources, unavailable: [] };
}
