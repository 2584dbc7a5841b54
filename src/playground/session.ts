// What the playground does, apart from the page: a cluster in memory, and the ways of writing to it.
import type { Applier } from '../appliers/flow.ts';
import { kubectlClientSide } from '../appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../appliers/kubectl/server-side.ts';
import { savedObjectsState } from '../cluster/saved/objects.ts';
import type { ClusterState } from '../cluster/state.ts';
import { entriesOf } from '../model/fields/entries.ts';
import { identityOf, objectKey } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import { loadBundle } from '../model/schema/bundle.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { formatYamlStream } from '../model/yaml/write.ts';
import { blame } from '../workflows/ownership/ownership.ts';
import { manifestFor } from '../workflows/plan/explain/ways-out.ts';
import { plan } from '../workflows/plan/plan.ts';
import { type Way, WAYS } from '../workflows/plan/result.ts';
import type { BlameReport } from '../workflows/redact/ownership.ts';
import type { PlanReport } from '../workflows/redact/plan.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';

export type Method = 'server-side' | 'client-side' | 'patch' | 'scale';

/** One write, as the form describes it. */
export interface Move {
  readonly manifest: string;
  readonly manager: string;
  readonly method: Method;
  readonly force?: boolean;
}

export interface State {
  readonly objects: readonly JsonMap[];
  /** What the last move did. */
  readonly outcome?: Redacted<PlanReport>;
}

async function stateOf(objects: readonly JsonMap[]): Promise<ClusterState> {
  return savedObjectsState(objects, { bundle: await loadBundle() });
}

function clientFor({ method, manager, force = false }: Move): Applier {
  if (method === 'server-side') return kubectlServerSide(manager, force);
  if (method === 'client-side') return kubectlClientSide(manager);
  return {
    manager,
    *apply(patch, _live, catalog) {
      const target = identityOf(patch);
      const type = method === 'patch' && catalog.find(target)?.origin === 'built-in' ? 'strategic' : 'merge';
      return yield {
        verb: 'patch',
        type,
        target,
        patch,
        manager,
        subresource: method === 'scale' ? 'scale' : undefined,
      };
    },
  };
}

/** The state after a move. An object that is refused stays as it was. */
export async function play({ objects }: State, move: Move): Promise<State> {
  const manifests = parseManifests(move.manifest, 'manifest');
  const outcome = await plan({
    manifests,
    clusterState: await stateOf(objects),
    client: clientFor(move),
    showSecrets: true,
  });
  const all = [...objects, ...outcome.objects.flatMap(({ result }) => (result ? [result] : []))];
  return { objects: [...new Map(all.map((object) => [objectKey(object), object])).values()], outcome };
}

/** Who owns each field now. Undefined while no object has an owner. */
export async function ownership({ objects }: State): Promise<Redacted<BlameReport> | undefined> {
  const tracked = objects.filter((object) => entriesOf(object)?.length);
  return tracked.length
    ? blame({ objects: tracked, clusterState: await stateOf(objects), showSecrets: true })
    : undefined;
}

/** The ways out that settle all the conflicts of the last move. */
export function openWays({ outcome }: State): Way[] {
  const tried = (outcome?.objects ?? []).flatMap(({ waysOut = [] }) => waysOut);
  return WAYS.filter((way) => tried.length && tried.every((one) => one.way !== way || one.outcome === 'accepted'));
}

/** The move that takes a way out of the conflicts that `move` met. */
export async function wayOut(way: Way, move: Move, { objects, outcome }: State): Promise<Move> {
  if (way === 'force') return { ...move, force: true };
  const manifests = parseManifests(move.manifest, 'manifest').map(({ object }) => object);
  const { catalog } = await (await stateOf(objects)).schemasFor(manifests);
  const edited = manifests.map((one, index) =>
    manifestFor(way, one, outcome?.objects[index]?.conflicts ?? [], catalog),
  );
  return { ...move, manifest: formatYamlStream(edited) };
}
