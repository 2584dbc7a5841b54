import { type JsonMap, at, omit } from '../../manifest/value.ts';
import { type GroupDefaults, fill } from './fill.ts';

/** Whether a Service with this spec can be reached from outside the cluster. */
export function isExternal({ type, externalIPs }: JsonMap): boolean {
  return type === 'NodePort' || type === 'LoadBalancer' || (type === 'ClusterIP' && externalIPs !== undefined);
}

function withAffinity(spec: JsonMap): JsonMap {
  if (spec['sessionAffinity'] === 'None') return omit(spec, 'sessionAffinityConfig');
  const stated = at(spec, 'sessionAffinityConfig', 'clientIP', 'timeoutSeconds') !== undefined;
  return stated ? spec : { ...spec, sessionAffinityConfig: { clientIP: { timeoutSeconds: 10_800 } } };
}

export const SERVICE_DEFAULTS: GroupDefaults = {
  ServiceSpec: (sent) => {
    const spec = withAffinity(fill(sent, { type: 'ClusterIP', sessionAffinity: 'None' }));
    return fill(spec, {
      ...(isExternal(spec) && { externalTrafficPolicy: 'Cluster' }),
      ...(spec['type'] !== 'ExternalName' && { internalTrafficPolicy: 'Cluster' }),
      ...(spec['type'] === 'LoadBalancer' && { allocateLoadBalancerNodePorts: true }),
    });
  },
  ServicePort: (port) => (port['targetPort'] ? port : { ...port, targetPort: port['port'] ?? 0 }),
};
