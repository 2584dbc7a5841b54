import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import { amountOf } from '../decode/scalars.ts';
import { containersNeed, isHugePages } from '../defaults/pod-resources.ts';
import { HUGE_PAGES, ID_RANGE, RESOURCE_NAME, amounts, hugePages } from './container.ts';
import { notEmpty } from './empty.ts';
import {
  type Format,
  DNS_LABEL,
  DNS_NAME,
  IP,
  QUALIFIED_NAME,
  RELAXED_SEARCH_DOMAIN,
  SEARCH_DOMAIN,
  TRIMMED,
  format,
  growing,
} from './formats.ts';
import { labels } from './metadata.ts';
import { PLATFORM_RULES, WINDOWS_ACCOUNT_RULES, podAnnotations } from './pod-platform.ts';
import {
  type ContainerRule,
  type GroupRules,
  type Rule,
  type Scope,
  between,
  enabled,
  entries,
  exactlyOne,
  forbidden,
  has,
  inContainers,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  needing,
  not,
  oneOf,
  relaxedBy,
  required,
  text,
  unambiguous,
  unique,
  when,
  within,
} from './rules.ts';

const namesIn = (list: readonly Json[]): string[] => list.map((item) => stringAt(item, 'name'));
const isPod = within('Pod');

const distinctNames: Rule = (spec, { fault }) => {
  const seen = new Set<Json | undefined>();
  CONTAINER_LISTS.forEach((key) =>
    listAt(spec, key).forEach((container, index) => {
      const name = at(container, 'name');
      if (seen.has(name)) fault('DUPLICATE_KEY', [key, index, 'name'], 'is the name of another container');
      seen.add(name);
    }),
  );
};

function namesVolumes(key: string): ContainerRule {
  return (container, path, spec, { outline, fault }) => {
    const volumes = new Set(namesIn(listAt(spec, 'volumes')).concat(outline.claimNames));
    namesIn(listAt(container, key)).forEach((name, index) => {
      if (name && !volumes.has(name)) fault('NOT_FOUND', [...path, key, index, 'name'], 'names no volume of the pod');
    });
  };
}

const namesClaims: ContainerRule = (container, path, spec, { fault }) =>
  namesIn(listAt(container, 'resources', 'claims')).forEach((name, index) => {
    if (name && !namesIn(listAt(spec, 'resourceClaims')).includes(name))
      fault('NOT_FOUND', [...path, 'resources', 'claims', index, 'name'], 'names no resource claim of the pod');
  });

const blockDevices: ContainerRule = (container, path, spec, { outline, fault }) => {
  for (const [index, device] of listAt(container, 'volumeDevices').entries()) {
    const { name, devicePath } = mapAt(device);
    const volume = listAt(spec, 'volumes').find((one) => at(one, 'name') === name);
    const isClaim =
      at(volume, 'persistentVolumeClaim') || at(volume, 'ephemeral') || outline.claimNames.includes(stringAt(name));
    const place = [...path, 'volumeDevices', index];
    if (volume && !isClaim) fault('INVALID_VALUE', [...place, 'name'], 'must name a claim or an ephemeral volume');
    if (
      listAt(container, 'volumeMounts').some((one) => at(one, 'name') === name || at(one, 'mountPath') === devicePath)
    )
      fault('INVALID_VALUE', place, 'cannot have the name or the path of a volume mount');
  }
};

/** A live pod that has one such device lets an update have any, so they all count as one. */
const devicesNeedHostUsers: ContainerRule = (_container, path, spec, { gates, fault }) => {
  if (spec['hostUsers'] === false && gates.UserNamespacesVolumeDevicesValidation)
    fault('FORBIDDEN_FIELD', [...path, 'volumeDevices'], 'cannot be set when hostUsers is false', {
      value: 'a device in a user namespace',
    });
};

