// Objects that provoke the server's warnings. Each is created, written again unchanged, and then patched if it has a `change`.
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';

export interface Case {
  readonly object: any;
  /** A merge patch. */
  readonly change?: object;
}

const make = (apiVersion: string, kind: string, name: string, rest: any = {}, namespace = 'default') => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...(namespace && { namespace }), ...rest.metadata },
});
const global = (apiVersion: string, kind: string, name: string, rest: any) => make(apiVersion, kind, name, rest, '');

const app = { name: 'app', image: 'app' };
const pod = (name: string, spec: object, annotations?: object) =>
  make('v1', 'Pod', name, { metadata: { annotations }, spec: { containers: [app], ...spec } });
const labels = { app: 'web' };
const oldOs = { nodeSelector: { 'beta.kubernetes.io/os': 'linux' } };
const template = (spec: object = oldOs, annotations?: object) => ({
  metadata: { labels, annotations },
  spec: { containers: [app], ...spec },
});
const workload = (kind: string, name: string, spec: object = {}) =>
  make('apps/v1', kind, name, { spec: { selector: { matchLabels: labels }, template: template(), ...spec } });
const jobSpec = { template: template({ ...oldOs, restartPolicy: 'Never' }) };
const hugeJob = { ...jobSpec, completionMode: 'Indexed', completions: 100_001, parallelism: 10_001 };
const claim = {
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage: '100m' }, limits: { storage: '1.5' } },
};
const service = (name: string, spec: object, annotations?: object) =>
  make('v1', 'Service', name, { metadata: { annotations }, spec: { ports: [{ port: 80 }], ...spec } });
const volume = (name: string, spec: object, annotations?: object) =>
  global('v1', 'PersistentVolume', name, {
    metadata: { annotations },
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, ...spec },
  });

const OLD_LABELS = [
  'beta.kubernetes.io/arch',
  'beta.kubernetes.io/os',
  'beta.kubernetes.io/instance-type',
  'failure-domain.beta.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
  'node-role.kubernetes.io/master',
  'app.kubernetes.io/created-by',
  'scheduler.alpha.kubernetes.io/preferAvoidPods',
  'volume.beta.kubernetes.io/storage-class',
  'volume.beta.kubernetes.io/mount-options',
  'volume.beta.kubernetes.io/storage-provisioner',
  'kubernetes.io/os',
];
const oldLabels = Object.fromEntries(OLD_LABELS.map((key) => [key, 'a']));
const oldExpression = { key: 'beta.kubernetes.io/arch', operator: 'In', values: ['amd64'] };
const oldTerm = { matchExpressions: [oldExpression] };
const ADDRESSES = ['10.1.2.3', '010.1.2.4', '2001:DB8:0::1', '::ffff:10.1.2.5', '2001:db8::2'];
const RANGES = [
  '10.0.0.0/8',
  '10.1.2.3/16',
  '010.1.0.0/16',
  '010.1.2.3/16',
  '2001:DB8::/64',
  '2001:db8::1/64',
  '2001:DB8::1/64',
  '::ffff:10.1.0.0/112',
  '10.0.0.0/08',
];
const SOURCES = {
  photonPersistentDisk: { pdID: 'a' },
  scaleIO: { gateway: 'a', system: 'a', volumeName: 'a', secretRef: { name: 'a' } },
  flocker: { datasetName: 'a' },
  storageos: { volumeName: 'a' },
  quobyte: { registry: 'a:1', volume: 'a' },
  glusterfs: { endpoints: 'a', path: 'a' },
  cephfs: { monitors: ['a'] },
  rbd: { monitors: ['a'], image: 'a' },
  gcePersistentDisk: { pdName: 'a' },
  flexVolume: { driver: 'a/b' },
  portworxVolume: { volumeID: 'a' },
};
const items = (...paths: string[]) => paths.map((path) => ({ key: 'k', path }));
const fields = (...paths: string[]) => paths.map((path) => ({ path, fieldRef: { fieldPath: 'metadata.name' } }));
const appArmor = { 'container.apparmor.security.beta.kubernetes.io/app': 'runtime/default' };

