import type { Applier } from '../../../appliers/flow.ts';
import { compareKinds, creatingClient, helmClient } from '../../../appliers/helm/apply.ts';
import { type ReleaseName, belongsTo, isKept, withReleaseMetadata } from '../../../appliers/helm/marks.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { type Notice, distinct } from '../../../model/errors/errors.ts';
import { firstBy } from '../../../model/object/group-by.ts';
import { type Manifest, identityOf, objectKey } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Admitted } from '../../plan/admission.ts';
import { emptyEntry } from '../../plan/explain/explain.ts';
import { deletedContents } from '../../plan/explain/warnings.ts';
import { withWaysOut } from '../../plan/explain/ways-out.ts';
import { planObjects } from '../../plan/objects.ts';
import type { Planned } from '../../plan/planned.ts';
import type { Spared } from '../result.ts';
import { leftByHooks } from './hooks.ts';
import type { Revision } from './prepare.ts';
import { afterWrites, liveIn, objectsIn, stored } from './state.ts';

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
  const left = await leftByHooks(revision, clusterState);
  const written = objectsIn(left);
  const deleted = planRemovals(revision, true).deletions.flatMap(({ attempt }) => (attempt.live ? [attempt.live] : []));
  const earlyKeys = new Set([...early].map(objectKey));
  if (!objects.some(({ object }) => earlyKeys.has(objectKey(object)) || left.has(objectKey(object)))) {
    return advised(
      await planObjects([...prelude, ...objects], previous, { clusterState, schemas, client, written, deleted }),
    );
  }
  // A template repeats a hook or an object of the prelude, such as the Namespace. The first write stands if the second fails.
  const before = await planObjects(prelude, [], { clusterState, schemas, client });
  const results = before.planned.map(({ object }) => object.result).filter((result) => result !== undefined);
  const later = afterWrites(
    clusterState,
    new Map([...results.map((result) => [objectKey(result), stored(result)] as const), ...left]),
  );
  const rest = await planObjects(objects, previous, { clusterState: later, schemas, client, written, deleted });
  return advised({
    planned: [...before.planned, ...rest.planned],
    caveats: distinct([...before.caveats, ...rest.caveats]),
  });
}

export interface Removals {
  readonly deletions: readonly Planned[];
  readonly spared: readonly Spared[];
}

/** Plans the deletion of each object that the new manifest lacks, or says why Helm keeps it. */
export function planRemovals(revision: Revision, writesSucceed: boolean): Removals {
  const { release, objects, old, abandoned, state } = revision;
  const { catalog } = revision.schemas;
  const lacking = (list: readonly Manifest[], others: readonly Manifest[]): Manifest[] => {
    const keys = new Set(others.map(({ object }) => objectKey(object)));
    return firstBy(list, ({ object }) => objectKey(object)).filter(({ object }) => !keys.has(objectKey(object)));
  };
  const deletions: Planned[] = [];
  const spared: Spared[] = [];
  const spare = ({ object, source }: Manifest, reason: Spared['reason']): void => {
    spared.push({ ...identityOf(object), source, live: state.get(objectKey(object))?.status ?? 'unknown', reason });
  };

  for (const manifest of lacking(old, objects)) {
    const found = state.get(objectKey(manifest.object));
    const live = liveIn(state, manifest.object);
    if (!found || found.status === 'absent') continue;
    if (live && isKept(live)) spare(manifest, 'keep');
    else if (!writesSucceed) spare(manifest, 'failure');
    else {
      const object =
        found.status === 'unknown' ? emptyEntry(manifest, 'unknown', [found.reason]) : emptyEntry(manifest, 'delete');
      const caveats = live ? deletionCaveats(live, release) : [];
      deletions.push({
        attempt: { manifest, live, manager: release.manager, catalog },
        object: { ...object, caveats },
      });
    }
  }
  for (const manifest of lacking(abandoned, [...objects, ...old])) {
    const live = liveIn(state, manifest.object);
    if (live && belongsTo(live, release)) spare(manifest, 'orphan');
  }
  return { deletions, spared };
}

function deletionCaveats(live: JsonMap, release: ReleaseName): Notice[] {
  const foreign = "it no longer has this release's label and annotations, but Helm still deletes it";
  return [
    ...deletedContents(live),
    ...(belongsTo(live, release) ? [] : [{ code: 'DELETES_FOREIGN_OBJECT' as const, message: foreign }]),
  ];
}
