// Runs admission on the Pod that each workload's controller would create, once the whole apply is stored.
import type { PlannedState } from '../../../cluster/planned-state.ts';
import { guardsOfEveryWrite, mayBeMutated } from '../../../model/apiserver/admission/chain.ts';
import { namedIn } from '../../../model/apiserver/admission/plugin.ts';
import { type Charge, chargesOf, exceeded } from '../../../model/apiserver/admission/quota/plugin.ts';
import { isCount } from '../../../model/apiserver/admission/quota/usage.ts';
import { serviceAccountUser } from '../../../model/apiserver/admission/user.ts';
import type { Admission, Lookup, Server } from '../../../model/apiserver/context.ts';
import { type Outcome, untouched } from '../../../model/apiserver/requests.ts';
import { write } from '../../../model/apiserver/write.ts';
import { type Notice, describeNotice, distinct } from '../../../model/errors/errors.ts';
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type JsonMap, isMap } from '../../../model/object/value.ts';
import { count } from '../../../model/text/words.ts';
import type { Planned } from '../planned.ts';
import type { Pods } from '../result.ts';
import { claimTemplatePath, claimsOf, controllerOf, intermediateOf, podOf, revisionOf } from './children.ts';
import { type PodGroup, podGroupsOf, reusesReplicaSet, splitByTemplate } from './existing.ts';
import { type Demand, chargedFieldOf, simulateRollouts } from './quotas.ts';
import { type Rollout, autoscaling, rolloutOf } from './rollout.ts';

type AdmittingServer = Server & { readonly admission: Admission };

/** The server's response to a workload's controller, before the amounts in quotas are checked. */
interface Trial {
  readonly demand: Demand;
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  /** Whether a webhook may mutate the pods, and whether that could remove all the errors. */
  readonly isMutated: boolean;
  readonly mutationMayHelp: boolean;
}

interface ClaimTrial {
  readonly template: Path;
  readonly outcome: Outcome;
  readonly charges: readonly Charge[];
}

/** Deleting one of these frees quota that a rollout may need. */
const CHARGED_KINDS = ['Pod', 'PersistentVolumeClaim'];

/** The planned objects, with `pods` on each accepted workload that will create any. `deleted` is what the apply prunes. */
export async function withPods(
  planned: readonly Planned[],
  deleted: readonly JsonMap[],
  server: AdmittingServer,
  state: PlannedState,
): Promise<Planned[]> {
  for (const object of deleted)
    if (!CHARGED_KINDS.includes(groupKind(identityOf(object)))) state.record(identityOf(object), undefined);
  const autoscaled = autoscaling(planned.map(({ object }) => object.result).filter(isMap));
  const trials = new Map<Planned, Trial & { readonly isSure: boolean }>();
  for (const one of planned) {
    const { result, action, recreated } = one.object;
    if (!result || action === 'unchanged' || !podTemplatePath(result)) continue;
    const live = recreated ? undefined : one.transition?.live;
    const reading = state.whenRead(() => {
      let isSure = true;
      const lookup: Lookup = (query) => {
        const listing = state.lookup(query);
        isSure &&= listing.isComplete || !state.unreadable.has(groupKind(query));
        return listing;
      };
      const admission = { ...server.admission, lookup, settlesQuotas: true, ignoresAmounts: true };
      const groups = live ? podGroupsOf(live, lookup) : [];
      const existing = splitByTemplate(groups, result);
      const rollout = rolloutOf(autoscaled(result), live, existing);
      if (!rollout || (!rollout.wanted && !rollout.old)) return undefined;
      const removed = existing.outdated.length ? existing.outdated : groups;
      const trial = tryPods(result, rollout, chargesOfPods(removed, { ...server, admission }, state), {
        ...server,
        admission,
      });
      return { ...trial, isSure };
    });
    const tried = reading instanceof Promise ? await reading : reading;
    if (tried) trials.set(one, tried);
  }

  const running = [...trials.values()].filter(({ errors }) => !errors.length);
  const replaced = planned.flatMap(({ object, attempt }) => (object.recreated && attempt.live ? [attempt.live] : []));
  const released = running.some(({ demand }) => demand.takes.length || demand.claims.some(({ length }) => length))
    ? await state.whenRead(() => [...deleted, ...replaced].flatMap((one) => releasedBy(one, server, state)))
    : [];
  const simulated = simulateRollouts(
    running.map(({ demand }) => demand),
    released,
  );
  const progress = new Map(running.map((trial, index) => [trial, simulated[index]]));
  return planned.map((one) => {
    const trial = trials.get(one);
    if (!trial?.demand.rollout.wanted) return one;
    const { wanted } = trial.demand.rollout;
    const { created = 0, exceeded: full = [] } = progress.get(trial) ?? {};
    const overQuota = full.map((charge) => exceeded(charge, chargedFieldOf(one.object.result ?? {}, charge)));
    const errors = created < wanted ? [...trial.errors, ...overQuota] : [];
    const admitted = trial.isSure && !trial.caveats.length ? 'admitted' : 'unknown';
    const isMutated = trial.isMutated || (!!one.run && mayBeMutated(one.run.outcome));
    const isCertain = !isMutated || !trial.mutationMayHelp || full.some(({ resource }) => isCount(resource));
    const blockedOutcome = !isCertain ? 'unknown' : created ? 'limited' : 'refused';
    const pods: Pods = { outcome: errors.length ? blockedOutcome : admitted, errors };
    const possibleRefusals = (isCertain ? [] : errors).map((error): Notice => ({
      ...error,
      code: 'PODS_MAY_BE_REFUSED',
      field: undefined,
      message: `its pods are refused unless they are mutated first: ${describeNotice(error)}`,
    }));
    const limited = errors.map((error): Notice => ({
      code: 'PODS_LIMITED',
      message: `gets only ${created} of ${count(wanted, 'new pod')}: for the next, ${describeNotice(error)}`,
    }));
    const warnings = [...one.object.warnings, ...(created && isCertain ? limited : []), ...possibleRefusals];
    return {
      ...one,
      object: { ...one.object, pods, warnings, caveats: distinct([...one.object.caveats, ...trial.caveats]) },
    };
  });
}

