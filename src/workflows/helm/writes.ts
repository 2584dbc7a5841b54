import type { Applier } from '../../appliers/flow.ts';
import { creatingClient, helmClient } from '../../appliers/helm/apply.ts';
import { withReleaseMetadata } from '../../appliers/helm/marks.ts';
import { compareKinds } from '../../appliers/helm/order.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { distinct } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, objectKey } from '../../model/object/identity.ts';
import type { Admitted } from '../plan/admission.ts';
import { withWaysOut } from '../plan/explain/ways-out.ts';
import { planObjects } from '../plan/objects.ts';
import { leftByHooks } from './hooks.ts';
import type { Revision } from './revision.ts';
import { afterWrites, stored } from './state.ts';

/** Plans the prelude and then the manifest's objects, whether or not Helm would get to each. */
export async function planWrites(revision: Revision, clusterState: ClusterState): Promise<Admitted> {
  const { release, prelude, objects, old, writing, schemas, onlyCreates } = revision;
  const early = new Set(prelude.map(({ object }) => object));
  const first = creatingClient(writing, 'skip');
  const main = onlyCreates ? creatingClient({ ...writing, forceConflicts: false }, 'fail') : helmClient(writing);
  const client: Applier = {
    manager: writing.manager,
    compare(left, right) {
      if (early.has(left) || early.has(right)) return Number(early.has(right)) - Number(early.has(left));
      return revision.ordered ? 0 : compareKinds(identityOf(left).kind, identityOf(right).kind);
    },
    apply: (object, ...rest) => (early.has(object) ? first : main).apply(object, ...rest),
  };
  const previous = old.map((one): Manifest => ({ ...one, object: withReleaseMetadata(one.object, release) }));
  const advised = async ({ planned, caveats }: Admitted): Promise<Admitted> => ({
    planned: [
      ...(await withWaysOut(planned.slice(0, prelude.length), first)),
      ...(await withWaysOut(planned.slice(prelude.length), main)),
    ],
    caveats,
  });
  const written = await leftByHooks(revision, clusterState);
  const earlyKeys = new Set([...early].map(objectKey));
  if (!objects.some(({ object }) => earlyKeys.has(objectKey(object)))) {
    return advised(await planObjects([...prelude, ...objects], previous, { clusterState, schemas, client, written }));
  }
  // The chart repeats an object of the prelude, such as its Namespace. The first write stands even if the second fails.
  const before = await planObjects(prelude, [], { clusterState, schemas, client });
  const results = before.planned.map(({ object }) => object.result).filter((result) => result !== undefined);
  const later = afterWrites(clusterState, new Map(results.map((result) => [objectKey(result), stored(result)])));
  const rest = await planObjects(objects, previous, { clusterState: later, schemas, client, written });
  return advised({
    planned: [...before.planned, ...rest.planned],
    caveats: distinct([...before.caveats, ...rest.caveats]),
  });
}
