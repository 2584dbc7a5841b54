import type { Problem } from '../../merge/conform.ts';
import { groupOf } from '../../object/identity.ts';
import { type Json, type JsonMap, at, isList, listAt, stringAt } from '../../object/value.ts';
import { RESOURCE_NAME } from './container.ts';
import { notEmpty } from './empty.ts';
import { DNS_LABEL, PATH_SEGMENT, format } from './formats.ts';
import {
  type GroupRules,
  atLeastOne,
  atMostOne,
  between,
  enabled,
  exactlyOne,
  invalid,
  is,
  named,
  not,
  oneOf,
  positive,
  required,
  text,
  when,
} from './rules.ts';

const SOURCES = {
  Object: 'object',
  Pods: 'pods',
  Resource: 'resource',
  ContainerResource: 'containerResource',
  External: 'external',
};

const worksWithoutPods = (metric: Json): boolean => ['Object', 'External'].includes(stringAt(metric, 'type'));

/** The server defaults absent `policies` and refuses empty ones. Only the object as sent tells the two apart. */
export function emptyPolicies(sent: JsonMap): Problem[] {
  if (sent['apiVersion'] !== 'autoscaling/v2') return [];
  return ['scaleUp', 'scaleDown'].flatMap((direction): Problem[] => {
    const path = ['spec', 'behavior', direction, 'policies'];
    const policies = at(sent, ...path);
    const message = 'must have at least one policy; leave it out for the default ones';
    return isList(policies) && !policies.length ? [{ code: 'REQUIRED', path, message }] : [];
  });
}

/** A HorizontalPodAutoscaler is checked in `autoscaling/v2`, whichever version it is written in. */
export const AUTOSCALING_RULES: GroupRules = {
  HorizontalPodAutoscalerSpec: [
    when(not(enabled('HPAScaleToZero')), between('minReplicas', 1)),
    when(
      enabled('HPAScaleToZero'),
      between('minReplicas', 0),
      invalid(
        'metrics',
        'must have an Object or External metric when minReplicas is 0',
        (spec) => spec['minReplicas'] === 0 && !listAt(spec, 'metrics').some(worksWithoutPods),
      ),
    ),
    when(
      (spec, { gates }) =>
        gates.AutoscalerTargetGroupValidation && stringAt(spec, 'scaleTargetRef', 'kind') !== 'ReplicationController',
      invalid(
        'scaleTargetRef.apiVersion',
        'must have an API group, as apps/v1 does',
        (spec) => !groupOf(stringAt(spec, 'scaleTargetRef', 'apiVersion')),
      ),
    ),
    between('maxReplicas', 1),
    invalid(
      'maxReplicas',
      'cannot be below minReplicas',
      (spec) => Number(spec['maxReplicas']) < Number(spec['minReplicas']),
    ),
  ],
  CrossVersionObjectReference: [
    named('kind', PATH_SEGMENT),
    named('name', PATH_SEGMENT),
    when(
      (_reference, { creating, gates }) => creating && gates.AutoscalerTargetGroupValidation,
      text('apiVersion', format(/^[^/]*(?:\/[^/]*)?$/, Infinity, "an API version with at most one '/'")),
    ),
  ],
  MetricSpec: [
    required('type'),
    oneOf('type', ...Object.keys(SOURCES)),
    atMostOne(...Object.values(SOURCES)),
    ...Object.entries(SOURCES).map(([type, key]) => when(is('type', type), required(key))),
  ],
  MetricIdentifier: [named('name', PATH_SEGMENT)],
  ResourceMetricSource: [required('name')],
  ContainerResourceMetricSource: [named('name', RESOURCE_NAME), named('container', DNS_LABEL)],
  PodsMetricSource: [required('target.averageValue')],
  MetricTarget: [
    required('type'),
    oneOf('type', 'Utilization', 'Value', 'AverageValue'),
    positive('value'),
    positive('averageValue'),
    between('averageUtilization', 1),
    when(
      (_target, { path }) => /^(container)?resource$/i.test(path.at(-2) as string),
      exactlyOne('averageUtilization', 'averageValue'),
    ),
    when((_target, { path }) => path.at(-2) === 'external', exactlyOne('value', 'averageValue')),
    when((_target, { path }) => path.at(-2) === 'object', atLeastOne('value', 'averageValue')),
  ],
  HPAScalingRules: [
    between('stabilizationWindowSeconds', 0, 3600),
    oneOf('selectPolicy', 'Max', 'Min', 'Disabled'),
    ...notEmpty('selectPolicy'),
    invalid('tolerance', 'cannot be negative', (rules) => stringAt(rules, 'tolerance').startsWith('-')),
  ],
  HPAScalingPolicy: [
    required('type'),
    oneOf('type', 'Pods', 'Percent'),
    between('value', 1),
    between('periodSeconds', 1, 1800),
  ],
};
