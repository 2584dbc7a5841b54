import { formatPath } from '../../fields/path.ts';
import { type Json, type JsonMap, isList, isMap, stringAt } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';
import { minorOf } from '../../schema/bundle.ts';
import { OBJECT_META } from '../../schema/link.ts';
import type { Definition } from '../../schema/openapi.ts';
import type { Type } from '../../schema/type.ts';
import type { Context } from '../context.ts';
import { checkCustomResource } from '../custom/check.ts';
import { createSearch, keyedPath } from '../structs.ts';
import { AUTOSCALING_RULES } from './autoscaling.ts';
import { BATCH_RULES } from './batch.ts';
import { CLUSTER_RULES } from './cluster.ts';
import { CONFIG_RULES } from './config.ts';
import { CONTAINER_RULES } from './container.ts';
import { CRD_RULES } from './crd.ts';
import { META_RULES } from './metadata.ts';
import { NETWORKING_RULES, SERVICE_RULES } from './networking.ts';
import { POD_RULES, claimNames } from './pod.ts';
import { RBAC_RULES } from './rbac.ts';
import type { GroupRules, Rule, Scope } from './rules.ts';
import { CLAIM_RULES, VOLUME_RULES } from './volumes.ts';
import { WEBHOOK_RULES } from './webhooks.ts';
import { APPS_RULES, CONTROLLER_RULES } from './workloads.ts';

const BY_GROUP: Readonly<Record<string, GroupRules | undefined>> = {
  ...CLUSTER_RULES,
  admissionregistration: WEBHOOK_RULES,
  apiextensions: CRD_RULES,
  apps: APPS_RULES,
  autoscaling: AUTOSCALING_RULES,
  batch: BATCH_RULES,
  core: {
    ...CONFIG_RULES,
    ...CONTAINER_RULES,
    ...POD_RULES,
    ...VOLUME_RULES,
    ...CLAIM_RULES,
    ...SERVICE_RULES,
    ...CONTROLLER_RULES,
  },
  meta: META_RULES,
  networking: NETWORKING_RULES,
  rbac: RBAC_RULES,
};

/**
 * The values in a decoded object that the server would refuse. The server lets an update keep many a value that it
 * would refuse in a new object, so whatever is also wrong with the live object is let through.
 */
export function checkValues(object: JsonMap, context: Context): Problem[] {
  const { resource, live, subresource } = context;
  const custom = resource.origin === 'crd' ? checkCustomResource(object, live, resource, subresource === 'status') : [];
  const problems = subresource === 'status' ? [] : findProblems(object, context);
  if (!live || !problems.length) return [...problems, ...custom];
  const id = ({ path, message }: Problem): string => `${formatPath(path)} ${message}`;
  const old = new Set(findProblems(live, context).map(id));
  return [...problems.filter((problem) => !old.has(id(problem))), ...custom];
}

const search = createSearch();

function findProblems(object: JsonMap, { catalog, resource, live }: Context): Problem[] {
  const problems: Problem[] = [];
  const { minor, unmodelled = false } = resource;
  const root = resource.origin === 'built-in' && !unmodelled ? object : { metadata: object['metadata'] ?? null };
  const newer = minorOf(catalog.kubeVersion) > minor;
  let scope: Scope | undefined;
  let mayHaveNewChoice = false;
  const fault: Scope['fault'] = (code, below, message) => {
    if (mayHaveNewChoice && code === 'REQUIRED' && !below.length) return;
    problems.push({ code, path: keyedPath([...(scope?.path ?? []), ...below], object, resource.type), message });
  };
  // This is all that the rules within a pod's spec know of the rest.
  const setting = JSON.stringify([resource.kind, minor, newer, !live, claimNames(root)]);
  search(root, resource.type, { setting, found: problems }, (struct, name, type, path) => {
    if (isUnchecked(struct, name, path, object, minor)) return false;
    // The walk keeps one path and changes it as it goes.
    scope ??= { root, path, creating: !live, minor, unmodelled, fault };
    // A struct that must have one of some fields may have a later version's in their place.
    mayHaveNewChoice = newer && Object.keys(struct).some((key) => isMap(struct[key]) || !type.map?.fields.has(key));
    for (const rule of rulesOf(name, type)) rule(struct, scope);
    return true;
  });
  return problems;
}

/** The parts of an object that the server does not look at, or that the model leaves to it. */
function isUnchecked(struct: JsonMap, name: string, path: Scope['path'], root: JsonMap, minor: number): boolean {
  if (path[path.length - 1] === 'status') return true;
  if (name === OBJECT_META) return path.at(-2) === 'jobTemplate';
  if (root['kind'] !== 'StatefulSet') return false;
  // Before 1.34 a StatefulSet's templates were checked only when its pods were made.
  if (minor < 34) return path[1] === 'volumeClaimTemplates' || name === 'core.v1.PodSpec';
  return name === 'core.v1.Volume' && claimNames(root).includes(stringAt(struct, 'name'));
}

// An enum has other values in another version, so these go by definition and not by name.
const known = new WeakMap<Definition, readonly Rule[]>();

function rulesOf(name: string, type: Type): readonly Rule[] {
  let rules = known.get(type.definition);
  if (!rules) {
    const [group = '', , struct = ''] = name.split('.');
    const enums = [...(type.map?.fields ?? [])].flatMap(([key, field]) => {
      const values = (field.type.list?.item ?? field.type).definition.enum;
      return values ? [inEnum(key, values, field.pointer && key !== 'reclaimPolicy')] : [];
    });
    known.set(type.definition, (rules = [...enums, ...(BY_GROUP[group]?.[struct] ?? [])]));
  }
  return rules;
}

function inEnum(key: string, values: readonly Json[], pointer: boolean): Rule {
  const message = `must be ${values
    .map((one) => stringAt(one))
    .filter(Boolean)
    .join(' or ')}`;
  return (struct, { fault }) => {
    const value = struct[key];
    if (value === undefined || value === null || (value === '' && !pointer)) return;
    if (isList(value) ? value.some((item) => !values.includes(item)) : !values.includes(value))
      fault('INVALID_VALUE', [key], message);
  };
}
