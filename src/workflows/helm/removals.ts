import { type ReleaseName, belongsTo, isKept } from '../../appliers/helm/marks.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { type Manifest, groupKind, identityOf, objectKey } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { emptyEntry } from '../plan/explain/explain.ts';
import type { Planned } from '../plan/planned.ts';
import type { Spared } from './result.ts';
import type { Revision } from './revision.ts';
import { liveIn } from './state.ts';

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
      const object = found.status === 'unknown' ? emptyEntry(manifest, 'unknown', [found.reason]) : emptyEntry(manifest, 'delete');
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

const CONTENTS: ReadonlyMap<string, string> = new Map([
  ['Namespace', 'everything in the namespace'],
  ['CustomResourceDefinition.apiextensions.k8s.io', 'every object of its kind, in every namespace'],
  ['PersistentVolumeClaim', "its volume's data, unless the volume's reclaim policy is Retain"],
]);

function deletionCaveats(live: JsonMap, release: ReleaseName): Notice[] {
  const contents = CONTENTS.get(groupKind(identityOf(live)));
  const foreign = "it no longer carries this release's marks, and Helm deletes it all the same";
  return [
    ...(contents ? [{ code: 'DELETES_CONTENTS', message: `with it goes ${contents}` }] : []),
    ...(belongsTo(live, release) ? [] : [{ code: 'DELETES_FOREIGN_OBJECT', message: foreign }]),
  ];
}
