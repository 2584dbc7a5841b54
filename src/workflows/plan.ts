import type { Notice, Source } from '../manifest/errors.ts';
import { type Manifest, identityOf, storageKey } from '../manifest/identity.ts';
import { bare, explain } from '../plan/explain.ts';
import { type Client, runFlow } from '../plan/flow.ts';
import type { Placement } from '../plan/placement.ts';
import { type Plan, type PlannedObject, summarize } from '../plan/result.ts';
import { whyUnsendable } from '../plan/unsendable.ts';
import { type Engine, localEngine } from '../ports/engine.ts';
import type { Found, LiveState } from '../ports/live-state.ts';
import type { Catalog } from '../schema/catalog.ts';

export interface PlanInput {
  readonly manifests: readonly Manifest[];
  readonly live: LiveState;
  readonly client: Client;
  readonly catalog: Catalog;
  readonly place: Placement;
}

const OFFLINE: Notice = {
  code: 'ADMISSION_NOT_CONSULTED',
  message:
    "no server was asked, so the cluster's admission webhooks, policies and quotas may still change or refuse an object",
};

/** What applying the manifests, in order, would do to the live objects. */
export async function plan({ manifests, live, client, catalog, place }: PlanInput): Promise<Plan> {
  const placed = manifests.map((manifest) => ({ ...manifest, object: place(manifest.object) }));
  const sendable = placed.filter(({ object }) => !whyUnsendable(object).length);
  const answers = await live.read(sendable.map(({ object }) => identityOf(object)));
  const found = new Map(sendable.map((manifest, index) => [manifest, answers[index]]));
  const engine = localEngine(catalog);

  const objects: PlannedObject[] = [];
  const earlier = new Map<string, PlannedObject>();
  for (const manifest of placed) {
    const key = storageKey(identityOf(manifest.object));
    const state = found.get(manifest);
    const twin = earlier.get(key);
    const planned = state
      ? await planObject(manifest, twin?.result ? afterTwin(twin.result, twin.source) : state, client, catalog, engine)
      : bare(manifest, 'invalid', whyUnsendable(manifest.object));
    if (planned.result) earlier.set(key, planned);
    objects.push(planned);
  }
  return {
    formatVersion: 1,
    kubeVersion: catalog.kubeVersion,
    summary: summarize(objects),
    caveats: [OFFLINE],
    objects,
  };
}

/** An object that the input has twice is applied twice, the second time over what the first stored. */
function afterTwin(object: NonNullable<PlannedObject['result']>, { file, line }: Source): Found {
  const message = `the input also has this object at ${file}:${line}; this one is applied after it`;
  return { status: 'found', object, caveats: [{ code: 'DUPLICATE_OBJECT', message }] };
}

async function planObject(
  manifest: Manifest,
  found: Found,
  client: Client,
  catalog: Catalog,
  engine: Engine,
): Promise<PlannedObject> {
  if (found.status === 'unknown') return bare(manifest, 'unknown', [found.reason]);
  const { object: live, caveats = [] } = found.status === 'found' ? found : {};
  const run = await runFlow(client.apply(manifest.object, live, catalog), live, engine);
  const planned = explain({ manifest, live, manager: client.manager, catalog }, run);
  return { ...planned, caveats: [...caveats, ...planned.caveats] };
}
