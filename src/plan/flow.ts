import type { Outcome, Write } from '../apiserver/requests.ts';
import type { Notice } from '../manifest/errors.ts';
import { distinct } from '../manifest/notices.ts';
import type { JsonMap } from '../manifest/value.ts';
import type { Engine, Unanswered } from '../ports/engine.ts';
import type { Catalog } from '../schema/catalog.ts';

/** The requests that a client makes for one object. It yields each, is sent its outcome, and returns the last word. */
export type Flow = Generator<Write, Outcome, Outcome>;

/** A program that applies manifests. It decides which requests to send, and merges nothing itself. */
export interface Client {
  /** The field manager that it writes as. */
  readonly manager: string;
  readonly apply: (manifest: JsonMap, live: JsonMap | undefined, catalog: Catalog) => Flow;
}

export interface Run {
  /** With the caveats of all the writes. */
  readonly outcome: Outcome;
  readonly writes: readonly Write[];
  readonly engine: Engine['name'];
  /** Why the model answered, when the server was the first choice. */
  readonly whyLocal?: string;
}

/** Plays a flow to its end, or to the first write that gets no answer. Each write finds what the one before it stored. */
export async function runFlow(flow: Flow, live: JsonMap | undefined, engine: Engine): Promise<Run | Unanswered> {
  const writes: Write[] = [];
  const caveats: Notice[] = [];
  let stored = live;
  let step = flow.next();
  while (!step.done) {
    const outcome = await engine.write(step.value, stored);
    if (outcome.status === 'unknown') return outcome;
    writes.push(step.value);
    caveats.push(...outcome.caveats);
    if (outcome.status === 'stored') stored = outcome.object;
    step = flow.next(outcome);
  }
  return {
    outcome: { ...step.value, caveats: distinct([...caveats, ...step.value.caveats]) },
    writes,
    engine: engine.name,
  };
}