/** What admission says. A refusal is not certain if a mutating webhook may avert it. */
export interface Verdict {
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly isCertain: boolean;
}

/** The verdict on the next pod that a live workload needs, with the quotas that could not hold it even if they were empty. */
export function judgeNextPod(workload: JsonMap, server: AdmittingServer): Verdict {
  // A CronJob makes a new Job for each run, but a Deployment keeps its ReplicaSet.
  const rollout = { wanted: 1, old: 0, least: 0, most: 1, ordinals: [], isNewTemplate: workload['kind'] === 'CronJob' };
  const admission = { ...server.admission, settlesQuotas: true, ignoresAmounts: true };
  const { errors, caveats, isMutated, mutationMayHelp, demand } = tryPods(workload, rollout, [], {
    ...server,
    admission,
  });
  const tooLarge = [...demand.first, ...demand.takes].filter(({ amount, hard }) => amount > hard.nanos);
  return {
    errors: [...errors, ...tooLarge.map((charge) => exceeded(charge, chargedFieldOf(workload, charge)))],
    caveats,
    isCertain: !isMutated || !mutationMayHelp,
  };
}

/** The quota that each existing pod uses. It got its defaults from the guards as they were before the apply. */
function chargesOfPods(groups: readonly PodGroup[], server: AdmittingServer, { initial }: PlannedState): Charge[][] {
  return groups.flatMap(({ owner, pods }) => {
    const { pod, controller } = podOf(owner);
    if (
      !pods ||
      !server.admission.lookup({ apiVersion: 'v1', kind: 'ResourceQuota', namespace: identityOf(pod).namespace })
        .objects.length
    )
      return [];
    // Existing pods count against quotas even if admission would refuse them now.
    const outcome = create(pod, controller, { ...server, admission: { ...server.admission, lookup: initial } });
    const charges = chargesFor(outcome, server);
    return Array.from({ length: pods }, () => charges);
  });
}

/** The quota that is free again once an object has been deleted, with its pods. */
function releasedBy(object: JsonMap, base: AdmittingServer, state: PlannedState): Charge[] {
  const server = { ...base, admission: { ...base.admission, settlesQuotas: true } };
  const kind = groupKind(identityOf(object));
  if (CHARGED_KINDS.includes(kind)) return chargesFor(untouched(object), server);
  if (!podTemplatePath(object) || kind === 'PodTemplate') return [];
  return chargesOfPods(podGroupsOf(object, state.initial), server, state).flat();
}

