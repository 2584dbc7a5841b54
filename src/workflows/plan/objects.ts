// Plans a set of manifests as one client writes them: in its order, each against what the earlier ones left.
import type { Prepared, Run } from '../../appliers/flow.ts';
import { whyUnsendable } from '../../appliers/requests.ts';
import { forEachConcurrently } from '../../cluster/concurrently.ts';
import { CHANGED_MEANWHILE } from '../../cluster/dry-run/engine.ts';
import { type Found, MASKED_SECRET } from '../../cluster/live-state.ts';
import { type PlannedState, liveLookup, plannedState } from '../../cluster/planned-state.ts';
import { guardsOfEveryWrite } from '../../model/apiserver/admission/chain.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import {
  type Manifest,
  CRD_KIND,
  groupKind,
  identityOf,
  namespaceNamed,
  objectKey,
} from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';
import { commonOutcome, guessMaskedValues } from '../snapshot/masks.ts';
import { type Admitted, admitDeletions, withAdmission } from './admission.ts';
import {
  type DryRun,
  type ModelSettings,
  type Models,
  type Task,
  dryRun,
  modelsOf,
  runTask,
  skippedDryRun,
} from './engines.ts';
import { emptyEntry, explain, unsent, withPrepared } from './explain/explain.ts';
import { withImpact } from './impact/impact.ts';
import { type InputCrds, awaitedCrd, inputCrds, orderWarnings, whyCrdIsTooLate } from './order.ts';
import { type Attempt, type Planned, transitionOf } from './planned.ts';
import { withPods } from './pods/pods.ts';
import { isRefused } from './result.ts';
import { type Stages, stagesOf, withDryRunOfStage } from './stages.ts';

export interface PlanContext extends ModelSettings {
  /** Objects that are stored before the first write, and that neither the live state nor a dry run has yet. */
  readonly written?: readonly JsonMap[];
  /** The live objects that the client deletes as part of the same apply. Only pods and impact depend on them. */
  readonly deleted?: readonly JsonMap[];
}

/** The state of a plan in progress. */
interface Apply extends PlanContext {
  readonly state: PlannedState;
  readonly models: Models;
  readonly crds: InputCrds;
  readonly stages: Stages | undefined;
}

/** A manifest, with what the cluster holds under its name and what a dry run of it gave. */
interface Step {
  readonly attempt: Attempt;
  readonly found: Found;
  readonly dry?: DryRun;
}

/** More than the HTTP client sends at a time, so that its queue is never empty. */
const CONCURRENT_DRY_RUNS = 24;
const MAX_REREADS = 2;

const keyOf = ({ object }: Manifest): string => objectKey(object);

/** One entry for each manifest, in the order of the input. Both lists are in their namespaces already. */
export async function planObjects(
  manifests: readonly Manifest[],
  previous: readonly Manifest[],
  context: PlanContext,
): Promise<Admitted & { readonly admitDeletions: (deletions: readonly Planned[]) => Promise<Planned[]> }> {
  const { clusterState, schemas, client } = context;
  const former = new Map(previous.map((manifest) => [keyOf(manifest), manifest.object]));
  const attempts = manifests.map((manifest): Attempt => ({
    manifest,
    live: undefined,
    previous: former.size ? former.get(keyOf(manifest)) : undefined,
    manager: client.manager,
    controllerManagers: client.controller?.managers,
    catalog: schemas.catalog,
  }));
  const queue = attempts.filter(({ manifest }) => !whyUnsendable(manifest.object).length);
  const { compare } = client;
  if (compare) queue.sort((left, right) => compare(left.manifest.object, right.manifest.object));

  const objects = queue.map(({ manifest }) => manifest.object);
  const identities = objects.map(identityOf);
  const namespaces = [...new Set(identities.map(({ namespace }) => namespace))].filter(Boolean);
  const live = liveLookup(clusterState, namespaces);
  const stages = client.stageOf && stagesOf(live, client.stageOf);
  const state = stages?.current ?? plannedState(live);
  for (const object of context.written ?? []) state.record(identityOf(object), object);
  const [found] = await Promise.all([
    clusterState.live.read(identities),
    state.whenRead(() => namespaces[0] && state.lookup(namespaceNamed(namespaces[0]))),
    queue.length && state.readAhead(guardsOfEveryWrite(namespaces[0])),
  ]);
  const apply = {
    ...context,
    state,
    models: modelsOf(context, state),
    crds: inputCrds(objects, found),
    stages,
  };
  const steps = queue.map((attempt, index): Step => ({ attempt, found: found[index] as Found }));
  const written = await planInOrder(await withDryRuns(steps, apply), apply);
  const inOrder = await withImpact(await withPods(written, context.deleted ?? [], apply.models.server, state), apply);

  const warnings = clusterState.origin === 'objects' ? orderWarnings(inOrder, apply.crds, client) : undefined;
  const planned = new Map<Attempt, Planned>();
  for (const [index, one] of inOrder.entries()) {
    const warning = warnings?.get(one);
    const object = warning ? { ...one.object, warnings: [...one.object.warnings, warning] } : one.object;
    planned.set(queue[index] as Attempt, warning ? { ...one, object } : one);
  }
  const all = attempts.map(
    (attempt) => planned.get(attempt) ?? withoutRequest(attempt, 'invalid', whyUnsendable(attempt.manifest.object)),
  );
  return {
    ...withAdmission(all, state, clusterState, schemas),
    admitDeletions: (deletions) => admitDeletions(deletions, apply.models.server, state),
  };
}

