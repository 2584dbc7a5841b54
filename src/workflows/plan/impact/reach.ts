// Which live objects a change to a policy, its parameters, a limit range or a namespace can hurt.
import type { Lookup } from '../../../model/apiserver/context.ts';
import {
  bindingsFor,
  bindingsOf,
  paramKindOf,
  policiesOf,
} from '../../../model/apiserver/admission/policy/bindings.ts';
import { ADMISSION_GROUP } from '../../../model/apiserver/admission/policy/match.ts';
import { groupKind, groupOf, identityOf } from '../../../model/object/identity.ts';
import { selects } from '../../../model/object/selector.ts';
import { type Json, type JsonMap, at, equal, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import { type Holding, holdersIn, withName } from '../../../model/object/value-index.ts';
import type { KindName } from '../../../model/schema/resource.ts';

const POLICY = 'ValidatingAdmissionPolicy';
const ENFORCE = 'pod-security.kubernetes.io/enforce';

export interface Reach {
  /** All namespaces when left out. */
  readonly namespace?: string;
  /** Whether it judges pods, or what a workload's controller creates on the way to them. */
  readonly pods: boolean;
  /** The rules, in the form of a policy's `resourceRules`, for the updates that it judges. */
  readonly updates: readonly Json[];
}

const lists = (rule: Json, key: string, value: string): boolean =>
  listAt(rule, key).some((one) => one === value || one === '*' || one === '*/*');

/** Whether a rule names a kind. `plural` is its name in URLs, if that is known. */
export function namesKind(rule: Json, { apiVersion }: KindName, plural = '*'): boolean {
  return lists(rule, 'apiGroups', groupOf(apiVersion)) && lists(rule, 'resources', plural);
}

const CREATED_FOR_PODS = [
  [{ apiVersion: 'v1', kind: 'Pod' }, 'pods'],
  [{ apiVersion: 'batch/v1', kind: 'Job' }, 'jobs'],
] as const;

function reachOfPolicies(policies: readonly JsonMap[]): Reach {
  const rules = policies.flatMap((policy) => listAt(policy, 'spec', 'matchConstraints', 'resourceRules'));
  const creates = rules.filter((rule) => lists(rule, 'operations', 'CREATE'));
  return {
    pods: creates.some((rule) => CREATED_FOR_PODS.some(([kind, plural]) => namesKind(rule, kind, plural))),
    updates: rules.filter((rule) => lists(rule, 'operations', 'UPDATE')),
  };
}

/** The reach of the policies that have a binding which denies and is involved. `holding` chooses among the policies. */
function reachThrough(
  lookup: Lookup,
  holding: Holding | undefined,
  isInvolved: (policy: JsonMap, binding: JsonMap) => boolean,
): Reach {
  const denies = (binding: JsonMap): boolean => listAt(binding, 'spec', 'validationActions').includes('Deny');
  const policies = lookup(bindingsOf(POLICY)).objects.length ? lookup(policiesOf(POLICY)).objects : [];
  return reachOfPolicies(
    (holding ? holdersIn(policies, holding) : policies).filter((policy) =>
      bindingsFor(POLICY, policy, lookup).some((binding) => denies(binding) && isInvolved(policy, binding)),
    ),
  );
}

function withParamKind(value: string): Holding {
  const valuesOf = (policy: JsonMap): string[] => [paramKindOf(policy) ?? []].flat().map(groupKind);
  return { by: 'paramKind', valuesOf, value };
}

/** Undefined if storing `result` in place of `live` can hurt nothing. `lookup` is the cluster after the apply. */
export function reachOf(result: JsonMap, live: JsonMap | undefined, lookup: Lookup): Reach | undefined {
  const reach = widestReach(result, live, lookup);
  return reach && (reach.pods || reach.updates.length) ? reach : undefined;
}

function widestReach(result: JsonMap, live: JsonMap | undefined, lookup: Lookup): Reach | undefined {
  const identity = identityOf(result);
  const { name, namespace } = identity;
  const kind = groupKind(identity);
  const hasNewSpec = (): boolean => !equal(result['spec'], live?.['spec']);

  if (kind === `${POLICY}.${ADMISSION_GROUP}`)
    return hasNewSpec() ? reachThrough(lookup, withName(name), () => true) : undefined;
  if (kind === `${POLICY}Binding.${ADMISSION_GROUP}`) {
    const bound = withName(stringAt(result, 'spec', 'policyName'));
    return hasNewSpec() ? reachThrough(lookup, bound, (_, binding) => identityOf(binding).name === name) : undefined;
  }
  if (kind === 'LimitRange') {
    const hasClaims = listAt(result, 'spec', 'limits').some((one) => at(one, 'type') === 'PersistentVolumeClaim');
    const updates = hasClaims ? [{ apiGroups: [''], resources: ['persistentvolumeclaims'] }] : [];
    return hasNewSpec() ? { namespace, pods: true, updates } : undefined;
  }
  // A quota refuses the pods that state no amount of its CPU or memory, or more than all of it.
  if (kind === 'ResourceQuota') return hasNewSpec() ? { namespace, pods: true, updates: [] } : undefined;
  if (!live) return undefined;
  if (kind === 'Namespace') {
    const [labels, former] = [mapAt(result, 'metadata', 'labels'), mapAt(live, 'metadata', 'labels')];
    if (equal(labels, former)) return undefined;
    const selected = reachThrough(lookup, undefined, (policy, binding) => {
      const selectors = [at(policy, 'spec', 'matchConstraints'), at(binding, 'spec', 'matchResources')];
      const matches = (one: JsonMap): boolean =>
        selectors.every((criteria) => selects(mapAt(criteria, 'namespaceSelector'), one));
      return matches(result) && !matches(live);
    });
    const isEnforced = (labels[ENFORCE] ?? 'privileged') !== 'privileged';
    const hasNewStandard = isEnforced && [ENFORCE, `${ENFORCE}-version`].some((key) => labels[key] !== former[key]);
    return { ...selected, namespace: name, pods: selected.pods || hasNewStandard };
  }
  return reachThrough(lookup, withParamKind(kind), (_, binding) => {
    const reference = mapAt(binding, 'spec', 'paramRef');
    if ((stringAt(reference, 'namespace') || namespace) !== namespace) return false;
    return reference['name'] ? reference['name'] === name : selects(reference['selector'], result);
  });
}
