// What the expressions of policies and webhooks may refer to, and the server's check that they compile.
import type { CelType, Dialect, Environment } from '../../../cel/index.ts';
import type { Path } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import { groupOf, identityOf } from '../../../object/identity.ts';
import { type JsonMap, equal, isMap, listAt, mapAt, stringAt } from '../../../object/value.ts';
import { engines, loadEngines } from '../../validation/custom/engines.ts';
import { deviceSelectorsOf } from '../../validation/device-selectors.ts';
import { ADMISSION_GROUP } from './match.ts';

export type Role = 'condition' | 'variable' | 'validation' | 'message' | 'annotation' | 'configuration' | 'patch';

interface Expression {
  readonly source: string;
  readonly role: Role;
  readonly path: Path;
  /** The policy's spec, or the webhook, with only the variables that the expression can use. */
  readonly owner: JsonMap;
}

/** The types that each may have, where that is limited. */
const RESULTS: Readonly<Partial<Record<Role, readonly string[]>>> = {
  condition: ['bool'],
  validation: ['bool'],
  message: ['string'],
  annotation: ['string', 'null'],
  configuration: ['Object'],
  patch: ['list(JSONPatch)'],
};

function expressionsOf(object: JsonMap): Expression[] {
  if (groupOf(identityOf(object).apiVersion) !== ADMISSION_GROUP) return [];
  const within = (owner: JsonMap, path: Path, list: string, role: Role, ...keys: readonly string[]): Expression[] =>
    listAt(owner, list).flatMap((item, index) => {
      const source = stringAt(item, ...keys).trim();
      const visible = role === 'variable' ? { ...owner, variables: listAt(owner, list).slice(0, index) } : owner;
      return source ? [{ source, role, path: [...path, list, index, ...keys], owner: visible }] : [];
    });
  const spec = mapAt(object, 'spec');
  return [
    ...listAt(object, 'webhooks')
      .filter(isMap)
      .flatMap((hook) =>
        within(hook, ['webhooks', { name: stringAt(hook, 'name') }], 'matchConditions', 'condition', 'expression'),
      ),
    ...within(spec, ['spec'], 'matchConditions', 'condition', 'expression'),
    ...within(spec, ['spec'], 'variables', 'variable', 'expression'),
    ...within(spec, ['spec'], 'validations', 'validation', 'expression'),
    ...within(spec, ['spec'], 'validations', 'message', 'messageExpression'),
    ...within(spec, ['spec'], 'auditAnnotations', 'annotation', 'valueExpression'),
    ...within(spec, ['spec'], 'mutations', 'configuration', 'applyConfiguration', 'expression'),
    ...within(spec, ['spec'], 'mutations', 'patch', 'jsonPatch', 'expression'),
  ];
}

/** Loads CEL if a policy, a webhook or a selector of devices among these objects has an expression. */
export async function loadCelFor(objects: readonly JsonMap[]): Promise<void> {
  if (objects.some((object) => expressionsOf(object).length || deviceSelectorsOf(object).length)) await loadEngines();
}

/** The expressions of a policy or a webhook configuration that do not compile. */
export function checkExpressions(object: JsonMap, live: JsonMap | undefined, minor: number): Problem[] {
  const expressions = expressionsOf(object);
  if (!expressions.length) return [];
  const stored = live ? expressionsOf(live) : [];
  const essence = (all: readonly Expression[]): JsonMap[] =>
    all.map(({ source, role, owner }) => ({ source, role, hasParams: !!owner['paramKind'] }));
  if (equal(essence(expressions), essence(stored))) return [];
  const cel = engines();
  return expressions.flatMap(({ source, role, path, owner }) => {
    const isNew = !stored.some((one) => one.source === source);
    const program = cel.compile(source, environmentOf(owner, role, { minor, isNew }));
    const problem = (message: string): Problem[] => [{ code: 'INVALID_EXPRESSION', path, message }];
    if ('error' in program) return problem(`does not compile: ${program.error}`);
    const [wanted, type] = [RESULTS[role], cel.formatType(program.type)];
    return !wanted || wanted.includes(type) ? [] : problem(`must evaluate to ${wanted.join(' or ')}, not ${type}`);
  });
}

