import { type Notice, FieldwiseError, describeSource } from '../../model/errors/errors.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { type Identity, type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { loadBundle, loadNearestBundle } from '../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../model/schema/catalog.ts';
import { clusterCatalog } from '../../model/schema/cluster-catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import type { GateOverrides } from '../../model/schema/feature-gates.ts';
import type { KindName } from '../../model/schema/resource.ts';
import { count } from '../../model/text/words.ts';
import { type Found, type Gap, type ListQuery, type LiveState, MASKED_SECRET, apiDown } from '../live-state.ts';
import { type ClusterState, withEnginesLoaded } from '../state.ts';
import { type SavedOptions, savedObjectsState, savedState } from './objects.ts';
import { type Extent, type Snapshot, MASKED, parseSnapshot } from './snapshot.ts';

interface OfflineOptions extends Omit<SavedOptions, 'bundle'> {
  /** Defaults to a snapshot's own version. */
  readonly kubeVersion?: string;
  readonly featureGates?: GateOverrides;
  /** The current time in milliseconds, for a snapshot's age. */
  readonly now: number;
}

/** The cluster state of what `--live` holds: a snapshot, or objects that were saved with kubectl. */
export async function offlineState(
  saved: readonly Manifest[],
  { kubeVersion, featureGates, ...options }: OfflineOptions,
): Promise<ClusterState> {
  const snapshot = parseSnapshot(saved);
  const bundle = await (snapshot && !kubeVersion
    ? loadNearestBundle(snapshot.schemas.kubeVersion, featureGates)
    : loadBundle(kubeVersion, featureGates));
  if (snapshot) return snapshotState(snapshot, { ...options, bundle });
  const objects = saved.map(({ object }) => object);
  return {
    ...savedObjectsState(objects, { ...options, bundle }),
    caveats: [...inputCaveats(saved), ...notLiveCaveats(saved, createCatalog(bundle))],
  };
}

/** Reports saved documents that are no live objects. The wrong file would otherwise look like an empty cluster. */
function notLiveCaveats(saved: readonly Manifest[], catalog: Catalog): Notice[] {
  const [first, ...more] = saved.filter(({ object }) => {
    const identity = identityOf(object);
    // A known kind in a version that is not served still identifies a live object.
    const isMisspelt = catalog.isNamespaced(identity) === undefined && !!catalog.whyNotServed(identity);
    return !identity.kind || !identity.name || isMisspelt;
  });
  if (!first) return [];
  const where = `${describeSource(first.source)}${more.length ? ` and ${more.length} more` : ''}`;
  return [
    {
      code: 'NOT_A_LIVE_OBJECT',
      message: `a saved document without a name, or of an unknown kind, is not used as a live object (${where})`,
    },
  ];
}

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** The cluster state as a snapshot recorded it. `now` is in milliseconds, and only gives its age. */
export function snapshotState(snapshot: Snapshot, options: SavedOptions & { readonly now: number }): ClusterState {
  const { bundle, namespace = 'default', crds = [], now } = options;
  const { takenAt, server, guards } = snapshot;
  const schemasWith = clusterCatalog(bundle, {
    ...snapshot.schemas,
    crds: [...snapshot.objects, ...crds].filter(isCrd),
  });
  const message = `the live objects are those of ${server} at ${takenAt}, ${describeAge(now - Date.parse(takenAt))}`;
  return {
    origin: 'snapshot',
    snapshot: { takenAt, server },
    caveats: [{ code: 'SNAPSHOT_AGE', message }],
    namespace,
    live: scopedState(snapshot),
    guards:
      guards &&
      scopedState({
        ...snapshot,
        scope: [...guards.scope, ...snapshot.scope],
        unreadable: [...guards.unreadable, ...snapshot.unreadable],
        objects: [...guards.objects, ...snapshot.objects],
      }),
    schemasFor: (objects, written) => withEnginesLoaded(schemasWith(objects, written), objects),
    engine: 'local',
  };
}

