// Chooses between the server's dry run of an object and the model's answer.
import { type Applier, type Flow, type Run, runFlow } from '../../appliers/flow.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { NO_DRY_RUN, noDryRun, serverEngine } from '../../cluster/dry-run/engine.ts';
import { type DryRuns, type Engine, type Unanswered, PLANNED_TIME } from '../../cluster/engine.ts';
import type { PlannedState } from '../../cluster/planned-state.ts';
import type { Schemas, ClusterState } from '../../cluster/state.ts';
import { ESCALATION_CODES } from '../../model/apiserver/admission/plugins/escalation.ts';
import { ALLOCATION_CODES } from '../../model/apiserver/admission/plugins/service-allocation.ts';
import { dependsOnUser } from '../../model/apiserver/admission/user.ts';
import type { Admission, Lookup, Server, User } from '../../model/apiserver/context.ts';
import type { Outcome } from '../../model/apiserver/requests.ts';
import { withWarnings } from '../../model/apiserver/store.ts';
import { write } from '../../model/apiserver/write.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import { reworded } from './reword.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

/** One object's requests. `flow` starts them again for each engine. */
export interface Task {
  readonly flow: () => Flow;
  readonly live: JsonMap | undefined;
}

export interface DryRun {
  readonly run: Run | Unanswered;
  /** The requests that the server refused, by their JSON. */
  readonly refusals: ReadonlyMap<string, Outcome>;
}

export interface Models {
  /** The model of the cluster before the apply, which is what a dry run sees. */
  readonly initial: Engine;
  /** The model of the cluster after the writes so far. */
  readonly current: Engine;
  /** `current` with an unknown user. Present if another user will apply than the one who sends the dry runs. */
  readonly anonymous?: Engine;
  /** The model server behind `current`. */
  readonly server: Server & { readonly admission: Admission };
}

export interface ModelSettings extends Pick<Server, 'skipsOwnership'> {
  readonly clusterState: ClusterState;
  readonly schemas: Schemas;
  readonly client: Applier;
}

export function modelsOf(
  { clusterState, schemas: { catalog, pluralOf }, client, skipsOwnership }: ModelSettings,
  state: PlannedState,
): Models {
  const named = clusterState.admission?.user ?? client.user;
  const isOtherUser = !!named || !!client.controller || client.manager === HELM_CONTROLLER;
  const serverWith = (lookup: Lookup, user: User | undefined): Models['server'] => ({
    catalog,
    now: PLANNED_TIME,
    admission: { ...clusterState.admission, lookup, initial: state.initial, pluralOf, user },
    skipsOwnership,
    trustsStored: clusterState.origin !== 'objects',
  });
  const engineOf = (lookup: Lookup, user: User | undefined): Engine => {
    const server = serverWith(lookup, user);
    return {
      name: 'local',
      async write(request, live) {
        const outcome = await state.whenRead(() => write(request, live, server));
        const { dryRuns } = clusterState;
        // The cluster is asked for the planning user's identity only when an outcome depends on it.
        if (isOtherUser || !dryRuns || !outcome.caveats.some(dependsOnUser)) return outcome;
        const planner = (await dryRuns.allows(request, live !== undefined)) === true && (await dryRuns.user());
        return planner ? state.whenRead(() => write(request, live, serverWith(lookup, planner))) : outcome;
      },
    };
  };
  return {
    initial: engineOf(state.initial, named),
    current: engineOf(state.lookup, named),
    anonymous: isOtherUser ? engineOf(state.lookup, undefined) : undefined,
    server: serverWith(state.lookup, named),
  };
}

/** Sends an object's requests as dry runs. They store nothing, so it gives up at a request that needs an earlier one. */
export async function dryRun({ flow, live }: Task, dryRuns: DryRuns, catalog: Catalog): Promise<DryRun> {
  const server = serverEngine(dryRuns, catalog);
  const refusals = new Map<string, Outcome>();
  const write: Engine['write'] = async (request, found) => {
    if (!equal(found, live)) return noDryRun('the apply takes several requests, and dry runs cannot be chained');
    const outcome = await server.write(request, live);
    if (outcome.status === 'invalid') refusals.set(formatJson(request), outcome);
    return outcome;
  };
  return { run: await runFlow(flow(), live, { ...server, write }), refusals };
}

/** The result of a dry run that is not sent, since it could not see `what`, such as "a namespace". */
export function skippedDryRun(what: string): DryRun {
  return { run: noDryRun(`a dry run cannot see ${what} that the same apply writes first`), refusals: new Map() };
}

