import { type JsonMap, equal } from '../manifest/value.ts';
import { type Engine, type Unanswered, localEngine } from '../ports/engine.ts';
import type { World } from '../ports/world.ts';
import type { Catalog } from '../schema/catalog.ts';
import { type Flow, type Run, runFlow } from './flow.ts';
import { skippingRestated } from './restated.ts';
import { NO_DRY_RUN, noDryRun, serverEngine } from './server/engine.ts';

export interface Task {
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
  const locally = (): Promise<Run | Unanswered> => runFlow(flow(), live, model);
  if (!world.dryRuns || world.engine === 'local') return locally();
  const run = awaits
    ? noDryRun(`a dry run cannot see ${awaits} that the same apply writes first`)
    : await runFlow(flow(), live, unchained(serverEngine(world.dryRuns, catalog), live));
  if (!('reason' in run) || run.reason.code !== NO_DRY_RUN) return run;
  if (world.engine === 'server') return noDryRun(`${run.reason.message}; --engine auto plans it with the model`);
  return { ...(await locally()), whyLocal: run.reason.message };
}

/** A dry run always finds the live object, so it cannot answer for a write that follows a change. */
function unchained(engine: Engine, live: JsonMap | undefined): Engine {
  return {
    ...engine,
    write: (request, found) =>
      equal(found, live)
        ? engine.write(request, live)
        : Promise.resolve(noDryRun('the apply takes several requests, and dry runs cannot be chained')),
  };
}
