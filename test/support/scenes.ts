// Namespaces with guards on the full control plane, and the objects that the tests put into them.
import { freshNamespace, fullCluster } from './cluster.ts';
import { apply, deployment, eventually } from './live-plan.ts';

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
export const spec = (container = {}, more = {}) => ({
  containers: [{ name: 'web', image: 'web:1', ...container }],
  ...more,
});
export const pod = (container = {}, more = {}, name = 'one') =>
  object('v1', 'Pod', name, { spec: spec(container, more) });
export const memory = (request, limit?) => ({
  resources: { requests: { memory: request }, ...(limit && { limits: { memory: limit } }) },
});
export const quota = (hard, more = {}) => object('v1', 'ResourceQuota', 'budget', { spec: { hard, ...more } });
export const limits = (...items) => object('v1', 'LimitRange', 'limits', { spec: { limits: items } });
export const claimSpec = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
export const claim = (storage) => object('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec(storage) });
export const account = (more = {}) => object('v1', 'ServiceAccount', 'app', more);
export const enforce = (level) => ({ 'pod-security.kubernetes.io/enforce': level });

export const web = (container = {}, more = {}, podSpec = {}) => {
  const one: any = deployment('web', container, more);
  Object.assign(one.spec.template.spec, podSpec);
  return one;
};
export const next = { image: 'web:2' };

/** A namespace with these guards, once its controllers have settled. */
export async function scene(guards: any[], labels = {}) {
  const cluster = fullCluster();
  const namespace = await freshNamespace(cluster);
  await apply(cluster, namespace, [object('v1', 'Namespace', namespace, {}, { labels }), ...guards]);
  const list = async (plural) => (await cluster.request('GET', `/api/v1/namespaces/${namespace}/${plural}`)).body.items;
  await eventually(
    async () =>
      (await list('serviceaccounts')).some(({ metadata }) => metadata.name === 'default') &&
      (await list('resourcequotas')).every(
        ({ spec, status }) => Object.keys(status.used ?? {}).length === Object.keys(spec.hard).length,
      ),
  );
  return { namespace, list };
}