/** An ephemeral volume's claim is named after the Pod and the volume. */
const ephemeralClaimNames: Rule = (pod, { fault }) => {
  const [name, volumes] = [stringAt(pod, 'metadata', 'name'), listAt(pod, 'spec', 'volumes')];
  if (!name) return;
  const claims = volumes.map((volume) => at(volume, 'ephemeral') && `${name}-${stringAt(volume, 'name')}`);
  for (const [index, volume] of volumes.entries()) {
    const [path, used] = [['spec', 'volumes', index], at(volume, 'persistentVolumeClaim', 'claimName')];
    if (stringAt(claims[index]).length > 253)
      fault('TOO_LONG', [...path, 'name'], "must have at most 253 characters with the Pod's name and '-' before it");
    if (used && claims.includes(stringAt(used)))
      fault('INVALID_VALUE', [...path, 'persistentVolumeClaim', 'claimName'], 'is the claim of an ephemeral volume');
  }
};

const unmaskedProc: ContainerRule = (container, path, spec, { fault }) => {
  if (at(container, 'securityContext', 'procMount') === 'Unmasked' && spec['hostUsers'] !== false)
    fault('INVALID_VALUE', [...path, 'securityContext', 'procMount'], 'can be Unmasked only when hostUsers is false');
};

const resizesWithoutRestart: ContainerRule = (container, path, spec, { fault }) => {
  const index = listAt(container, 'resizePolicy').findIndex((one) => at(one, 'restartPolicy') === 'RestartContainer');
  if (index >= 0 && spec['restartPolicy'] === 'Never')
    fault(
      'INVALID_VALUE',
      [...path, 'resizePolicy', index, 'restartPolicy'],
      "must be NotRequired when the pod's restartPolicy is Never",
    );
};

const bidirectionalMounts: ContainerRule = (container, path, _spec, { fault }) => {
  const index = listAt(container, 'volumeMounts').findIndex((one) => at(one, 'mountPropagation') === 'Bidirectional');
  if (index < 0 || at(container, 'securityContext', 'privileged')) return;
  const place = [...path, 'volumeMounts', index, 'mountPropagation'];
  fault('INVALID_VALUE', place, 'can be Bidirectional only in a privileged container');
};

/** Init containers run one at a time, so each has the host's ports to itself. */
function hostPorts(spec: JsonMap, scope: Scope): void {
  CONTAINER_LISTS.forEach((key) => {
    const taken = new Set<string>();
    listAt(spec, key).forEach((container, index) => {
      if (key !== 'containers') taken.clear();
      listAt(container, 'ports').forEach((port, place) => {
        if (!at(port, 'hostPort')) return;
        const { hostPort, hostIP, protocol, containerPort } = mapAt(port);
        const [id, path] = [JSON.stringify([hostPort, hostIP, protocol]), [key, index, 'ports', place, 'hostPort']];
        if (taken.has(id)) scope.fault('DUPLICATE_KEY', path, 'is taken by another port of the pod');
        if (key === 'containers' && spec['hostNetwork'] && hostPort !== containerPort)
          scope.fault('INVALID_VALUE', path, 'must equal containerPort on the host network');
        taken.add(id);
      });
    });
  });
}

const coversContainers: Rule = (spec, { fault }) => {
  for (const [name, request] of Object.entries(mapAt(spec, 'resources', 'requests'))) {
    if ((containersNeed(spec, 'requests', name)?.nanos ?? 0n) <= (amountOf(request) ?? 0n)) continue;
    fault('INVALID_VALUE', ['resources', 'requests', name], 'cannot be below what the containers request together');
  }
};

const capsContainers: Rule = (spec, { fault }) => {
  for (const [name, limit] of Object.entries(mapAt(spec, 'resources', 'limits'))) {
    const most = amountOf(limit) ?? 0n;
    // An init container's own limit may be higher.
    for (const [index, container] of listAt(spec, 'containers').entries()) {
      if ((amountOf(at(container, 'resources', 'limits', name)) ?? most) > most)
        fault('INVALID_VALUE', ['containers', index, 'resources', 'limits', name], "cannot be above the pod's limit");
    }
    if (isHugePages(name) && (containersNeed(spec, 'limits', name)?.nanos ?? most) > most)
      fault('INVALID_VALUE', ['resources', 'limits', name], "cannot be below the containers' limits together");
  }
};

