// The Pod Security Standards, with the version that brought each check.
import type { Path } from '../../../fields/path.ts';
import { containersOf } from '../../../object/pod-spec.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../../object/value.ts';

export const LEVELS = ['privileged', 'baseline', 'restricted'] as const;
export type Level = (typeof LEVELS)[number];

export interface Violation {
  /** From the pod. */
  readonly path: Path;
  /** What the field must be, as the rest of a sentence. */
  readonly rule: string;
}

/** A value of the pod, with its place. */
interface Place {
  readonly path: Path;
  readonly value: Json | undefined;
}

const words = (text: string): string[] => text.split(/\s+/);
const CAPABILITIES = words(
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT',
);
const VOLUMES = words('configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret');
const SYSCTLS_SINCE: readonly (readonly [minor: number, names: string])[] = [
  [0, 'kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies net.ipv4.ping_group_range'],
  [0, 'net.ipv4.ip_unprivileged_port_start'],
  [27, 'net.ipv4.ip_local_reserved_ports'],
  [
    29,
    'net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes',
  ],
  [32, 'net.ipv4.tcp_rmem net.ipv4.tcp_wmem'],
  [37, 'net.ipv4.tcp_slow_start_after_idle net.ipv4.tcp_notsent_lowat'],
];
const CONFINED = ['RuntimeDefault', 'Localhost'];
const HANDLERS = [
  ['livenessProbe'],
  ['readinessProbe'],
  ['startupProbe'],
  ['lifecycle', 'postStart'],
  ['lifecycle', 'preStop'],
];

const under = (places: readonly Place[], ...keys: string[]): Place[] =>
  places.map(({ path, value }) => ({ path: [...path, ...keys], value: at(value, ...keys) }));
const itemsOf = (places: readonly Place[]): Place[] =>
  places.flatMap(({ path, value }) => listAt(value).map((item, index) => ({ path: [...path, index], value: item })));
const where = (places: readonly Place[], isBad: (value: Json | undefined) => unknown, rule: string): Violation[] =>
  places.flatMap(({ path, value }) => (isBad(value) ? [{ path, rule }] : []));
const outside =
  (allowed: readonly Json[]) =>
  (value: Json | undefined): boolean =>
    value !== undefined && !allowed.includes(value);

/** What keeps a pod, or a template, from meeting a level as of Kubernetes 1.`minor`. */
export function violationsOf(pod: JsonMap, level: Level, minor: number): Violation[] {
  if (level === 'privileged') return [];
  const containers = containersOf(pod).map(({ container, path }): Place => ({ path, value: container }));
  const all = [
    ...(level === 'restricted' ? restricted(pod, containers, minor) : []),
    ...baseline(pod, containers, minor),
  ];
  // Where both levels object to a field, the stricter rule is the one to follow.
  const seen = new Set<string>();
  return all.filter(({ path }) => !seen.has(JSON.stringify(path)) && seen.add(JSON.stringify(path)));
}

const volumesOf = (pod: JsonMap): Place[] =>
  listAt(pod, 'spec', 'volumes').map((value) => ({
    path: ['spec', 'volumes', { name: stringAt(value, 'name') }],
    value,
  }));
const specOf = (pod: JsonMap): Place[] => [{ path: ['spec'], value: pod['spec'] }];
const hasUserNamespace = (pod: JsonMap, minor: number): boolean =>
  minor >= 35 && at(pod, 'spec', 'hostUsers') === false;

