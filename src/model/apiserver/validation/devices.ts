// Dynamic resource allocation. `device-selectors.ts` compiles the expressions.
import { type JsonMap, at, isMap, listAt, stringAt } from '../../object/value.ts';
import { type Format, DNS_LABEL, DNS_NAME, DOMAIN_PATH, DRIVER_NAME, LABEL_VALUE, QUALIFIED_NAME } from './formats.ts';
import {
  type GroupRules,
  type Rule,
  between,
  exactlyOne,
  forbidden,
  invalid,
  is,
  maxItems,
  named,
  oneOf,
  required,
  text,
  unique,
  uniqueValues,
  when,
} from './rules.ts';
import { TEMPLATE_METADATA } from './volumes.ts';

const ATTRIBUTE: Format = {
  test(name) {
    const [domain = '', id = '', ...more] = name.split('/');
    // The server does not look at a name with several slashes.
    return more.length > 0 || (DRIVER_NAME.test(domain) && /^[A-Za-z_]\w{0,31}$/.test(id));
  },
  wanted: "a domain, '/' and at most 32 letters, digits and '_', such as example.com/model",
};

const REQUEST = [
  named('deviceClassName', DNS_NAME),
  oneOf('allocationMode', 'All', 'ExactCount'),
  between('count', 1),
  when(is('allocationMode', 'All'), forbidden('count', 'when the allocationMode is All')),
  maxItems('selectors', 32),
];

const requestNamesOf = (claim: JsonMap): string[] =>
  listAt(claim, 'requests').flatMap((request) => {
    const name = stringAt(request, 'name');
    return [name, ...listAt(request, 'firstAvailable').map((one) => `${name}/${stringAt(one, 'name')}`)];
  });

const namesRequests: Rule = (claim, { fault }) => {
  const known = new Set(requestNamesOf(claim));
  for (const key of ['constraints', 'config']) {
    listAt(claim, key).forEach((item, index) =>
      listAt(item, 'requests').forEach((name, place) => {
        if (!known.has(stringAt(name)))
          fault(
            'NOT_FOUND',
            [key, index, 'requests', place],
            'names no request of the claim, and no REQUEST/SUBREQUEST',
          );
      }),
    );
  }
};

export const DEVICE_RULES: GroupRules = {
  ResourceClaimTemplateSpec: TEMPLATE_METADATA,
  Device: [named('name', DNS_LABEL)],
  DeviceTaint: [named('key', QUALIFIED_NAME), required('effect')],
  DeviceToleration: [
    text('key', QUALIFIED_NAME),
    when(is('operator', 'Equal'), text('value', LABEL_VALUE)),
    when(is('operator', 'Exists'), forbidden('value', 'when the operator is Exists')),
  ],
  DeviceClassSpec: [text('extendedResourceName', DOMAIN_PATH), maxItems('selectors', 32), maxItems('config', 32)],
  DeviceClassConfiguration: [required('opaque')],
  DeviceClaim: [
    unique('requests', 'name'),
    ...['requests', 'constraints', 'config'].map((key) => maxItems(key, 32)),
    namesRequests,
  ],
  DeviceClaimConfiguration: [required('opaque'), uniqueValues('requests')],
  DeviceConstraint: [
    uniqueValues('requests'),
    text('matchAttribute', ATTRIBUTE),
    when((constraint) => constraint['distinctAttribute'] === undefined, required('matchAttribute')),
  ],
  DeviceRequest: [
    named('name', DNS_LABEL),
    exactlyOne('exactly', 'firstAvailable'),
    maxItems('firstAvailable', 8),
    unique('firstAvailable', 'name'),
  ],
  ExactDeviceRequest: REQUEST,
  DeviceSubRequest: [named('name', DNS_LABEL), ...REQUEST],
  DeviceSelector: [required('cel.expression')],
  OpaqueDeviceConfiguration: [
    named('driver', DRIVER_NAME),
    required('parameters'),
    invalid('parameters', 'must be a map', (opaque) => at(opaque, 'parameters') && !isMap(opaque['parameters'])),
  ],
  ResourceSliceSpec: [
    named('driver', DRIVER_NAME),
    required('pool.name'),
    between('pool.resourceSliceCount', 1),
    unique('devices', 'name'),
  ],
};
