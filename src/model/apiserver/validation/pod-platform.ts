// The checks on a pod that depend on its operating system, and on the annotations that came before its security fields.
import { containersOf } from '../../object/pod-spec.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../object/value.ts';
import { APP_ARMOR, appArmorText } from '../kinds/app-armor.ts';
import { MIRROR } from '../kinds/pod-update.ts';
import { notEmpty } from './empty.ts';
import { type Format, DNS_NAME, INNER_PATH } from './formats.ts';
import {
  type Rule,
  type Scope,
  type Test,
  enabled,
  forbidden,
  inContainers,
  invalid,
  needing,
  text,
  when,
} from './rules.ts';

const ON_LINUX = 'when os.name is linux';
const ON_WINDOWS = 'when os.name is windows';
const LINUX_ONLY = 'appArmorProfile seLinuxOptions seccompProfile runAsUser runAsGroup';

/** Rules that forbid some keys of the pod's `securityContext`. */
const podForbids = (keys: string, reason: string): Rule[] =>
  keys.split(' ').map((key) => forbidden(`securityContext.${key}`, reason));

/** The same for that of each container. */
function containersForbid(keys: string, reason: string): Rule {
  const rules = podForbids(keys, reason);
  return inContainers([
    'securityContext',
    (container, path, _spec, scope) => {
      const fault: Scope['fault'] = (code, below, message) => scope.fault(code, [...path, ...below], message);
      for (const rule of rules) rule(container, { ...scope, fault });
    },
  ]);
}

const isHostProcess = (holder: Json): Json | undefined =>
  at(holder, 'securityContext', 'windowsOptions', 'hostProcess');

const hostProcesses: Rule = (spec, { fault }) => {
  const shared = isHostProcess(spec);
  const containers = listAt(spec, 'containers').concat(listAt(spec, 'initContainers'));
  const own = containers.map((one) => isHostProcess(one) ?? shared);
  if (shared !== true && !own.includes(true)) return;
  if (shared === false || own.some((one) => one !== true))
    fault('INVALID_VALUE', ['containers'], 'must all be host processes if one is, and agree with the pod in that');
  else if (!spec['hostNetwork']) fault('INVALID_VALUE', ['hostNetwork'], 'must be true in a pod of host processes');
};

const NAMESPACED_SYSCTLS = [
  ['hostNetwork', /^net[./]/],
  ['hostIPC', /^(?:kernel[./](?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)$|fs[./]mqueue[./])/],
] as const;

const sysctlsFitNamespaces: Rule = (spec, { fault }) => {
  for (const [index, sysctl] of listAt(spec, 'securityContext', 'sysctls').entries()) {
    for (const [key, names] of NAMESPACED_SYSCTLS) {
      if (spec[key] && names.test(stringAt(sysctl, 'name')))
        fault('INVALID_VALUE', ['securityContext', 'sysctls', index, 'name'], `cannot be set when ${key} is true`);
    }
  }
};

const runsOn = (system: string): Test => needing<Test>(['os'], (spec) => at(spec, 'os', 'name') === system);

/** For a PodSpec. */
export const PLATFORM_RULES: readonly Rule[] = [
  hostProcesses,
  needing(
    NAMESPACED_SYSCTLS.map(([key]) => key),
    sysctlsFitNamespaces,
  ),
  when(runsOn('linux'), ...podForbids('windowsOptions', ON_LINUX), containersForbid('windowsOptions', ON_LINUX)),
  when(
    runsOn('windows'),
    ...['hostUsers', 'shareProcessNamespace'].map((key) => forbidden(key, ON_WINDOWS)),
    when(enabled('PodLevelResourcesWindowsValidation'), forbidden('resources', ON_WINDOWS)),
    ...['hostPID', 'hostIPC'].map((key) => invalid(key, `cannot be true ${ON_WINDOWS}`, (spec) => spec[key])),
    ...podForbids(
      `${LINUX_ONLY} fsGroup fsGroupChangePolicy sysctls supplementalGroups supplementalGroupsPolicy seLinuxChangePolicy`,
      ON_WINDOWS,
    ),
    containersForbid(
      `${LINUX_ONLY} capabilities readOnlyRootFilesystem privileged allowPrivilegeEscalation procMount`,
      ON_WINDOWS,
    ),
  ),
];

