// A HorizontalPodAutoscaler between `autoscaling/v2` and `autoscaling/v1`, which holds in annotations what it has no
// field for.
import {
  type Json,
  type JsonMap,
  at,
  isEmpty,
  isList,
  isMap,
  listAt,
  mapAt,
  omit,
  stringAt,
  withAt,
} from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { cpuMetric, fromOldMetric, present, toOldMetric } from './autoscaler-metrics.ts';

const PREFIX = 'autoscaling.alpha.kubernetes.io/';
const CARRIERS = ['metrics', 'behavior', 'current-metrics', 'conditions'].map((name) => PREFIX + name);
const TARGET = 'targetCPUUtilizationPercentage';
const CURRENT = 'currentCPUUtilizationPercentage';

/** An object without the annotations that only `autoscaling/v1` has. */
export function withoutCarriers(object: JsonMap): JsonMap {
  return withAnnotations(object, {});
}

function withAnnotations(object: JsonMap, carried: JsonMap): JsonMap {
  const annotations = { ...omit(mapAt(object, 'metadata', 'annotations'), ...CARRIERS), ...carried };
  return withAt(object, ['metadata', 'annotations'], isEmpty(annotations) ? undefined : annotations);
}

const cpuUtilization = (metric: Json, side: string): Json | undefined =>
  at(metric, 'type') === 'Resource' && at(metric, 'resource', 'name') === 'cpu'
    ? at(metric, 'resource', side, 'averageUtilization')
    : undefined;

/** The annotation holds the server's internal struct: capitalised keys, and null for what is unset. */
function toOldRules(rules: Json | undefined, gates: Gates): Json {
  if (!isMap(rules)) return null;
  const policies = listAt(rules, 'policies').map((policy) => ({
    Type: at(policy, 'type'),
    Value: at(policy, 'value'),
    PeriodSeconds: at(policy, 'periodSeconds'),
  }));
  return {
    StabilizationWindowSeconds: rules['stabilizationWindowSeconds'] ?? null,
    SelectPolicy: rules['selectPolicy'] ?? null,
    Policies: policies.length ? policies.map(present) : null,
    ...(gates.AutoscalerToleranceInAnnotation && { Tolerance: rules['tolerance'] ?? null }),
  };
}

function uncapitalised(value: Json): Json {
  if (isList(value)) return value.map(uncapitalised);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, child]) => [
    key.charAt(0).toLowerCase() + key.slice(1),
    uncapitalised(child),
  ]);
  return present(Object.fromEntries(entries) as JsonMap);
}

export function toAutoscalerV1(object: JsonMap, gates: Gates): JsonMap {
  const [spec, status] = [mapAt(object, 'spec'), mapAt(object, 'status')];
  const [metrics, current] = [listAt(spec, 'metrics'), listAt(status, 'currentMetrics')];
  const { scaleUp, scaleDown } = mapAt(spec, 'behavior');
  const text = (value: Json): string | undefined =>
    isEmpty(value)
      ? undefined
      : JSON.stringify(value).replace(/[<>&]/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`);
  const conditions = listAt(status, 'conditions')
    .filter(isMap)
    .map(({ type, status: state, lastTransitionTime = null, reason, message }) => ({
      ...present({ type, status: state }),
      lastTransitionTime,
      ...present({ reason, message }),
    }));
  const carried = present({
    [`${PREFIX}metrics`]: text(
      metrics.filter((one) => cpuUtilization(one, 'target') === undefined).map((one) => toOldMetric(one, 'target')),
    ),
    [`${PREFIX}behavior`]:
      spec['behavior'] && text({ ScaleUp: toOldRules(scaleUp, gates), ScaleDown: toOldRules(scaleDown, gates) }),
    [`${PREFIX}current-metrics`]: text(current.map((one) => toOldMetric(one, 'current'))),
    [`${PREFIX}conditions`]: text(conditions),
  });
  const target = metrics.map((one) => cpuUtilization(one, 'target')).find((one) => one !== undefined);
  const reached = current.map((one) => cpuUtilization(one, 'current')).findLast((one) => one !== undefined);
  return {
    ...withAnnotations(object, carried),
    apiVersion: 'autoscaling/v1',
    spec: withAt(omit(spec, 'metrics', 'behavior'), [TARGET], target),
    status: withAt({ currentReplicas: 0, ...omit(status, 'currentMetrics', 'conditions') }, [CURRENT], reached),
  };
}

export function toAutoscalerV2(object: JsonMap): JsonMap {
  const [spec, status] = [mapAt(object, 'spec'), mapAt(object, 'status')];
  const carried = (name: string): Json | undefined => {
    try {
      return JSON.parse(stringAt(object, 'metadata', 'annotations', PREFIX + name) || 'null') as Json;
    } catch {
      return undefined;
    }
  };
  const others = listAt(carried('metrics')).map((one) => fromOldMetric(one, 'target'));
  const target = spec[TARGET] ?? (others.length ? undefined : 80);
  const behavior = uncapitalised(mapAt(carried('behavior')));
  const [current, reached] = [carried('current-metrics'), status[CURRENT]];
  const currentMetrics = isList(current)
    ? current.map((one) => fromOldMetric(one, 'current'))
    : reached === undefined
      ? undefined
      : [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: reached } } }];
  const conditions = carried('conditions');
  return {
    ...withoutCarriers(object),
    apiVersion: 'autoscaling/v2',
    spec: present({
      ...omit(spec, TARGET),
      metrics: target === undefined ? others : [...others, cpuMetric(target)],
      behavior: isEmpty(behavior) ? undefined : behavior,
    }),
    status: present({
      ...omit(status, CURRENT),
      currentMetrics,
      conditions: isList(conditions) ? conditions : undefined,
    }),
  };
}