function describeAge(milliseconds: number): string {
  const [unit, length] = UNITS.find(([, one]) => milliseconds >= 2 * one) ?? ['second', 1000];
  const amount = Math.max(0, Math.floor(milliseconds / length));
  return `${count(amount, unit)} ago`;
}

/** Returns a function that finds the extent which covers an object. */
function indexOf<T extends Extent>(extents: readonly T[]): (identity: Identity) => T | undefined {
  const byKey = new Map(extents.map((one) => [[one.kind, one.namespace, one.name].join('\0'), one]));
  return ({ namespace, name, ...type }) => {
    const find = (...place: string[]): T | undefined => byKey.get([groupKind(type), ...place].join('\0'));
    return find('', '') ?? find(namespace, '') ?? find(namespace, name);
  };
}

function gapOf({ kind, reason }: Snapshot['unreadable'][number]): Gap {
  const code = reason.includes(' is forbidden') ? 'CLUSTER_FORBIDDEN' : 'UNREADABLE';
  return { kind, code, message: `when the snapshot was taken: ${reason}` };
}

function scopedState({ objects, masked, scope, unreadable, schemas }: Snapshot): LiveState {
  const hasMask = (object: JsonMap): boolean => masked && formatJson(object).includes(MASKED);
  const saved = savedState(objects, (object) => (hasMask(object) ? [MASKED_SECRET] : []));
  const [inScope, failure] = [indexOf(scope), indexOf(unreadable)];
  const served = new Map(schemas.resources.map((one) => [groupKind(one), one]));
  const canExist = (name: KindName): boolean =>
    schemas.unavailable.includes(name.apiVersion) || !!served.get(groupKind(name))?.verbs.includes('patch');

  /** Why an object that the snapshot lacks may still exist; undefined if it is known to be absent. */
  const whyUnknown = (identity: Identity, what: string, reason = failure(identity)?.reason): Notice | undefined => {
    if (inScope(identity) || !canExist(identity)) return undefined;
    const place = identity.namespace ? ` in the namespace ${identity.namespace}` : '';
    return reason
      ? { code: 'UNREADABLE', message: `when the snapshot was taken: ${reason}` }
      : { code: 'OUT_OF_SCOPE', message: `the snapshot does not cover ${what}${place}` };
  };
  const whyUnlisted = ({ apiVersion, kind, namespace = '', whole }: ListQuery): Notice | undefined => {
    const key = groupKind({ apiVersion, kind });
    const namespaced = served.get(key)?.namespaced;
    // A query without a namespace means all the namespaces that the snapshot covers.
    const failed = unreadable.find((one) => one.kind === key && (whole || !one.name));
    const identity = {
      apiVersion,
      kind,
      namespace: namespaced ? namespace || (failed?.namespace ?? '') : '',
      name: '',
    };
    const partly = !identity.namespace && !failed && scope.some((one) => one.kind === key && !(whole && one.name));
    return partly ? undefined : whyUnknown(identity, `every ${kind}`, namespace ? undefined : failed?.reason);
  };

  return {
    async kinds() {
      // A kind that could not be read may well have objects.
      const missed = unreadable.flatMap(({ kind }) => served.get(kind) ?? []);
      return firstBy([...(await saved.kinds()), ...missed], groupKind);
    },
    gaps(namespace) {
      const missed = unreadable.filter(
        (one) => !namespace || (served.get(one.kind)?.namespaced && ['', namespace].includes(one.namespace)),
      );
      return Promise.resolve([...schemas.unavailable.map(apiDown), ...missed.map(gapOf)]);
    },
    async read(identities) {
      const answers = await saved.read(identities);
      return identities.map((identity, index): Found => {
        const found = answers[index] as Found;
        const reason = found.status === 'absent' && whyUnknown(identity, `this ${identity.kind}`);
        return reason ? { status: 'unknown', reason } : found;
      });
    },
    async *list(query) {
      const reason = whyUnlisted(query);
      const hint = 'Take a snapshot that covers it, with -n or -A, as a user who may list it.';
      if (reason) throw new FieldwiseError('OUT_OF_SCOPE', reason.message, { hint });
      yield* saved.list(query);
    },
  };
}