const NETBIOS_DOMAIN = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/u;
const DNS_DOMAIN = /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?)*$/i;
const WINDOWS_ACCOUNT: Format = {
  test(account) {
    const [user = '', domain, ...more] = account.split('\\').reverse();
    if (more.length || account.split('').some((one) => one < ' ' || one === '\x7f')) return false;
    if (domain !== undefined && (domain.length > 255 || !(NETBIOS_DOMAIN.test(domain) || DNS_DOMAIN.test(domain))))
      return false;
    return user.length <= 104 && /[^. ]/.test(user) && !/["/:;|=,+*?<>@[\]]/.test(user);
  },
  wanted: String.raw`USER or DOMAIN\USER, where the user has at most 104 characters and none of "/:;|=,+*?<>@[]`,
};

/** For a WindowsSecurityContextOptions. */
export const WINDOWS_ACCOUNT_RULES: readonly Rule[] = [
  ...notEmpty('runAsUserName', 'gmsaCredentialSpecName', 'gmsaCredentialSpec'),
  text('runAsUserName', WINDOWS_ACCOUNT),
  text('gmsaCredentialSpecName', DNS_NAME),
];

const CONTAINER_SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/';
const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerations';
const PROFILES = 'must be runtime/default, unconfined or localhost/NAME';

function isJsonList(source: string): boolean {
  try {
    return Array.isArray(JSON.parse(source) ?? []);
  } catch {
    return false;
  }
}

/** What is wrong with one annotation of a pod, if anything. Without `comparesFields`, its fields may say otherwise. */
function whyInvalid(key: string, value: string, pod: JsonMap, comparesFields: boolean): string | undefined {
  const containerAfter = (prefix: string): JsonMap | undefined =>
    containersOf(pod).find(({ name }) => prefix + name === key)?.container;
  const profileOf = (holder: Json | undefined, field: string): Json | undefined => at(holder, 'securityContext', field);
  // Both kinds of profile are spelled alike in an annotation.
  const mismatch = (profile: Json | undefined, stated: string, field: string): string | undefined =>
    comparesFields && isMap(profile) && appArmorText(profile) !== stated
      ? `must name the same profile as securityContext.${field}`
      : undefined;

  if (key === MIRROR) return at(pod, 'spec', 'nodeName') ? undefined : 'needs spec.nodeName';
  if (key === TOLERATIONS) return !value || isJsonList(value) ? undefined : 'must be a list of tolerations in JSON';
  if (key === DELETION_COST) {
    const fits = /^(?:0|-\d+|[1-9]\d*)$/.test(value) && Number(value) >= -(2 ** 31) && Number(value) < 2 ** 31;
    return fits ? undefined : 'must be a whole number of 32 bits';
  }
  if (key.startsWith(APP_ARMOR)) {
    const container = containerAfter(APP_ARMOR);
    if (!container) return 'names no container of the pod';
    if (!/^(?:$|runtime\/default$|unconfined$|localhost\/)/.test(value)) return PROFILES;
    const field = 'appArmorProfile';
    return mismatch(profileOf(container, field) ?? profileOf(pod['spec'], field), value, field);
  }
  if (key !== POD_SECCOMP && !key.startsWith(CONTAINER_SECCOMP)) return undefined;
  const stated = value === 'docker/default' ? 'runtime/default' : value;
  const isLocal = stated.startsWith('localhost/') && INNER_PATH.test(stated.slice('localhost/'.length));
  if (!isLocal && stated !== 'runtime/default' && stated !== 'unconfined') return PROFILES;
  const holder = key === POD_SECCOMP ? pod['spec'] : containerAfter(CONTAINER_SECCOMP);
  return mismatch(profileOf(holder, 'seccompProfile'), stated, 'seccompProfile');
}

/** For a Pod or a PodTemplateSpec. */
export const podAnnotations: Rule = (pod, { outline, gates, fault }) => {
  const comparesFields = outline.kind !== 'StatefulSet' || gates.StatefulSetTemplateValidation;
  const annotations = mapAt(pod, 'metadata', 'annotations');
  for (const key in annotations) {
    const why = whyInvalid(key, stringAt(annotations[key]), pod, comparesFields);
    if (why) fault('INVALID_VALUE', ['metadata', 'annotations', key], why);
  }
};
