import type { Problem } from '../../merge/conform.ts';
import { type JsonMap, isMap, stringAt } from '../../object/value.ts';
import { isCrd } from '../../schema/crd.ts';
import { OBJECT_META } from '../../schema/link.ts';
import type { Definition } from '../../schema/openapi.ts';
import type { Type } from '../../schema/type.ts';
import { type Context, noticeOf } from '../context.ts';
import { forEachStruct, keyedPath } from '../decode/structs.ts';
import { AUTOSCALING_RULES } from './autoscaling.ts';
import { BATCH_RULES } from './batch.ts';
import { CLUSTER_RULES } from './cluster.ts';
import { CONFIG_RULES } from './config.ts';
import { CONTAINER_RULES } from './container.ts';
import { CRD_RULES } from './crd.ts';
import { checkCustomResource } from './custom/check.ts';
import type { Verdict } from './custom/rules.ts';
import { checkDefinition } from './definition/check.ts';
import { type Finding, enumRules, idOf, mayBeNew, withoutConsequences } from './enums.ts';
import { META_RULES } from './metadata.ts';
import { NETWORKING_RULES, SERVICE_RULES } from './networking.ts';
import { SCHEDULING_RULES } from './pod-scheduling.ts';
import { POD_RULES } from './pod.ts';
import { RBAC_RULES } from './rbac.ts';
import { type GroupRules, type Rule, type Scope, UNLISTED, outlineOf, partsOf } from './rules.ts';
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
    ...SCHEDULING_RULES,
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
 * The values in a decoded object that the server would refuse, and those that only a later version can take. The server
 * lets an update keep many a value that it would refuse in a new object, so what is also in the live one is let through.
 */
export function checkValues(object: JsonMap, context: Context): Verdict {
  const { catalog, resource, live, subresource } = context;
  const custom =
    resource.origin === 'crd'
      ? checkCustomResource(object, context)
      : isCrd(object) && !subresource
        ? checkDefinition(object, context)
        : { problems: [], warnings: [], caveats: [] };
  const find = (one: JsonMap): Finding[] => findProblems(one, context);
  const found = subresource === 'status' ? [] : withoutConsequences(object, find);
  if (!found.length) return custom;
  const keyed = ({ code, path, message }: Finding, root: JsonMap): Problem => ({
    code,
    path: keyedPath(path, root, resource.type),
    message,
  });
  const identify = (finding: Finding, root: JsonMap): string => finding.value ?? idOf(keyed(finding, root));
  const old = new Set(live && find(live).map((one) => identify(one, live)));
  const fresh = found.filter((one) => !old.has(identify(one, object))).map((one) => keyed(one, object));
  const doubt = `in Kubernetes 1.${resource.minor}; it is kept as written, but the server refuses it unless ${catalog.kubeVersion} has it, with any feature gate on`;
  return {
    problems: [...fresh.filter(({ code }) => code !== UNLISTED), ...custom.problems],
    warnings: custom.warnings,
    caveats: fresh
      .filter(({ code }) => code === UNLISTED)
      .map((one) => noticeOf({ ...one, message: `${one.message} ${doubt}` }))
      .concat(custom.caveats),
  };
}

function findProblems(object: JsonMap, { catalog, resource, live }: Context): Finding[] {
  const problems: Finding[] = [];
  const { gates, unmodelled = false } = resource;
  const { newer } = catalog;
  const root = resource.origin === 'built-in' && !unmodelled ? object : { metadata: object['metadata'] ?? null };
  // The struct in hand. The walk also keeps one path, and changes it as it goes.
  let current = root;
  let currentType = resource.type;
  let scope: Scope | undefined;
  const fault: Scope['fault'] = (code, below, message, details) => {
    if (newer && code === 'REQUIRED' && !below.length && mayHaveNewChoice(current, currentType)) return;
    const key = stringAt(below[0]);
    const field = currentType.definition.properties?.[key];
    const isFinal = code === UNLISTED && !mayBeNew(current[key], field, details?.choices ?? [], catalog);
    problems.push({
      code: isFinal ? 'INVALID_VALUE' : code,
      path: [...(scope?.path ?? []), ...below],
      message,
      ...details,
    });
  };
  const outline = outlineOf(object);
  forEachStruct(root, resource.type, (struct, name, type, path) => {
    scope ??= { outline, path, creating: !live, gates, newer, unmodelled, fault };
    if (isUnchecked(struct, name, scope)) return false;
    current = struct;
    currentType = type;
    runRules(rulesOf(name, type), struct, scope);
    return true;
  });
  return problems;
}

/** A struct that must have one of some fields may have a later version's in their place. */
function mayHaveNewChoice(struct: JsonMap, type: Type): boolean {
  return Object.keys(struct).some((key) => isMap(struct[key]) || !type.map?.fields.has(key));
}

/** The parts of an object that the server does not look at, or that the model leaves to it. */
function isUnchecked(struct: JsonMap, name: string, { path, outline, gates }: Scope): boolean {
  if (path.length > 0 && path[path.length - 1] === 'status') return true;
  // A CRD's schemas are judged by `checkDefinition`.
  if (name === 'apiextensions.v1.CustomResourceValidation') return true;
  if (name === OBJECT_META) return path.at(-2) === 'jobTemplate';
  if (outline.kind !== 'StatefulSet') return false;
  // An older server checks a StatefulSet's templates only when its pods are created.
  if (!gates.StatefulSetTemplateValidation) return path[1] === 'volumeClaimTemplates' || name === 'core.v1.PodSpec';
  return name === 'core.v1.Volume' && outline.claimNames.includes(stringAt(struct, 'name'));
}

/** The rules of one type. Rule N has the bit N modulo 32, and runs if the struct's keys or `always` have that bit. */
interface TypeRules {
  readonly rules: readonly Rule[];
  readonly always: number;
  readonly byKey: ReadonlyMap<string, number>;
}

/** Most rules are about a field that most structs lack. */
function runRules({ rules, always, byKey }: TypeRules, struct: JsonMap, scope: Scope): void {
  let due = always;
  if (byKey.size) for (const key in struct) due |= byKey.get(key) ?? 0;
  for (let index = 0; due && index < rules.length; index++) if (due & (1 << index)) rules[index]?.(struct, scope);
}

// An enum has other values in another version, so these go by definition and not by name.
const known = new WeakMap<Definition, TypeRules>();

function rulesOf(name: string, type: Type): TypeRules {
  const found = known.get(type.definition);
  if (found) return found;
  const [group = '', , struct = ''] = name.split('.');
  const rules = [...enumRules(type), ...(BY_GROUP[group]?.[struct] ?? []).flatMap(partsOf)];
  const byKey = new Map<string, number>();
  let always = 0;
  for (const [index, { needs }] of rules.entries()) {
    if (!needs) always |= 1 << index;
    for (const key of needs ?? []) byKey.set(key, (byKey.get(key) ?? 0) | (1 << index));
  }
  known.set(type.definition, { rules, always, byKey });
  return { rules, always, byKey };
}
