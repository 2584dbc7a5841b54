// Runs admission on the Pod that each workload's controller would create, once the whole apply is stored.
import type { PlannedState } from '../../../cluster/planned-state.ts';
import { mayBeMutated } from '../../../model/apiserver/admission/chain.ts';
import { type Charge, chargesOf, exceeded, isCount } from '../../../model/apiserver/admission/quota/plugin.ts';
import { serviceAccountUser } from '../../../model/apiserver/admission/user.ts';
import type { Admission, Lookup, Server } from '../../../model/apiserver/context.ts';
import type { Outcome } from '../../../model/apiserver/requests.ts';
import { write } from '../../../model/apiserver/write.ts';
import { type Notice, describeNotice, distinct } from '../../../model/errors/errors.ts';
import { formatPath } from '../../../model/fields/path.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type JsonMap, at } from '../../../model/object/value.ts';
import { count } from '../../../model/text/words.ts';
import type { Planned } from '../planned.ts';
import type { Pods } from '../result.ts';
import { type Demand, simulateRollouts } from './quotas.ts';
import { type Rollout, claimsOf, intermediateOf, podOf, rolloutOf } from './rollout.ts';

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

/** The planned objects, with `pods` on each accepted workload that will create any. */
export async function withPods(
  planned: readonly Planned[],
  server: AdmittingServer,
  state: PlannedState,
): Promise<Planned[]> {
  const trials = new Map<Planned, Trial & { readonly isSure: boolean }>();
  for (const one of planned) {
    const { result, action, recreated } = one.object;
    if (!result || action === 'unchanged') continue;
    const rollout = rolloutOf(result, recreated ? undefined : one.transition?.live);
    if (!rollout || (!rollout.wanted && !rollout.old)) continue;
    const tried = state.whenRead(() => {
      let isSure = true;
      const lookup: Lookup = (query) => {
        const listing = state.lookup(query);
        isSure &&= listing.isComplete || !state.unreadable.has(groupKind(query));
        return listing;
      };
      const admission = { ...server.admission, lookup, settlesQuotas: true, ignoresPodAmounts: true };
      const trial = tryPods(result, one.transition?.live, rollout, { ...server, admission });
      return { ...trial, isSure };
    });
    trials.set(one, tried instanceof Promise ? await tried : tried);
  }

  const running = [...trials.values()].filter(({ errors }) => !errors.length);
  const simulated = simulateRollouts(running.map(({ demand }) => demand));
  const progress = new Map(running.map((trial, index) => [trial, simulated[index]]));
  return planned.map((one) => {
    const trial = trials.get(one);
    if (!trial?.demand.rollout.wanted) return one;
    const { wanted } = trial.demand.rollout;
    const { created = 0, exceeded: full = [] } = progress.get(trial) ?? {};
    const errors = created < wanted ? [...trial.errors, ...full.map(exceeded)] : [];
    const admitted = trial.isSure && !trial.caveats.length ? 'admitted' : 'unknown';
    const isMutated = trial.isMutated || (!!one.run && mayBeMutated(one.run.outcome));
    const isCertain = !isMutated || !trial.mutationMayHelp || full.some(isCount);
    const blockedOutcome = !isCertain ? 'unknown' : created ? 'limited' : 'refused';
    const pods: Pods = { outcome: errors.length ? blockedOutcome : admitted, errors };
    const possibleRefusals = (isCertain ? [] : errors).map((error): Notice => ({
      ...error,
      code: 'PODS_MAY_BE_REFUSED',
      field: undefined,
      message: `its pods are refused unless they are mutated first: ${describeNotice(error)}`,
    }));
    const limited = errors.map(({ message }): Notice => ({
      code: 'PODS_LIMITED',
      message: `gets only ${created} of ${count(wanted, 'new pod')}: for the next, ${message}`,
    }));
    const warnings = [...one.object.warnings, ...(created && isCertain ? limited : []), ...possibleRefusals];
    return {
      ...one,
      object: { ...one.object, pods, warnings, caveats: distinct([...one.object.caveats, ...trial.caveats]) },
    };
  });
}

function tryPods(workload: JsonMap, live: JsonMap | undefined, rollout: Rollout, server: AdmittingServer): Trial {
  const intermediate = intermediateOf(workload);
  const { kind } = identityOf(workload);
  const between = intermediate && create(intermediate, kind.toLowerCase(), server);
  const { pod, controller } = podOf(between?.status === 'stored' ? between.object : (intermediate ?? workload));
  const outcome = create(pod, controller, server);
  const missing = rollout.ordinals
    .map((ordinal) => missingClaims(workload, ordinal, server))
    .filter(({ length }) => length);
  const claims = (missing[0] ?? []).map((claim) => create(claim, controller, server));
  const oldPod = live && rollout.old ? create(podOf(intermediateOf(live) ?? live).pod, controller, server) : undefined;

  const template = formatPath(podTemplatePath(workload) ?? []);
  const errorsOf = (one: Outcome | undefined): readonly Notice[] => (one?.status === 'invalid' ? one.errors : []);
  const about = (what: string) => (error: Notice) => ({
    ...error,
    field: undefined,
    message: `${what}: ${describeNotice(error)}`,
  });
  const errors = [
    ...(rollout.isNewTemplate ? errorsOf(between) : []).map(
      about(`its ${identityOf(intermediate ?? {}).kind} is refused`),
    ),
    ...claims.flatMap(errorsOf).map(about('a claim is refused')),
    ...errorsOf(outcome).map((error) => (error.field ? { ...error, field: template + error.field } : error)),
  ];
  const steps = [
    ...(between && rollout.isNewTemplate ? [[`its ${identityOf(intermediate).kind}`, between] as const] : []),
    ...claims.map((claim) => ['its claims', claim] as const),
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
      takes: chargesFor(outcome, server),
      // Existing pods count against quotas even if admission would refuse them now.
      frees: at(live, 'status', 'replicas') === 0 ? [] : chargesFor(oldPod, server),
      claims: { takes: claims.flatMap((claim) => chargesFor(claim, server)), pods: missing.length },
      isTemporary: kind === 'CronJob',
    },
  };
}

function create(object: JsonMap, controller: string, server: AdmittingServer): Outcome {
  const user = serviceAccountUser('kube-system', `${controller}-controller`);
  const request = { verb: 'create', object, manager: 'kube-controller-manager' } as const;
  return write(request, undefined, { ...server, admission: { ...server.admission, user } });
}

function missingClaims(set: JsonMap, ordinal: number, { admission }: AdmittingServer): JsonMap[] {
  return claimsOf(set, ordinal).filter((claim) => {
    const { name, ...query } = identityOf(claim);
    return !admission.lookup(query).objects.some((one) => identityOf(one).name === name);
  });
}

function chargesFor(outcome: Outcome | undefined, server: AdmittingServer): Charge[] {
  const object = outcome?.status === 'stored' ? outcome.object : outcome?.attempted;
  if (!object || server.admission.disabledPlugins?.includes('ResourceQuota')) return [];
  const resource = server.catalog.findOrGuess(identityOf(object));
  return chargesOf(object, { ...server, resource, live: undefined, subresource: undefined });
}
