import { type JsonMap, at, listAt, mapAt, omit, withAt } from '../../manifest/value.ts';

const CPU = 'targetCPUUtilizationPercentage';

export function cpuMetric(averageUtilization: number): JsonMap {
  return { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } } };
}

/** A HorizontalPodAutoscaler in `autoscaling/v1` or `autoscaling/v2`, from the other. */
export function convertAutoscaler(object: JsonMap, apiVersion: string): JsonMap {
  const spec = mapAt(object, 'spec');
  if (apiVersion !== 'autoscaling/v1') {
    const target = spec[CPU];
    const metrics = typeof target === 'number' ? [cpuMetric(target)] : undefined;
    return { ...object, apiVersion, spec: withAt(omit(spec, CPU), ['metrics'], metrics ?? spec['metrics']) };
  }
  const cpu = listAt(spec, 'metrics').find((metric) => at(metric, 'resource', 'name') === 'cpu');
  const target = at(cpu, 'resource', 'target', 'averageUtilization');
  return { ...object, apiVersion, spec: withAt(omit(spec, 'metrics', 'behavior'), [CPU], target) };
}
