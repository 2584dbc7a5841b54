import type { Notice } from '../../errors/errors.ts';
import { entriesOf } from '../../fields/entries.ts';
import { has } from '../../fields/field-set.ts';
import { keysOf } from '../../fields/fields-v1.ts';
import type { Problem } from '../../merge/conform.ts';
import { type Json, type JsonMap, equal, isMap, listAt, mapAt, omit, stringAt, withAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { isExternal } from '../defaults/service.ts';
import { immutable } from '../validation/immutable.ts';
import type { KindRules } from './rules.ts';

// Everything here takes a Service's spec. What the server would allocate is left out.
const hasClusterIp = (spec: JsonMap): boolean => spec['type'] !== 'ExternalName';
const isBalanced = (spec: JsonMap): boolean => spec['type'] === 'LoadBalancer';
const hasNodePorts = (spec: JsonMap): boolean => spec['type'] === 'NodePort' || isBalanced(spec);
const getsNodePorts = (spec: JsonMap): boolean =>
  hasNodePorts(spec) && !(isBalanced(spec) && spec['allocateLoadBalancerNodePorts'] === false);
export const hasHealthCheck = (spec: JsonMap): boolean => isBalanced(spec) && spec['externalTrafficPolicy'] === 'Local';
const takesAnyFamily = (spec: JsonMap): boolean => spec['clusterIP'] === 'None' && !spec['selector'];
const portsOf = (spec: JsonMap): JsonMap[] => listAt(spec, 'ports').filter(isMap);
const nodePortsOf = (spec: JsonMap): Json[] => portsOf(spec).flatMap((port) => port['nodePort'] ?? []);
const withPorts = (spec: JsonMap, change: (port: JsonMap) => JsonMap): JsonMap =>
  spec['ports'] ? { ...spec, ports: portsOf(spec).map(change) } : spec;

/** Keeps the addresses and ports that were allocated, when the update leaves them out. */
function keepAllocations(spec: JsonMap, old: JsonMap, gates: Gates): JsonMap {
  const keys = [
    ...(hasClusterIp(old) && hasClusterIp(spec) ? ['clusterIP', 'clusterIPs'] : []),
    ...(hasHealthCheck(old) && hasHealthCheck(spec) ? ['healthCheckNodePort'] : []),
  ];
  const kept = keys.reduce((result, key) => withAt(result, [key], spec[key] ?? old[key]), spec);
  if (![old, spec].every(gates.NodePortsKeptOnlyIfAllocated ? getsNodePorts : hasNodePorts)) return kept;
  return withPorts(kept, (port) => {
    const former = portsOf(old).find((one) => one['name'] === port['name'])?.['nodePort'];
    return port['nodePort'] || !former || nodePortsOf(spec).includes(former) ? port : { ...port, nodePort: former };
  });
}

/** `clusterIPs` follows `clusterIP`, unless it was set or changed itself. */
function syncAddresses(spec: JsonMap, old: JsonMap): JsonMap {
  const address = spec['clusterIP'];
  const stale = address !== old['clusterIP'] && old['clusterIPs'] && equal(spec['clusterIPs'], old['clusterIPs']);
  return stale || !spec['clusterIPs'] ? withAt(spec, ['clusterIPs'], address ? [address] : undefined) : spec;
}

/** The families of a single-stack cluster: IPv4, unless the Service already has others. */
function withFamilies(spec: JsonMap, old: JsonMap): JsonMap {
  if (!hasClusterIp(spec)) return spec;
  const anyFamily = takesAnyFamily(spec);
  const policy = spec['ipFamilyPolicy'] ?? old['ipFamilyPolicy'] ?? (anyFamily ? 'RequireDualStack' : 'SingleStack');
  const addresses = listAt(spec, 'clusterIPs').filter((address) => address !== 'None');
  const stated = listAt(spec, 'ipFamilies');
  const implied = addresses.map(
    (address, index) => stated[index] ?? (stringAt(address).includes(':') ? 'IPv6' : 'IPv4'),
  );
  const [first = 'IPv4', ...more] = implied.length > stated.length ? implied : stated;
  const second = more.length || !anyFamily ? more : [first === 'IPv4' ? 'IPv6' : 'IPv4'];
  // A change to SingleStack gives up the live second family. A second family that is new stays, to be refused.
  const isSingle = policy === 'SingleStack' && (stated.length < 2 || equal(stated, old['ipFamilies']));
  return { ...spec, ipFamilyPolicy: policy, ipFamilies: isSingle ? [first] : [first, ...second] };
}

const TYPE_BOUND = [
  { needs: hasClusterIp, keys: ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] },
  { needs: hasHealthCheck, keys: ['healthCheckNodePort'] },
  { needs: isBalanced, keys: ['allocateLoadBalancerNodePorts', 'loadBalancerClass'] },
  { needs: isExternal, keys: ['externalTrafficPolicy'] },
];

