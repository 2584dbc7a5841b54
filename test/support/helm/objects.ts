import { crdFor } from '../crd.ts';
// Small objects for charts.

export const configMap = (data: any = { mode: 'fast' }, name = 'settings', metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

export const secret = (stringData: any) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'keys' },
  stringData,
});

export const service = (spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web' },
  spec: { selector: { app: 'web' }, ports: [{ name: 'http', port: 80 }], ...spec },
});

export const deployment = (spec: any = { replicas: 2 }, container = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'web', image: 'web:1', ...container }] },
    },
    ...spec,
  },
});

/** An autoscaler with a target for memory, and one for requests. */
export const autoscaler = (memory: string, requests: number | string) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: `web-${memory.toLowerCase()}` },
  spec: {
    maxReplicas: 3,
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    metrics: [
      { type: 'Resource', resource: { name: 'memory', target: { type: 'AverageValue', averageValue: memory } } },
      {
        type: 'Pods',
        pods: { metric: { name: 'requests' }, target: { type: 'AverageValue', averageValue: requests } },
      },
    ],
  },
});

/** A patch of the Deployment's container. */
export const inContainer = (fields: any) => ({
  spec: { template: { spec: { containers: [{ name: 'web', ...fields }] } } },
});

export const hook = (events: string, data: any = { run: '1' }, policy?: string) =>
  configMap(data, 'hook', {
    annotations: { 'helm.sh/hook': events, ...(policy && { 'helm.sh/hook-delete-policy': policy }) },
  });

export const GROUP = 'helm.example.com';

export const widget = (spec: any = { size: 1, colour: 'red' }, group = GROUP) => ({
  apiVersion: `${group}/v1`,
  kind: 'Widget',
  metadata: { name: 'widget' },
  spec,
});

export function widgetCrd(group = GROUP, more = {}) {
  const properties = {
    size: { type: 'integer' },
    colour: { type: 'string' },
    tier: { type: 'string', default: 'basic' },
    ...more,
  };
  return crdFor(group, 'Widget', { spec: { type: 'object', properties } });
}
