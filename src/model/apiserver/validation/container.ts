import { ONE } from '../../object/quantity.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import { amountOf } from '../decode/scalars.ts';
import { isHugePages } from '../defaults/pod-resources.ts';
import { notEmpty } from './empty.ts';
import {
  ANNOTATION_KEY,
  DATA_KEY,
  DNS_LABEL,
  DNS_NAME,
  ENV_NAME,
  HEADER_NAME,
  INNER_PATH,
  NO_BACKSTEPS,
  PORT_NAME,
  QUALIFIED_NAME,
  STRICT_ENV_NAME,
  TRIMMED,
  growing,
} from './formats.ts';
import {
  type GroupRules,
  type Rule,
  atMostOne,
  between,
  enabled,
  entries,
  exactlyOne,
  forbidden,
  has,
  invalid,
  is,
  maxItems,
  named,
  needing,
  not,
  notNegative,
  oneOf,
  only,
  port,
  relaxedBy,
  required,
  text,
  unique,
  when,
} from './rules.ts';

export const RESOURCE_NAME = growing(
  /^(?:cpu|memory|ephemeral-storage)$|^hugepages-|^(?!requests\.).*\/|kubernetes\.io\//,
  'cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain',
  QUALIFIED_NAME,
);
const POD_FIELD = growing(
  /^(?:metadata\.(?:name|namespace|uid|(?:labels|annotations)(?:\['.+'\])?)|spec\.(?:nodeName|host|serviceAccountName)|status\.(?:hostIPs?|podIPs?))$/,
  'a field that the downward API offers, such as metadata.name or status.podIP',
);
const CONTAINER_RESOURCE = growing(
  /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.*)$/,
  'such as limits.cpu or requests.memory',
);

/** The resources that are objects or devices, of which there is no fraction. A device's domain has room for `requests.`. */
const COUNTED =
  /^(?:pods|services(?:\.nodeports|\.loadbalancers)?|secrets|configmaps|persistentvolumeclaims|replicationcontrollers|resourcequotas)$|^(?!requests\.|.*kubernetes\.io\/)[^/]{1,244}\//;

/** No amount in a list of resources is below zero, or a part of something whole. */
export function amounts(key: string): Rule {
  return needing<Rule>([key], (struct, { fault }) => {
    const list = mapAt(struct, key);
    for (const name in list) {
      const amount = list[name];
      if (stringAt(amount).startsWith('-')) fault('INVALID_VALUE', [key, name], 'cannot be negative');
      else if (COUNTED.test(name) && (amountOf(amount) ?? 0n) % ONE)
        fault('INVALID_VALUE', [key, name], 'must be a whole number');
    }
  });
}

/** Whether a request for a resource must equal its limit. */
export const isExact = (name: string): boolean =>
  isHugePages(name) || (name.includes('/') && !name.includes('kubernetes.io/'));

const withinLimits: Rule = (resources, { fault }) => {
  const requests = mapAt(resources, 'requests');
  for (const name in requests) {
    const request = requests[name];
    const limit = at(resources, 'limits', name);
    if (limit === request || (limit === undefined && (name === 'cpu' || name === 'memory'))) continue;
    const wanted = amountOf(request) ?? 0n;
    const most = amountOf(limit);
    if (isExact(name) && wanted !== most) fault('INVALID_VALUE', ['requests', name], 'must have an equal limit');
    else if (most !== undefined && wanted > most)
      fault('INVALID_VALUE', ['requests', name], 'cannot be above its limit');
  }
};

/** Huge pages among the `limits` at a dotted path, which the `requests` beside them must equal. */
export function hugePages(limits: string, requests = limits): Rule {
  const [path, other] = [limits.split('.'), requests.split('.')];
  const holder = path.slice(0, 1);
  return needing<Rule>(holder, (struct, { fault }) => {
    const names = Object.keys(mapAt(struct, ...path)).concat(Object.keys(mapAt(struct, ...other)));
    if (!names.some(isHugePages)) return;
    if (!names.includes('cpu') && !names.includes('memory'))
      fault('REQUIRED', holder, 'must have cpu or memory beside huge pages');
    for (const [name, amount] of Object.entries(mapAt(struct, ...path))) {
      if (!isHugePages(name)) continue;
      const page = amountOf(name.slice('hugepages-'.length));
      const isSize = !!page && page % ONE === 0n;
      if (isSize && (amountOf(amount) ?? 0n) % page === 0n) continue;
      const message = isSize ? 'must be a whole number of pages' : 'must name a size of pages, as hugepages-2Mi does';
      fault('INVALID_VALUE', [...path, name], message, { value: 'a part of a huge page' });
    }
  });
}

