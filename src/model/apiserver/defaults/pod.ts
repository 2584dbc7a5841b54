import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt, withAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { type GroupDefaults, always, fill, fillUnder, ownFieldsOnly } from './fill.ts';
import { withPodRequests } from './pod-resources.ts';
import { rounding } from './resources.ts';

const NAME_PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const HOST_PART = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const IMAGE = new RegExp(
  `^(?:(?:${HOST_PART}(?:\\.${HOST_PART})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?/)?${NAME_PART}(?:/${NAME_PART})*` +
    '(?::(\\w[\\w.-]{0,127}))?(@(?:sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}))?$',
);

/** `Always` for the tag `latest`, stated or implied. An image name that cannot be parsed has no tag. */
function pullPolicy(image: string): string {
  const [valid, tag, digest] = (image.length < 600 && IMAGE.exec(image)) || [];
  return valid && (tag === 'latest' || (!tag && !digest)) ? 'Always' : 'IfNotPresent';
}

function container(sent: JsonMap): JsonMap {
  return fill(sent, {
    imagePullPolicy: sent['imagePullPolicy'] ?? pullPolicy(stringAt(sent, 'image')),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  });
}

const roundOverhead = rounding('overhead');

function podSpec(sent: JsonMap): JsonMap {
  const spec = fill(roundOverhead(sent), {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  });
  // `serviceAccount` is the old name of `serviceAccountName`. The server stores one value and writes both.
  const account = spec['serviceAccountName'] ?? spec['serviceAccount'];
  return withAt(withAt(spec, ['serviceAccountName'], account), ['serviceAccount'], account);
}

/** These apply to a Pod, and not to a template of one. */
function pod(sent: JsonMap, gates: Gates): JsonMap {
  const spec = fill(mapAt(sent, 'spec'), { enableServiceLinks: true });
  const hostPort = (port: Json): Json => (isMap(port) ? fill(port, { hostPort: port['containerPort'] ?? 0 }) : port);
  const running = (stated: JsonMap): JsonMap => {
    const one = gates.H2CContainerProbe ? withHttpProtocols(stated) : stated;
    const limits = at(one, 'resources', 'limits');
    const sized = isMap(limits) ? { ...one, resources: fillUnder(mapAt(one, 'resources'), 'requests', limits) } : one;
    return spec['hostNetwork'] && one['ports'] ? { ...sized, ports: listAt(one, 'ports').map(hostPort) } : sized;
  };
  const lists = CONTAINER_LISTS.filter((key) => spec[key]);
  const containers = Object.fromEntries(lists.map((key) => [key, listAt(spec, key).filter(isMap).map(running)]));
  const grace = Number(spec['terminationGracePeriodSeconds']) < 0 && { terminationGracePeriodSeconds: 1 };
  const filled = { ...spec, ...containers, ...grace };
  // With the fix, a pod's own resources get their defaults later, once admission has added its containers.
  const defaultsResources = gates.PodLevelResources && !gates.PodLevelResourcesFixDefaulting;
  return { ...sent, spec: defaultsResources ? withPodRequests(filled) : filled };
}

/** A container with a protocol for each of its HTTP probes and hooks. */
function withHttpProtocols(container: JsonMap): JsonMap {
  const handlers = [
    ['livenessProbe'],
    ['readinessProbe'],
    ['startupProbe'],
    ['lifecycle', 'postStart'],
    ['lifecycle', 'preStop'],
  ];
  return handlers.reduce((result, path) => {
    const action = at(result, ...path, 'httpGet');
    return isMap(action) ? withAt(result, [...path, 'httpGet'], fill(action, { protocol: 'HTTP1' })) : result;
  }, container);
}

const fileMode = always({ defaultMode: 0o644 });

export const podDefaults = (gates: Gates): GroupDefaults => ({
  Pod: (sent) => pod(sent, gates),
  PodSpec: ownFieldsOnly(podSpec),
  PodStatus: (status) => {
    const addresses = listAt(status, 'podIPs');
    const ip = status['podIP'] ?? at(addresses[0], 'ip');
    return ip ? { ...status, podIP: ip, podIPs: ip === at(addresses[0], 'ip') ? addresses : [{ ip }] } : status;
  },
  ContainerStatus: rounding('allocatedResources'),
  Container: ownFieldsOnly(container),
  EphemeralContainer: container,
  ResourceRequirements: rounding('limits', 'requests'),
  Probe: always({ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 }),
  HTTPGetAction: always({ path: '/', scheme: 'HTTP' }),
  ObjectFieldSelector: always({ apiVersion: 'v1' }),
  Volume: (volume) => (Object.keys(volume).length > 1 ? volume : { ...volume, emptyDir: {} }),
  ...(gates.ImageVolume && {
    ImageVolumeSource: (source) => fill(source, { pullPolicy: pullPolicy(stringAt(source, 'reference')) }),
  }),
  ConfigMapVolumeSource: fileMode,
  DownwardAPIVolumeSource: fileMode,
  ProjectedVolumeSource: fileMode,
  SecretVolumeSource: fileMode,
  HostPathVolumeSource: always({ type: '' }),
  ServiceAccountTokenProjection: always({ expirationSeconds: 3600 }),
});
