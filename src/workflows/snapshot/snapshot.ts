import { whyUnsendable } from '../../appliers/requests.ts';
import { type ListQuery, type LiveState, affectsOneRead, listAll } from '../../cluster/live-state.ts';
import { placement } from '../../cluster/placement.ts';
import type { Extent, Snapshot } from '../../cluster/saved/snapshot.ts';
import type { ClusterState } from '../../cluster/state.ts';
import {
  type Identity,
  groupKind,
  identityOf,
  namespaceNamed,
  objectKey,
  storageKey,
} from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { ClusterSchemas } from '../../model/schema/cluster-catalog.ts';
import type { KindName } from '../../model/schema/resource.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import { redactSnapshot } from '../redact/snapshot.ts';
import { type Wanted, allocationsOnly, guardQueries, isNeeded, paramsWanted } from './guards.ts';

interface SnapshotInput extends RedactOptions, Pick<Snapshot, 'takenAt' | 'server'> {
  readonly clusterState: ClusterState;
  /** The live objects that these manifests name, the cluster state's namespace, or the whole cluster. */
  readonly of: readonly JsonMap[] | 'namespace' | 'cluster';
  readonly readSchemas: (kinds: readonly KindName[]) => Promise<ClusterSchemas>;
}

type Part = Pick<Snapshot, 'scope' | 'unreadable' | 'objects'>;

/** Events are many, short-lived, and never applied. */
const LEFT_OUT = new Set(['Event', 'Event.events.k8s.io']);

/** Reads what a later offline plan or audit needs. What cannot be read is recorded as such. */
export async function snapshot(input: SnapshotInput): Promise<Snapshot> {
  const { clusterState, of, takenAt, server } = input;
  const { identities, queries } =
    typeof of === 'string' ? await everything(clusterState, of) : await named(clusterState, of);
  let done = 0;
  const listCounted = async (query: ListQuery): Promise<Part> => {
    const part = await listPart(clusterState.live, query);
    done++;
    clusterState.onProgress?.('Listing kinds', done, queries.length);
    return part;
  };
  const [{ crds, ...schemas }, ...parts] = await Promise.all([
    input.readSchemas([...identities, ...queries]),
    readPart(clusterState.live, identities),
    ...queries.map(listCounted),
  ]);
  const objects = [...crds, ...parts.flatMap((part) => part.objects)];
  const taken = {
    takenAt,
    server,
    ...joined(parts),
    schemas,
    objects: [...new Map(objects.map((object) => [objectKey(object), object])).values()],
    guards: of === 'cluster' ? joined([]) : await guardsOf({ identities, queries }, clusterState.live, schemas),
  };
  return redactSnapshot(taken, input);
}

function joined(parts: readonly Part[]): Part {
  return {
    scope: parts.flatMap((part) => part.scope),
    unreadable: parts.flatMap((part) => part.unreadable),
    objects: parts.flatMap((part) => part.objects),
  };
}

/** Reads the objects that admission needs for what is saved, and then the parameters of the policies among them. */
async function guardsOf(saved: Wanted, live: LiveState, { resources }: Snapshot['schemas']): Promise<Part> {
  const namespaces = saved.identities.flatMap((one) => (groupKind(one) === 'Namespace' ? one.name : []));
  const keyOf = (query: ListQuery): string => JSON.stringify(extentOf(query));
  const listed = new Set(saved.queries.map(keyOf));
  const list = (queries: readonly ListQuery[]): Promise<Part>[] =>
    queries.filter((query) => !listed.has(keyOf(query))).map((query) => listPart(live, query));
  const guards = joined(await Promise.all(list(guardQueries([...saved.identities, ...saved.queries], namespaces))));
  const isNamespaced = (kind: KindName): boolean | undefined =>
    resources.find((one) => groupKind(one) === groupKind(kind))?.namespaced;
  const { identities, queries } = paramsWanted(guards.objects, namespaces, isNamespaced);
  const params = await Promise.all([readPart(live, identities), ...list(queries)]);
  return joined([{ ...guards, objects: guards.objects.filter(isNeeded).map(allocationsOnly) }, ...params]);
}

async function everything({ live, namespace }: ClusterState, of: 'namespace' | 'cluster'): Promise<Wanted> {
  const kinds = (await live.kinds()).filter((one) => !LEFT_OUT.has(groupKind(one)));
  if (of === 'cluster') return { identities: [], queries: kinds.map(({ apiVersion, kind }) => ({ apiVersion, kind })) };
  const queries = kinds.flatMap(({ apiVersion, kind, namespaced }) =>
    namespaced ? { apiVersion, kind, namespace } : [],
  );
  return { identities: [namespaceNamed(namespace)], queries };
}

async function named(clusterState: ClusterState, manifests: readonly JsonMap[]): Promise<Wanted> {
  const place = placement((await clusterState.schemasFor(manifests)).catalog, clusterState.namespace);
  const own = manifests.filter((object) => !whyUnsendable(object).length).map((object) => identityOf(place(object)));
  const all = [...own.flatMap(({ namespace }) => (namespace ? namespaceNamed(namespace) : [])), ...own];
  return { identities: [...new Map(all.map((one) => [storageKey(one), one])).values()], queries: [] };
}

function extentOf({ namespace = '', name = '', ...type }: KindName & Partial<Identity>): Extent {
  return { kind: groupKind(type), namespace, name };
}

async function readPart(live: LiveState, identities: readonly Identity[]): Promise<Part> {
  const answers = await live.read(identities);
  return {
    scope: identities.filter((_, index) => answers[index]?.status !== 'unknown').map(extentOf),
    unreadable: answers.flatMap((found, index) =>
      found.status === 'unknown' ? { ...extentOf(identities[index] as Identity), reason: found.reason.message } : [],
    ),
    objects: answers.flatMap((found) => (found.status === 'found' ? [found.object] : [])),
  };
}

async function listPart(live: LiveState, query: ListQuery): Promise<Part> {
  try {
    return { scope: [extentOf(query)], unreadable: [], objects: await listAll(live, query) };
  } catch (error) {
    if (!affectsOneRead(error) || error.code === 'INVALID_NAMESPACE') throw error;
    return { scope: [], unreadable: [{ ...extentOf(query), reason: error.message }], objects: [] };
  }
}
