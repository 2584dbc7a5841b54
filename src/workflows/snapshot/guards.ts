// Objects to read by name, and lists to read.
import type { ListQuery } from '../../cluster/live-state.ts';
import { RBAC_GROUP } from '../../model/apiserver/admission/plugins/escalation.ts';
import { POLICY_KINDS, bindingsOf, paramKindOf, policiesOf } from '../../model/apiserver/admission/policy/bindings.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../model/apiserver/admission/policy/webhooks.ts';
import { type Identity, groupKind, groupOf, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, isMap, listAt, mapAt, mapValues, stringAt } from '../../model/object/value.ts';
import type { KindName } from '../../model/schema/resource.ts';

export interface Wanted {
  readonly identities: readonly Identity[];
  readonly queries: readonly ListQuery[];
}

const kindsIn = (apiVersion: string, ...kinds: readonly string[]): KindName[] =>
  kinds.map((kind) => ({ apiVersion, kind }));

/** The lists that admission reads for objects of these kinds in these namespaces: webhooks, policies, quotas and so on. */
export function guardQueries(kinds: readonly KindName[], namespaces: readonly string[]): ListQuery[] {
  const has = (...names: readonly string[]): boolean => kinds.some((one) => names.includes(groupKind(one)));
  const hasRoles = kinds.some(({ apiVersion }) => groupOf(apiVersion) === RBAC_GROUP);
  const everywhere = [
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    ...POLICY_KINDS.flatMap((kind) => [policiesOf(kind), bindingsOf(kind)]),
    ...kindsIn('scheduling.k8s.io/v1', 'PriorityClass'),
    ...kindsIn('node.k8s.io/v1', 'RuntimeClass'),
    ...kindsIn('storage.k8s.io/v1', 'StorageClass'),
    ...kindsIn('networking.k8s.io/v1', 'IngressClass'),
    ...(has('Service') ? [...kindsIn('v1', 'Service'), ...kindsIn('networking.k8s.io/v1', 'ServiceCIDR')] : []),
    ...(hasRoles ? kindsIn(`${RBAC_GROUP}/v1`, 'ClusterRole', 'ClusterRoleBinding') : []),
  ];
  const inEach = [
    ...kindsIn('v1', 'LimitRange', 'ResourceQuota', 'ServiceAccount'),
    ...(has('StatefulSet.apps', 'ResourceQuota') ? kindsIn('v1', 'PersistentVolumeClaim') : []),
    ...(has('Deployment.apps') ? kindsIn('apps/v1', 'ReplicaSet') : []),
    ...(has('ResourceQuota', 'Namespace') ? kindsIn('v1', 'Pod') : []),
    ...(hasRoles ? kindsIn(`${RBAC_GROUP}/v1`, 'Role', 'RoleBinding') : []),
  ];
  return [...everywhere, ...namespaces.flatMap((namespace) => inEach.map((kind) => ({ ...kind, namespace })))];
}

/** The parameters that the bindings among these guards refer to. */
export function paramsWanted(
  guards: readonly JsonMap[],
  namespaces: readonly string[],
  isNamespaced: (kind: KindName) => boolean | undefined,
): Wanted {
  const references = guards.flatMap((binding) => {
    const ref = at(binding, 'spec', 'paramRef');
    if (!isMap(ref)) return [];
    const isBound = (one: JsonMap): boolean =>
      `${identityOf(one).kind}Binding` === binding['kind'] &&
      identityOf(one).name === at(binding, 'spec', 'policyName');
    const kind = paramKindOf(guards.find(isBound) ?? {});
    if (!kind) return [];
    const stated = stringAt(ref, 'namespace');
    const places = !isNamespaced(kind) ? [''] : stated ? [stated] : namespaces;
    return places.map((namespace) => ({ ...kind, namespace, name: stringAt(ref, 'name') }));
  });
  const unique = [...new Map(references.map((one) => [JSON.stringify(one), one])).values()];
  return {
    identities: unique.filter(({ name }) => name),
    queries: unique.flatMap(({ name, namespace, ...kind }) =>
      name ? [] : { ...kind, namespace: namespace || undefined },
    ),
  };
}

/** Admission needs a ReplicaSet only to know which pods a Deployment has. */
export function isNeeded(guard: JsonMap): boolean {
  return groupKind(identityOf(guard)) !== 'ReplicaSet.apps' || !!at(guard, 'status', 'replicas');
}

/** Of the Services that are saved only for admission, a snapshot keeps the names, cluster IPs and node ports. */
export function allocationsOnly(object: JsonMap): JsonMap {
  const { apiVersion, kind, namespace, name } = identityOf(object);
  if (groupKind({ apiVersion, kind }) !== 'Service') return object;
  const kept = ['type', 'clusterIP', 'clusterIPs', 'healthCheckNodePort', 'allocateLoadBalancerNodePorts'];
  const ports = listAt(object, 'spec', 'ports').map((port) =>
    mapValues(mapAt(port), (value, key) => (key === 'nodePort' ? value : undefined)),
  );
  const spec = mapValues(mapAt(object, 'spec'), (value, key) => (kept.includes(key) ? value : undefined));
  return { apiVersion, kind, metadata: { namespace, name }, spec: { ...spec, ports } };
}