const sleepsWithinGrace: ContainerRule = (container, path, spec, { fault }) => {
  const grace = Number(spec['terminationGracePeriodSeconds']);
  for (const hook of Object.keys(mapAt(container, 'lifecycle'))) {
    const keys = ['lifecycle', hook, 'sleep', 'seconds'];
    if (Number(at(container, ...keys)) > grace)
      fault('INVALID_VALUE', [...path, ...keys], "cannot be above the pod's terminationGracePeriodSeconds");
  }
};

const imagesTrimmed: ContainerRule = (container, path, _spec, { fault }) => {
  if (!TRIMMED.test(stringAt(container, 'image')))
    fault('INVALID_VALUE', [...path, 'image'], `must be ${TRIMMED.wanted}`);
};

const envFilesInEmptyDirs: ContainerRule = (container, path, spec, { fault }) => {
  listAt(container, 'env').forEach((variable, index) => {
    const name = at(variable, 'valueFrom', 'fileKeyRef', 'volumeName');
    if (name && !listAt(spec, 'volumes').some((volume) => at(volume, 'name') === name && at(volume, 'emptyDir')))
      fault(
        'NOT_FOUND',
        [...path, 'env', index, 'valueFrom', 'fileKeyRef', 'volumeName'],
        'names no emptyDir volume of the pod',
      );
  });
};

const stopSignalsFitSystem: ContainerRule = (container, path, spec, { fault }) => {
  const system = at(spec, 'os', 'name');
  const signal = at(container, 'lifecycle', 'stopSignal');
  if (!signal) return;
  if (!system)
    fault('FORBIDDEN_FIELD', [...path, 'lifecycle', 'stopSignal'], "cannot be set without the pod's os.name");
  else if (system === 'windows' && signal !== 'SIGKILL' && signal !== 'SIGTERM')
    fault('INVALID_VALUE', [...path, 'lifecycle', 'stopSignal'], 'must be SIGKILL or SIGTERM on Windows');
};

const POD_RESOURCE = growing(/^(?:cpu$|memory$|hugepages-)/, 'cpu, memory or a size of huge pages');
const podResourceNames: Rule = (spec, scope) => {
  const fault: Scope['fault'] = (code, below, ...rest) => scope.fault(code, ['resources', ...below], ...rest);
  for (const side of ['limits', 'requests']) entries(side, POD_RESOURCE)(mapAt(spec, 'resources'), { ...scope, fault });
};

const HOSTNAME: Format = {
  test: (name) => name.length <= 64 && DNS_NAME.test(name),
  wanted: 'a lower-case host name of at most 64 characters',
};
const SYSCTL = format(
  /^[a-z\d](?:[-_a-z\d]*[a-z\d])?(?:[./][a-z\d](?:[-_a-z\d]*[a-z\d])?)*$/,
  253,
  'the name of a kernel parameter, such as net.core.somaxconn',
);