const environments = new WeakMap<JsonMap, Map<string, Environment>>();

/** `owner` is a policy's spec, or a webhook. */
export function environmentOf(owner: JsonMap, role: Role, dialect: Dialect): Environment {
  const known = environments.get(owner) ?? new Map<string, Environment>();
  const key = `${role} ${dialect.minor} ${!!dialect.isNew}`;
  const environment = known.get(key) ?? createEnvironment(owner, role, { ...dialect, inAdmission: true });
  environments.set(owner, known.set(key, environment));
  return environment;
}

function createEnvironment(owner: JsonMap, role: Role, dialect: Dialect): Environment {
  const cel = engines();
  const declared = {
    object: cel.DYN,
    oldObject: cel.DYN,
    ...requestTypes(),
    ...(owner['paramKind'] && { params: cel.DYN }),
  };
  const authorizer = { authorizer: cel.AUTHORIZER, 'authorizer.requestResource': cel.RESOURCE_CHECK };
  if (role === 'condition') return cel.createEnvironment(dialect, { ...declared, ...authorizer });

  // Each variable is typed with those before it.
  const types = new Map<string, CelType>();
  const all = { ...declared, variables: cel.objectType('kubernetes.variables', (name) => types.get(name)) };
  for (const variable of listAt(owner, 'variables')) {
    const program = cel.compile(
      stringAt(variable, 'expression'),
      cel.createEnvironment(dialect, { ...all, ...authorizer }),
    );
    types.set(stringAt(variable, 'name'), 'error' in program ? cel.DYN : asDeclared(program.type));
  }
  const mutates = role === 'configuration' || role === 'patch';
  return cel.createEnvironment({ ...dialect, mutates }, role === 'message' ? all : { ...all, ...authorizer });
}

/** The server keeps a variable's type only as far as it is made of scalars, lists and maps. */
function asDeclared(type: CelType): CelType {
  if (type.kind === 'list' || type.kind === 'map') return { ...type, params: type.params.map(asDeclared) };
  return type.kind === 'scalar' ? type : engines().DYN;
}

function requestTypes(): Readonly<Record<'request' | 'namespaceObject', CelType>> {
  const { BOOL, DYN, INT, STRING, TIMESTAMP, listType, mapType, objectType } = engines();
  const struct = (name: string, strings: string, others: Readonly<Record<string, CelType>> = {}): CelType =>
    objectType(`kubernetes.${name}`, {
      ...Object.fromEntries((strings.match(/\w+/g) ?? []).map((key) => [key, STRING])),
      ...others,
    });
  const [words, labels] = [listType(STRING), mapType(STRING, STRING)];
  const kind = struct('GroupVersionKind', 'group version kind');
  const resource = struct('GroupVersionResource', 'group version resource');
  const condition = struct('NamespaceCondition', 'status type message reason', { lastTransitionTime: TIMESTAMP });
  return {
    request: struct('AdmissionRequest', 'subResource requestSubResource name namespace operation', {
      kind,
      resource,
      requestKind: kind,
      requestResource: resource,
      userInfo: struct('UserInfo', 'username uid', { groups: words, extra: mapType(STRING, words) }),
      dryRun: BOOL,
      options: DYN,
    }),
    namespaceObject: struct('Namespace', '', {
      metadata: struct('NamespaceMetadata', 'name generateName namespace UID resourceVersion', {
        labels,
        annotations: labels,
        creationTimestamp: TIMESTAMP,
        deletionTimestamp: TIMESTAMP,
        deletionGracePeriodSeconds: INT,
        generation: INT,
        finalizers: words,
      }),
      spec: struct('NamespaceSpec', '', { finalizers: words }),
      status: struct('NamespaceStatus', 'phase', { conditions: listType(condition) }),
    }),
  };
}
