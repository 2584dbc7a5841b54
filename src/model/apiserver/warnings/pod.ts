// Warnings for a Pod or a pod template.
import { type Json, type JsonMap, at, isEmpty, listAt, mapAt, stringAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { appArmorText } from '../kinds/app-armor.ts';
import { LABEL_VALUE } from '../validation/formats.ts';
import { ipWarnings } from './addresses.ts';
import {
  claimWarnings,
  expressionWarnings,
  forItems,
  fractionWarnings,
  nodeLabelWarnings,
  volumeSourceWarnings,
} from './shared.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const BYTES = ['memory', 'ephemeral-storage'];
const quote = (text: string): string => JSON.stringify(text);

/** A part of a pod, with its path. */
interface Placed {
  readonly value: Json;
  readonly field: string;
}

const placedItems = (parent: Json | undefined, field: string, key: string): Placed[] =>
  listAt(parent, key).map((value, index) => ({ value, field: `${field}.${key}[${index}]` }));

/** `prefix` is the path of the template with a dot after it, and is empty for a Pod. */
export function podWarnings(pod: Json | undefined, prefix: string, gates: Gates): string[] {
  const [spec, field] = [mapAt(pod, 'spec'), `${prefix}spec`];
  const containers = ['initContainers', 'containers'].flatMap((key) => placedItems(spec, field, key));
  const grace = spec['terminationGracePeriodSeconds'];
  return [
    ...placementWarnings(spec, field, gates),
    ...annotationWarnings(pod, prefix, containers, gates),
    ...forItems(spec['volumes'], `${field}.volumes`, (volume, place) => volumeWarnings(volume, place, gates)),
    ...repeatWarnings(spec, field, 'hostAliases', 'ip'),
    ...repeatWarnings(spec, field, 'imagePullSecrets', 'name'),
    ...forItems(spec['imagePullSecrets'], `${field}.imagePullSecrets`, (secret, place) =>
      at(secret, 'name') ? [] : [`${place}.name: invalid empty name ""`],
    ),
    ...byteWarnings(spec['overhead'], `${field}.overhead`),
    ...containers.flatMap((container) => containerWarnings(container, gates)),
    ...portWarnings(
      containers.flatMap((one) => placedItems(one.value, one.field, 'ports')),
      gates,
    ),
    ...(Number(grace) < 0
      ? [`${field}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`]
      : []),
    ...(gates.WarningAddressesOutsideServices ? addressWarnings(spec, field, gates) : []),
  ];
}

function placementWarnings(spec: JsonMap, field: string, gates: Gates): string[] {
  const selectsNothing = (term: Json | undefined, place: string): string[] =>
    at(term, 'labelSelector') ? [] : [`${place}.labelSelector: a null labelSelector results in matching no pod`];
  const direct = [
    ...Object.keys(mapAt(spec, 'nodeSelector')).flatMap((key) =>
      nodeLabelWarnings(`${field}.nodeSelector[${key}]:`, key, gates),
    ),
    ...forItems(spec['topologySpreadConstraints'], `${field}.topologySpreadConstraints`, (constraint, place) => {
      const key = stringAt(constraint, 'topologyKey');
      return [
        ...nodeLabelWarnings(`${place}.topologyKey: ${key} is`, key, gates),
        ...selectsNothing(constraint, place),
      ];
    }),
  ];
  const { affinity } = spec;
  if (!affinity) return direct;
  const nodes = `${field}.affinity.nodeAffinity`;
  return [
    ...direct,
    ...forItems(
      at(affinity, 'nodeAffinity', REQUIRED, 'nodeSelectorTerms'),
      `${nodes}.${REQUIRED}.nodeSelectorTerms`,
      (term, place) => expressionWarnings(term, place, gates),
    ),
    ...forItems(at(affinity, 'nodeAffinity', PREFERRED), `${nodes}.${PREFERRED}`, (term, place) => [
      ...expressionWarnings(at(term, 'preference'), `${place}.preference`, gates),
      ...(gates.WarningPreferredAffinityLabelValue
        ? labelValueWarnings(at(term, 'preference'), `${place}.preference`)
        : []),
    ]),
    ...['podAffinity', 'podAntiAffinity'].flatMap((key) => [
      ...forItems(at(affinity, key, REQUIRED), `${field}.affinity.${key}.${REQUIRED}`, selectsNothing),
      ...forItems(at(affinity, key, PREFERRED), `${field}.affinity.${key}.${PREFERRED}`, (term, place) =>
        selectsNothing(at(term, 'podAffinityTerm'), `${place}.podAffinityTerm`),
      ),
    ]),
  ];
}

const LABEL_SYNTAX =
  "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";

function labelValueWarnings(term: Json | undefined, field: string): string[] {
  return forItems(at(term, 'matchExpressions'), `${field}.matchExpressions`, (expression, outer) =>
    forItems(at(expression, 'values'), `${outer}.values`, (item, place) => {
      const value = stringAt(item);
      if (!value || LABEL_VALUE.test(value)) return [];
      return [
        `${place}: ${value} is invalid, ${value.length > 63 ? 'must be no more than 63 characters' : LABEL_SYNTAX}`,
      ];
    }),
  );
}

const replaced = (since: number, field: string): string =>
  `non-functional in v1.${since}+; use the "${field}" field instead`;
const DEAD_ANNOTATIONS = [
  ['scheduler.alpha.kubernetes.io/critical-pod', replaced(16, 'priorityClassName')],
  ['security.alpha.kubernetes.io/sysctls', replaced(11, 'sysctls')],
  ['security.alpha.kubernetes.io/unsafe-sysctls', replaced(11, 'sysctls')],
] as const;

function annotationWarnings(
  pod: Json | undefined,
  prefix: string,
  containers: readonly Placed[],
  gates: Gates,
): string[] {
  const annotations = mapAt(pod, 'metadata', 'annotations');
  if (!Object.keys(annotations).some((key) => key.includes('.kubernetes.io/'))) return [];
  const about = (key: string, message: string): string[] =>
    Object.hasOwn(annotations, key) ? [`${prefix}metadata.annotations[${key}]: ${message}`] : [];
  const seccomp = (holder: Json | undefined, key: string): string[] =>
    at(holder, 'securityContext', 'seccompProfile') ? [] : about(key, replaced(27, 'seccompProfile'));
  const podProfile = at(pod, 'spec', 'securityContext', 'appArmorProfile');
  const appArmor = (container: Json): string[] => {
    const key = `container.apparmor.security.beta.kubernetes.io/${stringAt(container, 'name')}`;
    // In a template any profile in a field silences the warning. In a Pod, the pod's must be the annotation's.
    const isCovered = podProfile && (prefix || appArmorText(mapAt(podProfile)) === annotations[key]);
    if (!gates.WarningAppArmorAnnotation || isCovered || at(container, 'securityContext', 'appArmorProfile')) return [];
    return about(key, 'deprecated since v1.30; use the "appArmorProfile" field instead');
  };
  return [
    ...DEAD_ANNOTATIONS.flatMap(([key, message]) => about(key, message)),
    ...seccomp(at(pod, 'spec'), 'seccomp.security.alpha.kubernetes.io/pod'),
    ...containers.flatMap(({ value }) => [
      ...seccomp(value, `container.seccomp.security.alpha.kubernetes.io/${stringAt(value, 'name')}`),
      ...appArmor(value),
    ]),
  ];
}

function volumeWarnings(volume: Json, field: string, gates: Gates): string[] {
  return Object.keys(mapAt(volume)).flatMap((key) => {
    if (key === 'name') return [];
    const source = at(volume, key) as Json;
    if (key === 'gitRepo') {
      const disabled = gates.WarningGitRepoDisabled ? ', and disabled by default in v1.33+' : '';
      return [`${field}.gitRepo: deprecated in v1.11${disabled}`];
    }
    if (key === 'ephemeral')
      return claimWarnings(at(source, 'volumeClaimTemplate', 'spec'), `${field}.ephemeral.volumeClaimTemplate.spec`);
    const overlaps =
      gates.WarningOverlappingVolumePaths && (at(source, 'items') || key === 'projected')
        ? overlapWarnings(`volume ${quote(stringAt(volume, 'name'))}`, key, source)
        : [];
    return [...volumeSourceWarnings(field, key), ...overlaps];
  });
}

/** How the server names a source of files. */
function describeSource(key: string, source: Json): string {
  const name = stringAt(source, 'name') || stringAt(source, 'secretName') || stringAt(source, 'signerName');
  return key.charAt(0).toUpperCase() + key.slice(1) + (name && ` ${quote(name)}`);
}

/** For files of one volume that have the same path, or of which one would lie inside the other. */
function overlapWarnings(volume: string, key: string, source: Json): string[] {
  const pathsOf = (one: Json): string[] =>
    [one, ...listAt(one, 'items')].map((item) => stringAt(item, 'path').replace(/(?<!\/)\/+$/, '')).filter(Boolean);
  const projections = key === 'projected' ? listAt(source, 'sources') : [];
  const files = at(source, 'items')
    ? pathsOf(source).map((path) => ({ path, origin: '' }))
    : projections.flatMap((projection) =>
        Object.entries(mapAt(projection)).flatMap(([type, one]) =>
          pathsOf(one).map((path) => ({ path, origin: ` (${describeSource(type, one)})` })),
        ),
      );
  const warnings = projections.some(isEmpty) ? [`${volume} (Projected) has no sources provided`] : [];
  // By path: the earlier files at it, and those below it.
  const [exact, below] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const { path, origin } of files.length > 1 ? files : []) {
    const file = quote(path) + origin;
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    const others = [...[...folders, path].flatMap((one) => exact.get(one) ?? []), ...(below.get(path) ?? [])];
    for (const other of others)
      warnings.push(`${volume} (${describeSource(key, source)}): overlapping paths: ${file} with ${other}`);
    if (warnings.length > MOST_PAIRS) break;
    exact.set(path, [...(exact.get(path) ?? []), file]);
    for (const folder of folders) (below.get(folder) ?? below.set(folder, []).get(folder))?.push(file);
  }
  return warnings;
}