/** Dry runs cannot see each other, so they are all sent at once, ahead of the plan. */
async function withDryRuns(steps: readonly Step[], apply: Apply): Promise<readonly Step[]> {
  const { clusterState, schemas, state, crds } = apply;
  const { dryRuns } = clusterState;
  if (!dryRuns || clusterState.engine === 'local') return steps;
  const ask = async ({ attempt, found }: Step, rereads: number): Promise<Step> => {
    if (found.status === 'unknown') return { attempt, found };
    const identity = identityOf(attempt.manifest.object);
    const { prepared, task } = prepare(attempt, found, apply);
    if (prepared.skipped || prepared.refusal) return { attempt, found };
    if (awaitedCrd(identity, crds)) return { attempt, found, dry: skippedDryRun('a CRD') };
    const liveNamespace =
      identity.namespace && !task.live ? state.initial(namespaceNamed(identity.namespace)) : undefined;
    if (liveNamespace && !liveNamespace.objects.length && newNamespaces.has(identity.namespace))
      return { attempt, found, dry: skippedDryRun('a namespace') };

    const dry = await dryRun(task, dryRuns, schemas.catalog);
    if ('reason' in dry.run || !dry.run.outcome.caveats.includes(CHANGED_MEANWHILE) || rereads >= MAX_REREADS)
      return { attempt, found, dry };
    const [again = found] = await clusterState.live.read([identity]);
    return ask({ attempt, found: again }, rereads + 1);
  };
  const identities = steps.map(({ attempt }) => identityOf(attempt.manifest.object));
  const newNamespaces = new Set(identities.flatMap(({ kind, name }) => (kind === 'Namespace' ? name : [])));
  const asked = new Map<Step, Step>();
  await forEachConcurrently(steps, CONCURRENT_DRY_RUNS, async (step) => {
    asked.set(step, await ask(step, 0));
    clusterState.onProgress?.('Planning', asked.size, steps.length);
  });
  return steps.map((step) => asked.get(step) as Step);
}

async function planInOrder(steps: readonly Step[], apply: Apply): Promise<Planned[]> {
  const { clusterState, client, state, crds } = apply;
  const inOrder: Planned[] = [];
  const earlier = new Map<string, Planned>();
  const writtenCrds = new Map<string, Planned>();
  for (const step of steps) {
    const { manifest } = step.attempt;
    const identity = identityOf(manifest.object);
    apply.stages?.enter(identity);
    const crd = writtenCrds.size ? writtenCrds.get(groupKind(identity)) : undefined;
    const awaited = clusterState.origin === 'objects' ? undefined : awaitedCrd(identity, crds);
    const tooLate = awaited && whyCrdIsTooLate(awaited, crd, client);
    const one = tooLate
      ? withoutRequest(step.attempt, 'invalid', [tooLate])
      : await planInStage(afterEarlier(step, earlier.get(keyOf(manifest)), crd), apply);

    const { result } = one.object;
    if (result || one.run?.deletion?.remains === false) state.record(identity, result);
    for (const object of one.run?.alsoStored ?? []) state.record(identityOf(object), object);
    if (result) earlier.set(keyOf(manifest), one);
    if (isCrd(manifest.object)) writtenCrds.set(definedKind(manifest.object), one);
    inOrder.push(one);
    if (!step.dry) clusterState.onProgress?.('Planning', inOrder.length, steps.length);
  }
  // A refusal stops a client with stages before the rest is written, so its second run fails in the same way.
  if (apply.stages) return inOrder;
  for (const [index, one] of inOrder.entries()) {
    const step = steps[index] as Step;
    // A second run would write the other copy of a repeated object again too.
    if (one.object.action === 'invalid' && !earlier.has(keyOf(step.attempt.manifest)))
      inOrder[index] = await withSecondRun(one, step, apply);
  }
  return inOrder;
}

/** Plans a step. If its client dry-runs a stage first, the object must also pass without the stage's earlier writes. */
async function planInStage(step: Step, apply: Apply): Promise<Planned> {
  const { stages } = apply;
  const written = await planStep(step, apply);
  if (!stages?.dependsOnStage()) return written;
  const tried = await planStep(step, { ...apply, models: modelsOf(apply, stages.atStart) });
  return withDryRunOfStage(written, tried);
}

