import { type JsonMap, at, listAt, stringAt } from '../../object/value.ts';
import { containsAddress, parsePrefix } from '../../text/go-ip.ts';
import { notEmpty } from './empty.ts';
import {
  type Format,
  ABSOLUTE_PATH,
  CIDR,
  DNS_LABEL,
  DNS_NAME,
  DOMAIN_PATH,
  HOST,
  IP,
  PADDED_CIDR,
  PATH_SEGMENT,
  PORT_NAME,
  QUALIFIED_NAME,
  SEARCH_DOMAIN,
  SERVICE_NAME,
  isIpv4,
  whyAmbiguous,
} from './formats.ts';
import { labels } from './metadata.ts';
import {
  type GroupRules,
  type Rule,
  type Test,
  atLeastOne,
  atMostOne,
  between,
  enabled,
  exactlyOne,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  not,
  oneOf,
  only,
  port,
  relaxedBy,
  required,
  text,
  unambiguous,
  unique,
  uniqueValues,
  when,
} from './rules.ts';

const CLUSTER_IP: Format = {
  test: (address) => address === 'None' || IP.test(address),
  wanted: 'an IP address or None',
};
export const ROUTABLE_IP: Format = {
  test: (address) =>
    IP.test(address) &&
    !/^(?:(?:::ffff:)?(?:0\.0\.0\.0$|127\.|169\.254\.|224\.0\.0\.)|::1?$|fe[89ab][\da-f]:|ff[\da-f]2:)/i.test(address),
  wanted: 'an IP address that is not unspecified, loopback or link-local',
};
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';

const isHeadless = is('clusterIP', 'None');
const isBalanced = is('type', 'LoadBalancer');
const isInternal: Test = ({ type, externalIPs }) => type === 'ExternalName' || (type === 'ClusterIP' && !externalIPs);

function hasOtherFamily(spec: JsonMap): boolean {
  const [address, family] = [stringAt(spec, 'clusterIP'), listAt(spec, 'ipFamilies')[0]];
  return IP.test(address) && family === (address.includes(':') ? 'IPv4' : 'IPv6');
}

const namedIfSeveral: Rule = (struct, { fault }) => {
  const ports = listAt(struct, 'ports');
  for (const [index, one] of ports.entries()) {
    if (ports.length > 1 && !at(one, 'name'))
      fault('REQUIRED', ['ports', index, 'name'], 'is required when there are several ports');
  }
};

/** The annotation counts only where the field is not set. */
const annotatedSourceRanges: Rule = (service, { gates, fault }) => {
  if (at(service, 'spec', 'loadBalancerSourceRanges')) return;
  const path = ['metadata', 'annotations', SOURCE_RANGES];
  const ranges = stringAt(service, ...path).trim();
  for (const value of ranges ? ranges.split(',') : []) {
    const why = PADDED_CIDR.test(value)
      ? gates.StrictIPCIDRValidation && whyAmbiguous(value)
      : `must be ${CIDR.wanted}`;
    if (why) fault('INVALID_VALUE', path, `has a range that ${why}`, { value: value.trim() });
  }
};

const secondAddress = invalid(
  'clusterIPs',
  'can have a second address only if the two are of different IP families',
  (spec) => {
    const [first = '', ...others] = listAt(spec, 'clusterIPs').map((one) => stringAt(one));
    return others.length > 1 || others.some((one) => !IP.test(first) || !IP.test(one) || isIpv4(one) === isIpv4(first));
  },
);

export const APP_PROTOCOL = [text('appProtocol', QUALIFIED_NAME), ...notEmpty('appProtocol')];

const oneTopologyMode: Rule = (service, { fault }) => {
  const [mode, hints] = [TOPOLOGY_MODE, TOPOLOGY_HINTS].map((key) => at(service, 'metadata', 'annotations', key));
  if (mode !== undefined && hints !== undefined && mode !== hints)
    fault('INVALID_VALUE', ['metadata', 'annotations', TOPOLOGY_MODE], `must equal the annotation ${TOPOLOGY_HINTS}`);
};