const pem = (type: string, body = 'AAAA') => `-----BEGIN ${type}-----\n${body}\n-----END ${type}-----\n`;
const certificates = JSON.parse(readFileSync(new URL('certificates.json', import.meta.url), 'utf8'));
const encoding = (type: string): any => ({
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type, format: 'pem' },
});
const rsaKey = generateKeyPairSync('rsa', { modulusLength: 1024, ...encoding('pkcs1') }).privateKey;
const ecKey = generateKeyPairSync('ec', { namedCurve: 'P-256', ...encoding('pkcs8') }).privateKey;
const TLS = {
  empty: ['', ''],
  switched: [pem('PRIVATE KEY'), pem('CERTIFICATE')],
  request: [pem('CERTIFICATE REQUEST'), pem('PRIVATE KEY')],
  'no-key': [certificates.rsa, 'changeme'],
  'two-certificates': [certificates.rsa, certificates.rsa],
  'public-key': [certificates.rsa, pem('PUBLIC KEY')],
  'bad-certificate': [pem('CERTIFICATE'), rsaKey],
  'bad-key': [certificates.rsa, pem('PRIVATE KEY')],
  'other-rsa-key': [certificates.rsa, rsaKey],
  'other-ec-key': [certificates.ec, ecKey],
  'other-type': [certificates.rsa, ecKey],
};

const version = (name: string, rest: object = {}) => ({
  name,
  served: true,
  storage: false,
  schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  ...rest,
});
const crd = (plural: string, kind: string, versions: object[]) =>
  global('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.warnings.example.com`, {
    spec: { group: 'warnings.example.com', scope: 'Namespaced', names: { plural, kind }, versions },
  });
export const GADGETS = crd('gadgets', 'Gadget', [
  version('v1alpha1', { deprecated: true }),
  version('v1beta1', { deprecated: true, deprecationWarning: 'move to v1' }),
  version('v1beta2'),
  version('v1', { storage: true }),
  version('v2', { deprecated: true }),
  version('v3', { served: false }),
]);
const formatted = (...pairs: string[]) =>
  crd('forms', 'Form', [
    version('v1', {
      storage: true,
      schema: {
        openAPIV3Schema: {
          type: 'object',
          properties: Object.fromEntries(
            pairs.map((pair, index) => [`f${index}`, { type: pair.split(' ')[0], format: pair.split(' ')[1] }]),
          ),
        },
      },
    }),
  ]);
const FORMATS = [
  'string date-time',
  'string password',
  'string url',
  'string int32',
  'string k8s-short-name',
  'integer int32',
  'integer uint8',
  'integer byte',
  'number double',
  'number int64',
  'boolean flag',
];
const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a', uid: 'u1' };
const annotated = { metadata: { annotations: { note: 'a' } } };
const slower = { spec: { minReadySeconds: 5 } };