/** Adjusts a step for the earlier writes of the same object, if the input has it twice, and of its CRD. */
function afterEarlier(step: Step, copy: Planned | undefined, crd: Planned | undefined): Step {
  if (copy?.object.result) {
    const message = `the input also has this object at ${describeSource(copy.object.source)}; this one is applied after it`;
    const found: Found = {
      status: 'found',
      object: copy.object.result,
      caveats: [{ code: 'DUPLICATE_OBJECT', message }],
    };
    return { ...step, found, dry: step.dry && skippedDryRun('a copy of the object') };
  }
  const isRedefined = crd?.object.result && crd.object.changes.some(({ path }) => path[0] === 'spec');
  return isRedefined && step.dry ? { ...step, dry: skippedDryRun('a CRD') } : step;
}

/** Plans a refused object again after all other writes. If it then passes, its error says that the order is the cause. */
async function withSecondRun(one: Planned, { attempt, found }: Step, apply: Apply): Promise<Planned> {
  const [error, ...others] = one.object.errors;
  const awaitsCrd = error?.code === 'CRD_NOT_INSTALLED';
  if (!error || (!awaitsCrd && (one.run?.engine !== 'local' || error.fromServer))) return one;
  const crd = awaitsCrd && awaitedCrd(identityOf(attempt.manifest.object), apply.crds);
  if (crd && !apply.state.lookup({ ...CRD_KIND, name: crd }).objects.length) return one;
  const again = await planStep({ attempt, found }, apply);
  if (isRefused(again.object) || again.object.action === 'unknown') {
    if (!awaitsCrd && error.code !== 'NO_NAMESPACE') return one;
    const lasting = again.object.errors.filter(({ code }) => !one.object.errors.some((old) => old.code === code));
    return { ...one, object: { ...one.object, errors: [error, ...others, ...lasting] } };
  }
  const advice = awaitsCrd ? 'apply the CRD first' : 'what it needs comes later in the input, so move that up';
  const message = `${error.message}; ${advice}, though a second run would pass`;
  return { ...one, object: { ...one.object, errors: [{ ...error, message }, ...others] } };
}

/** An object with masked values is planned twice, and only what both plans agree on is reported. */
async function planStep(step: Step, apply: Apply): Promise<Planned> {
  const { found } = step;
  if (found.status !== 'found' || !found.caveats.includes(MASKED_SECRET)) return planObject(step, apply);
  const planWith = (object: JsonMap): Promise<Planned> => planObject({ ...step, found: { ...found, object } }, apply);
  const [ifEqual, ifDifferent] = guessMaskedValues(found.object, step.attempt);
  return commonOutcome(await planWith(ifEqual), await planWith(ifDifferent));
}

async function planObject({ attempt: initial, found, dry }: Step, apply: Apply): Promise<Planned> {
  const { clusterState, models } = apply;
  const engine = clusterState.engine === 'server' ? 'server' : 'local';
  if (found.status === 'unknown') return withoutRequest(initial, 'unknown', [found.reason], engine);
  const { attempt, prepared, task } = prepare(initial, found, apply);
  const notSent = unsent(attempt, prepared);
  if (notSent) return { attempt, object: notSent };

  const run = await runTask(task, dry, models, clusterState.engine);
  if ('reason' in run) return withoutRequest(initial, 'unknown', [run.reason], 'server');
  const transition = transitionOf(attempt, run);
  const object = withPrepared(explain(attempt, run, transition), prepared);
  const caveats = found.status === 'found' ? found.caveats : [];
  return {
    attempt,
    run,
    transition,
    model: models.current,
    object: caveats.length ? { ...object, caveats: [...caveats, ...object.caveats] } : object,
  };
}

/** The manifest as the client prepares it for this live object, and the requests that it then makes. */
function prepare(
  initial: Attempt,
  found: Found,
  { client }: PlanContext,
): { attempt: Attempt; prepared: Prepared; task: Task } {
  const { manifest, catalog } = initial;
  const live = found.status === 'found' ? found.object : undefined;
  const byClient = (object: JsonMap): Prepared => client.prepare?.(object, live, catalog) ?? { object, caveats: [] };
  const prepared = byClient(manifest.object);
  const attempt: Attempt = {
    ...initial,
    live,
    prepared,
    manifest: { ...manifest, object: prepared.object, sensitive: manifest.sensitive || !!prepared.encrypted?.length },
    previous: initial.previous && byClient(initial.previous).object,
  };
  return { attempt, prepared, task: { flow: () => client.apply(prepared.object, live, catalog), live } };
}

function withoutRequest(
  attempt: Attempt,
  action: 'unknown' | 'invalid',
  errors: readonly Notice[],
  engine: Run['engine'] = 'local',
): Planned {
  return { attempt, object: { ...emptyEntry(attempt.manifest, action, errors), engine } };
}
