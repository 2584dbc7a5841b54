import type { Notice } from '../manifest/errors.ts';
import { groupBy } from '../manifest/group-by.ts';
import { type Manifest, identityOf, storageKey } from '../manifest/identity.ts';
import type { JsonMap } from '../manifest/value.ts';
import type { Found } from '../ports/live-state.ts';
import type { World } from '../ports/world.ts';
import type { Catalog } from '../schema/catalog.ts';
import type { Attempt } from './attempt.ts';
import { runInWorld } from './engines.ts';
import { bare, explain } from './explain.ts';
import type { Client, Run } from './flow.ts';
import { type Prerequisite, isPrerequisite, prerequisites, readNamespaces } from './prerequisites.ts';
import type { PlannedObject } from './result.ts';
import { CHANGED_MEANWHILE } from './server/engine.ts';
import { type Transition, transitionOf } from './transition.ts';
import { whyUnsendable } from './unsendable.ts';

export interface Setting {
  readonly world: World;
  readonly catalog: Catalog;
  readonly client: Client;
}

/** An object's entry in a plan, with what it was made from. */
export interface Planned {
  readonly attempt: Attempt;
  readonly object: PlannedObject;
  readonly run?: Run;
  readonly transition?: Transition;
}

/** More than the requests that a client keeps in flight, so that the server never waits for us. */
const AT_ONCE = 24;
const MAX_REREADS = 2;

const keyOf = ({ object }: Manifest): string => storageKey(identityOf(object));

/** One entry for each manifest, in order. Both lists are in their namespaces already. */
export async function planObjects(
  manifests: readonly Manifest[],
  previous: readonly Manifest[],
  setting: Setting,
): Promise<Planned[]> {
  const { world, catalog, client } = setting;
  const former = new Map(previous.map((manifest) => [keyOf(manifest), manifest.object]));
  const attempts = manifests.map((manifest): Attempt => ({
    manifest,
    live: undefined,
    previous: former.get(keyOf(manifest)),
    manager: client.manager,
    catalog,
  }));
  const sendable = attempts.filter(({ manifest }) => !whyUnsendable(manifest.object).length);
  const identities = sendable.map(({ manifest }) => identityOf(manifest.object));
  const [answers, namespaces] = await Promise.all([world.live.read(identities), readNamespaces(world, identities)]);
  const found = new Map(sendable.map((attempt, index) => [attempt, answers[index] as Found]));

  const planned = new Map<Attempt, Planned>();
  const planEach = async (list: readonly Attempt[]): Promise<void> => {
    const judge = prerequisites(
      [...planned.values()].map(({ object }) => object),
      namespaces,
    );
    const queue = groupBy(list, ({ manifest }) => keyOf(manifest)).values();
    const work = async (): Promise<void> => {
      for (const twins of queue) {
        let written: Found | undefined;
        for (const attempt of twins) {
          const state = written ?? (found.get(attempt) as Found);
          const needs = judge(identityOf(attempt.manifest.object), state.status === 'absent');
          const one = await planObject(attempt, state, written ? { awaits: 'its twin in the input' } : needs, setting);
          if (one.object.result) written = afterTwin(one.object.result, attempt.manifest);
          planned.set(attempt, one);
          world.onProgress?.('Planning', planned.size, sendable.length);
        }
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  };
  await planEach(sendable.filter(({ manifest }) => isPrerequisite(manifest.object)));
  await planEach(sendable.filter((attempt) => !planned.has(attempt)));
  return attempts.map(
    (attempt) =>
      planned.get(attempt) ?? {
        attempt,
        object: bare(attempt.manifest, 'invalid', whyUnsendable(attempt.manifest.object)),
      },
  );
}

/** An object that the input has twice is applied twice, the second time over what the first stored. */
function afterTwin(object: JsonMap, { source }: Manifest): Found {
  const message = `the input also has this object at ${source.file}:${source.line}; this one is applied after it`;
  return { status: 'found', object, caveats: [{ code: 'DUPLICATE_OBJECT', message }] };
}

async function planObject(
  blind: Attempt,
  found: Found,
  needs: Prerequisite,
  setting: Setting,
  rereads = 0,
): Promise<Planned> {
  const { world, catalog, client } = setting;
  const { manifest } = blind;
  const without = (action: 'unknown' | 'invalid', reason: Notice, engine: Run['engine'] = 'local'): Planned => ({
    attempt: blind,
    object: { ...bare(manifest, action, [reason]), engine: world.engine === 'server' ? 'server' : engine },
  });
  if (found.status === 'unknown') return without('unknown', found.reason);
  if (needs.refusal) return without('invalid', needs.refusal);

  const { object: live, caveats = [] } = found.status === 'found' ? found : {};
  const flow = (): ReturnType<Client['apply']> => client.apply(manifest.object, live, catalog);
  const run = await runInWorld(world, catalog, { flow, live, awaits: needs.awaits });
  if ('reason' in run) return without('unknown', run.reason, 'server');
  if (run.outcome.caveats.includes(CHANGED_MEANWHILE) && rereads < MAX_REREADS) {
    const [again = found] = await world.live.read([identityOf(manifest.object)]);
    return planObject(blind, again, needs, setting, rereads + 1);
  }
  const attempt = { ...blind, live };
  const transition = transitionOf(attempt, run);
  const object = explain(attempt, run, transition);
  return { attempt, run, transition, object: { ...object, caveats: [...caveats, ...object.caveats] } };
}
