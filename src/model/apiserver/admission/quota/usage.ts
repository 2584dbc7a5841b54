// What one object takes from a quota, and which quotas' scopes it falls in.
import type { Path } from '../../../fields/path.ts';
import { STORAGE_REQUEST } from '../../../object/claim.ts';
import { groupKind, groupOf } from '../../../object/identity.ts';
import { containersOf } from '../../../object/pod-spec.ts';
import { ONE } from '../../../object/quantity.ts';
import { selects } from '../../../object/selector.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../../object/value.ts';
import type { Resource } from '../../../schema/resource.ts';
import { amountOf } from '../../decode/scalars.ts';
import { containersNeed, isHugePages } from '../../defaults/pod-resources.ts';
import { storageClassOf } from '../plugins/classes.ts';

/** Amounts in billionths, by their names in a quota. */
export type Usage = ReadonlyMap<string, bigint>;
type Entry = readonly [name: string, amount: bigint];

/** The kinds that a quota may also count under their plain plural. */
const PLAIN = [
  'pods',
  'services',
  'persistentvolumeclaims',
  'configmaps',
  'secrets',
  'resourcequotas',
  'replicationcontrollers',
];
const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
const times = (amount: number): bigint => BigInt(amount) * ONE;

// Each write of a plan adds up the same listing.
const totals = new WeakMap<readonly JsonMap[], Map<string, Usage>>();

/** What the objects of one kind take from a quota together. */
export function totalUsage(objects: readonly JsonMap[], resource: Resource, quota: JsonMap): Usage {
  const byScope = totals.get(objects) ?? new Map<string, Usage>();
  const scope = scopeOf(quota);
  const known = byScope.get(scope);
  if (known) return known;
  const total = new Map<string, bigint>();
  for (const object of objects.filter((one) => isInScope(one, quota)))
    for (const [name, amount] of usageOf(object, resource)) total.set(name, (total.get(name) ?? 0n) + amount);
  totals.set(objects, byScope.set(scope, total));
  return total;
}

export function usageOf(object: JsonMap, resource: Resource): Usage {
  const group = groupOf(resource.apiVersion);
  const { plural = '' } = resource;
  const counted: Entry = [`count/${plural}${group && `.${group}`}`, ONE];
  if (resource.kind === 'Pod' && ['Succeeded', 'Failed'].includes(stringAt(object, 'status', 'phase')))
    return new Map([counted]);
  const usage = new Map([counted, ...(!group && PLAIN.includes(plural) ? [[plural, ONE] as const] : [])]);
  for (const [name, amount] of AMOUNTS.get(groupKind(resource))?.(object) ?? [])
    usage.set(name, (usage.get(name) ?? 0n) + amount);
  return usage;
}

const AMOUNTS = new Map<string, (object: JsonMap) => Entry[]>([
  ['Pod', podAmounts],
  ['Service', serviceAmounts],
  ['PersistentVolumeClaim', claimAmounts],
  ['ResourceClaim.resource.k8s.io', deviceAmounts],
]);

function podAmounts(pod: JsonMap): Entry[] {
  const spec = mapAt(pod, 'spec');
  const holders = [spec, ...containersOf(pod).map(({ container }) => container)];
  const totals = (side: 'requests' | 'limits'): Entry[] => {
    const stated = holders.flatMap((holder) => Object.keys(mapAt(holder, 'resources', side)));
    // The overhead is added to a limit only where there is one.
    const names = new Set([...stated, ...(side === 'requests' ? Object.keys(mapAt(spec, 'overhead')) : [])]);
    return [...names].map((name) => {
      const own = amountOf(at(spec, 'resources', side, name)) ?? containersNeed(spec, side, name)?.nanos ?? 0n;
      return [name, own + (amountOf(at(spec, 'overhead', name)) ?? 0n)];
    });
  };
  return [
    ...totals('requests').flatMap(([name, amount]): Entry[] => [
      [`requests.${name}`, amount],
      ...(COMPUTE.includes(name) || isHugePages(name) ? [[name, amount] as const] : []),
    ]),
    ...totals('limits').flatMap(([name, amount]): Entry[] =>
      COMPUTE.includes(name) ? [[`limits.${name}`, amount]] : [],
    ),
  ];
}

function serviceAmounts(service: JsonMap): Entry[] {
  const { type, allocateLoadBalancerNodePorts } = mapAt(service, 'spec');
  const ports = type === 'NodePort' || type === 'LoadBalancer' ? listAt(service, 'spec', 'ports') : [];
  const nodePorts = allocateLoadBalancerNodePorts === false ? ports.filter((port) => at(port, 'nodePort')) : ports;
  return [
    ['services.loadbalancers', type === 'LoadBalancer' ? ONE : 0n],
    ['services.nodeports', times(nodePorts.length)],
  ];
}

