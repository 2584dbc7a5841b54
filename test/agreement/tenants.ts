// Random namespaces with the guards that platform teams set, and what a team might deploy into them.
import type { Random } from './fuzz/random.ts';

export const object = (apiVersion: string, kind: string, name: string, namespace?: string, rest = {}): any => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
const some = (rng: Random, chance: number, entries: object): Record<string, any> =>
  Object.fromEntries(Object.entries(entries).filter(() => rng.chance(chance)));

const POLICY_API = 'admissionregistration.k8s.io/v1';
const POLICIES: Record<string, [group: string, resource: string, expression: string]> = {
  'container-cap': [
    'apps',
    'deployments',
    'object.spec.template.spec.containers.size() <= int(params.data.containers)',
  ],
  'team-label': ['*', '*', "object.metadata.?labels[?'team'].orValue('') == namespaceObject.metadata.labels.team"],
  'pinned-image': [
    '',
    'pods',
    "object.spec.containers.all(c, c.image.matches('(?i):v?[[:digit:]]') || c.image.contains('@sha256:'))",
  ],
  'memory-cap': [
    '',
    'pods',
    "object.spec.containers.all(c, !has(c.resources.limits) || !('memory' in c.resources.limits) || quantity(c.resources.limits.memory).isLessThan(quantity(params.data.memory)))",
  ],
  'no-balancer': ['', 'services', "object.spec.type != 'LoadBalancer'"],
  'needs-tier': ['', 'configmaps', "object.data.tier in ['gold', 'silver']"],
};

/** What every namespace shares. A namespace opts into a policy with a label, whose value is the action. */
export const CLUSTER_OBJECTS: readonly any[] = [
  object('storage.k8s.io/v1', 'StorageClass', 'standard', undefined, {
    metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'example.com/disk',
  }),
  object('scheduling.k8s.io/v1', 'PriorityClass', 'important', undefined, { value: 1000 }),
  object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', undefined, {
    handler: 'sandbox',
    overhead: { podFixed: { memory: '64Mi' } },
  }),
  ...Object.entries(POLICIES).flatMap(([name, [group, resource, expression]]) => {
    const rule = { apiGroups: [group], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: [resource] };
    const policy = {
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConstraints: { resourceRules: [{ ...rule, scope: 'Namespaced' }] },
      validations: [{ expression }],
    };
    const bindings = ['Deny', 'Warn'].map((action) =>
      object(POLICY_API, 'ValidatingAdmissionPolicyBinding', `${name}-${action.toLowerCase()}`, undefined, {
        spec: {
          policyName: name,
          validationActions: [action],
          paramRef: { name: 'caps', parameterNotFoundAction: 'Allow' },
          matchResources: { namespaceSelector: { matchLabels: { [name]: action } } },
        },
      }),
    );
    return [object(POLICY_API, 'ValidatingAdmissionPolicy', name, undefined, { spec: policy }), ...bindings];
  }),
];

const CONTAINER_LIMITS = {
  max: { memory: '1Gi' },
  min: { cpu: '10m' },
  default: { memory: '256Mi', cpu: '500m' },
  defaultRequest: { memory: '128Mi', cpu: '250m' },
  maxLimitRequestRatio: { memory: '8' },
};
const QUOTAS = {
  'requests.cpu': '1',
  'limits.memory': '1Gi',
  pods: '1',
  services: '1',
  'services.nodeports': '1',
  'services.loadbalancers': '0',
  'requests.storage': '8Gi',
  'count/deployments.apps': '1',
  'count/configmaps': '2',
};

export function namespaceLabels(rng: Random): Record<string, string> {
  const labels: Record<string, string> = { team: 'blue' };
  for (const name of Object.keys(POLICIES)) if (rng.chance(0.15)) labels[name] = rng.pick(['Deny', 'Deny', 'Warn']);
  for (const mode of ['pod-security.kubernetes.io/enforce', 'pod-security.kubernetes.io/warn']) {
    if (rng.chance(0.3)) labels[mode] = rng.pick(['privileged', 'baseline', 'baseline', 'restricted']);
    if (rng.chance(0.2)) labels[`${mode}-version`] = rng.pick(['latest', 'v1.22', 'v1.27']);
  }
  return labels;
}