export const POD_RULES: GroupRules = {
  Pod: [podAnnotations, ephemeralClaimNames],
  PodTemplateSpec: [podAnnotations],
  PodSpec: [
    required('containers'),
    unique('volumes', 'name'),
    unique('resourceClaims', 'name'),
    unique('schedulingGates', 'name'),
    unique('topologySpreadConstraints', 'topologyKey', 'whenUnsatisfiable'),
    ...PLATFORM_RULES,
    distinctNames,
    inContainers(
      ['volumeMounts', namesVolumes('volumeMounts')],
      ['volumeDevices', namesVolumes('volumeDevices')],
      ['resources', namesClaims],
      ['volumeDevices', blockDevices],
      ['volumeDevices', devicesNeedHostUsers],
      ['securityContext', unmaskedProc],
      ['volumeMounts', bidirectionalMounts],
      ['lifecycle', sleepsWithinGrace],
      ['env', envFilesInEmptyDirs],
      ['lifecycle', stopSignalsFitSystem],
      ['resizePolicy', resizesWithoutRestart],
    ),
    hostPorts,
    needing(['resources'], podResourceNames),
    needing(['resources'], coversContainers),
    needing(['resources'], capsContainers),
    HUGE_PAGES,
    labels('nodeSelector'),
    hugePages('overhead'),
    amounts('overhead'),
    entries('overhead', RESOURCE_NAME),
    ...notEmpty('runtimeClassName'),
    forbidden('resources.claims', 'for a whole pod'),
    ...['serviceAccountName', 'nodeName', 'priorityClassName', 'runtimeClassName'].map((key) => text(key, DNS_NAME)),
    // A StatefulSet's controller replaces both.
    when(not(within('StatefulSet')), ...['hostname', 'subdomain'].map((key) => text(key, DNS_LABEL))),
    between('activeDeadlineSeconds', 1, 2 ** 31 - 1),
    when(is('dnsPolicy', 'None'), required('dnsConfig.nameservers')),
    invalid(
      'shareProcessNamespace',
      'cannot be true beside hostPID',
      (spec) => spec['shareProcessNamespace'] && spec['hostPID'],
    ),
    invalid(
      'hostUsers',
      "cannot be false in a pod that shares the host's network, PIDs or IPC",
      (spec, { gates }) =>
        spec['hostUsers'] === false &&
        ((spec['hostNetwork'] && !gates.UserNamespacesHostNetworkSupport) || spec['hostPID'] || spec['hostIPC']),
    ),
    when(
      has('hostnameOverride'),
      text('hostnameOverride', HOSTNAME),
      invalid(
        'hostnameOverride',
        'cannot be set beside hostNetwork or setHostnameAsFQDN',
        (spec) => spec['hostNetwork'] || spec['setHostnameAsFQDN'],
      ),
    ),
    when(
      isPod,
      inContainers(['image', imagesTrimmed]),
      when(
        isNew,
        forbidden('ephemeralContainers', 'in a new Pod'),
        when(has('schedulingGates'), forbidden('nodeName', 'beside scheduling gates')),
      ),
    ),
    when(not(isPod), forbidden('ephemeralContainers', 'in a template')),
  ],
  WindowsSecurityContextOptions: WINDOWS_ACCOUNT_RULES,
  PodSecurityContext: ['runAsUser', 'runAsGroup', 'fsGroup', 'supplementalGroups']
    .map((key) => between(key, ...ID_RANGE))
    .concat(
      unique('sysctls', 'name'),
      notEmpty('seLinuxChangePolicy'),
      when(enabled('SELinuxMount'), oneOf('seLinuxChangePolicy', 'Recursive', 'MountOption')),
      when(not(enabled('SELinuxMount')), oneOf('seLinuxChangePolicy', 'Recursive')),
    ),
  Sysctl: [named('name', SYSCTL)],
  PodOS: [required('name'), oneOf('name', 'linux', 'windows')],
  PodDNSConfig: [
    text('nameservers', IP),
    unambiguous('nameservers'),
    maxItems('nameservers', 3),
    maxItems('searches', 32),
    invalid(
      'searches',
      'can have at most 2048 characters, with a space between two items',
      (config) =>
        listAt(config, 'searches')
          .map((one) => stringAt(one))
          .join(' ').length > 2048,
    ),
    relaxedBy('RelaxedDNSSearchValidation', 'searches', SEARCH_DOMAIN, RELAXED_SEARCH_DOMAIN),
  ],
  PodDNSConfigOption: [required('name')],
  HostAlias: [named('ip', IP), unambiguous('ip'), text('hostnames', DNS_NAME)],
  PodReadinessGate: [named('conditionType', QUALIFIED_NAME)],
  PodSchedulingGate: [named('name', QUALIFIED_NAME)],
  PodResourceClaim: [
    named('name', DNS_LABEL),
    text('resourceClaimName', DNS_NAME),
    text('resourceClaimTemplateName', DNS_NAME),
    ...notEmpty('resourceClaimName', 'resourceClaimTemplateName'),
    when(enabled('PodResourceClaimNameValidation'), exactlyOne('resourceClaimName', 'resourceClaimTemplateName')),
  ],
};