function claimAmounts(claim: JsonMap): Entry[] {
  const asked = amountOf(at(claim, ...STORAGE_REQUEST)) ?? 0n;
  const allocated = amountOf(at(claim, 'status', 'allocatedResources', 'storage')) ?? 0n;
  const bytes = (((asked > allocated ? asked : allocated) + ONE - 1n) / ONE) * ONE;
  const prefix = `${storageClassOf(claim) ?? ''}.storageclass.storage.k8s.io/`;
  return [
    ['requests.storage', bytes],
    [`${prefix}requests.storage`, bytes],
    [`${prefix}persistentvolumeclaims`, ONE],
  ];
}

/** A request for all devices counts as the most that a claim can hold, and one with choices as the most of each class. */
function deviceAmounts(claim: JsonMap): Entry[] {
  return listAt(claim, 'spec', 'devices', 'requests').flatMap((request) => {
    const most = new Map<string, bigint>();
    for (const choice of at(request, 'exactly') ? [mapAt(request, 'exactly')] : listAt(request, 'firstAvailable')) {
      const name = `${stringAt(choice, 'deviceClassName')}.deviceclass.resource.k8s.io/devices`;
      const amount = times(at(choice, 'allocationMode') === 'All' ? 32 : Number(at(choice, 'count') ?? 1));
      if (amount > (most.get(name) ?? 0n)) most.set(name, amount);
    }
    return [...most];
  });
}

/** The field that asks for the most of a quota's entry. An object is counted for being in the namespace. */
export function fieldCharged(object: JsonMap, entry: string): Path {
  if (isCount(entry)) return ['metadata', 'namespace'];
  if (entry.endsWith('/persistentvolumeclaims')) return ['spec', 'storageClassName'];
  if (object['kind'] === 'PersistentVolumeClaim') return STORAGE_REQUEST;
  if (object['kind'] === 'Service') return ['spec', entry === 'services.nodeports' ? 'ports' : 'type'];
  if (object['kind'] !== 'Pod') return ['spec', 'devices', 'requests'];
  const name = entry.replace(/^(?:requests|limits)\./, '');
  const keys = ['resources', entry.startsWith('limits.') ? 'limits' : 'requests', name];
  if (at(object, 'spec', ...keys)) return ['spec', ...keys];
  let most: readonly [Path, bigint] = [['spec', 'runtimeClassName'], 0n];
  for (const { container, path } of containersOf(object)) {
    const amount = amountOf(at(container, ...keys)) ?? 0n;
    if (amount > most[1]) most = [[...path, ...keys], amount];
  }
  return most[0];
}

/** Whether an entry counts objects, and not what they ask for. */
export function isCount(entry: string): boolean {
  return entry.startsWith('count/') || PLAIN.includes(entry);
}

/** Whether an object meets all of a quota's scopes. Only pods and claims meet any. */
export function isInScope(object: JsonMap, quota: JsonMap): boolean {
  return termsOf(quota).every((term) => meets(object, term));
}

/** The same text for quotas that count the same objects. */
export function scopeOf(quota: JsonMap): string {
  return JSON.stringify(termsOf(quota));
}

function termsOf(quota: JsonMap): Json[] {
  return [
    ...listAt(quota, 'spec', 'scopes').map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...listAt(quota, 'spec', 'scopeSelector', 'matchExpressions'),
  ];
}

function meets(object: JsonMap, term: Json): boolean {
  const scope = stringAt(term, 'scopeName');
  const spec = mapAt(object, 'spec');
  const isNamed = (name: string): boolean =>
    selects(
      { matchExpressions: [{ ...mapAt(term), key: scope }] },
      { metadata: { labels: name ? { [scope]: name } : {} } },
    );
  if (object['kind'] === 'PersistentVolumeClaim')
    return scope === 'VolumeAttributesClass' && isNamed(stringAt(spec, 'volumeAttributesClassName'));
  if (object['kind'] !== 'Pod') return false;
  switch (scope) {
    case 'Terminating':
    case 'NotTerminating':
      return (spec['activeDeadlineSeconds'] !== undefined) === (scope === 'Terminating');
    case 'BestEffort':
    case 'NotBestEffort':
      return (at(object, 'status', 'qosClass') === 'BestEffort') === (scope === 'BestEffort');
    case 'PriorityClass':
      return isNamed(stringAt(spec, 'priorityClassName'));
    case 'CrossNamespacePodAffinity':
      return affinityTerms(spec).some((one) => at(one, 'namespaces') || at(one, 'namespaceSelector'));
    default:
      return false;
  }
}

function affinityTerms(spec: JsonMap): Json[] {
  return ['podAffinity', 'podAntiAffinity'].flatMap((key) => [
    ...listAt(spec, 'affinity', key, 'requiredDuringSchedulingIgnoredDuringExecution'),
    ...listAt(spec, 'affinity', key, 'preferredDuringSchedulingIgnoredDuringExecution').map((one) =>
      mapAt(one, 'podAffinityTerm'),
    ),
  ]);
}
