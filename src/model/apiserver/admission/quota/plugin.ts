import type { Notice } from '../../../errors/errors.ts';
import type { Path } from '../../../fields/path.ts';
import { identityOf, label } from '../../../object/identity.ts';
import { containersOf } from '../../../object/pod-spec.ts';
import { type Quantity, formatQuantity, parseQuantity } from '../../../object/quantity.ts';
import { type JsonMap, at, equal, mapAt, stringAt, withAt } from '../../../object/value.ts';
import { amountOf } from '../../decode/scalars.ts';
import { type AdmissionContext, type Plugin, denial } from '../plugin.ts';
import { fieldCharged, isCount, isInScope, totalUsage, usageOf } from './usage.ts';

/** What a write takes from one entry of one quota. Amounts are in billionths. */
export interface Charge {
  readonly object: JsonMap;
  readonly quota: JsonMap;
  readonly resource: string;
  readonly amount: bigint;
  readonly used: bigint;
  readonly hard: Quantity;
}

/** The entries for which each container must state an amount, and where it does. */
const REQUIRED = new Map(
  ['cpu', 'memory'].flatMap((name) => [
    [name, ['requests', name]],
    [`requests.${name}`, ['requests', name]],
    [`limits.${name}`, ['limits', name]],
  ]),
);

export const resourceQuota: Plugin = {
  name: 'ResourceQuota',
  judgesMutations: true,
  validate(object, context) {
    const { resource, live, subresource } = context;
    const isCharged = !live || resource.kind === 'Service' || resource.kind === 'PersistentVolumeClaim';
    if (!resource.namespaced || subresource || !isCharged || !quotasFor(object, context).length) return undefined;
    const charges = chargesOf(object, context);
    const isCounted = !context.admission.ignoresAmounts;
    const full = charges.filter(({ amount, used, hard }) => isCounted && used + amount > hard.nanos);
    const errors = [...(resource.kind === 'Pod' ? unstated(object, context) : []), ...full.map((one) => exceeded(one))];
    const warnings = isCounted && !errors.length ? charges.flatMap((charge) => justRaised(charge, context)) : [];
    return { errors, warnings, alsoStored: charged(charges), isFinal: full.some((one) => isCount(one.resource)) };
  },
};

function quotasFor(object: JsonMap, { admission }: AdmissionContext): JsonMap[] {
  const { objects } = admission.lookup({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    namespace: identityOf(object).namespace,
  });
  return objects.filter((quota) => isInScope(object, quota));
}

/**
 * The server goes by a quota's status, which a controller fills in from the spec. For a quota that the same apply has
 * written, it has nearly always done so by the next request.
 */
function limitsOf(quota: JsonMap, { admission }: AdmissionContext): JsonMap {
  const { name, ...query } = identityOf(quota);
  const former = admission.initial?.(query).objects.find((one) => identityOf(one).name === name);
  const isRewritten = admission.initial && !equal(at(quota, 'spec', 'hard'), at(former, 'spec', 'hard'));
  return mapAt(quota, admission.settlesQuotas || isRewritten ? 'spec' : 'status', 'hard');
}

/** A warning if a charge fits only in the limit that the same apply has raised. */
function justRaised({ quota, resource, amount, used }: Charge, { admission }: AdmissionContext): Notice[] {
  const former = amountOf(at(quota, 'status', 'hard', resource));
  if (admission.settlesQuotas || former === undefined || used + amount <= former) return [];
  const message = `fits only because this apply raises ${resource} in ${label(identityOf(quota))}, and is refused if it arrives before the quota's controller has seen that; raise the quota first`;
  return [{ code: 'QUOTA_JUST_RAISED', message }];
}

/** What storing an object in place of `context.live` takes from each quota of its namespace. */
export function chargesOf(object: JsonMap, context: AdmissionContext): Charge[] {
  const { resource: kind, live, admission } = context;
  const quotas = quotasFor(object, context);
  if (!quotas.length) return [];
  const [usage, former] = [usageOf(object, kind), live && usageOf(live, kind)];
  const counted = (quota: JsonMap, resource: string): bigint => {
    const query = { apiVersion: kind.apiVersion, kind: kind.kind, namespace: identityOf(quota).namespace };
    return totalUsage(admission.lookup(query).objects, kind, quota).get(resource) ?? 0n;
  };
  return quotas.flatMap((quota) =>
    Object.entries(limitsOf(quota, context)).flatMap(([resource, limit]): Charge[] => {
      const amount = (usage.get(resource) ?? 0n) - (former?.get(resource) ?? 0n);
      const hard = parseQuantity(stringAt(limit));
      if (amount <= 0n || !hard) return [];
      return [
        {
          object,
          quota,
          resource,
          amount,
          hard,
          used: amountOf(at(quota, 'status', 'used', resource)) ?? counted(quota, resource),
        },
      ];
    }),
  );
}

const amountText = (nanos: bigint, { hard }: Charge): string => formatQuantity({ nanos, format: hard.format });

/** `field` replaces the charged object's own, for an object that a controller makes from another. */
export function exceeded(charge: Charge, field: Path = fieldCharged(charge.object, charge.resource)): Notice {
  const { object, quota, resource, amount, used, hard } = charge;
  const need = `the ${stringAt(object, 'kind')} needs ${amountText(amount, charge)} of ${resource}`;
  const state = `${amountText(used, charge)} of ${formatQuantity(hard)} is used`;
  const [verdict, less] =
    field[0] === 'metadata' ? ['has no room', 'delete one that is not in use'] : ['is refused', 'ask for less'];
  const wayOut = hard.nanos ? `${less}, or raise the quota` : 'raise the quota';
  return denial(field, `${verdict}: ${need}, and ${state} (${label(identityOf(quota))}); ${wayOut}`);
}

function charged(charges: readonly Charge[]): JsonMap[] {
  const quotas = new Map<JsonMap, JsonMap>();
  for (const charge of charges) {
    const { quota, resource, used, amount } = charge;
    quotas.set(
      quota,
      withAt(quotas.get(quota) ?? quota, ['status', 'used', resource], amountText(used + amount, charge)),
    );
  }
  return [...quotas.values()];
}

function unstated(pod: JsonMap, context: AdmissionContext): Notice[] {
  const own = mapAt(pod, 'spec', 'resources');
  if (own['requests'] || own['limits']) return [];
  return quotasFor(pod, context).flatMap((quota) => {
    const required = Object.keys(limitsOf(quota, context)).flatMap((name) =>
      REQUIRED.has(name) ? [REQUIRED.get(name) ?? []] : [],
    );
    return containersOf(pod).flatMap(({ container, path }) => {
      const missing = new Set(
        required.filter((keys) => !at(container, 'resources', ...keys)).map((keys) => keys.join('.')),
      );
      const message = `must set ${[...missing].join(', ')}, which ${label(identityOf(quota))} counts`;
      return missing.size ? denial([...path, 'resources'], message) : [];
    });
  });
}
