import type { Notice } from '../manifest/errors.ts';
import { type Manifest, identityOf, storageKey } from '../manifest/identity.ts';
import type { JsonMap } from '../manifest/value.ts';
import type { Attempt } from '../plan/attempt.ts';
import { bare, explain } from '../plan/explain.ts';
import { type Filter, type Filtered, filterObject } from '../plan/filter.ts';
import { type Client, runFlow } from '../plan/flow.ts';
import { findLeftBehind } from '../plan/left-behind.ts';
import type { Placement } from '../plan/placement.ts';
import { type Plan, type PlannedObject, summarize } from '../plan/result.ts';
import { type Transition, transitionOf } from '../plan/transition.ts';
import { whyUnsendable } from '../plan/unsendable.ts';
import { localEngine } from '../ports/engine.ts';
import type { Found, LiveState } from '../ports/live-state.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { type PlanReport, redactPlan } from '../redact/plan.ts';
import { findStale } from '../rules/stale.ts';
import type { Catalog } from '../schema/catalog.ts';

export interface PlanInput extends RedactOptions {
  readonly manifests: readonly Manifest[];
  /** The manifests that were applied last time. */
  readonly previous?: readonly Manifest[];
  readonly live: LiveState;
  readonly client: Client;
  readonly catalog: Catalog;
  readonly place: Placement;
  readonly filter?: Filter;
}

interface Planned {
  readonly attempt: Attempt;
  readonly object: PlannedObject;
  readonly transition?: Transition;
}

const OFFLINE: Notice = {
  code: 'ADMISSION_NOT_CONSULTED',
  message:
    "no server was asked, so the cluster's admission webhooks, policies and quotas may still change or refuse an object",
};

/** What applying the manifests, in order, would do to the live objects. */
export async function plan(input: PlanInput): Promise<Redacted<PlanReport>> {
  const { catalog, place, filter = { rules: [], ignore: [] } } = input;
  const placed = (list: readonly Manifest[] = []): Manifest[] =>
    list.map((one) => ({ ...one, object: place(one.object) }));
  const [manifests, previous] = [placed(input.manifests), placed(input.previous)];
  const filtered = (await planAll(manifests, previous, input)).map(({ object, attempt, transition }): Filtered =>
    filterObject(object, attempt, transition, filter),
  );
  const objects = filtered.flatMap(({ object }) => object ?? []);
  const result: Plan = {
    formatVersion: 1,
    kubeVersion: catalog.kubeVersion,
    summary: summarize(objects, filtered.length - objects.length),
    caveats: [OFFLINE],
    objects,
    leftBehind: await findLeftBehind(previous, manifests, input.live),
  };
  const outcomes = filtered.flatMap((one) => one.outcomes);
  return redactPlan(result, findStale(filter.rules, outcomes), input);
}

async function planAll(
  manifests: readonly Manifest[],
  previous: readonly Manifest[],
  { live, client, catalog }: PlanInput,
): Promise<Planned[]> {
  const keyOf = ({ object }: Manifest): string => storageKey(identityOf(object));
  const former = new Map(previous.map((manifest) => [keyOf(manifest), manifest.object]));
  const sendable = manifests.filter(({ object }) => !whyUnsendable(object).length);
  const answers = await live.read(sendable.map(({ object }) => identityOf(object)));
  const found = new Map(sendable.map((manifest, index) => [manifest, answers[index]]));

  const planned: Planned[] = [];
  const written = new Map<string, Found>();
  for (const manifest of manifests) {
    const key = keyOf(manifest);
    const attempt = { manifest, live: undefined, previous: former.get(key), manager: client.manager, catalog };
    const state = found.get(manifest);
    const one = state
      ? await planObject(attempt, written.get(key) ?? state, client)
      : { attempt, object: bare(manifest, 'invalid', whyUnsendable(manifest.object)) };
    if (one.object.result) written.set(key, afterTwin(one.object.result, manifest));
    planned.push(one);
  }
  return planned;
}

/** An object that the input has twice is applied twice, the second time over what the first stored. */
function afterTwin(object: JsonMap, { source }: Manifest): Found {
  const message = `the input also has this object at ${source.file}:${source.line}; this one is applied after it`;
  return { status: 'found', object, caveats: [{ code: 'DUPLICATE_OBJECT', message }] };
}

async function planObject(blind: Attempt, found: Found, client: Client): Promise<Planned> {
  const { manifest, catalog } = blind;
  if (found.status === 'unknown') return { attempt: blind, object: bare(manifest, 'unknown', [found.reason]) };
  const { object: live, caveats = [] } = found.status === 'found' ? found : {};
  const attempt = { ...blind, live };
  const run = await runFlow(client.apply(manifest.object, live, catalog), live, localEngine(catalog));
  const transition = transitionOf(attempt, run);
  const object = explain(attempt, run, transition);
  return { attempt, transition, object: { ...object, caveats: [...caveats, ...object.caveats] } };
}