function baseline(pod: JsonMap, containers: readonly Place[], minor: number): Violation[] {
  const spec = specOf(pod);
  const own = under(containers, 'securityContext');
  const contexts = [...under(spec, 'securityContext'), ...own];
  const annotations = (isWanted: (key: string) => boolean): Place[] =>
    Object.entries(mapAt(pod, 'metadata', 'annotations'))
      .filter(([key]) => isWanted(key))
      .map(([key, value]) => ({ path: ['metadata', 'annotations', key], value }));
  const seccompKeys = [
    'seccomp.security.alpha.kubernetes.io/pod',
    ...containers.map(({ value }) => `container.seccomp.security.alpha.kubernetes.io/${stringAt(value, 'name')}`),
  ];
  const sysctls = SYSCTLS_SINCE.flatMap(([since, names]) => (minor >= since ? words(names) : []));
  const types = ['container_t', 'container_init_t', 'container_kvm_t', ...(minor >= 31 ? ['container_engine_t'] : [])];
  const hosts = HANDLERS.flatMap((keys) =>
    ['httpGet', 'tcpSocket'].flatMap((key) => under(containers, ...keys, key, 'host')),
  );
  return [
    ...['hostNetwork', 'hostPID', 'hostIPC'].flatMap((key) => where(under(spec, key), Boolean, 'must not be true')),
    ...where(under(own, 'privileged'), Boolean, 'must not be true'),
    ...where(under(contexts, 'windowsOptions', 'hostProcess'), Boolean, 'must not be true'),
    ...where(
      itemsOf(under(own, 'capabilities', 'add')),
      outside(CAPABILITIES),
      "must be one of a runtime's default capabilities",
    ),
    ...where(volumesOf(pod), (volume) => at(volume, 'hostPath'), 'must not be a hostPath volume'),
    ...where(under(itemsOf(under(containers, 'ports')), 'hostPort'), Boolean, 'must not be set'),
    ...where(minor >= 34 ? hosts : [], Boolean, 'must not be set'),
    ...where(under(contexts, 'appArmorProfile', 'type'), outside(CONFINED), 'must be RuntimeDefault or Localhost'),
    ...where(
      annotations((key) => key.startsWith('container.apparmor.security.beta.kubernetes.io/')),
      (value) => !/^$|^runtime\/default$|^localhost\//.test(stringAt(value)),
      'must be runtime/default or localhost/NAME',
    ),
    ...where(under(contexts, 'seLinuxOptions', 'type'), outside(types), `must be one of ${types.join(', ')}`),
    ...['user', 'role'].flatMap((key) => where(under(contexts, 'seLinuxOptions', key), Boolean, 'must not be set')),
    ...where(hasUserNamespace(pod, minor) ? [] : under(own, 'procMount'), outside(['Default']), 'must be Default'),
    ...(minor >= 19
      ? where(under(contexts, 'seccompProfile', 'type'), outside(CONFINED), 'must be RuntimeDefault or Localhost')
      : where(
          annotations((key) => seccompKeys.includes(key)),
          (value) => !/^(?:runtime|docker)\/default$|^localhost\//.test(stringAt(value)),
          'must be runtime/default or localhost/NAME',
        )),
    ...where(
      under(itemsOf(under(spec, 'securityContext', 'sysctls')), 'name'),
      outside(sysctls),
      'must be a safe sysctl',
    ),
  ];
}

function restricted(pod: JsonMap, containers: readonly Place[], minor: number): Violation[] {
  const shared = under(specOf(pod), 'securityContext');
  const own = under(containers, 'securityContext');
  const since = (first: number, places: readonly Place[]): readonly Place[] => (minor >= first ? places : []);
  const onLinux = minor >= 25 && at(pod, 'spec', 'os', 'name') === 'windows' ? [] : own;
  /** A setting that each container must have, unless the pod has it. */
  const inherited = (keys: string[], allowed: readonly Json[], rule: string): Violation[] => {
    const isNeeded = under(own, ...keys).some(({ value }) => value === undefined);
    const isBad = (value: Json | undefined): boolean => (value === undefined ? isNeeded : !allowed.includes(value));
    return [...where(under(shared, ...keys), isBad, rule), ...where(under(own, ...keys), outside(allowed), rule)];
  };
  const mayBeRoot = hasUserNamespace(pod, minor);
  return [
    ...where(
      volumesOf(pod),
      (volume) => !VOLUMES.some((key) => at(volume, key)),
      'must not be of this type; use a claim',
    ),
    ...where(under(since(8, onLinux), 'allowPrivilegeEscalation'), (value) => value !== false, 'must be false'),
    ...where(
      under(since(22, onLinux), 'capabilities', 'drop'),
      (value) => !listAt(value).includes('ALL'),
      'must include ALL',
    ),
    ...where(
      itemsOf(under(since(22, onLinux), 'capabilities', 'add')),
      outside(['NET_BIND_SERVICE']),
      'may only be NET_BIND_SERVICE',
    ),
    ...where(under(own, 'procMount'), outside(['Default']), 'must be Default'),
    ...(mayBeRoot ? [] : inherited(['runAsNonRoot'], [true], 'must be true')),
    ...where(
      under(since(23, mayBeRoot ? [] : [...shared, ...own]), 'runAsUser'),
      (value) => value === 0,
      'must not be 0',
    ),
    ...(since(19, onLinux).length
      ? inherited(['seccompProfile', 'type'], CONFINED, 'must be RuntimeDefault or Localhost')
      : []),
  ];
}