function tryPods(workload: JsonMap, rollout: Rollout, frees: Demand['frees'], server: AdmittingServer): Trial {
  const intermediate = intermediateOf(workload);
  const { kind, namespace } = identityOf(workload);
  // A ReplicaSet or a revision has the template that its workload has passed with, so only a guard can object to it.
  const skipsValueChecks = kind !== 'CronJob';
  const isJudged =
    !skipsValueChecks || guardsOfEveryWrite(namespace).some((query) => server.admission.lookup(query).objects.length);
  const first = isJudged ? (intermediate ?? revisionOf(workload)) : undefined;
  const between = first && create(first, controllerOf(kind), { ...server, skipsValueChecks });
  const { pod, controller } = podOf(
    intermediate && between?.status === 'stored' ? between.object : (intermediate ?? workload),
  );
  const outcome = create(pod, controller, server);
  const { claims, charges: claimCharges } = tryClaims(workload, rollout.ordinals, controller, server);
  const firstCharges = rollout.isNewTemplate ? chargesFor(between, server) : [];

  const errorsOf = (one: Outcome | undefined): readonly Notice[] => (one?.status === 'invalid' ? one.errors : []);
  const firstErrors = rollout.isNewTemplate ? errorsOf(between) : [];
  const errors = [
    ...firstErrors.map((error) =>
      inWorkload(error, identityOf(first ?? {}).kind, kind === 'CronJob' ? ['spec', 'jobTemplate'] : undefined),
    ),
    ...claims.flatMap((claim) => errorsOf(claim.outcome).map((error) => inWorkload(error, 'claim', claim.template))),
    ...errorsOf(outcome).map((error) =>
      error.field && error.field !== '.metadata.namespace'
        ? { ...error, field: formatPath(podTemplatePath(workload) ?? []) + error.field }
        : error,
    ),
  ];
  const steps = [
    ...(between && rollout.isNewTemplate ? [[`its ${identityOf(first ?? {}).kind}`, between] as const] : []),
    ...claims.map((claim) => ['its claims', claim.outcome] as const),
    ['its pods', outcome] as const,
  ];
  return {
    errors: rollout.wanted ? errors : [],
    caveats: steps.flatMap(([what, { caveats }]) =>
      caveats
        .filter(({ code }) => code !== 'POLICY_MAY_WARN')
        .map((caveat) => ({
          ...caveat,
          message: caveat.message.replace(/\b(called for|may deny|may change) it\b/, `$1 ${what}`),
        })),
    ),
    isMutated: steps.some(([, one]) => mayBeMutated(one)),
    mutationMayHelp: steps.every(([, one]) => one.status !== 'invalid' || one.mutationMayHelp),
    demand: {
      rollout,
      first: firstCharges.length && reusesReplicaSet(workload, server.admission.lookup) ? [] : firstCharges,
      takes: chargesFor(outcome, server),
      frees,
      claims: claimCharges,
      isTemporary: kind === 'CronJob',
    },
  };
}

/** An error in an object that a controller makes from `template`, at the workload's own field if it has one. */
function inWorkload(error: Notice, what: string, template: Path | undefined): Notice {
  return template && error.field && !/^\.metadata\.name(?:space)?$/.test(error.field)
    ? { ...error, field: formatPath(template) + error.field }
    : { ...error, field: undefined, message: `its ${what} is refused: ${describeNotice(error)}` };
}

/** The server's answer to one claim of each template that needs any, and the quota that each pod's new claims use. */
function tryClaims(
  set: JsonMap,
  ordinals: readonly number[],
  controller: string,
  server: AdmittingServer,
): { readonly claims: readonly ClaimTrial[]; readonly charges: Demand['claims'] } {
  const tried = new Map<Path[number] | undefined, ClaimTrial>();
  const charges = ordinals.map((ordinal) =>
    missingClaims(set, ordinal, server).flatMap((claim) => {
      const template = claimTemplatePath(set, claim);
      const known = tried.get(template.at(-1));
      if (known) return known.charges;
      const outcome = create(claim, controller, server);
      const trial = { template, outcome, charges: chargesFor(outcome, server) };
      tried.set(template.at(-1), trial);
      return trial.charges;
    }),
  );
  return { claims: [...tried.values()], charges };
}

function create(object: JsonMap, controller: string, server: AdmittingServer): Outcome {
  const user = serviceAccountUser('kube-system', `${controller}-controller`);
  const request = { verb: 'create', object, manager: 'kube-controller-manager' } as const;
  return write(request, undefined, {
    ...server,
    skipsOwnership: true,
    skipsWarnings: true,
    admission: { ...server.admission, user },
  });
}

function missingClaims(set: JsonMap, ordinal: number, { admission }: AdmittingServer): JsonMap[] {
  return claimsOf(set, ordinal).filter((claim) => {
    const { name, ...query } = identityOf(claim);
    return !namedIn(admission.lookup(query).objects, name);
  });
}

function chargesFor(outcome: Outcome | undefined, server: AdmittingServer): Charge[] {
  const object = outcome?.status === 'stored' ? outcome.object : outcome?.attempted;
  if (!object || server.admission.disabledPlugins?.includes('ResourceQuota')) return [];
  const resource = server.catalog.findOrGuess(identityOf(object));
  return chargesOf(object, { ...server, resource, live: undefined, subresource: undefined });
}