export const CASES: readonly Case[] = [
  { object: pod('clean', {}) },
  { object: pod('labels', { nodeSelector: oldLabels }), change: annotated },
  { object: pod('a.b', {}) },
  { object: pod('x'.repeat(64), {}) },
  {
    object: pod('placement', {
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: OLD_LABELS[4], whenUnsatisfiable: 'DoNotSchedule' }],
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [oldTerm] },
          preferredDuringSchedulingIgnoredDuringExecution: [
            {
              weight: 1,
              preference: {
                matchExpressions: [oldExpression, { key: 'a', operator: 'In', values: ['-a', 'x'.repeat(64)] }],
              },
            },
          ],
        },
        podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: OLD_LABELS[4] }] },
        podAntiAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 1, podAffinityTerm: { topologyKey: 'a' } },
            { weight: 1, podAffinityTerm: { topologyKey: 'a', labelSelector: {} } },
          ],
        },
      },
    }),
  },
  { object: pod('app-armor', {}, appArmor) },
  { object: pod('app-armor-field', { securityContext: { appArmorProfile: { type: 'RuntimeDefault' } } }, appArmor) },
  { object: pod('app-armor-other', { securityContext: { appArmorProfile: { type: 'Unconfined' } } }, appArmor) },
  {
    object: workload('Deployment', 'annotations', {
      template: template(
        { terminationGracePeriodSeconds: -1 },
        {
          ...appArmor,
          'scheduler.alpha.kubernetes.io/critical-pod': '',
          'security.alpha.kubernetes.io/sysctls': '',
          'security.alpha.kubernetes.io/unsafe-sysctls': '',
          'seccomp.security.alpha.kubernetes.io/pod': 'runtime/default',
          'container.seccomp.security.alpha.kubernetes.io/app': 'runtime/default',
          'container.seccomp.security.alpha.kubernetes.io/absent': 'runtime/default',
        },
      ),
    }),
  },
  {
    object: pod('volumes', {
      volumes: [
        ...Object.entries(SOURCES).map(([key, source]) => ({ name: key.toLowerCase(), [key]: source })),
        { name: 'git', gitRepo: { repository: 'a' } },
        { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claim } } },
      ],
    }),
  },
  {
    object: pod('paths', {
      serviceAccountName: 'app',
      volumes: [
        { name: 'a', configMap: { name: 'c', items: items('x', 'x/y', 'xy', 'x/') } },
        { name: 'b', secret: { secretName: 's', items: items('x', 'x') } },
        { name: 'c', downwardAPI: { items: fields('x/y', 'x') } },
        {
          name: 'd',
          projected: {
            sources: [
              {},
              { configMap: { name: 'c', items: items('x') } },
              { secret: { name: 's', items: items('x/y') } },
              { downwardAPI: { items: fields('t/u') } },
              { serviceAccountToken: { path: 't' } },
            ],
          },
        },
      ],
    }),
  },
  {
    object: pod('repeats', {
      hostAliases: [...ADDRESSES, '10.1.2.3'].map((ip) => ({ ip, hostnames: ['a'] })),
      dnsConfig: { nameservers: ADDRESSES.slice(0, 3) },
      imagePullSecrets: [{ name: 'a' }, { name: 'a' }, {}],
      initContainers: [{ ...app, name: 'init', ports: [{ name: 'http', containerPort: 80 }] }],
      containers: [
        {
          ...app,
          resources: {
            requests: { cpu: '100m', memory: '100m' },
            limits: { memory: '1.1Gi', 'ephemeral-storage': '1.5' },
          },
          env: [{ name: 'A', value: 'a' }, { name: 'A', value: '$(A):b' }, { name: 'A', value: '$(A)' }, { name: 'A' }],
          ports: [
            { name: 'http', containerPort: 80 },
            { containerPort: 80, hostPort: 8080 },
            { containerPort: 80, hostPort: 8080, hostIP: '10.0.0.1' },
            { containerPort: 80, hostPort: 8081 },
            { containerPort: 80, protocol: 'UDP' },
            { name: 'b', containerPort: 81, hostIP: '10.0.0.1' },
          ],
        },
      ],
    }),
  },
  { object: workload('Deployment', 'a.b'), change: slower },
  { object: workload('Deployment', 'annotated'), change: annotated },
  { object: workload('DaemonSet', 'a.b'), change: slower },
  { object: workload('DaemonSet', 'agent'), change: { spec: { template: annotated } } },
  { object: workload('ReplicaSet', 'a.b'), change: slower },
  {
    object: workload('StatefulSet', 'db', {
      serviceName: 'db',
      revisionHistoryLimit: -1,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    }),
    change: slower,
  },
  { object: make('v1', 'ReplicationController', 'a.b', { spec: { template: template() } }), change: slower },
  { object: make('v1', 'PodTemplate', 'a.b', { template: template() }), change: { template: annotated } },
  { object: make('batch/v1', 'Job', 'a.b', { spec: jobSpec }), change: { spec: { parallelism: 2 } } },
  { object: make('batch/v1', 'Job', 'huge', { spec: hugeJob }), change: { spec: { suspend: true } } },
  {
    object: make('batch/v1', 'CronJob', 'a.b', { spec: { schedule: '@daily', jobTemplate: { spec: hugeJob } } }),
    change: { spec: { suspend: true } },
  },
  { object: service('hints', {}, { 'service.kubernetes.io/topology-aware-hints': 'auto' }) },
  { object: service('headless', { clusterIP: 'None' }) },
  {
    object: service('sticky', {
      clusterIP: 'None',
      sessionAffinity: 'ClientIP',
      externalIPs: ['10.0.0.1'],
      loadBalancerIP: '10.0.0.1',
    }),
  },
  { object: service('alias', { type: 'ExternalName', externalName: 'a.example', externalIPs: ['10.0.0.1'] }) },
  { object: service('stray-name', { externalName: 'a.example' }) },
  { object: service('close', { trafficDistribution: 'PreferClose' }) },
  { object: service('fixed', { clusterIP: '10.96.0.077' }) },
  {
    object: service('balanced', {
      type: 'LoadBalancer',
      externalIPs: ADDRESSES,
      loadBalancerIP: '010.0.0.1',
      loadBalancerSourceRanges: RANGES,
    }),
  },
  {
    object: service('odd-balancer', {
      type: 'LoadBalancer',
      loadBalancerIP: 'lb.example',
      loadBalancerSourceRanges: [' 10.0.0.0/8'],
    }),
  },
  {
    object: make('v1', 'Endpoints', 'web', {
      subsets: [
        { addresses: ADDRESSES.map((ip) => ({ ip })), notReadyAddresses: [{ ip: '010.0.0.9' }], ports: [{ port: 80 }] },
      ],
    }),
  },
  {
    object: make('v1', 'Endpoints', 'managed', {
      metadata: { labels: { 'endpoints.kubernetes.io/managed-by': 'endpoint-controller' } },
      subsets: [{ addresses: [{ ip: '010.0.0.9' }], ports: [{ port: 80 }] }],
    }),
  },
  {
    object: make('discovery.k8s.io/v1', 'EndpointSlice', 'names', {
      addressType: 'FQDN',
      endpoints: [{ addresses: ['a.example.com'] }],
    }),
  },
  {
    object: make('discovery.k8s.io/v1', 'EndpointSlice', 'numbers', {
      addressType: 'IPv4',
      endpoints: [{ addresses: ['010.0.0.9'] }],
    }),
  },
  {
    object: make('networking.k8s.io/v1', 'NetworkPolicy', 'ranges', {
      spec: {
        podSelector: {},
        ingress: [{ from: RANGES.map((cidr) => ({ ipBlock: { cidr } })) }],
        egress: [{ to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.1.2.3/16'] } }] }],
      },
    }),
  },
  ...[undefined, 'nginx'].map((ingressClassName) => ({
    object: make('networking.k8s.io/v1', 'Ingress', `class-${ingressClassName}`, {
      metadata: { annotations: { 'kubernetes.io/ingress.class': 'nginx' } },
      spec: { ingressClassName, defaultBackend: { service: { name: 'a', port: { number: 80 } } } },
    }),
  })),
  {
    object: make('v1', 'PersistentVolumeClaim', 'data', { metadata: { annotations: oldLabels }, spec: claim }),
  },
  ...Object.entries(SOURCES).map(([key, source]) => ({ object: volume(key.toLowerCase(), { [key]: source }) })),
  {
    object: volume(
      'recycled',
      {
        capacity: { storage: '100m' },
        nfs: { server: 'a', path: '/data' },
        persistentVolumeReclaimPolicy: 'Recycle',
        nodeAffinity: { required: { nodeSelectorTerms: [oldTerm] } },
      },
      oldLabels,
    ),
  },
  {
    object: global('storage.k8s.io/v1', 'StorageClass', 'zonal', {
      provisioner: 'example.com/disk',
      allowedTopologies: [{ matchLabelExpressions: [{ key: OLD_LABELS[4], values: ['a'] }] }],
    }),
  },
  {
    object: make('storage.k8s.io/v1', 'CSIStorageCapacity', 'room', {
      storageClassName: 'zonal',
      nodeTopology: { matchLabels: oldOs.nodeSelector, ...oldTerm },
    }),
  },
  { object: global('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'a', scheduling: oldOs }) },
  {
    object: global('v1', 'Node', 'old', {
      metadata: { labels: oldLabels },
      spec: { externalID: 'a', podCIDRs: ['10.1.2.3/16'] },
    }),
  },
  ...Object.entries(TLS).map(([name, [certificate, key]]) => ({
    object: make('v1', 'Secret', name, {
      type: 'kubernetes.io/tls',
      data: { 'tls.crt': btoa(certificate), 'tls.key': btoa(key) },
    }),
  })),
  ...[true, false].map((atOnce) => {
    const mountable = { metadata: { annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } } };
    return { object: make('v1', 'ServiceAccount', `at-once-${atOnce}`, atOnce ? mountable : {}), change: mountable };
  }),
  {
    object: make('v1', 'ResourceQuota', 'upside-down', {
      spec: {
        hard: {
          'requests.cpu': '2',
          'limits.cpu': '1',
          memory: '2Gi',
          'limits.memory': '1Gi',
          'requests.ephemeral-storage': '2',
          'limits.ephemeral-storage': '1',
        },
      },
    }),
  },
  { object: make('v1', 'ConfigMap', 'owned', { metadata: { ownerReferences: [owner, owner] } }) },
  {
    object: global('flowcontrol.apiserver.k8s.io/v1beta3', 'PriorityLevelConfiguration', 'old', {
      spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } },
    }),
  },
  ...['v1alpha1', 'v1beta1', 'v1beta2', 'v2'].map((name) => ({
    object: make(`warnings.example.com/${name}`, 'Gadget', name),
  })),
  {
    object: make('warnings.example.com/v1', 'Gadget', 'finalized', {
      metadata: { finalizers: ['cleanup', 'cleanup.example.com', 'example.com/cleanup', 'kubernetes', 'orphan'] },
    }),
    change: { metadata: { finalizers: ['cleanup', 'later'] } },
  },
  { object: formatted(...FORMATS), change: { spec: formatted(...FORMATS, 'string colour').spec } },
];

export const nameOf = ({ object }: Case): string => `${object.kind} ${object.metadata.name.slice(0, 24)}`;
