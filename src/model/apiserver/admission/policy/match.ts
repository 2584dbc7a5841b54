// Which writes a policy, a binding or a webhook is for.
import { groupKind, groupOf, identityOf, namespaceNamed, versionOf } from '../../../object/identity.ts';
import { selects } from '../../../object/selector.ts';
import { type Json, type JsonList, type JsonMap, at, listAt, mapAt, stringAt, withAt } from '../../../object/value.ts';
import type { KindName, Resource } from '../../../schema/resource.ts';
import { resourceIn } from '../../decode/versions.ts';
import { type AdmissionContext, operationOf } from '../plugin.ts';

export const ADMISSION_GROUP = 'admissionregistration.k8s.io';
const NAME_LABEL = 'kubernetes.io/metadata.name';

export interface Match {
  /** The version of the kind in which the guard sees the object. */
  readonly resource: Resource;
  /** Why it may not match after all. */
  readonly doubts: readonly string[];
}

/** Undefined if a `matchConstraints` or a `matchResources` leaves the write out. One without rules takes every kind. */
export function matchResources(criteria: JsonMap, object: JsonMap, context: AdmissionContext): Match | undefined {
  const isExact = criteria['matchPolicy'] === 'Exact';
  const rules = listAt(criteria, 'resourceRules');
  const included = rules.length
    ? matchRules(rules, isExact, object, context)
    : { resource: context.resource, doubts: [] };
  if (!included) return undefined;
  const excluded = matchRules(listAt(criteria, 'excludeResourceRules'), isExact, object, context);
  if (excluded && !excluded.doubts.length) return undefined;
  if (![object, context.live].some((one) => one && selects(criteria['objectSelector'], one))) return undefined;
  const inNamespace = selectsNamespace(mapAt(criteria, 'namespaceSelector'), object, context);
  if (inNamespace === false) return undefined;
  const unread = inNamespace ? [] : ["the namespace's labels are not at hand"];
  return { resource: included.resource, doubts: [...included.doubts, ...(excluded?.doubts ?? []), ...unread] };
}

/** The policies or webhook configurations whose rules name the resource of a write, or a wildcard that stands for it. */
export function namingResource(
  kind: KindName,
  criteriaOf: (guard: JsonMap) => readonly JsonMap[],
  context: AdmissionContext,
): JsonMap[] {
  const { lookup } = context.admission;
  if (!lookup(kind).objects.length) return [];
  const valuesOf = (guard: JsonMap): string[] => criteriaOf(guard).flatMap(resourcesNamed);
  const plural = pluralOf(context);
  const wanted = [groupOf(context.resource.apiVersion), '*'].flatMap((group) =>
    plural ? [`${group}/${plural}`, `${group}/*`] : group,
  );
  return [
    ...new Set(wanted.flatMap((value) => lookup({ ...kind, holding: { by: 'resource', valuesOf, value } }).objects)),
  ];
}

/** Each `GROUP/RESOURCE` in the rules, and each group alone. */
function resourcesNamed(criteria: JsonMap): string[] {
  const rules = listAt(criteria, 'resourceRules');
  return (rules.length ? rules : [{ apiGroups: ['*'], resources: ['*'] }]).flatMap((rule) => {
    const names = listAt(rule, 'resources').map((pattern) => stringAt(pattern).split('/')[0]);
    const groups = listAt(rule, 'apiGroups').map((group) => stringAt(group));
    return groups.flatMap((group) => [group, ...names.map((name) => `${group}/${name}`)]);
  });
}

/** The kind's name in URLs and rules, if that is known. */
export function pluralOf({ resource, admission }: AdmissionContext): string | undefined {
  return resource.plural ?? admission.pluralOf?.(resource);
}

function matchRules(rules: JsonList, isExact: boolean, object: JsonMap, context: AdmissionContext): Match | undefined {
  if (!rules.length) return undefined;
  const { resource, subresource = '' } = context;
  const [group, plural] = [groupOf(resource.apiVersion), pluralOf(context)];
  const lists = (rule: Json, key: string, value: string): boolean =>
    listAt(rule, key).some((one) => one === '*' || one === value);
  const namesResource = (rule: Json, isName: (name: string) => boolean): boolean =>
    listAt(rule, 'resources').some((pattern) => {
      const [name = '', below = ''] = stringAt(pattern).split('/');
      return (below === '*' || below === subresource) && (name === '*' || isName(name));
    });
  const fitting = rules.filter(
    (rule) =>
      lists(rule, 'apiGroups', group) &&
      lists(rule, 'operations', operationOf(context)) &&
      namesResource(rule, (name) => name === (plural ?? name)) &&
      at(rule, 'scope') !== (resource.namespaced ? 'Cluster' : 'Namespaced') &&
      (!listAt(rule, 'resourceNames').length || listAt(rule, 'resourceNames').includes(identityOf(object).name)),
  );
  const isSure = plural !== undefined || fitting.some((rule) => namesResource(rule, () => false));
  const doubts = isSure ? [] : ["the kind's resource name is not known"];
  if (fitting.some((rule) => lists(rule, 'apiVersions', versionOf(resource.apiVersion)))) return { resource, doubts };
  if (isExact) return undefined;
  // The server converts the object to a version that a rule names, if it serves one.
  const [other] = fitting
    .flatMap((rule) => listAt(rule, 'apiVersions'))
    .flatMap((version) => resourceIn([group, stringAt(version)].filter(Boolean).join('/'), context) ?? []);
  return other && { resource: other, doubts };
}

/** The Namespace that an object is in; undefined if it is not at hand. */
export function namespaceOf(object: JsonMap, { admission }: AdmissionContext): JsonMap | undefined {
  const { namespace } = identityOf(object);
  const [found] = admission.lookup(namespaceNamed(namespace)).objects;
  return found && withAt(found, ['metadata', 'labels', NAME_LABEL], namespace);
}

/** Undefined if it cannot be told. */
function selectsNamespace(selector: JsonMap, object: JsonMap, context: AdmissionContext): boolean | undefined {
  const terms = [
    ...Object.entries(mapAt(selector, 'matchLabels')).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...listAt(selector, 'matchExpressions'),
  ];
  if (!terms.length) return true;
  if (groupKind(context.resource) === 'Namespace') return selects(selector, object);
  if (!context.resource.namespaced) return true;
  const namespace = namespaceOf(object, context);
  if (namespace) return selects(selector, namespace);

  // Every namespace has its name as a label, which is all that many selectors ask about.
  const onName = terms.filter((term) => at(term, 'key') === NAME_LABEL);
  const labels = { [NAME_LABEL]: identityOf(object).namespace };
  if (!selects({ matchExpressions: onName }, { metadata: { labels } })) return false;
  return onName.length === terms.length || undefined;
}
