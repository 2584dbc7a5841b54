import type { Client, Prepared, Run } from '../../appliers/flow.ts';
import { whyUnsendable } from '../../appliers/unsendable.ts';
import { forEachAtOnce } from '../../cluster/at-once.ts';
import { CHANGED_MEANWHILE } from '../../cluster/dry-run/engine.ts';
import { type Found, MASKED_SECRET } from '../../cluster/live-state.ts';
import type { Schemas, World } from '../../cluster/world.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, type Manifest, groupKind, identityOf, objectKey } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { type Admitted, readWebhooks, withAdmission } from './admission.ts';
import type { Attempt } from './attempt.ts';
import { runInWorld } from './engines.ts';
import { bare, explain } from './explain/explain.ts';
import { unsent, withPrepared } from './explain/prepared.ts';
import { transitionOf } from './explain/transition.ts';
import { extremesOf, whatIsSure } from './masked.ts';
import type { Planned } from './planned.ts';
import {
  type Judge,
  type Prerequisite,
  PREREQUISITE_KINDS,
  prerequisites,
  readNamespaces,
  withOrderCaveats,
} from './prerequisites.ts';

export interface Setting {
  readonly world: World;
  readonly schemas: Schemas;
  readonly client: Client;
}

/** More than the requests that a client keeps in flight, so that the server never waits for us. */
const AT_ONCE = 24;
const MAX_REREADS = 2;

const keyOf = ({ object }: Manifest): string => objectKey(object);

/** One entry for each manifest, in order. Both lists are in their namespaces already. */
export async function planObjects(
  manifests: readonly Manifest[],
  previous: readonly Manifest[],
  setting: Setting,
): Promise<Admitted> {
  const { world, schemas, client } = setting;
  const former = new Map(previous.map((manifest) => [keyOf(manifest), manifest.object]));
  const attempts = manifests.map((manifest): Attempt => ({
    manifest,
    live: undefined,
    previous: former.size ? former.get(keyOf(manifest)) : undefined,
    manager: client.manager,
    controllerManagers: client.controller?.managers,
    catalog: schemas.catalog,
  }));
  const sendable = attempts.filter(({ manifest }) => !whyUnsendable(manifest.object).length);
  const identityIn = ({ manifest }: Attempt): Identity => identityOf(manifest.object);
  const planned = new Map<Attempt, Planned>();
  const planKind = async (list: readonly Attempt[], ready: Promise<Judge>): Promise<void> => {
    const [answers, judge] = await Promise.all([world.live.read(list.map(identityIn)), ready]);
    const found = new Map(list.map((attempt, index) => [attempt, answers[index]]));
    const groups = groupBy(list, ({ manifest }) => keyOf(manifest)).values();
    await forEachAtOnce(groups, AT_ONCE, async (twins) => {
      let written: Found | undefined;
      for (const attempt of twins) {
        const state = written ?? (found.get(attempt) as Found);
        const needs = judge(identityOf(attempt.manifest.object), state.status === 'absent');
        const one = await planFound(attempt, state, written ? { awaits: 'a twin in the input' } : needs, setting);
        if (one.object.result) written = afterTwin(one.object.result, attempt.manifest);
        planned.set(attempt, one);
        world.onProgress?.('Planning', planned.size, sendable.length);
      }
    });
  };
  // Each kind is planned as soon as it has been read, while the server is still listing the others.
  const kinds = [...groupBy(sendable, (attempt) => groupKind(identityIn(attempt)))];
  const planEach = async (first: boolean, ready: Promise<Judge>): Promise<void> => {
    const due = kinds.filter(([kind]) => PREREQUISITE_KINDS.has(kind) === first);
    await Promise.all([ready, ...due.map(([, list]) => planKind(list, ready))]);
  };
  const reading = readNamespaces(world, sendable.map(identityIn));
  const judgeNow = async (): Promise<Judge> => {
    const live = await reading;
    return prerequisites(
      [...planned.values()].map(({ object }) => object),
      live,
    );
  };
  const [, webhooks] = await Promise.all([
    planEach(false, planEach(true, judgeNow()).then(judgeNow)),
    // Where the model is sure to answer, they need not wait until it has.
    world.engine === 'local' ? readWebhooks(world) : undefined,
  ]);
  const namespaces = await reading;
  const all = attempts.map(
    (attempt) =>
      planned.get(attempt) ?? {
        attempt,
        object: bare(attempt.manifest, 'invalid', whyUnsendable(attempt.manifest.object)),
      },
  );
  return withAdmission(client.controller ? all : withOrderCaveats(all), namespaces, world, schemas, webhooks);
}

/** An object that the input has twice is applied twice, the second time over what the first stored. */
function afterTwin(object: JsonMap, { source }: Manifest): Found {
  const message = `the input also has this object at ${describeSource(source)}; this one is applied after it`;
  return { status: 'found', object, caveats: [{ code: 'DUPLICATE_OBJECT', message }] };
}

/** An object whose values are masked is planned twice, so that nothing is said that depends on them. */
async function planFound(blind: Attempt, found: Found, needs: Prerequisite, setting: Setting): Promise<Planned> {
  if (found.status !== 'found' || !found.caveats.includes(MASKED_SECRET))
    return planObject(blind, found, needs, setting);
  const planWith = (object: JsonMap): Promise<Planned> => planObject(blind, { ...found, object }, needs, setting);
  const [alike, unlike] = extremesOf(found.object, blind);
  return whatIsSure(await planWith(alike), await planWith(unlike));
}

async function planObject(
  blind: Attempt,
  found: Found,
  needs: Prerequisite,
  setting: Setting,
  rereads = 0,
): Promise<Planned> {
  const { world, client } = setting;
  const { manifest, catalog } = blind;
  const without = (action: 'unknown' | 'invalid', reason: Notice, engine: Run['engine'] = 'local'): Planned => ({
    attempt: blind,
    object: { ...bare(manifest, action, [reason]), engine: world.engine === 'server' ? 'server' : engine },
  });
  if (found.status === 'unknown') return without('unknown', found.reason);

  const { object: live, caveats = [] } = found.status === 'found' ? found : {};
  const prepare = (object: JsonMap): Prepared => client.prepare?.(object, live, catalog) ?? { object, caveats: [] };
  const prepared = prepare(manifest.object);
  const attempt: Attempt = {
    ...blind,
    live,
    manifest: { ...manifest, object: prepared.object, sensitive: manifest.sensitive || !!prepared.encrypted?.length },
    previous: blind.previous && prepare(blind.previous).object,
  };
  const settled = unsent(attempt, prepared);
  if (settled) return { attempt, object: settled };
  if (needs.refusal) return without('invalid', needs.refusal);

  const flow = (): ReturnType<Client['apply']> => client.apply(prepared.object, live, catalog);
  const run = await runInWorld(world, catalog, { flow, live, awaits: needs.awaits });
  if ('reason' in run) return without('unknown', run.reason, 'server');
  if (run.outcome.caveats.includes(CHANGED_MEANWHILE) && rereads < MAX_REREADS) {
    const [again = found] = await world.live.read([identityOf(manifest.object)]);
    return planObject(blind, again, needs, setting, rereads + 1);
  }
  const transition = transitionOf(attempt, run);
  const object = withPrepared(explain(attempt, run, transition), prepared);
  return {
    attempt,
    run,
    transition,
    object: caveats.length ? { ...object, caveats: [...caveats, ...object.caveats] } : object,
  };
}
