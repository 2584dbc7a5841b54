import type { Notice } from '../../model/errors/errors.ts';
import { groupKind, groupOf, identityOf, versionOf } from '../../model/object/identity.ts';
import { selects } from '../../model/object/selector.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { KindName } from '../../model/schema/resource.ts';

export const MUTATING_WEBHOOKS: KindName = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
};

/** One write, as the server sees it when it picks the webhooks to call. */
export interface Admission {
  readonly object: JsonMap;
  readonly live: JsonMap | undefined;
  /** The kind's name in URLs, if that is known. */
  readonly plural: string | undefined;
  /** The Namespace that the object is in, if that could be read. */
  readonly namespace: JsonMap | undefined;
}

/** Whether a condition holds, or else why that cannot be told. */
type Verdict = boolean | string;

const NAME_LABEL = 'kubernetes.io/metadata.name';
/** The server calls no webhook for the objects that configure admission, so that a broken one can be removed. */
const EXEMPT_GROUP = 'admissionregistration.k8s.io';

/** A caveat for each mutating webhook of these configurations that is called for a write, or may be. */
export function webhookCaveats(configurations: readonly JsonMap[], admission: Admission): Notice[] {
  if (groupOf(identityOf(admission.object).apiVersion) === EXEMPT_GROUP) return [];
  return configurations.flatMap((configuration) =>
    listAt(configuration, 'webhooks').flatMap((webhook) => {
      const verdicts = verdictsOn(webhook, admission);
      if (verdicts.includes(false)) return [];
      const doubts = verdicts.filter((verdict) => verdict !== true);
      const name = `${stringAt(webhook, 'name')} (${identityOf(configuration).name})`;
      const call = doubts.length ? `may be called for it (${doubts.join('; ')})` : 'is called for it';
      const message = `the mutating webhook ${name} ${call}, and what that changes is not in this plan`;
      return { code: 'MUTATING_WEBHOOK', message };
    }),
  );
}

function verdictsOn(webhook: Json, admission: Admission): Verdict[] {
  const { object, live, plural } = admission;
  if (!listAt(webhook, 'rules').some((rule) => covers(rule, at(webhook, 'matchPolicy') === 'Exact', admission))) {
    return [false];
  }
  return [
    plural !== undefined || "the kind's resource name is not known",
    [object, live].some((one) => one && selects(at(webhook, 'objectSelector'), one)),
    selectsNamespace(mapAt(webhook, 'namespaceSelector'), admission),
    !listAt(webhook, 'matchConditions').length || 'its matchConditions were not evaluated',
  ];
}

function covers(rule: Json, exact: boolean, { object, live, plural }: Admission): boolean {
  const { apiVersion, namespace } = identityOf(object);
  const lists = (key: string, value: string): boolean => listAt(rule, key).some((one) => one === '*' || one === value);
  const isResource = (pattern: Json): boolean => {
    const [name, subresource = '*'] = stringAt(pattern).split('/');
    return subresource === '*' && (name === '*' || name === plural || plural === undefined);
  };
  return (
    lists('operations', live ? 'UPDATE' : 'CREATE') &&
    lists('apiGroups', groupOf(apiVersion)) &&
    // Unless told otherwise, the server converts the object to a version that the rule names.
    (!exact || lists('apiVersions', versionOf(apiVersion))) &&
    listAt(rule, 'resources').some(isResource) &&
    at(rule, 'scope') !== (namespace ? 'Cluster' : 'Namespaced')
  );
}

function selectsNamespace(selector: JsonMap, { object, namespace }: Admission): Verdict {
  const identity = identityOf(object);
  if (groupKind(identity) === 'Namespace') return selects(selector, object);
  if (!identity.namespace) return true;
  if (namespace) return selects(selector, namespace);

  // Every namespace has its name as a label, which is all that many selectors ask about.
  const terms = [
    ...Object.entries(mapAt(selector, 'matchLabels')).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...listAt(selector, 'matchExpressions'),
  ];
  const onName = terms.filter((term) => at(term, 'key') === NAME_LABEL);
  if (!selects({ matchExpressions: onName }, { metadata: { labels: { [NAME_LABEL]: identity.namespace } } }))
    return false;
  return onName.length === terms.length || "the namespace's labels could not be read";
}