export const SERVICE_RULES: GroupRules = {
  Service: [
    invalid(
      'metadata.annotations',
      `can hold ${SOURCE_RANGES} only when the type is LoadBalancer`,
      (service) =>
        at(service, 'metadata', 'annotations', SOURCE_RANGES) !== undefined &&
        at(service, 'spec', 'type') !== 'LoadBalancer',
    ),
    annotatedSourceRanges,
    oneTopologyMode,
  ],
  ServiceSpec: [
    when(not(isHeadless), when(not(is('type', 'ExternalName')), required('ports'))),
    when(isHeadless, only('type', 'ClusterIP')),
    when(
      is('type', 'ExternalName'),
      named('externalName', SEARCH_DOMAIN),
      ...['clusterIP', 'ipFamilies', 'ipFamilyPolicy'].map((key) => forbidden(key, 'when the type is ExternalName')),
    ),
    namedIfSeveral,
    unique('ports', 'name'),
    unique('ports', 'port', 'protocol'),
    unique('ports', 'nodePort', 'protocol'),
    labels('selector'),
    uniqueValues('ipFamilies'),
    when(
      has('ipFamilies'),
      invalid('ipFamilies', 'cannot hold an empty item', (spec) => listAt(spec, 'ipFamilies').includes('')),
    ),
    when(
      is('ipFamilyPolicy', 'SingleStack'),
      invalid(
        'ipFamilyPolicy',
        'cannot be SingleStack with two ipFamilies',
        (spec) => listAt(spec, 'ipFamilies').length > 1,
      ),
    ),
    text('clusterIP', CLUSTER_IP),
    when(has('clusterIP'), invalid('clusterIP', 'must be of the first of ipFamilies', hasOtherFamily)),
    when(
      has('clusterIPs'),
      invalid('clusterIPs', 'must start with clusterIP', (spec) => listAt(spec, 'clusterIPs')[0] !== spec['clusterIP']),
      secondAddress,
    ),
    text('externalIPs', ROUTABLE_IP),
    ...['clusterIP', 'externalIPs', 'loadBalancerSourceRanges'].map((key) => unambiguous(key)),
    when(
      enabled('PreferSameTrafficDistribution'),
      oneOf('trafficDistribution', 'PreferClose', 'PreferSameZone', 'PreferSameNode'),
    ),
    when(not(enabled('PreferSameTrafficDistribution')), oneOf('trafficDistribution', 'PreferClose')),
    text('loadBalancerSourceRanges', PADDED_CIDR),
    text('loadBalancerClass', QUALIFIED_NAME),
    ...notEmpty('loadBalancerClass', 'trafficDistribution'),
    between('healthCheckNodePort', 1, 65_535),
    when(
      has('healthCheckNodePort'),
      invalid('healthCheckNodePort', 'cannot be the nodePort of a port', (spec) =>
        listAt(spec, 'ports').some((one) => at(one, 'nodePort') === spec['healthCheckNodePort']),
      ),
    ),
    between('sessionAffinityConfig.clientIP.timeoutSeconds', 1, 86_400),
    when(
      not(isBalanced),
      ...['loadBalancerSourceRanges', 'loadBalancerClass', 'allocateLoadBalancerNodePorts'].map((key) =>
        forbidden(key, 'unless the type is LoadBalancer'),
      ),
    ),
    when(isInternal, forbidden('externalTrafficPolicy', 'in a Service that cannot be reached from outside')),
    when(
      (spec) => spec['type'] !== 'LoadBalancer' || spec['externalTrafficPolicy'] !== 'Local',
      forbidden('healthCheckNodePort', 'unless a LoadBalancer has the externalTrafficPolicy Local'),
    ),
  ],
  ServicePort: [
    text('name', DNS_LABEL),
    port('port'),
    port('targetPort'),
    ...APP_PROTOCOL,
    when(
      (_port, { outline }) => outline.serviceType === 'ClusterIP',
      forbidden('nodePort', 'when the type is ClusterIP'),
    ),
    invalid(
      'port',
      "cannot be 10250, the kubelet's port, in a LoadBalancer",
      (one, { outline, gates }) =>
        one['port'] === 10_250 && outline.serviceType === 'LoadBalancer' && !gates.LoadBalancerOnKubeletPort,
    ),
  ],
  EndpointSubset: [atLeastOne('addresses', 'notReadyAddresses'), namedIfSeveral],
  EndpointAddress: [
    named('ip', ROUTABLE_IP),
    unambiguous('ip'),
    text('hostname', DNS_LABEL),
    text('nodeName', DNS_NAME),
    ...notEmpty('nodeName'),
  ],
  EndpointPort: [port('port'), text('name', DNS_LABEL), ...APP_PROTOCOL],
};