export function guardsOf(rng: Random, namespace: string): any[] {
  const objects = ['default', 'app'].map((name) => object('v1', 'ServiceAccount', name, namespace));
  if (rng.chance(0.9)) {
    const data = { containers: rng.pick(['1', '2']), memory: rng.pick(['200Mi', '1Gi']) };
    objects.push(object('v1', 'ConfigMap', 'caps', namespace, { data }));
  }
  if (rng.chance(0.4)) {
    const limits = [
      { type: 'Container', ...some(rng, 0.4, CONTAINER_LIMITS) },
      { type: 'PersistentVolumeClaim', max: { storage: '10Gi' } },
    ];
    objects.push(object('v1', 'LimitRange', 'limits', namespace, { spec: { limits } }));
  }
  if (rng.chance(0.4)) {
    const hard = { secrets: '9', ...some(rng, 0.3, QUOTAS) };
    const used = Object.fromEntries(Object.entries(hard).map(([name, all]) => [name, rng.chance(0.15) ? all : '0']));
    objects.push(object('v1', 'ResourceQuota', 'budget', namespace, { spec: { hard }, status: { hard, used } }));
  }
  return objects;
}

function podSpec(rng: Random, templates: readonly any[]): any {
  const spec = structuredClone(rng.pick(templates));
  for (const key of ['serviceAccount', 'serviceAccountName', 'priorityClassName']) delete spec[key];
  if (rng.chance(0.3)) spec.serviceAccountName = rng.pick(['app', 'app', 'app', 'missing']);
  if (rng.chance(0.15)) spec.priorityClassName = rng.pick(['important', 'important', 'missing']);
  if (rng.chance(0.1)) spec.runtimeClassName = rng.pick(['sandbox', 'sandbox', 'missing']);
  if (rng.chance(0.4)) {
    spec.containers[0].resources = some(rng, 0.7, {
      requests: { cpu: rng.pick([0.1, '600m', 2]), memory: rng.pick(['64Mi', '512Mi']) },
      limits: { memory: rng.pick(['512Mi', '2Gi']) },
    });
  }
  return spec;
}

/** One to four objects, and then perhaps a Deployment. `port` and the next are node ports that no other case uses. */
export function manifestsOf(rng: Random, namespace: string, templates: readonly any[], port: number): any[] {
  const bodies: Record<string, () => object> = {
    Pod: () => ({ spec: podSpec(rng, templates) }),
    ConfigMap: () => ({ data: rng.pick([{ tier: 'gold' }, { tier: 'tin' }, { other: 'x' }]) }),
    PersistentVolumeClaim: () => ({
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: rng.pick(['1Gi', '5Gi', '20Gi']) } } },
    }),
    Service: () => {
      const type = rng.pick(['ClusterIP', 'NodePort', 'NodePort', 'LoadBalancer']);
      return { spec: { type, ports: [{ port: 80, ...(type !== 'ClusterIP' && { nodePort: port + rng.below(2) }) }] } };
    },
  };
  const objects = Array.from({ length: 1 + rng.below(4) }, (_, index) => {
    const kind = rng.pick(Object.keys(bodies));
    return object('v1', kind, `object-${index}`, namespace, bodies[kind]!());
  });
  if (rng.chance(0.8)) {
    const labels = { app: 'web', ...(rng.chance(0.8) && { team: 'blue' }) };
    const template = { metadata: { labels }, spec: podSpec(rng, templates) };
    const spec = { replicas: 1, selector: { matchLabels: { app: 'web' } }, template };
    objects.push(object('apps/v1', 'Deployment', 'web', namespace, { spec }));
  }
  for (const { metadata } of objects) if (rng.chance(0.8)) metadata.labels = { team: 'blue' };
  return objects;
}
