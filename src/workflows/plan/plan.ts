import type { ChosenApplier } from '../../appliers/choose.ts';
import type { Applier } from '../../appliers/flow.ts';
import { wrongClientCaveats } from '../../appliers/recognize.ts';
import type { LiveState } from '../../cluster/live-state.ts';
import { placeAll } from '../../cluster/placement.ts';
import { markAllowed } from '../../cluster/unreadable.ts';
import { type Manifest, groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';
import { type PlanReport, redactPlan } from '../redact/plan.ts';
import type { Redacted } from '../redact/redacted.ts';
import { findStale } from '../rules/stale.ts';
import { withWarnings } from './explain/warnings.ts';
import { withWaysOut } from './explain/ways-out.ts';
import { type Filter, NO_FILTER, filterObject } from './filter.ts';
import { planObjects } from './objects.ts';
import type { Findings, PlanSubject, Planned } from './planned.ts';
import { type LeftBehind, type Plan, type PlannedObject, isRefused, summarize } from './result.ts';

/** The loaded input, and who applies it. */
export type PlanInput = PlanSubject & ChosenApplier & { readonly filter?: Filter };

/** What applying the manifests would do to the live objects. `runPlan` is the same for sources and options. */
export async function plan(input: PlanInput): Promise<Redacted<PlanReport>> {
  return reportPlan(input, await planFindings(input));
}

/** The plan before it is filtered and masked. */
export async function planFindings(input: PlanSubject & ChosenApplier): Promise<Findings> {
  if ('client' in input) return planWithClient(input, input.client);
  return (await import('./sync/sync.ts')).planWithController(input, input.sync);
}

export async function planWithClient(input: PlanSubject, client: Applier): Promise<Findings> {
  const objects = input.manifests.map(({ object }) => object);
  const withNewCrds = await planWithCrdsOf(objects, input, client);
  // If a CRD's update is refused, its resources are checked against the live CRD, which may even have another scope.
  const refused = new Set(
    withNewCrds.planned.flatMap(({ attempt, object }) =>
      attempt.live && isCrd(attempt.live) && isRefused(object) ? definedKind(attempt.live) : [],
    ),
  );
  const isAffected = objects.some((object) => refused.has(groupKind(identityOf(object))));
  const isInEffect = (object: JsonMap): boolean => !isCrd(object) || !refused.has(definedKind(object));
  return isAffected ? planWithCrdsOf(objects.filter(isInEffect), input, client) : withNewCrds;
}

/** Plans the manifests with the schemas that the cluster state has once the CRDs among `objects` are applied. */
async function planWithCrdsOf(objects: readonly JsonMap[], input: PlanSubject, client: Applier): Promise<Findings> {
  const { clusterState } = input;
  const schemas = await clusterState.schemasFor(objects);
  const { catalog } = schemas;
  const manifests = placeAll(input.manifests, catalog, clusterState.namespace);
  const previous = placeAll(input.previous ?? [], catalog, clusterState.namespace);
  const { planned, caveats } = await planObjects(manifests, previous, { clusterState, schemas, client });
  const leftBehind = await findLeftBehind(previous, manifests, clusterState.live);
  return { planned: await withWaysOut(planned, client), client, kubeVersion: catalog.kubeVersion, caveats, leftBehind };
}

/** An object's entry, with a caveat if the plan is for another program than the one that applies the live object. */
export function withWrongClientCaveat(
  { object, attempt }: Planned,
  followed: 'argocd' | 'flux' | 'helm' | undefined,
): PlannedObject {
  const caveats = wrongClientCaveats(attempt.live, followed);
  return caveats.length ? { ...object, caveats: [...caveats, ...object.caveats] } : object;
}

/** The report on planned objects: filtered, summed up and masked. */
export function reportPlan(input: PlanInput, findings: Findings): Redacted<PlanReport> {
  const { clusterState, filter = NO_FILTER } = input;
  const { planned, client, kubeVersion, caveats, leftBehind } = findings;
  const filtered = planned.map((one) =>
    filterObject(withWrongClientCaveat(one, client.controller?.name), one.attempt, one.transition, filter),
  );
  const shown = filtered.flatMap(({ object }) => (object ? markAllowed(object, clusterState.live) : []));
  const objects = client.controller ? shown.map(withWarnings) : shown;
  const result: Plan = {
    formatVersion: 1,
    kubeVersion,
    ...(clusterState.snapshot && { snapshot: clusterState.snapshot }),
    summary: summarize(objects, filtered.length - objects.length),
    caveats: [
      ...(clusterState.caveats ?? []),
      ...inputCaveats([...input.manifests, ...(input.previous ?? [])]),
      ...caveats,
    ],
    objects,
    leftBehind,
  };
  const outcomes = filtered.flatMap((one) => one.outcomes);
  return redactPlan(result, findStale(filter.rules, outcomes), input);
}

/** The objects that only the previous manifests have, and whether each still exists. All have their namespaces. */
async function findLeftBehind(
  previous: readonly Manifest[],
  manifests: readonly Manifest[],
  live: LiveState,
): Promise<LeftBehind[]> {
  if (!previous.length) return [];
  const keys = new Set(manifests.map(({ object }) => objectKey(object)));
  const gone = previous
    .map(({ object, source }) => ({ ...identityOf(object), source }))
    .filter((identity) => identity.kind && identity.name && !keys.has(storageKey(identity)));
  const found = gone.length ? await live.read(gone) : [];
  return gone.map((identity, index) => ({ ...identity, live: found[index]?.status ?? 'unknown' }));
}
