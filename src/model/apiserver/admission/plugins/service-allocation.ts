// The node ports and cluster IPs that a Service asks for. The server's storage hands them out, just before validating admission.
import type { Notice } from '../../../errors/errors.ts';
import { type Path, formatPath } from '../../../fields/path.ts';
import { identityOf, label, objectKey } from '../../../object/identity.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../../object/value.ts';
import type { Holding } from '../../../object/value-index.ts';
import { type AdmissionContext, type Hook, on } from '../plugin.ts';

/** A dry run takes nothing from the allocator, and does not always ask it. */
export const ALLOCATION_CODES: readonly string[] = ['ALREADY_ALLOCATED', 'OUT_OF_RANGE'];

const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const SERVICE_CIDR = { apiVersion: 'networking.k8s.io/v1', kind: 'ServiceCIDR' };
const NODE_PORTS = [30_000, 32_767] as const;

interface Allocation {
  readonly path: Path;
  /** A number for a node port, and a string for an address. */
  readonly value: number | string;
}

function allocationsOf(service: JsonMap | undefined): Allocation[] {
  const asked: (readonly [Path, Json | undefined])[] = [
    ...listAt(service, 'spec', 'ports').map(
      (port, index) => [['spec', 'ports', index, 'nodePort'], at(port, 'nodePort')] as const,
    ),
    [['spec', 'healthCheckNodePort'], at(service, 'spec', 'healthCheckNodePort')],
    ...listAt(service, 'spec', 'clusterIPs').map(
      (one, index) => [index ? ['spec', 'clusterIPs', index] : ['spec', 'clusterIP'], one] as const,
    ),
  ];
  return asked.flatMap(([path, value]) =>
    value && value !== 'None' ? [{ path, value: value as number | string }] : [],
  );
}

const allocatedTo = (service: JsonMap | undefined): Json[] => allocationsOf(service).map(({ value }) => value);
const fullName = (service: JsonMap): Json[] => [`${identityOf(service).namespace}/${identityOf(service).name}`];

function servicesWith(holding: Holding, { admission }: AdmissionContext): readonly JsonMap[] {
  return admission.lookup({ ...SERVICE, holding }).objects;
}

/** The ServiceCIDR `kubernetes` has the ranges of the server's flag, and so the IP families that it serves. */
function unservedFamilies(service: JsonMap, { admission, catalog, live }: AdmissionContext): Notice[] {
  const { ipFamilyPolicy, clusterIP, selector, type } = mapAt(service, 'spec');
  // IPv4 may be the model's own default, which the server of an IPv6 cluster would not have chosen.
  const hasIpv6 = (one: JsonMap | undefined): boolean => listAt(one, 'spec', 'ipFamilies').includes('IPv6');
  const needsIpv6 = hasIpv6(service) && !hasIpv6(live);
  const needsBoth = ipFamilyPolicy === 'RequireDualStack' && at(live, 'spec', 'ipFamilyPolicy') !== ipFamilyPolicy;
  const takesAnyFamily = type === 'ExternalName' || (clusterIP === 'None' && !selector);
  if (takesAnyFamily || (!needsBoth && !needsIpv6) || !catalog.find(SERVICE_CIDR)) return [];
  const own = admission.lookup(SERVICE_CIDR).objects.find((one) => identityOf(one).name === 'kubernetes');
  const [range, second] = listAt(own, 'spec', 'cidrs');
  const family = stringAt(range).includes(':') ? 'IPv6' : 'IPv4';
  if (!range || second || (!needsBoth && family === 'IPv6')) return [];
  const message = `needs an IP family that the cluster lacks: it has only ${family} (ServiceCIDR kubernetes); leave it to the server`;
  return [{ code: 'OUT_OF_RANGE', field: needsBoth ? '.spec.ipFamilyPolicy' : '.spec.ipFamilies', message }];
}

export const allocate: Hook = on('Service', 'both', (service, context) => {
  const unserved = unservedFamilies(service, context);
  if (unserved.length) return { errors: unserved };
  const held = allocatedTo(context.live);
  const wanted = allocationsOf(service).filter(({ value }) => !held.includes(value));
  if (!wanted.length) return undefined;
  const notices = wanted.flatMap(({ path, value }): Notice[] => {
    const holders = servicesWith({ by: 'allocation', valuesOf: allocatedTo, value }, context);
    const holder = holders.find((other) => objectKey(other) !== objectKey(service));
    const [code, problem] = holder
      ? (['ALREADY_ALLOCATED', `is taken by ${label(identityOf(holder))}`] as const)
      : (outOfRange(value, context) ?? []);
    const message = `${value} ${problem}; choose another, or leave it to the server`;
    return code ? [{ code, field: formatPath(path), message }] : [];
  });
  const isError = ({ code }: Notice): boolean => ALLOCATION_CODES.includes(code);
  return { errors: notices.filter(isError), warnings: notices.filter((one) => !isError(one)) };
});

/** The ranges are flags of the server. Only ServiceCIDRs, since 1.33, show one of them. */
function outOfRange(value: number | string, context: AdmissionContext): readonly [Notice['code'], string] | undefined {
  const { admission, catalog } = context;
  if (typeof value === 'number') {
    const isUsual = value >= NODE_PORTS[0] && value <= NODE_PORTS[1];
    return isUsual
      ? undefined
      : [
          'BEYOND_DEFAULT_LIMIT',
          `is refused unless the server's range of node ports is wider than the default ${NODE_PORTS.join('-')}`,
        ];
  }
  const { objects, isComplete } = catalog.find(SERVICE_CIDR)
    ? admission.lookup(SERVICE_CIDR)
    : { objects: [], isComplete: false };
  const ranges = objects.flatMap((one) => listAt(one, 'spec', 'cidrs').map((range) => stringAt(range)));
  if (isComplete && ranges.length)
    return ranges.some((range) => contains(range, value))
      ? undefined
      : ['OUT_OF_RANGE', `is outside the cluster's ServiceCIDRs (${ranges.join(', ')})`];
  // The API's own Service has the first address of the range, and no range is larger than a /12.
  const [api] = servicesWith({ by: 'full name', valuesOf: fullName, value: 'default/kubernetes' }, context);
  const first = stringAt(api, 'spec', 'clusterIP');
  if (!first.includes('.') || !value.includes('.') || contains(`${first}/12`, value)) return undefined;
  return ['BEYOND_DEFAULT_LIMIT', `seems to be outside the cluster's range, which starts at ${first}`];
}

function contains(range: string, address: string): boolean {
  const [base = '', length] = range.split('/');
  const [left, right] = [bitsOf(base), bitsOf(address)];
  return left.length === right.length && right.startsWith(left.slice(0, Number(length)));
}

function bitsOf(address: string): string {
  if (!address.includes(':'))
    return address
      .split('.')
      .map((part) => Number(part).toString(2).padStart(8, '0'))
      .join('');
  const [head = '', tail = ''] = address
    .split('::')
    .map((half) =>
      (half.match(/\w+/g) ?? []).map((part) => Number.parseInt(part, 16).toString(2).padStart(16, '0')).join(''),
    );
  return head.padEnd(128 - tail.length, '0') + tail;
}
