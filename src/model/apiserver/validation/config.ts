import { ONE } from '../../object/quantity.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import { amountOf } from '../decode/scalars.ts';
import { RESOURCE_NAME, amounts, isExact } from './container.ts';
import { type Format, CIDR, DATA_KEY, LABEL_VALUE, QUALIFIED_NAME, growing } from './formats.ts';
import { FINALIZER, fitsIn } from './metadata.ts';
import {
  type GroupRules,
  type Rule,
  type Scope,
  entries,
  forbidden,
  invalid,
  is,
  maxItems,
  named,
  only,
  required,
  text,
  unambiguous,
  unique,
  uniqueValues,
  when,
} from './rules.ts';

const MEBIBYTE = 2 ** 20;
const QUOTA_NAME = growing(
  /\/|^((requests|limits)\.)?(cpu|memory|ephemeral-storage)$|^(requests\.)?hugepages-|^(requests\.storage|pods|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims)$/,
  'a resource that a quota can limit, such as requests.cpu or count/deployments.apps',
  QUALIFIED_NAME,
);

/** The server takes the name of any resource here, though only `storage` has an effect. */
const CLAIM_RESOURCE: Format = {
  ...QUOTA_NAME,
  test: (name) => name === 'storage' || QUOTA_NAME.test(name),
  wanted: 'storage',
};

/** Text and base64 together hold at most a mebibyte. */
function smallEnough(plain: string, encoded: string): Rule {
  return (object, { fault }) => {
    const values = (key: string): string[] => Object.values(mapAt(object, key)).map((value) => stringAt(value));
    const bytes = values(encoded).reduce((sum, value) => sum + Math.floor(value.replace(/==?$/, '').length * 0.75), 0);
    if (!fitsIn(values(plain).join(''), MEBIBYTE - bytes))
      fault('TOO_LONG', ['data'], 'must hold at most 1 MiB in all');
  };
}

/** A Secret of this type has these keys. */
function holds(type: string, ...keys: readonly string[]): Rule {
  return when(is('type', `kubernetes.io/${type}`), (secret, { fault }) => {
    for (const key of keys)
      if (at(secret, 'data', key) === undefined)
        fault('REQUIRED', ['data', key], 'is required in a Secret of this type');
  });
}

function isJsonObject(encoded: string): boolean {
  try {
    const value: unknown = JSON.parse(atob(encoded));
    return typeof value === 'object' && !Array.isArray(value);
  } catch {
    return false;
  }
}

const dockerConfig = (type: string): Rule =>
  when(is('type', `kubernetes.io/${type}`), (secret, { fault }) => {
    if (!isJsonObject(stringAt(secret, 'data', `.${type}`)))
      fault('INVALID_VALUE', ['data', `.${type}`], 'must hold a JSON object');
  });

const ORDER = ['min', 'defaultRequest', 'default', 'max'];

function ordered(item: JsonMap, { fault }: Scope): void {
  for (const [index, lower] of ORDER.entries()) {
    for (const [name, amount] of Object.entries(mapAt(item, lower))) {
      const upper = ORDER.slice(index + 1).find(
        (key) => (amountOf(amount) ?? 0n) > (amountOf(at(item, key, name)) ?? Infinity),
      );
      if (upper) fault('INVALID_VALUE', [lower, name], `cannot be above ${upper}`);
    }
  }
}

const LIMIT_TYPE = growing(
  /\/|^(?:Pod|Container|PersistentVolumeClaim)$/,
  'Container, Pod or PersistentVolumeClaim',
  QUALIFIED_NAME,
);

const ratiosInRange: Rule = (item, { fault }) => {
  for (const [name, ratio] of Object.entries(mapAt(item, 'maxLimitRequestRatio'))) {
    const [least, most] = ['min', 'max'].map((key) => amountOf(at(item, key, name)));
    const [path, amount] = [['maxLimitRequestRatio', name], amountOf(ratio) ?? ONE];
    if (amount < ONE) fault('INVALID_VALUE', path, 'must be at least 1');
    else if (least && most && amount * least > most * ONE)
      fault('INVALID_VALUE', path, 'cannot be above max divided by min');
  }
};

const exactDefaults: Rule = (item, { fault }) => {
  for (const [name, request] of Object.entries(mapAt(item, 'defaultRequest'))) {
    const limit = amountOf(at(item, 'default', name));
    if (isExact(name) && limit !== undefined && limit !== amountOf(request))
      fault(
        'INVALID_VALUE',
        ['defaultRequest', name],
        'must equal default, since this resource cannot be overcommitted',
      );
  }
};

const hasOppositeScopes = (scopes: readonly (Json | undefined)[]): boolean =>
  ['BestEffort', 'Terminating'].some((scope) => scopes.includes(scope) && scopes.includes(`Not${scope}`));
const OPPOSITE_SCOPES = 'cannot hold a scope and its opposite';