/** Uses the dry run's result if there is one and the apply's earlier writes do not affect it; otherwise the model's. */
export async function runTask(
  task: Task,
  dry: DryRun | undefined,
  models: Models,
  engine: ClusterState['engine'],
): Promise<Run | Unanswered> {
  const { flow, live } = task;
  if (!dry) return runFlow(flow(), live, models.current);
  const { run, refusals } = dry;
  if ('reason' in run) {
    if (run.reason.code !== NO_DRY_RUN) return run;
    if (engine === 'server') return noDryRun(`${run.reason.message}; --engine auto plans it with the model`);
    // A client may react to a refusal, and the model cannot predict a webhook's, so the server's refusals are reused.
    const write: Engine['write'] = (request, found) =>
      (refusals.size && found === live ? refusals.get(formatJson(request)) : undefined) ??
      models.current.write(request, found);
    return { ...(await runFlow(flow(), live, { name: 'local', write })), whyLocal: run.reason.message };
  }

  const [before, now] = [await runFlow(flow(), live, models.initial), await runFlow(flow(), live, models.current)];
  if ('reason' in before || 'reason' in now) return run;
  const isTaken =
    now.outcome.status === 'invalid' && now.outcome.errors.some(({ code }) => ALLOCATION_CODES.includes(code));
  if (isTaken && run.outcome.status === 'stored' && engine !== 'server') return now;
  const isRefused = run.outcome.status !== 'stored';
  const isPredicted = before.outcome.status !== 'stored' || before.outcome.warnings?.some(isEscalation);
  const isOutdated = !isSameAnswer(before.outcome, now.outcome, isRefused);
  if (isOutdated && (!isRefused || isPredicted)) return runTask(task, skippedDryRun('the objects'), models, engine);
  const asked = {
    ...(engine === 'server' ? run : withLimitWarnings(run, now)),
    alsoStored: isRefused ? [] : now.alsoStored,
  };
  const anonymous = models.anonymous && (await runFlow(flow(), live, models.anonymous));
  const isOtherUser = anonymous && 'outcome' in anonymous && anonymous.outcome.caveats.some(dependsOnUser);
  const answer = isOtherUser ? asApplier(asked, now) : asked;
  return answer === now || engine === 'server' ? answer : reworded(answer, now.outcome);
}

/** A dry run reaches neither etcd nor the range of node ports. */
function withLimitWarnings(asked: Run, modelled: Run): Run {
  const limits = modelled.outcome.warnings?.filter(({ code }) => code === 'BEYOND_DEFAULT_LIMIT') ?? [];
  return asked.outcome.status === 'stored' && limits.length
    ? { ...asked, outcome: withWarnings(asked.outcome, limits) }
    : asked;
}

const isEscalation = ({ code }: Notice): boolean => ESCALATION_CODES.includes(code);
/** The server's refusals that may not apply to another user. */
const ABOUT_USER = /AdmissionPolicy '|attempting to grant RBAC|\.rbac\.authorization\.k8s\.io ".*" not found/;

/** The server judged the dry run as the planning user. This corrects it with the model's result for the applying user. */
function asApplier(asked: Run, modelled: Run): Run {
  const [dry, model] = [asked.outcome, modelled.outcome];
  if (dry.status === 'conflict') return asked;
  if (dry.status === 'invalid') return dry.errors.some(({ message }) => ABOUT_USER.test(message)) ? modelled : asked;
  if (model.status === 'invalid' && model.errors.some(({ message }) => message.includes('AdmissionPolicy ')))
    return modelled;
  const userCaveats = model.caveats.filter((caveat) => dependsOnUser(caveat) && !caveat.code.endsWith('_WEBHOOK'));
  const warnings = [...(dry.warnings ?? []), ...(model.warnings ?? []).filter(isEscalation)];
  return { ...asked, outcome: { ...dry, warnings, caveats: [...dry.caveats, ...userCaveats] } };
}

/** A warning about RBAC escalation predicts a refusal, so it is compared only if the dry run was refused. */
function isSameAnswer(left: Outcome, right: Outcome, countsEscalation: boolean): boolean {
  if (left.status !== 'stored' || right.status !== 'stored') return left.status === right.status;
  const warningsOf = ({ warnings = [] }: Outcome): string =>
    formatJson(warnings.filter((warning) => countsEscalation || !isEscalation(warning)));
  return equal(left.object, right.object) && warningsOf(left) === warningsOf(right);
}
