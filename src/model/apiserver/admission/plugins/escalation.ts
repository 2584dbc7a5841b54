// Nobody may grant a right that they lack. Another authorizer may allow what RBAC objects do not, so this only warns.
import type { Code } from '../../../errors/codes.ts';
import type { Notice } from '../../../errors/errors.ts';
import { groupOf, identityOf, label } from '../../../object/identity.ts';
import {
  type Json,
  type JsonList,
  type JsonMap,
  at,
  equal,
  listAt,
  mapAt,
  omit,
  stringAt,
} from '../../../object/value.ts';
import { firstOf } from '../../../text/words.ts';
import type { Lookup, Query, User } from '../../context.ts';
import { type Decision, type Hook, findNamed } from '../plugin.ts';
import { UNKNOWN_USER } from '../user.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';
const apiVersion = `${RBAC_GROUP}/v1`;

/** The codes of the warnings about a write that RBAC alone would refuse. */
export const ESCALATION_CODES: readonly string[] = ['RBAC_ESCALATION', 'ROLE_MISSING'];
export const ESCALATION_UNCHECKED: Notice = {
  code: 'ESCALATION_UNCHECKED',
  message: `the server refuses roles and bindings that grant more than their applier holds: ${UNKNOWN_USER}`,
};

/** One verb on one resource, or on one URL. */
type Right = { readonly verb: string } & (
  | { readonly group: string; readonly resource: string; readonly name?: string }
  | { readonly url: string }
);

const EVERYTHING: JsonList = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];

export const preventEscalation: Hook = (object, { resource, live, admission: { user, lookup } }) => {
  if (groupOf(resource.apiVersion) !== RBAC_GROUP || user?.groups.includes('system:masters')) return undefined;
  if (live && equal(judgedPart(object), judgedPart(live))) return undefined;
  const { namespace } = identityOf(object);
  const isBinding = resource.kind.endsWith('Binding');
  const role = isBinding ? roleOf(object) : identityOf(object);
  const listing = isBinding ? lookup({ apiVersion, ...role }) : { objects: [object], isComplete: true };
  const [granted] = listing.objects;
  const missing = !granted && listing.isComplete && `binds ${label(role)}, which does not exist by then`;
  if (!user) {
    const message = `it ${missing}, and only a user who may bind that role can do so: ${UNKNOWN_USER}`;
    return { caveats: [missing ? { code: 'ROLE_MISSING', message } : ESCALATION_UNCHECKED] };
  }

  const held = rulesHeld(user, namespace, lookup);
  const verb = isBinding ? 'bind' : 'escalate';
  const exemption = { verb, group: RBAC_GROUP, resource: `${role.kind.toLowerCase()}s`, name: role.name };
  if (!held || held.some((rule) => allows(rule, exemption))) return undefined;
  const warn = (code: Code, problem: string, wayOut: string): Decision => {
    const message = `it ${problem}, so the server refuses it unless another authorizer lets ${user.username} ${verb} the role; ${wayOut}`;
    return { warnings: [{ code, message }] };
  };
  if (missing) return warn('ROLE_MISSING', missing, 'apply the role first');
  const aggregates = !isBinding && [object, live].some((one) => at(one, 'aggregationRule'));
  const lacked = (aggregates ? EVERYTHING : listAt(granted, 'rules'))
    .flatMap(rightsOf)
    .filter((right) => !held.some((rule) => allows(rule, right)));
  if (!lacked.length) return undefined;
  const rights = firstOf([...new Set(lacked.map(describeRight))], 3);
  return warn('RBAC_ESCALATION', `grants rights that its applier lacks (${rights})`, 'grant the applier those first');
};

/** An update that changes nothing else is not checked. */
function judgedPart(object: JsonMap): JsonMap {
  const metadata = omit(mapAt(object, 'metadata'), 'managedFields', 'resourceVersion', 'ownerReferences', 'finalizers');
  return { ...object, metadata };
}

function roleOf(binding: JsonMap): { readonly kind: string; readonly namespace: string; readonly name: string } {
  const kind = stringAt(binding, 'roleRef', 'kind');
  const namespace = kind === 'Role' ? identityOf(binding).namespace : '';
  return { kind, namespace, name: stringAt(binding, 'roleRef', 'name') };
}

/** The rules that hold for a user in a namespace; undefined if they cannot all be read. */
function rulesHeld({ username, groups }: User, namespace: string, lookup: Lookup): Json[] | undefined {
  const queryOf = (kind: string): Query => ({ apiVersion, kind, ...(!kind.startsWith('Cluster') && { namespace }) });
  const scopes = namespace ? ['Cluster', ''] : ['Cluster'];
  const bindings = scopes.flatMap((scope) =>
    [`User ${username}`, ...groups.map((group) => `Group ${group}`)].map((value) =>
      lookup({ ...queryOf(`${scope}RoleBinding`), holding: { by: 'subject', valuesOf: subjectsOf, value } }),
    ),
  );
  const roles = bindings
    .flatMap(({ objects }) => objects.map(roleOf))
    .map(({ kind, name }) => findNamed(lookup, queryOf(kind), name));
  if (![...bindings, ...roles].every(({ isComplete }) => isComplete)) return undefined;
  return roles.flatMap(({ found }) => listAt(found, 'rules'));
}

function subjectsOf(binding: JsonMap): string[] {
  return listAt(binding, 'subjects').map((subject) => {
    const [kind, name] = [stringAt(subject, 'kind'), stringAt(subject, 'name')];
    if (kind !== 'ServiceAccount') return `${kind} ${name}`;
    return `User system:serviceaccount:${stringAt(subject, 'namespace') || identityOf(binding).namespace}:${name}`;
  });
}

const wordsAt = (rule: Json, key: string): string[] => listAt(rule, key).map((one) => stringAt(one));

function rightsOf(rule: Json): Right[] {
  const names = wordsAt(rule, 'resourceNames');
  const targets = wordsAt(rule, 'apiGroups').flatMap((group) =>
    wordsAt(rule, 'resources').flatMap((resource) =>
      (names.length ? names : [undefined]).map((name) => ({ group, resource, name })),
    ),
  );
  const urls = wordsAt(rule, 'nonResourceURLs').map((url) => ({ url }));
  return [...targets, ...urls].flatMap((target) => wordsAt(rule, 'verbs').map((verb) => ({ ...target, verb })));
}

function allows(rule: Json, right: Right): boolean {
  const lists = (key: string, ...values: readonly string[]): boolean =>
    listAt(rule, key).some((one) => one === '*' || values.includes(stringAt(one)));
  if (!lists('verbs', right.verb)) return false;
  if ('url' in right) {
    return wordsAt(rule, 'nonResourceURLs').some((url) =>
      url.endsWith('*') ? right.url.startsWith(url.replace(/\*+$/, '')) : url === right.url,
    );
  }
  const names = listAt(rule, 'resourceNames');
  return (
    lists('apiGroups', right.group) &&
    lists('resources', right.resource, right.resource.replace(/^[^/]*\//, '*/')) &&
    (!names.length || names.includes(right.name ?? null))
  );
}

function describeRight(right: Right): string {
  if ('url' in right) return `${right.verb} ${right.url}`;
  return `${right.verb} ${right.resource}${right.group && `.${right.group}`}${right.name ? ` ${right.name}` : ''}`;
}