const CLASS_ANNOTATION = ['metadata', 'annotations', 'kubernetes.io/ingress.class'];

function namesTwoClasses(ingress: JsonMap): boolean {
  const [old, current] = [at(ingress, ...CLASS_ANNOTATION), at(ingress, 'spec', 'ingressClassName')];
  return old !== undefined && current !== undefined && old !== current;
}

const exceptionsInside: Rule = (block, { fault }) => {
  const whole = parsePrefix(stringAt(block, 'cidr'));
  for (const [index, range] of listAt(block, 'except').entries()) {
    const part = parsePrefix(stringAt(range));
    if (whole && part && !(part.length > whole.length && containsAddress(whole, part.address)))
      fault('INVALID_VALUE', ['except', index], 'must be a smaller range inside cidr');
  }
};

export const NETWORKING_RULES: GroupRules = {
  Ingress: [
    when(
      isNew,
      invalid('spec.ingressClassName', 'must equal the annotation kubernetes.io/ingress.class', namesTwoClasses),
    ),
  ],
  IngressSpec: [
    atLeastOne('rules', 'defaultBackend'),
    text('ingressClassName', DNS_NAME),
    ...notEmpty('ingressClassName'),
  ],
  IngressRule: [
    text('host', HOST),
    invalid('host', 'must be a name, not an IP address', (rule) => IP.test(stringAt(rule, 'host'))),
  ],
  IngressTLS: [text('hosts', HOST), text('secretName', DNS_NAME)],
  HTTPIngressRuleValue: [required('paths')],
  HTTPIngressPath: [
    required('pathType'),
    text('path', ABSOLUTE_PATH),
    when(
      is('pathType', 'Exact', 'Prefix'),
      required('path'),
      invalid('path', "cannot hold '//', '.', '..' or an encoded '/'", (one) =>
        /\/\/|\/\.\.?(\/|$)|%2f/i.test(stringAt(one, 'path')),
      ),
    ),
  ],
  IngressBackend: [
    exactlyOne('service', 'resource'),
    text('resource.apiGroup', DNS_NAME),
    ...notEmpty('resource.apiGroup'),
    text('resource.kind', PATH_SEGMENT),
    text('resource.name', PATH_SEGMENT),
  ],
  IngressServiceBackend: [required('name'), relaxedBy('RelaxedServiceNameValidation', 'name', SERVICE_NAME, DNS_LABEL)],
  ServiceBackendPort: [exactlyOne('name', 'number'), text('name', PORT_NAME), between('number', 1, 65_535)],
  IngressClassSpec: [named('controller', DOMAIN_PATH)],
  IngressClassParametersReference: [
    named('kind', PATH_SEGMENT),
    named('name', PATH_SEGMENT),
    text('apiGroup', DNS_NAME),
    ...notEmpty('apiGroup', 'scope'),
    oneOf('scope', 'Cluster', 'Namespace'),
    when(is('scope', 'Namespace'), named('namespace', DNS_LABEL)),
    when(is('scope', 'Cluster'), forbidden('namespace', 'when the scope is Cluster')),
  ],
  NetworkPolicySpec: [maxItems('policyTypes', 2)],
  NetworkPolicyPort: [
    when((one) => one['port'] !== undefined, port('port')),
    when(
      has('endPort'),
      between('endPort', 1, 65_535),
      invalid(
        'endPort',
        'needs a port number that is not above it',
        (one) => typeof one['port'] !== 'number' || one['port'] > Number(one['endPort']),
      ),
    ),
  ],
  NetworkPolicyPeer: [
    atLeastOne('podSelector', 'namespaceSelector', 'ipBlock'),
    atMostOne('ipBlock', 'podSelector'),
    atMostOne('ipBlock', 'namespaceSelector'),
  ],
  IPBlock: [named('cidr', CIDR), text('except', CIDR), unambiguous('cidr'), unambiguous('except'), exceptionsInside],
  IPAddressSpec: [required('parentRef.resource', 'parentRef.name')],
  ServiceCIDRSpec: [named('cidrs', CIDR)],
};
