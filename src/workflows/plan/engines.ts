// Chooses between the server's dry run of an object and the model's answer.
import { type Flow, type Run, runFlow } from '../../appliers/flow.ts';
import { NO_DRY_RUN, noDryRun, serverEngine } from '../../cluster/dry-run/engine.ts';
import { type DryRuns, type Engine, type Unanswered, PLANNED_TIME } from '../../cluster/engine.ts';
import type { PlannedState } from '../../cluster/planned-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { ALLOCATION_CODES } from '../../model/apiserver/admission/plugins/service-allocation.ts';
import type { Admission, Lookup, Server } from '../../model/apiserver/context.ts';
import type { Outcome } from '../../model/apiserver/requests.ts';
import { write } from '../../model/apiserver/write.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

/** One object's requests. `flow` starts them anew for each engine. */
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
  /** What `current` writes to. */
  readonly server: Server & { readonly admission: Admission };
}

export function modelsOf(clusterState: ClusterState, catalog: Catalog, state: PlannedState): Models {
  const serverWith = (lookup: Lookup): Models['server'] => ({
    catalog,
    now: PLANNED_TIME,
    admission: { ...clusterState.admission, lookup },
    trustsStored: clusterState.origin !== 'objects',
  });
  const engineOf = (server: Server): Engine => ({
    name: 'local',
    write: (request, live) => state.whenRead(() => write(request, live, server)),
  });
  const server = serverWith(state.lookup);
  return { initial: engineOf(serverWith(state.initial)), current: engineOf(server), server };
}

/** A dry run always finds the live object, so it cannot answer for a request that follows a change. */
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

/** In place of a dry run that would miss something, such as "a namespace". */
export function skippedDryRun(what: string): DryRun {
  return { run: noDryRun(`a dry run cannot see ${what} that the same apply writes first`), refusals: new Map() };
}

/** The dry run's answer where there is one that the apply's earlier writes do not outdate, and otherwise the model's. */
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
    // A client may act on a refusal, and only the server knows those of its webhooks.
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
  const isUnforeseenRefusal = run.outcome.status !== 'stored' && before.outcome.status === 'stored';
  if (!isUnforeseenRefusal && !isSameAnswer(before.outcome, now.outcome))
    return runTask(task, skippedDryRun('the objects'), models, engine);
  return { ...run, alsoStored: run.outcome.status === 'stored' ? now.alsoStored : [] };
}

function isSameAnswer(left: Outcome, right: Outcome): boolean {
  if (left.status !== 'stored' || right.status !== 'stored') return left.status === right.status;
  return equal(left.object, right.object) && formatJson(left.warnings ?? []) === formatJson(right.warnings ?? []);
}