/** Drops what only the former type needed, unless the update changes it too. */
function dropLeftovers(spec: JsonMap, old: JsonMap): JsonMap {
  const unneeded = TYPE_BOUND.filter(({ needs }) => needs(old) && !needs(spec)).flatMap(({ keys }) => keys);
  const rest = omit(spec, ...unneeded.filter((key) => equal(spec[key], old[key])));
  return hasNodePorts(old) && !hasNodePorts(spec) && nodePortsOf(spec).every((port) => nodePortsOf(old).includes(port))
    ? withPorts(rest, (port) => omit(port, 'nodePort'))
    : rest;
}

function prepare(service: JsonMap, old: JsonMap | undefined, gates: Gates): JsonMap {
  const sent = mapAt(service, 'spec');
  const spec = withFamilies(syncAddresses(old ? keepAllocations(sent, old, gates) : sent, old ?? {}), old ?? {});
  const settled = old ? dropLeftovers(spec, old) : spec;
  return { ...service, spec: hasClusterIp(settled) ? settled : omit(settled, 'internalTrafficPolicy') };
}

function update(service: JsonMap, live: JsonMap, gates: Gates): JsonMap {
  const prepared = prepare(service, mapAt(live, 'spec'), gates);
  const released = isBalanced(mapAt(live, 'spec')) && !isBalanced(mapAt(service, 'spec'));
  return released ? withAt(prepared, ['status', 'loadBalancer'], {}) : prepared;
}

function checkUpdate(service: JsonMap, live: JsonMap): Problem[] {
  const [spec, old] = [mapAt(service, 'spec'), mapAt(live, 'spec')];
  const both = (holds: (one: JsonMap) => unknown): boolean => !!holds(spec) && !!holds(old);
  // A Service that the model has stored lacks the address that a server would have given it.
  const isNowHeadless = both(hasClusterIp) && spec['clusterIP'] === 'None';
  const fixed = [
    (isNowHeadless || both((one) => hasClusterIp(one) && one['clusterIP'])) && 'clusterIP',
    both((one) => hasHealthCheck(one) && one['healthCheckNodePort']) && 'healthCheckNodePort',
    both(isBalanced) && 'loadBalancerClass',
  ];
  const family = (one: JsonMap): Json | undefined => listAt(one, 'ipFamilies')[0];
  const moved = both(family) && !both((one) => one['clusterIP'] === 'None') && family(spec) !== family(old);
  const changed = fixed.filter((key) => key !== false).filter((key) => spec[key] !== old[key]);
  return [...changed, ...(moved ? ['ipFamilies'] : [])].map((key) => immutable(['spec', key]));
}

/** The model's cluster has IPv4 alone. What a Service gets that asks for more depends on the real one. */
function assumedFamilies(service: JsonMap, live: JsonMap | undefined): Notice[] {
  const [spec, old] = [mapAt(service, 'spec'), mapAt(live, 'spec')];
  const asksForMore = spec['ipFamilyPolicy'] !== 'SingleStack' || listAt(spec, 'ipFamilies').includes('IPv6');
  if (!asksForMore || !hasClusterIp(spec) || takesAnyFamily(spec)) return [];
  if (['ipFamilyPolicy', 'ipFamilies'].every((key) => equal(spec[key], old[key]))) return [];
  const message = 'its IP families depend on those of the cluster, which is taken to have IPv4 alone';
  return [{ code: 'IP_FAMILIES_ASSUMED', field: '.spec.ipFamilies', message }];
}

/** The server stores this field for an ExternalName but does not show it. It counts when it has an owner, or comes to light. */
function hiddenPolicy(service: JsonMap, live: JsonMap | undefined): Notice[] {
  if (hasClusterIp(mapAt(live, 'spec'))) return [];
  const keys = keysOf(['spec', 'internalTrafficPolicy']);
  if (!hasClusterIp(mapAt(service, 'spec')) && !entriesOf(live)?.some(({ fields }) => has(fields, keys))) return [];
  const message =
    'may be stored but is not shown for an ExternalName, so its value and its owner after this write are unknown';
  return [{ code: 'HIDDEN_FIELD', field: '.spec.internalTrafficPolicy', message }];
}

export const serviceRules = (gates: Gates): KindRules => ({
  create: (service) => prepare(service, undefined, gates),
  update: (service, live) => update(service, live, gates),
  checkUpdate,
  caveats: (service, live) => [...assumedFamilies(service, live), ...hiddenPolicy(service, live)],
});