/** The server warns of each pair that clashes, and then cuts its warnings off at a few kilobytes. */
const MOST_PAIRS = 100;

function repeatWarnings(spec: JsonMap, field: string, list: string, key: string): string[] {
  if (listAt(spec, list).length < 2) return [];
  const seen = new Set<string>();
  return forItems(spec[list], `${field}.${list}`, (item, place) => {
    const value = stringAt(item, key);
    if (seen.has(value)) return [`${place}.${key}: duplicate ${key} ${quote(value)}`];
    seen.add(value);
    return [];
  });
}

function byteWarnings(resources: Json | undefined, field: string): string[] {
  return resources ? BYTES.flatMap((key) => fractionWarnings(resources, field, key)) : [];
}

function containerWarnings({ value: container, field }: Placed, gates: Gates): string[] {
  const warnings = [
    ...byteWarnings(at(container, 'resources', 'limits'), `${field}.resources.limits`),
    ...byteWarnings(at(container, 'resources', 'requests'), `${field}.resources.requests`),
  ];
  const defined = new Set<string>();
  listAt(container, 'env').forEach((variable, index) => {
    const name = stringAt(variable, 'name');
    if (!defined.has(name)) return void defined.add(name);
    const [value, reference] = [stringAt(variable, 'value'), `$(${name})`];
    if (value !== reference && value.includes(reference)) return;
    const risk = gates.WarningDuplicateEnvDroppedByApply ? ', which may be dropped when using apply' : '';
    warnings.push(`${field}.env[${index}]: hides previous definition of ${quote(name)}${risk}`);
  });
  return warnings;
}