function resourcesUnder(scope: string): RegExp | undefined {
  if (scope === 'BestEffort') return /^pods$/;
  if (scope === 'VolumeAttributesClass') return /^(?:persistentvolumeclaims|requests\.storage)$/;
  const isOfPods = /^(?:(?:Not)?Terminating|NotBestEffort|PriorityClass|CrossNamespacePodAffinity)$/.test(scope);
  return isOfPods ? /^(?:pods|(?:requests\.|limits\.)?(?:cpu|memory))$/ : undefined;
}

/** A scope limits only what its objects use. The server does not check a name with a slash. */
const scopesFitResources: Rule = (spec, { fault }) => {
  const selected = listAt(spec, 'scopeSelector', 'matchExpressions').map((term) => at(term, 'scopeName'));
  for (const scope of [...listAt(spec, 'scopes'), ...selected].map((one) => stringAt(one))) {
    const fitting = resourcesUnder(scope);
    for (const name of Object.keys(mapAt(spec, 'hard')))
      if (fitting && !name.includes('/') && !fitting.test(name))
        fault('INVALID_VALUE', ['hard', name], `cannot be limited under the scope ${scope}`);
  }
};

export const CONFIG_RULES: GroupRules = {
  ConfigMap: [
    entries('data', DATA_KEY),
    entries('binaryData', DATA_KEY),
    invalid('binaryData', 'cannot repeat a key of data', (map) =>
      Object.keys(mapAt(map, 'binaryData')).some((key) => at(map, 'data', key) !== undefined),
    ),
    smallEnough('data', 'binaryData'),
  ],
  Secret: [
    entries('data', DATA_KEY),
    smallEnough('stringData', 'data'),
    holds('tls', 'tls.crt', 'tls.key'),
    when(is('type', 'kubernetes.io/ssh-auth'), required('data.ssh-privatekey')),
    dockerConfig('dockercfg'),
    dockerConfig('dockerconfigjson'),
    when(
      is('type', 'kubernetes.io/basic-auth'),
      invalid('data', 'must have username or password', (secret) =>
        ['username', 'password'].every((key) => at(secret, 'data', key) === undefined),
      ),
    ),
    when(
      is('type', 'kubernetes.io/service-account-token'),
      invalid(
        'metadata.annotations',
        'must have kubernetes.io/service-account.name',
        (secret) => !at(secret, 'metadata', 'annotations', 'kubernetes.io/service-account.name'),
      ),
    ),
  ],
  LimitRangeSpec: [unique('limits', 'type')],
  LimitRangeItem: [
    named('type', LIMIT_TYPE),
    ordered,
    ratiosInRange,
    exactDefaults,
    when(
      is('type', 'Container', 'Pod'),
      ...[...ORDER, 'maxLimitRequestRatio'].map((key) => entries(key, RESOURCE_NAME)),
    ),
    when(
      is('type', 'PersistentVolumeClaim'),
      ...[...ORDER, 'maxLimitRequestRatio'].map((key) => entries(key, CLAIM_RESOURCE)),
      invalid(
        '',
        'must have min.storage or max.storage',
        (item) => !at(item, 'min', 'storage') && !at(item, 'max', 'storage'),
      ),
    ),
    when(is('type', 'Pod'), forbidden('default', 'for a Pod'), forbidden('defaultRequest', 'for a Pod')),
  ],
  ResourceQuotaSpec: [
    entries('hard', QUOTA_NAME),
    amounts('hard'),
    scopesFitResources,
    invalid('scopes', OPPOSITE_SCOPES, (spec) => hasOppositeScopes(listAt(spec, 'scopes'))),
  ],
  ScopeSelector: [
    invalid('matchExpressions', OPPOSITE_SCOPES, (selector) =>
      hasOppositeScopes(listAt(selector, 'matchExpressions').map((term) => at(term, 'scopeName'))),
    ),
  ],
  ScopedResourceSelectorRequirement: [
    required('scopeName', 'operator'),
    when(
      is('scopeName', 'Terminating', 'NotTerminating', 'BestEffort', 'NotBestEffort', 'CrossNamespacePodAffinity'),
      only('operator', 'Exists'),
    ),
    when(is('operator', 'In', 'NotIn'), required('values')),
    when(is('operator', 'Exists', 'DoesNotExist'), forbidden('values', 'with this operator')),
  ],
  TopologySelectorTerm: [required('matchLabelExpressions'), unique('matchLabelExpressions', 'key')],
  TopologySelectorLabelRequirement: [named('key', QUALIFIED_NAME), required('values'), uniqueValues('values')],
  NamespaceSpec: [text('finalizers', QUALIFIED_NAME), text('finalizers', FINALIZER)],
  NodeSpec: [
    text('podCIDRs', CIDR),
    unambiguous('podCIDRs'),
    unique('taints', 'key', 'effect'),
    maxItems('podCIDRs', 2),
  ],
  Taint: [named('key', QUALIFIED_NAME), text('value', LABEL_VALUE), required('effect')],
};
