import { groupBy } from '../../object/group-by.ts';
import {
  type Json,
  type JsonMap,
  at,
  isEmpty,
  isList,
  isMap,
  listAt,
  mapAt,
  stringAt,
  withAt,
} from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { amountOf } from '../decode/scalars.ts';
import { withPodRequestsAndLimits } from '../defaults/pod-resources.ts';
import { withAppArmorAnnotations, withAppArmorFields } from './app-armor.ts';
import { checkFixedAnnotations, checkPodUpdate } from './pod-update.ts';
import type { KindRules } from './rules.ts';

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

function withLabelKeysExpanded(spec: JsonMap, labels: JsonMap, gates: Gates): JsonMap {
  if (!spec['affinity'] && !spec['topologySpreadConstraints']) return spec;
  const expand = (term: JsonMap): JsonMap => expandLabelKeys(term, labels);
  return ['podAffinity', 'podAntiAffinity'].reduce(
    (result, kind) =>
      mapItems(
        mapItems(result, ['affinity', kind, 'requiredDuringSchedulingIgnoredDuringExecution'], expand),
        ['affinity', kind, 'preferredDuringSchedulingIgnoredDuringExecution'],
        (weighted) => ({ ...weighted, podAffinityTerm: expand(mapAt(weighted, 'podAffinityTerm')) }),
      ),
    gates.MatchLabelKeysInPodTopologySpreadSelectorMerge ? mapItems(spec, ['topologySpreadConstraints'], expand) : spec,
  );
}

function qosClass(spec: JsonMap, gates: Gates): string {
  const own = spec['resources'];
  const holders =
    own && !(gates.PodLevelResourcesFixKubeletQOSClass && isEmpty(own))
      ? [spec]
      : [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')];
  const always = (test: (request: bigint, limit: bigint) => boolean): boolean =>
    holders.every((holder) => {
      const amount = (key: string, name: string): bigint => amountOf(at(holder, 'resources', key, name)) ?? 0n;
      return ['cpu', 'memory'].every((name) => test(amount('requests', name), amount('limits', name)));
    });
  if (always((request, limit) => !request && !limit)) return 'BestEffort';
  return always((request, limit) => !!limit && request === limit) ? 'Guaranteed' : 'Burstable';
}

/** A new Pod's status is the server's own, but for a class that the request states. */
function create(sent: JsonMap, statedClass: string, gates: Gates): JsonMap {
  const annotated = gates.AppArmorFieldsNotCopiedToAnnotations ? sent : withAppArmorAnnotations(sent);
  const pod = gates.AppArmorFields ? withAppArmorFields(annotated) : sent;
  const expanded = withLabelKeysExpanded(mapAt(pod, 'spec'), mapAt(pod, 'metadata', 'labels'), gates);
  const spec = gates.PodLevelResourcesFixDefaulting ? withPodRequestsAndLimits(expanded) : expanded;
  const status = {
    phase: 'Pending',
    qosClass: statedClass || qosClass(spec, gates),
    ...(spec['schedulingGates'] && { conditions: [GATED] }),
  };
  return { ...pod, spec, status: status as JsonMap };
}

const RESOURCES = ['spec', 'resources'];
const QOS_CLASS = ['status', 'qosClass'];

/** A status keeps each observed generation that it leaves out. Conditions pair up by type, in order. */
function withObservedGenerations(pod: JsonMap, live: JsonMap): JsonMap {
  const kept = (part: JsonMap, old: Json | undefined): JsonMap =>
    withAt(part, ['observedGeneration'], part['observedGeneration'] ?? at(old, 'observedGeneration'));
  const former = groupBy(listAt(live, 'status', 'conditions'), (one) => stringAt(one, 'type'));
  const status = mapItems(mapAt(pod, 'status'), ['conditions'], (one) =>
    kept(one, former.get(stringAt(one, 'type'))?.shift()),
  );
  return { ...pod, status: kept(status, live['status']) };
}

export const podRules = (gates: Gates): KindRules => ({
  create: (pod, sent) => create(pod, stringAt(sent, ...QOS_CLASS), gates),
  // A client that does not know a pod's own resources leaves them out.
  update: (pod, live) =>
    gates.PodLevelResourcesFixDefaulting
      ? withAt(pod, RESOURCES, at(pod, ...RESOURCES) ?? at(live, ...RESOURCES))
      : pod,
  updateStatus(pod, live) {
    const classed = gates.ImmutableQosClass
      ? withAt(pod, QOS_CLASS, at(pod, ...QOS_CLASS) ?? at(live, ...QOS_CLASS))
      : pod;
    return gates.PodGeneration ? withObservedGenerations(classed, live) : classed;
  },
  checkUpdate: (pod, live) => [...checkPodUpdate(pod, live), ...checkFixedAnnotations(pod, live)],
  statusResets: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  countsGenerations: gates.PodGeneration,
});
