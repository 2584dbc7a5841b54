import { type Flow, type Run, runFlow } from '../../appliers/flow.ts';
import { NO_DRY_RUN, noDryRun, serverEngine } from '../../cluster/dry-run/engine.ts';
import { type Engine, type Unanswered, localEngine } from '../../cluster/engine.ts';
import type { World } from '../../cluster/world.ts';
import type { Outcome } from '../../model/apiserver/requests.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { skippingRestated } from './restated.ts';

interface Task {
  /** Starts the flow. It is called again when the model takes over from the server. */
  readonly flow: () => Flow;
  readonly live: JsonMap | undefined;
  /** What an earlier write of the same run has to store first, if anything, such as "a namespace". */
  readonly awaits?: string;
}

/** Plays one object's flow on the engine that the world asks for. */
export async function runInWorld(world: World, catalog: Catalog, task: Task): Promise<Run | Unanswered> {
  const { flow, live, awaits } = task;
  const model = world.origin === 'objects' ? localEngine(catalog) : skippingRestated(localEngine(catalog), catalog);
  if (!world.dryRuns || world.engine === 'local') return runFlow(flow(), live, model);
  const refusals = new Map<string, Outcome>();
  const run = awaits
    ? noDryRun(`a dry run cannot see ${awaits} that the same apply writes first`)
    : await runFlow(flow(), live, unchained(serverEngine(world.dryRuns, catalog), live, refusals));
  if (!('reason' in run) || run.reason.code !== NO_DRY_RUN) return run;
  if (world.engine === 'server') return noDryRun(`${run.reason.message}; --engine auto plans it with the model`);
  // A client may act on a refusal, and only the server knows those of its webhooks and CEL rules.
  const write: Engine['write'] = (request, found) =>
    (refusals.size && found === live ? refusals.get(formatJson(request)) : undefined) ?? model.write(request, found);
  return { ...(await runFlow(flow(), live, { ...model, write })), whyLocal: run.reason.message };
}

/** A dry run always finds the live object, so it cannot answer for a write that follows a change. */
function unchained(engine: Engine, live: JsonMap | undefined, refusals: Map<string, Outcome>): Engine {
  return {
    ...engine,
    async write(request, found) {
      if (!equal(found, live)) return noDryRun('the apply takes several requests, and dry runs cannot be chained');
      const outcome = await engine.write(request, live);
      if (outcome.status === 'invalid') refusals.set(formatJson(request), outcome);
      return outcome;
    },
  };
}
