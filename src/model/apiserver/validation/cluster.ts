// The API groups that have only a few rules each.
import { SYSTEM_PRIORITIES } from '../../object/priority-classes.ts';
import { at, listAt, stringAt } from '../../object/value.ts';
import { RESOURCE_NAME, amounts, hugePages } from './container.ts';
import { DEVICE_RULES } from './devices.ts';
import { notEmpty } from './empty.ts';
import { FLOW_CONTROL_RULES } from './flowcontrol.ts';
import {
  type Format,
  ANNOTATION_KEY,
  DNS_LABEL,
  DNS_NAME,
  DOMAIN_PATH,
  DRIVER_NAME,
  IP,
  LABEL_VALUE,
  QUALIFIED_NAME,
  SEARCH_DOMAIN,
  SERVICE_NAME,
  isIpv4,
  isIpv6,
} from './formats.ts';
import { labels } from './metadata.ts';
import { APP_PROTOCOL, ROUTABLE_IP } from './networking.ts';
import {
  type GroupRules,
  atMostOne,
  between,
  entries,
  exactlyOne,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  not,
  notNegative,
  oneOf,
  only,
  required,
  text,
  unambiguous,
  unique,
  uniqueValues,
  when,
} from './rules.ts';
import { share } from './workloads.ts';

/** What is no address at all has its own error. */
const NOT_SPECIAL: Format = { ...ROUTABLE_IP, test: (address) => !IP.test(address) || ROUTABLE_IP.test(address) };
const FULL_DOMAIN: Format = {
  test: (name) => /\../.test(name) && SEARCH_DOMAIN.test(name),
  wanted: 'a domain name with a dot in it',
};

/** Two that differ only in `tolerationSeconds` count as the same. */
const distinctTolerations = invalid('tolerations', 'cannot hold a toleration twice', (scheduling) => {
  const all = listAt(scheduling, 'tolerations').map((one) =>
    JSON.stringify(['key', 'operator', 'value', 'effect'].map((key) => stringAt(one, key))),
  );
  return new Set(all).size < all.length;
});

const NAMED_PARAMETERS = invalid(
  'parameters',
  'cannot have an empty key',
  (one) => at(one, 'parameters', '') !== undefined,
);

/** The order of a term's requirements, and of their values, does not count. */
const distinctTopologies = invalid('allowedTopologies', 'cannot hold a term twice', (storageClass) => {
  const all = listAt(storageClass, 'allowedTopologies').map((term) =>
    listAt(term, 'matchLabelExpressions')
      .map((one) =>
        JSON.stringify([
          at(one, 'key'),
          listAt(one, 'values')
            .map((value) => stringAt(value))
            .sort(),
        ]),
      )
      .sort()
      .join(),
  );
  return new Set(all).size < all.length;
});

