import { type JsonMap, at, isMap, listAt, omit, withAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { type GroupDefaults, fill, fillZero } from './fill.ts';

/** Whether a Service with this spec can be reached from outside the cluster. */
export function isExternal({ type, externalIPs }: JsonMap): boolean {
  return type === 'NodePort' || type === 'LoadBalancer' || (type === 'ClusterIP' && externalIPs !== undefined);
}

function withAffinity(spec: JsonMap): JsonMap {
  if (spec['sessionAffinity'] === 'None') return omit(spec, 'sessionAffinityConfig');
  const stated = at(spec, 'sessionAffinityConfig', 'clientIP', 'timeoutSeconds') !== undefined;
  return stated ? spec : { ...spec, sessionAffinityConfig: { clientIP: { timeoutSeconds: 10_800 } } };
}

const INGRESS = ['status', 'loadBalancer', 'ingress'];

export const serviceDefaults = (gates: Gates): GroupDefaults => ({
  Service: (service) => {
    const points = listAt(service, ...INGRESS).filter(isMap);
    if (!gates.LoadBalancerIPMode || !points.length || at(service, 'spec', 'type') !== 'LoadBalancer') return service;
    return withAt(
      service,
      INGRESS,
      points.map((point) => (point['ip'] ? fill(point, { ipMode: 'VIP' }) : point)),
    );
  },
  ServiceSpec: (sent) => {
    const spec = withAffinity(fill(sent, { type: 'ClusterIP', sessionAffinity: 'None' }));
    return fill(spec, {
      ...(isExternal(spec) && { externalTrafficPolicy: 'Cluster' }),
      ...(spec['type'] !== 'ExternalName' && { internalTrafficPolicy: 'Cluster' }),
      ...(spec['type'] === 'LoadBalancer' && { allocateLoadBalancerNodePorts: true }),
    });
  },
  ServicePort: (port) => fillZero(port, { targetPort: port['port'] ?? 0 }),
});
