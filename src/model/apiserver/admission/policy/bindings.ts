// The policies that are in force for a write, each with a binding and its parameters.
import { groupKind, groupOf, identityOf } from '../../../object/identity.ts';
import { selects } from '../../../object/selector.ts';
import { type JsonMap, at, isMap, mapAt, stringAt } from '../../../object/value.ts';
import type { KindName } from '../../../schema/resource.ts';
import { compareText } from '../../../text/text-order.ts';
import type { Admission, Lookup } from '../../context.ts';
import { asServed } from '../../decode/versions.ts';
import type { AdmissionContext } from '../plugin.ts';
import { type Match, ADMISSION_GROUP, matchResources, namingResource } from './match.ts';

export const POLICY_KINDS = ['ValidatingAdmissionPolicy', 'MutatingAdmissionPolicy'] as const;
export type PolicyKind = (typeof POLICY_KINDS)[number];

/** A cluster that lacks this version answers in the one that it serves. */
const apiVersion = `${ADMISSION_GROUP}/v1`;
export const policiesOf = (kind: PolicyKind): KindName => ({ apiVersion, kind });
const BINDINGS: Readonly<Record<PolicyKind, KindName>> = {
  ValidatingAdmissionPolicy: { apiVersion, kind: 'ValidatingAdmissionPolicyBinding' },
  MutatingAdmissionPolicy: { apiVersion, kind: 'MutatingAdmissionPolicyBinding' },
};
export const bindingsOf = (kind: PolicyKind): KindName => BINDINGS[kind];

/** Whether any policy is in force. Of all admission, only a policy can read an object's managedFields. */
export function hasPolicies({ lookup }: Admission): boolean {
  return Object.values(BINDINGS).some((kind) => lookup(kind).objects.length > 0);
}

/** What a binding's `paramRef` finds. A policy without parameters runs once, with null. */
type Params =
  | { readonly found: readonly (JsonMap | null)[]; readonly missing?: string }
  | { readonly found?: undefined; readonly error: string };

export interface Bound extends Match {
  /** Such as `ValidatingAdmissionPolicy limits (binding prod)`. */
  readonly title: string;
  readonly policy: JsonMap;
  readonly binding: JsonMap;
  readonly params: Params;
}

const nameOf = (object: JsonMap): string => identityOf(object).name;
const constraintsOf = (policy: JsonMap): JsonMap => mapAt(policy, 'spec', 'matchConstraints');

export function bindingsFor(kind: PolicyKind, policy: JsonMap, lookup: Lookup): readonly JsonMap[] {
  const valuesOf = (binding: JsonMap): string[] => [stringAt(binding, 'spec', 'policyName')];
  return lookup({ ...bindingsOf(kind), holding: { by: 'policyName', valuesOf, value: nameOf(policy) } }).objects;
}

export function boundPolicies(kind: PolicyKind, object: JsonMap, context: AdmissionContext): Bound[] {
  const { resource, admission, catalog } = context;
  // No policy can stand in the way of its own repair.
  if (resource.kind.includes('AdmissionPolicy') && groupOf(resource.apiVersion) === ADMISSION_GROUP) return [];
  if (!admission.lookup(bindingsOf(kind)).objects.length) return [];
  const policies = namingResource(policiesOf(kind), (one) => [constraintsOf(one)], context);
  const bound = policies.flatMap((policy): Bound[] => {
    const own = bindingsFor(kind, policy, admission.lookup);
    const match = own.length ? matchResources(constraintsOf(policy), object, context) : undefined;
    if (!match) return [];
    const paramKind = paramKindOf(policy);
    // This fails the policy as a whole, whichever of its bindings match.
    if (paramKind && catalog.whyNotServed(paramKind)) {
      const error = `its paramKind ${paramKind.apiVersion} ${paramKind.kind} is not served; install that first`;
      return [{ ...match, title: `${kind} ${nameOf(policy)}`, policy, binding: {}, params: { error } }];
    }
    return own.flatMap((binding): Bound[] => {
      const narrowed = matchResources(mapAt(binding, 'spec', 'matchResources'), object, context);
      if (!narrowed) return [];
      const title = `${kind} ${nameOf(policy)} (binding ${nameOf(binding)})`;
      const doubts = [...match.doubts, ...narrowed.doubts];
      return [{ ...match, doubts, title, policy, binding, params: paramsOf(paramKind, binding, object, context) }];
    });
  });
  return bound.sort((left, right) => compareText(left.title, right.title));
}

export function paramKindOf(policy: JsonMap): KindName | undefined {
  const stated = at(policy, 'spec', 'paramKind');
  return isMap(stated) ? { apiVersion: stringAt(stated, 'apiVersion'), kind: stringAt(stated, 'kind') } : undefined;
}

/** The namespace in a request's URL. For a Namespace, that is its own name. */
export function requestNamespace(object: JsonMap): string {
  const identity = identityOf(object);
  return groupKind(identity) === 'Namespace' ? identity.name : identity.namespace;
}

function paramsOf(kind: KindName | undefined, binding: JsonMap, object: JsonMap, context: AdmissionContext): Params {
  const { admission, catalog } = context;
  const ref = at(binding, 'spec', 'paramRef');
  if (!kind || !isMap(ref)) return { found: [null] };
  const [name, stated] = [stringAt(ref, 'name'), stringAt(ref, 'namespace')];
  const isNamespaced = catalog.isNamespaced(kind);
  const namespace = isNamespaced === false ? '' : stated || requestNamespace(object);
  if (isNamespaced === false && stated)
    return { error: `its paramRef has a namespace, and a ${kind.kind} has none; remove it from the binding` };
  if (isNamespaced && !namespace)
    return { error: 'its paramRef needs a namespace, since this object has none; set one in the binding' };

  const { objects, isComplete } = admission.lookup({ ...kind, namespace, name });
  const resource = catalog.find(kind);
  const found = (name ? objects : objects.filter((one) => selects(ref['selector'], one))).map((one) =>
    resource ? asServed(one, resource, catalog) : one,
  );
  const wanted = name
    ? `${kind.kind} ${namespace && `${namespace}/`}${name}`
    : `${kind.kind} that its selector matches`;
  if (found.length) return { found };
  if (!isComplete) return { found, missing: `its parameters (${wanted}) are not at hand` };
  return ref['parameterNotFoundAction'] === 'Deny'
    ? { error: `there is no ${wanted}, and its parameterNotFoundAction is Deny; create that first` }
    : { found };
}