export const CLUSTER_RULES: Readonly<Record<string, GroupRules>> = {
  apiregistration: {
    APIService: [
      invalid(
        'metadata.name',
        'must be spec.version, a dot, and spec.group',
        (one) =>
          stringAt(one, 'metadata', 'name') !== `${stringAt(one, 'spec', 'version')}.${stringAt(one, 'spec', 'group')}`,
      ),
    ],
    APIServiceSpec: [
      text('group', DNS_NAME),
      named('version', SERVICE_NAME),
      when(not(is('version', 'v1')), required('group')),
      between('groupPriorityMinimum', 1, 20_000),
      between('versionPriority', 1, 1000),
      atMostOne('caBundle', 'insecureSkipTLSVerify'),
      when(
        not(has('service')),
        ...['caBundle', 'insecureSkipTLSVerify'].map((key) => forbidden(key, 'without a service')),
      ),
    ],
    ServiceReference: [required('name', 'namespace'), between('port', 1, 65_535)],
  },
  certificates: {
    CertificateSigningRequestSpec: [
      required('request', 'usages'),
      when(isNew, uniqueValues('usages')),
      named('signerName', DOMAIN_PATH),
      between('expirationSeconds', 600),
    ],
  },
  coordination: { LeaseSpec: [between('leaseDurationSeconds', 1), notNegative('leaseTransitions')] },
  discovery: {
    EndpointSlice: [
      required('addressType'),
      maxItems('endpoints', 1000),
      unique('ports', 'name'),
      invalid(
        'ports',
        'can have only one port without a name',
        (slice) => listAt(slice, 'ports').filter((port) => !at(port, 'name')).length > 1,
      ),
    ],
    Endpoint: [
      required('addresses'),
      maxItems('addresses', 100),
      when(
        (_one, { outline }) => outline.addressType !== 'FQDN',
        unambiguous('addresses'),
        text('addresses', NOT_SPECIAL),
      ),
      text('hostname', DNS_LABEL),
      text('nodeName', DNS_NAME),
      ...notEmpty('hostname', 'nodeName'),
      when((_one, { outline }) => outline.addressType === 'FQDN', text('addresses', FULL_DOMAIN)),
      when(
        (_one, { outline }) => outline.addressType === 'IPv4',
        text('addresses', { test: isIpv4, wanted: 'an IPv4 address' }),
      ),
      when(
        (_one, { outline }) => outline.addressType === 'IPv6',
        text('addresses', { test: isIpv6, wanted: 'an IPv6 address' }),
      ),
    ],
    EndpointHints: ['forZones', 'forNodes'].flatMap((key) => [maxItems(key, 8), unique(key, 'name')]),
    ForZone: [text('name', LABEL_VALUE)],
    ForNode: [named('name', DNS_NAME)],
    EndpointPort: [text('name', DNS_LABEL), ...APP_PROTOCOL],
  },
  events: {
    Event: [
      when(
        isNew,
        required('eventTime', 'type', 'action', 'reason', 'reportingInstance'),
        named('reportingController', QUALIFIED_NAME),
        oneOf('type', 'Normal', 'Warning'),
      ),
    ],
  },
  flowcontrol: FLOW_CONTROL_RULES,
  node: {
    RuntimeClass: [named('handler', DNS_LABEL)],
    Overhead: [entries('podFixed', RESOURCE_NAME), amounts('podFixed'), hugePages('podFixed')],
    Scheduling: [labels('nodeSelector'), distinctTolerations],
  },
  policy: {
    PodDisruptionBudgetSpec: [
      atMostOne('minAvailable', 'maxUnavailable'),
      share('minAvailable'),
      share('maxUnavailable'),
    ],
  },
  resource: DEVICE_RULES,
  scheduling: {
    PriorityClass: [
      invalid('metadata.name', "cannot start with 'system-', which is kept for the built-in classes", (one) => {
        const name = stringAt(one, 'metadata', 'name');
        return name.startsWith('system-') && !SYSTEM_PRIORITIES.has(name);
      }),
      when(
        (one) => !stringAt(one, 'metadata', 'name').startsWith('system-'),
        invalid('value', 'cannot be above 1000000000', (one) => Number(one['value']) > 1e9),
      ),
    ],
  },
  storage: {
    StorageClass: [
      named('provisioner', ANNOTATION_KEY),
      only('reclaimPolicy', 'Delete', 'Retain'),
      NAMED_PARAMETERS,
      distinctTopologies,
    ],
    CSIDriverSpec: [
      oneOf('fsGroupPolicy', 'None', 'File', 'ReadWriteOnceWithFSType'),
      ...notEmpty('fsGroupPolicy'),
      unique('tokenRequests', 'audience'),
      invalid(
        'tokenRequests',
        'can have only one request without an audience',
        (spec) => listAt(spec, 'tokenRequests').filter((request) => !at(request, 'audience')).length > 1,
      ),
      oneOf('volumeLifecycleModes', 'Persistent', 'Ephemeral'),
      between('nodeAllocatableUpdatePeriodSeconds', 10),
      when(not(has('tokenRequests')), forbidden('serviceAccountTokenInSecrets', 'without tokenRequests')),
    ],
    TokenRequest: [between('expirationSeconds', 600, 2 ** 32)],
    CSINodeSpec: [unique('drivers', 'name')],
    CSINodeDriver: [named('name', DRIVER_NAME), required('nodeID')],
    CSIStorageCapacity: [named('storageClassName', DNS_NAME)],
    VolumeAttachmentSpec: [required('attacher'), named('nodeName', DNS_NAME)],
    VolumeAttachmentSource: [
      exactlyOne('persistentVolumeName', 'inlineVolumeSpec'),
      when(has('inlineVolumeSpec'), required('inlineVolumeSpec.csi')),
    ],
    VolumeAttributesClass: [named('driverName', ANNOTATION_KEY), required('parameters'), NAMED_PARAMETERS],
  },
};