export const HUGE_PAGES = hugePages('resources.limits', 'resources.requests');

/** A container uses either a whole claim or some of its requests. */
const claimsOverlap: Rule = (resources, { fault }) => {
  const claims = listAt(resources, 'claims');
  const whole = new Set(claims.filter((one) => !at(one, 'request')).map((one) => at(one, 'name')));
  for (const [index, claim] of claims.entries()) {
    if (at(claim, 'request') && whole.has(at(claim, 'name')))
      fault('DUPLICATE_KEY', ['claims', index, 'name'], 'is also listed without a request');
  }
};

function hasBadKey({ fieldPath }: JsonMap): boolean {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(stringAt(fieldPath)) ?? [];
  return !!map && !(map === 'labels' ? QUALIFIED_NAME : ANNOTATION_KEY).test(key);
}

const divisor: Rule = (selector, { fault }) => {
  const [units, wanted] = stringAt(selector, 'resource').endsWith('.cpu')
    ? [/^(?:0|1m?)$/, '1 or 1m for cpu']
    : [/^(?:0|1(?:[kMGTPE]|[KMGTPE]i)?)$/, 'one unit, such as 1, 1k or 1Mi'];
  if (!units.test(stringAt(selector, 'divisor') || '0')) fault('INVALID_VALUE', ['divisor'], `must be ${wanted}`);
};

const escalates = (context: JsonMap): boolean =>
  context['privileged'] === true || listAt(context, 'capabilities', 'add').includes('CAP_SYS_ADMIN');

const PROFILE = [
  required('type'),
  when(
    is('type', 'Localhost'),
    invalid(
      'localhostProfile',
      'is required when the type is Localhost',
      (one) => one['localhostProfile'] === undefined,
    ),
  ),
  when(
    not(is('type', 'Localhost')),
    forbidden('localhostProfile', 'unless the type is Localhost'),
    ...notEmpty('localhostProfile'),
  ),
];
const KEY_SELECTOR = [named('name', DNS_NAME), named('key', DATA_KEY)];

const envName = (field: string): Rule =>
  relaxedBy('RelaxedEnvironmentVariableValidation', field, STRICT_ENV_NAME, ENV_NAME);
const isSidecar = is('restartPolicy', 'Always');
const restartsAll = is('action', 'RestartAllContainers');

// The server checks these names as if a suffix were still to come.
const ENV_SOURCE = [named('name', { ...DNS_NAME, test: (name) => DNS_NAME.test(name.replace(/-$/, 'a')) })];
export const ID_RANGE = [0, 2 ** 31 - 1] as const;

