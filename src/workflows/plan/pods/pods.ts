// Runs admission on the Pod that each workload's controller would create, once the whole apply is stored.
import type { PlannedState } from '../../../cluster/planned-state.ts';
import { guardsOfEveryWrite, mayBeMutated } from '../../../model/apiserver/admission/chain.ts';
import { type Charge, exceeded } from '../../../model/apiserver/admission/quota/plugin.ts';
import { isCount } from '../../../model/apiserver/admission/quota/usage.ts';
import type { Lookup } from '../../../model/apiserver/context.ts';
import type { Outcome } from '../../../model/apiserver/requests.ts';
import { type Notice, describeNotice, distinct } from '../../../model/errors/errors.ts';
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type JsonMap, isMap } from '../../../model/object/value.ts';
import { count } from '../../../model/text/words.ts';
import type { Planned } from '../planned.ts';
import type { Pods } from '../result.ts';
import { controllerOf, ephemeralClaimsOf, intermediateOf, podOf, revisionOf } from './children.ts';
import { type ClaimTrial, tryEphemeralClaims, tryStatefulClaims } from './claims.ts';
import { podGroupsOf, reusesReplicaSet, splitByTemplate } from './existing.ts';
import { type Demand, chargedFieldOf, simulateRollouts } from './quotas.ts';
import { CHARGED_KINDS, chargesOfPods, releasedBy } from './released.ts';
import { type AdmittingServer, chargesFor, create } from './requests.ts';
import { ONE_POD, type Rollout, autoscaling, rolloutOf } from './rollout.ts';

/** The server's response to a workload's controller, before the amounts in quotas are checked. */
interface Trial {
  readonly demand: Demand;
  readonly errors: readonly Notice[];
  /** The refusals of ephemeral claims, which keep no pod from being created. */
  readonly claimErrors: readonly Notice[];
  readonly caveats: readonly Notice[];
  /** Whether a webhook may mutate the pods, and whether that could remove all the errors. */
  readonly isMutated: boolean;
  readonly mutationMayHelp: boolean;
}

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
      if (result['kind'] === 'Pod') {
        if (live || !ephemeralClaimsOf(result).length) return undefined;
        return { ...tryBarePod(result, { ...server, admission }), isSure };
      }
      const groups = live ? podGroupsOf(live, lookup) : [];
      const existing = splitByTemplate(groups, result);
      const rollout = rolloutOf(autoscaled(result), live, existing);
      if (!rollout || (!rollout.wanted && !rollout.old)) return undefined;
      const removed = existing.outdated.length ? existing.outdated : groups;
      const frees = live ? chargesOfPods(live, removed, { ...server, admission }, state) : [];
      const trial = tryPods(result, rollout, frees, { ...server, admission });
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
    const started = trial.claimErrors.length ? 0 : created;
    const overQuota = full.map((charge) => exceeded(charge, chargedFieldOf(one.object.result ?? {}, charge)));
    const errors = started < wanted ? [...trial.errors, ...trial.claimErrors, ...overQuota] : [];
    const admitted = trial.isSure && !trial.caveats.length ? 'admitted' : 'unknown';
    const isMutated = trial.isMutated || (!!one.run && mayBeMutated(one.run.outcome));
    const isCertain = !isMutated || !trial.mutationMayHelp || full.some(({ resource }) => isCount(resource));
    const isAdmitted = !trial.errors.length && (created > 0 || full.every((charge) => isEphemeral(charge, trial)));
    const blockedOutcome = !isCertain ? 'unknown' : started ? 'limited' : isAdmitted ? 'admitted' : 'refused';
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
    const warnings = [...one.object.warnings, ...(started && isCertain ? limited : []), ...possibleRefusals];
    return {
      ...one,
      object: { ...one.object, pods, warnings, caveats: distinct([...one.object.caveats, ...trial.caveats]) },
    };
  });
}

function isEphemeral({ object }: Charge, { demand }: Trial): boolean {
  return object['kind'] === 'PersistentVolumeClaim' && demand.takes.some((charge) => charge.object === object);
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
  const rollout = { ...ONE_POD, isNewTemplate: workload['kind'] === 'CronJob' };
  const admission = { ...server.admission, settlesQuotas: true, ignoresAmounts: true };
  const { errors, claimErrors, caveats, isMutated, mutationMayHelp, demand } = tryPods(workload, rollout, [], {
    ...server,
    admission,
  });
  const tooLarge = [...demand.first, ...demand.takes].filter(({ amount, hard }) => amount > hard.nanos);
  return {
    errors: [
      ...errors,
      ...claimErrors,
      ...tooLarge.map((charge) => exceeded(charge, chargedFieldOf(workload, charge))),
    ],
    caveats,
    isCertain: !isMutated || !mutationMayHelp,
  };
}

/** The apply has created the Pod itself, so only its ephemeral claims are still to come. */
function tryBarePod(pod: JsonMap, server: AdmittingServer): Trial {
  const claims = tryEphemeralClaims(pod, pod, server);
  const takes = chargesOfStored(claims);
  return {
    errors: [],
    claimErrors: claims.flatMap(ephemeralErrors),
    ...doubtsAbout(claims.map(({ outcome }) => ['its claims', outcome])),
    demand: { rollout: ONE_POD, first: [], takes, frees: [], claims: [], isTemporary: false },
  };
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
  const { claims, charges: claimCharges } = tryStatefulClaims(workload, rollout.ordinals, server);
  const ephemeral = tryEphemeralClaims(workload, outcome.status === 'stored' ? outcome.object : pod, server);
  const firstCharges = rollout.isNewTemplate ? chargesFor(between, server) : [];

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
    ...[...claims, ...ephemeral].map((claim) => ['its claims', claim.outcome] as const),
    ['its pods', outcome] as const,
  ];
  return {
    errors: rollout.wanted ? errors : [],
    claimErrors: rollout.wanted && outcome.status === 'stored' ? ephemeral.flatMap(ephemeralErrors) : [],
    ...doubtsAbout(steps),
    demand: {
      rollout,
      first: firstCharges.length && reusesReplicaSet(workload, server.admission.lookup) ? [] : firstCharges,
      takes: [...chargesFor(outcome, server), ...chargesOfStored(ephemeral)],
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

const errorsOf = (one: Outcome | undefined): readonly Notice[] => (one?.status === 'invalid' ? one.errors : []);

const ephemeralErrors = ({ outcome, template }: ClaimTrial): Notice[] =>
  errorsOf(outcome).map((error) => inWorkload(error, 'claim', template));

const chargesOfStored = (claims: readonly ClaimTrial[]): Charge[] =>
  claims.flatMap(({ outcome, charges }) => (outcome.status === 'stored' ? charges : []));

/** An object that a controller creates, in the words of a caveat, and the server's answer. */
type Step = readonly [what: string, outcome: Outcome];

function doubtsAbout(steps: readonly Step[]): Pick<Trial, 'caveats' | 'isMutated' | 'mutationMayHelp'> {
  return {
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
  };
}
