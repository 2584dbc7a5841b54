// Warnings for Services, their endpoints, Ingresses, NetworkPolicies and Nodes.
import { type Json, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { cidrWarnings, ipWarnings } from './addresses.ts';
import { type Warner, forItems, hasAnnotation } from './shared.ts';

const when = (holds: unknown, warning: string): string[] => (holds ? [warning] : []);

const forAddresses = (list: Json | undefined, field: string, gates: Gates): string[] =>
  forItems(list, field, (ip, place) => ipWarnings(place, stringAt(ip), gates));
const forRanges = (list: Json | undefined, field: string, gates: Gates): string[] =>
  forItems(list, field, (range, place) => cidrWarnings(place, stringAt(range), gates));

const HINTS = 'service.kubernetes.io/topology-aware-hints';

const service: Warner = ({ object, gates }) => {
  const spec = mapAt(object, 'spec');
  const [isHeadless, isAlias] = [spec['clusterIP'] === 'None', spec['type'] === 'ExternalName'];
  const hasExternalIps = listAt(spec, 'externalIPs').length > 0;
  const ignored = (isSet: unknown, key: string): string[] =>
    when(isHeadless && gates.WarningIgnoredByHeadlessService && isSet, `spec.${key} is ignored for headless services`);
  return [
    ...when(
      hasAnnotation(object, HINTS),
      `annotation ${HINTS} is deprecated, please use service.kubernetes.io/topology-mode instead`,
    ),
    ...(isHeadless ? [] : forAddresses(spec['clusterIPs'], 'spec.clusterIPs', gates)),
    ...ignored(spec['loadBalancerIP'], 'loadBalancerIP'),
    ...ignored(hasExternalIps, 'externalIPs'),
    ...ignored(spec['sessionAffinity'] === 'ClientIP', 'SessionAffinity'),
    ...forAddresses(spec['externalIPs'], 'spec.externalIPs', gates),
    ...when(
      hasExternalIps && gates.WarningExternalIPs,
      'spec.externalIPs is deprecated and may no longer be implemented in some clusters',
    ),
    ...ipWarnings('spec.loadBalancerIP', stringAt(spec, 'loadBalancerIP'), gates),
    ...forRanges(spec['loadBalancerSourceRanges'], 'spec.loadBalancerSourceRanges', gates),
    ...when(isAlias && hasExternalIps, 'spec.externalIPs is ignored when spec.type is "ExternalName"'),
    ...when(!isAlias && spec['externalName'], 'spec.externalName is ignored when spec.type is not "ExternalName"'),
    ...when(
      gates.WarningPreferClose && spec['trafficDistribution'] === 'PreferClose',
      'spec.trafficDistribution: "PreferClose" is deprecated; use "PreferSameZone"',
    ),
  ];
};

const endpoints: Warner = ({ object, gates }) => {
  const manager = at(object, 'metadata', 'labels', 'endpoints.kubernetes.io/managed-by');
  if (!gates.WarningAddressesOutsideServices || manager === 'endpoint-controller') return [];
  return forItems(object['subsets'], 'subsets', (subset, outer) =>
    ['addresses', 'notReadyAddresses'].flatMap((key) =>
      forItems(at(subset, key), `${outer}.${key}`, (one, place) =>
        ipWarnings(`${place}.ip`, stringAt(one, 'ip'), gates),
      ),
    ),
  );
};

const endpointSlice: Warner = ({ object, live, gates }) => {
  if (object['addressType'] === 'FQDN') return when(!live, 'spec.addressType: FQDN endpoints are deprecated');
  const manager = stringAt(object, 'metadata', 'labels', 'endpointslice.kubernetes.io/managed-by');
  if (!gates.WarningAddressesOutsideServices || /^endpointslice(?:mirroring)?-controller\.k8s\.io$/.test(manager))
    return [];
  return forItems(object['endpoints'], 'endpoints', (one, place) =>
    forAddresses(at(one, 'addresses'), `${place}.addresses`, gates),
  );
};

const networkPolicy: Warner = ({ object, gates }) => {
  const forRules = (direction: string, peers: string): string[] =>
    forItems(at(object, 'spec', direction), `spec.${direction}`, (rule, outer) =>
      forItems(at(rule, peers), `${outer}.${peers}`, (peer, place) => [
        ...cidrWarnings(`${place}.ipBlock.cidr`, stringAt(peer, 'ipBlock', 'cidr'), gates),
        ...forRanges(at(peer, 'ipBlock', 'except'), `${place}.ipBlock.except`, gates),
      ]),
    );
  return gates.WarningAddressesOutsideServices ? [...forRules('ingress', 'from'), ...forRules('egress', 'to')] : [];
};

export const NETWORKING_WARNINGS: Readonly<Record<string, Warner>> = {
  Service: service,
  Endpoints: endpoints,
  'EndpointSlice.discovery.k8s.io': endpointSlice,
  'NetworkPolicy.networking.k8s.io': networkPolicy,
  'Ingress.networking.k8s.io': ({ object, live }) =>
    when(
      !live &&
        hasAnnotation(object, 'kubernetes.io/ingress.class') &&
        at(object, 'spec', 'ingressClassName') === undefined,
      `annotation "kubernetes.io/ingress.class" is deprecated, please use 'spec.ingressClassName' instead`,
    ),
  Node: ({ object, gates }) => [
    ...when(at(object, 'spec', 'externalID'), 'spec.externalID: this field is deprecated, and is unused by Kubernetes'),
    ...(gates.WarningAddressesOutsideServices ? forRanges(at(object, 'spec', 'podCIDRs'), 'spec.podCIDRs', gates) : []),
  ],
};