export const CONTAINER_RULES: GroupRules = {
  Container: [
    named('name', DNS_LABEL),
    required('image'),
    HUGE_PAGES,
    unique('ports', 'name'),
    unique('volumeMounts', 'mountPath'),
    unique('volumeDevices', 'devicePath'),
    unique('volumeDevices', 'name'),
    unique('resizePolicy', 'resourceName'),
    when(enabled('RestartPolicyInAnyContainer'), oneOf('restartPolicy', 'Always', 'OnFailure', 'Never')),
    when(has('restartPolicyRules'), required('restartPolicy'), maxItems('restartPolicyRules', 20)),
    between('livenessProbe.successThreshold', 1, 1),
    between('startupProbe.successThreshold', 1, 1),
    forbidden('readinessProbe.terminationGracePeriodSeconds', 'in a readiness probe'),
    when(
      (_container, { path, gates }) => path.at(-2) === 'containers' && !gates.RestartPolicyInAnyContainer,
      forbidden('restartPolicy', 'outside an init container'),
    ),
    when(
      (_container, { path }) => path.at(-2) === 'initContainers',
      when(not(enabled('RestartPolicyInAnyContainer')), only('restartPolicy', 'Always')),
      when(
        (container, scope) => isSidecar(container, scope) && !scope.gates.RestartAllContainersOnContainerExits,
        forbidden('restartPolicyRules', 'in an init container with restartPolicy Always'),
      ),
      when(
        not(isSidecar),
        invalid(
          'resizePolicy',
          'cannot hold RestartContainer in an init container without restartPolicy Always',
          (container, { gates }) =>
            gates.InitContainerResizePolicyValidation &&
            listAt(container, 'resizePolicy').some((one) => at(one, 'restartPolicy') === 'RestartContainer'),
        ),
        ...['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'].map((key) =>
          forbidden(key, 'in an init container without restartPolicy Always'),
        ),
      ),
    ),
  ],
  ContainerPort: [port('containerPort'), between('hostPort', 1, 65_535), text('name', PORT_NAME)],
  ContainerResizePolicy: [
    required('resourceName', 'restartPolicy'),
    oneOf('resourceName', 'cpu', 'memory'),
    oneOf('restartPolicy', 'NotRequired', 'RestartContainer'),
  ],
  ContainerRestartRule: [
    required('action', 'exitCodes'),
    when(
      (rule, scope) => !restartsAll(rule, scope) || !scope.gates.RestartAllContainersOnContainerExits,
      oneOf('action', 'Restart'),
    ),
  ],
  ContainerRestartRuleOnExitCodes: [required('operator'), oneOf('operator', 'In', 'NotIn'), maxItems('values', 255)],
  FileKeySelector: [named('key', ENV_NAME), named('volumeName', DNS_LABEL), named('path', NO_BACKSTEPS)],
  EnvVar: [required('name'), envName('name'), atMostOne('value', 'valueFrom')],
  EnvVarSource: [
    exactlyOne('fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef', 'fileKeyRef'),
    invalid('fieldRef.fieldPath', 'must name one label or annotation', (one) =>
      /^metadata\.(labels|annotations)$/.test(stringAt(one, 'fieldRef', 'fieldPath')),
    ),
  ],
  EnvFromSource: [exactlyOne('configMapRef', 'secretRef'), envName('prefix')],
  ConfigMapEnvSource: ENV_SOURCE,
  SecretEnvSource: ENV_SOURCE,
  ConfigMapKeySelector: KEY_SELECTOR,
  SecretKeySelector: KEY_SELECTOR,
  ObjectFieldSelector: [
    named('fieldPath', POD_FIELD),
    only('apiVersion', 'v1'),
    invalid('fieldPath', 'must have a valid key between its brackets', hasBadKey),
  ],
  ResourceFieldSelector: [named('resource', CONTAINER_RESOURCE), divisor],
  ResourceRequirements: [
    ...['limits', 'requests'].flatMap((key) => [entries(key, RESOURCE_NAME), amounts(key)]),
    needing(['requests'], withinLimits),
    unique('claims', 'name', 'request'),
    needing(['claims'], claimsOverlap),
  ],
  ResourceClaim: [required('name'), text('request', DNS_LABEL)],
  Probe: [
    exactlyOne('exec', 'httpGet', 'tcpSocket', 'grpc'),
    notNegative('initialDelaySeconds', 'timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold'),
    between('terminationGracePeriodSeconds', 1),
  ],
  LifecycleHandler: [exactlyOne('exec', 'httpGet', 'tcpSocket', 'sleep')],
  ExecAction: [required('command')],
  HTTPGetAction: [port('port')],
  HTTPHeader: [named('name', HEADER_NAME)],
  TCPSocketAction: [port('port')],
  GRPCAction: [port('port')],
  SleepAction: [
    notNegative('seconds'),
    invalid(
      'seconds',
      'must be at least 1',
      (sleep, { gates }) => !gates.PodLifecycleSleepActionAllowZero && sleep['seconds'] === 0,
    ),
  ],
  VolumeMount: [
    required('name', 'mountPath'),
    text('subPath', INNER_PATH),
    text('subPathExpr', INNER_PATH),
    atMostOne('subPath', 'subPathExpr'),
    oneOf('recursiveReadOnly', 'Disabled', 'IfPossible', 'Enabled'),
    invalid(
      'recursiveReadOnly',
      'needs readOnly',
      (mount) => (mount['recursiveReadOnly'] ?? 'Disabled') !== 'Disabled' && !mount['readOnly'],
    ),
    when(is('recursiveReadOnly', 'IfPossible', 'Enabled'), only('mountPropagation', 'None')),
  ],
  VolumeDevice: [required('name'), named('devicePath', NO_BACKSTEPS)],
  SecurityContext: [
    between('runAsUser', ...ID_RANGE),
    between('runAsGroup', ...ID_RANGE),
    invalid(
      'allowPrivilegeEscalation',
      'cannot be false for a privileged container, or one with CAP_SYS_ADMIN',
      (one) => one['allowPrivilegeEscalation'] === false && escalates(one),
    ),
  ],
  SeccompProfile: [...PROFILE, text('localhostProfile', INNER_PATH)],
  AppArmorProfile: [
    ...PROFILE,
    when(is('type', 'Localhost'), invalid('localhostProfile', 'cannot be empty', is('localhostProfile', ''))),
    text('localhostProfile', TRIMMED),
  ],
};
