import { parseQuantity } from '../../manifest/quantity.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  isList,
  isMap,
  listAt,
  mapAt,
  stringAt,
  withAt,
} from '../../manifest/value.ts';
import { checkPodUpdate } from './pod-update.ts';
import { type KindRules, editedByAdmission } from './rules.ts';

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const GATED = {
  type: 'PodScheduled',
  status: 'False',
  reason: 'SchedulingGated',
  message: 'Scheduling is blocked due to non-empty scheduling gates',
};

/** A map with each map item of the list under `keys` changed. */
function mapItems(map: JsonMap, keys: readonly string[], change: (item: JsonMap) => JsonMap): JsonMap {
  const items = at(map, ...keys);
  return isList(items) ? withAt(map, keys, items.filter(isMap).map(change)) : map;
}

/** A selector's `matchLabelKeys` and `mismatchLabelKeys` become requirements on the pod's own values of those labels. */
function expandLabelKeys(term: JsonMap, labels: JsonMap): JsonMap {
  const requirements = (field: string, operator: string): Json[] =>
    listAt(term, field).flatMap((key) => {
      const value = at(labels, stringAt(key));
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...requirements('matchLabelKeys', 'In'), ...requirements('mismatchLabelKeys', 'NotIn')];
  const path = ['labelSelector', 'matchExpressions'];
  return added.length && term['labelSelector'] ? withAt(term, path, [...listAt(term, ...path), ...added]) : term;
}

function withLabelKeysExpanded(spec: JsonMap, labels: JsonMap): JsonMap {
  const expand = (term: JsonMap): JsonMap => expandLabelKeys(term, labels);
  return ['podAffinity', 'podAntiAffinity'].reduce(
    (result, kind) =>
      mapItems(
        mapItems(result, ['affinity', kind, 'requiredDuringSchedulingIgnoredDuringExecution'], expand),
        ['affinity', kind, 'preferredDuringSchedulingIgnoredDuringExecution'],
        (weighted) => ({ ...weighted, podAffinityTerm: expand(mapAt(weighted, 'podAffinityTerm')) }),
      ),
    mapItems(spec, ['topologySpreadConstraints'], expand),
  );
}

/** The old AppArmor annotation of a container is copied into its field. */
function withAppArmor(spec: JsonMap, annotations: JsonMap): JsonMap {
  if (at(spec, 'os', 'name') === 'windows') return spec;
  const field = ['securityContext', 'appArmorProfile'];
  const copy = (container: JsonMap): JsonMap => {
    const text = stringAt(annotations, APP_ARMOR + stringAt(container, 'name'));
    const profile: JsonMap | undefined = text.startsWith('localhost/')
      ? { type: 'Localhost', localhostProfile: text.slice('localhost/'.length) }
      : text === 'runtime/default'
        ? { type: 'RuntimeDefault' }
        : text === 'unconfined'
          ? { type: 'Unconfined' }
          : undefined;
    const needed = profile && !at(container, ...field) && !equal(profile, at(spec, ...field));
    return needed ? withAt(container, field, profile) : container;
  };
  return mapItems(mapItems(spec, ['containers'], copy), ['initContainers'], copy);
}

function qosClass(spec: JsonMap): string {
  const holders = spec['resources'] ? [spec] : [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')];
  const pairs = holders.flatMap((holder) =>
    ['cpu', 'memory'].map((name) =>
      ['requests', 'limits'].map((key) => parseQuantity(stringAt(holder, 'resources', key, name))?.nanos ?? 0n),
    ),
  );
  if (pairs.flat().every((amount) => amount === 0n)) return 'BestEffort';
  return pairs.every(([request, limit]) => limit && request === limit) ? 'Guaranteed' : 'Burstable';
}

function create(pod: JsonMap): JsonMap {
  const metadata = mapAt(pod, 'metadata');
  const spec = withAppArmor(
    withLabelKeysExpanded(mapAt(pod, 'spec'), mapAt(metadata, 'labels')),
    mapAt(metadata, 'annotations'),
  );
  const status = {
    phase: 'Pending',
    qosClass: qosClass(spec),
    ...(spec['schedulingGates'] && { conditions: [GATED] }),
  };
  return { ...pod, spec, status: status as JsonMap };
}

const QOS_CLASS = ['status', 'qosClass'];

export const POD_RULES: KindRules = {
  create,
  updateStatus: (pod, live) => withAt(pod, QOS_CLASS, at(pod, ...QOS_CLASS) ?? at(live, ...QOS_CLASS)),
  checkUpdate: checkPodUpdate,
  caveats: editedByAdmission('a service account with its token volume, tolerations and a priority'),
  statusResets: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  countsGenerations: true,
};
