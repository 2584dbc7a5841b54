import type { Engine, Unanswered } from '../cluster/engine.ts';
import type { User } from '../model/apiserver/context.ts';
import { withStoredMetricsOwner } from '../model/apiserver/ownership/autoscaler-metrics.ts';
import { type Outcome, type Write, untouched } from '../model/apiserver/requests.ts';
import { type Notice, distinct } from '../model/errors/errors.ts';
import type { Problem } from '../model/merge/conform.ts';
import type { Identity } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { Catalog } from '../model/schema/catalog.ts';

/** A dry run that the client itself sends. It stores nothing. */
interface Trial {
  readonly verb: 'try';
  readonly write: Write;
}

/** A delete, and the wait until the object has gone. */
export interface Deletion {
  readonly verb: 'delete';
  /** The reason, as the end of a sentence. */
  readonly because: string;
}

/** A client's requests for one object. The generator yields each, receives its outcome, and returns the final outcome. */
export type Flow<Last = Outcome> = Generator<Write | Trial | Deletion, Last, Outcome>;

/** A program that applies manifests. It decides which requests to send, and merges nothing itself. */
export interface Applier {
  /** The field manager that it writes as. */
  readonly manager: string;
  /** For a GitOps controller: which one, and all the names that its writes are recorded under. */
  readonly controller?: { readonly name: 'argocd' | 'flux'; readonly managers: readonly string[] };
  /** The service account that a controller acts as, if its settings name one. */
  readonly user?: User;
  /** The order in which it writes a set of manifests, if that is not the order of the input. */
  readonly compare?: (left: JsonMap, right: JsonMap) => number;
  /** For a client that dry-runs all the objects of a stage before it writes any of them: an object's stage. */
  readonly stageOf?: (identity: Identity) => number;
  /** Whether it runs discovery only before its first write, and so cannot use a CRD that the same apply creates. */
  readonly discoversOnce?: boolean;
  /** What its settings say is no drift in this live object, if anything. */
  readonly ignored?: (live: JsonMap) => Ignored | undefined;
  /** How it changes a manifest before any request. `apply` takes the prepared object. */
  readonly prepare?: (manifest: JsonMap, live: JsonMap | undefined, catalog: Catalog) => Prepared;
  readonly apply: (manifest: JsonMap, live: JsonMap | undefined, catalog: Catalog) => Flow;
}

export interface Ignored {
  /** Any version of the object, without the ignored fields. */
  readonly strip: (object: JsonMap) => JsonMap;
  /** The managers whose fields are all ignored. */
  readonly managers: readonly string[];
  /** Whether an apply also leaves the ignored fields as they are. */
  readonly isRespected: boolean;
}

export interface Prepared {
  readonly object: JsonMap;
  /** `object` before the live values of ignored fields were copied into it. */
  readonly stated?: JsonMap;
  readonly caveats: readonly Notice[];
  /** Why the client skips the object, if it does. */
  readonly skipped?: string;
  /** Why the client itself refuses it, if it does. */
  readonly refusal?: Notice;
  /** The unknown fields that are lost without an error. */
  readonly dropped?: readonly Problem[];
  /** The fields that are encrypted with SOPS. `object` has their live values, or placeholders. */
  readonly encrypted?: readonly string[];
}

export interface Run {
  /** With the caveats and warnings of all the writes. */
  readonly outcome: Outcome;
  readonly writes: readonly Write[];
  /** The other objects that the writes changed. */
  readonly alsoStored: readonly JsonMap[];
  /** The manager, if the result comes from one server-side apply alone. It then owns only what the manifest claims. */
  readonly appliedBy?: string;
  /** Set if the client deleted the live object: why, and whether it was created again. */
  readonly deletion?: { readonly because: string; readonly remains: boolean };
  readonly engine: Engine['name'];
  /** Why the model answered, when the server was the first choice. */
  readonly whyLocal?: string;
}

/** Sends only the first write of a flow, as a dry run. */
export function* tryOnly(flow: Flow): Flow {
  const step = flow.next();
  if (step.done) return step.value;
  return yield step.value.verb === 'try' || step.value.verb === 'delete'
    ? step.value
    : { verb: 'try', write: step.value };
}

/** Runs a flow to its end, or to the first write that gets no response. Each write sees what the earlier ones stored. */
export async function runFlow(flow: Flow, live: JsonMap | undefined, engine: Engine): Promise<Run | Unanswered> {
  const writes: Write[] = [];
  const caveats: Notice[] = [];
  const warnings: Notice[] = [];
  const alsoStored: JsonMap[] = [];
  let because: string | undefined;
  let stored = live;
  let answered: JsonMap | undefined;
  let step = flow.next();
  while (!step.done) {
    const request = step.value;
    if (request.verb === 'delete') {
      step = flow.next(untouched(stored ?? {}));
      [because, stored] = [request.because, undefined];
      continue;
    }
    const write = request.verb === 'try' ? request.write : request;
    const answer = await engine.write(write, stored);
    if (answer.status === 'unknown') return answer;
    const outcome = write === request ? withStoredMetricsOwner(write, answer) : answer;
    writes.push(write);
    caveats.push(...outcome.caveats);
    warnings.push(...(outcome.warnings ?? []));
    if (outcome.status === 'stored' && write === request) alsoStored.push(...(outcome.alsoStored ?? []));
    answered = outcome.status === 'stored' ? outcome.object : undefined;
    if (answered && write === request) stored = answered;
    step = flow.next(outcome);
  }
  const last = step.value;
  const only = writes.length === 1 && last.status === 'stored' && last.object === answered ? writes[0] : undefined;
  return {
    outcome: { ...last, caveats: distinct([...caveats, ...last.caveats]), warnings: distinct(warnings) },
    writes,
    alsoStored,
    appliedBy: only?.verb === 'apply' ? only.manager : undefined,
    ...(because && { deletion: { because, remains: stored !== undefined } }),
    engine: engine.name,
  };
}