function portWarnings(ports: readonly Placed[], gates: Gates): string[] {
  const warnings: string[] = [];
  const [byNumber, byName] = [new Map<string, Placed[]>(), new Map<string, string>()];
  for (const port of ports) {
    const { value, field } = port;
    const [name, protocol, hostIP] = [stringAt(value, 'name'), stringAt(value, 'protocol'), stringAt(value, 'hostIP')];
    const number = Number(at(value, 'containerPort'));
    if (hostIP && !at(value, 'hostPort')) {
      const struct = `{Name:${name} HostPort:0 ContainerPort:${number} Protocol:${protocol} HostIP:${hostIP}}`;
      warnings.push(`${field}: hostIP set without hostPort: ${struct}`);
    }
    const earlier = byNumber.get(`${number}/${protocol}`) ?? [];
    for (const other of earlier) {
      const clash = clashOf(value, other.value);
      if (clash) warnings.push(`${field}: ${clash} port definition with ${other.field}`);
    }
    if (earlier.length < MOST_PAIRS) byNumber.set(`${number}/${protocol}`, [...earlier, port]);
    const first = byName.get(name);
    if (!first) byName.set(name, field);
    else if (name && gates.WarningDuplicatePortName)
      warnings.push(
        `${field}: duplicate port name ${quote(name)} with ${first}, services and probes that select ports by name will use ${first}`,
      );
    if (warnings.length > MOST_PAIRS) break;
  }
  return warnings;
}

/** How two ports with one number and protocol get in each other's way, if they do. */
function clashOf(left: Json, right: Json): string | undefined {
  const [leftPort, rightPort] = [at(left, 'hostPort'), at(right, 'hostPort')];
  const [leftIp, rightIp] = [at(left, 'hostIP'), at(right, 'hostIP')];
  if (leftPort === rightPort && leftIp === rightIp) return 'duplicate';
  if (!leftPort || !rightPort) return 'overlapping';
  return leftPort === rightPort && !(leftIp && rightIp) ? 'dangerously ambiguous' : undefined;
}

function addressWarnings(spec: JsonMap, field: string, gates: Gates): string[] {
  return [
    ...forItems(at(spec, 'dnsConfig', 'nameservers'), `${field}.dnsConfig.nameservers`, (ip, place) =>
      ipWarnings(place, stringAt(ip), gates),
    ),
    ...forItems(spec['hostAliases'], `${field}.hostAliases`, (alias, place) =>
      ipWarnings(`${place}.ip`, stringAt(alias, 'ip'), gates),
    ),
  ];
}
