// What Helm's release records say about a live object. Helm follows them, whatever the managedFields suggest.
import type { Method } from '../../../appliers/helm/apply.ts';
import { type Store, readReleases } from '../../../appliers/helm/history.ts';
import { type ReleaseName, releaseOf, withReleaseMetadata } from '../../../appliers/helm/marks.ts';
import { upgradeOf } from '../../../appliers/helm/operation.ts';
import type { ReleaseRecord } from '../../../appliers/helm/record.ts';
import { storedRendering } from '../../../appliers/helm/rendering.ts';
import { helmReleaseOf } from '../../../appliers/helm/writer.ts';
import { type Holder, isHelm } from '../../../appliers/managers/roles.ts';
import type { LiveState } from '../../../cluster/live-state.ts';
import { inNamespace } from '../../../cluster/placement.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { identityOf, storageKey } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';

/** How the next plain `helm upgrade` writes an object. */
export interface Released {
  readonly method: Method;
  /** Whether Helm first merges its `Update` entries into its `Apply` entry, as it does after a client-side revision. */
  readonly fold: boolean;
  /** The object in the revision that the upgrade starts from, with the release's label and annotations. */
  readonly manifest: JsonMap;
}

/** How to read release records. */
export type RecordAccess = Omit<Store, 'live'>;

interface Release extends Omit<Released, 'manifest'>, ReleaseName {
  readonly manifests: ReadonlyMap<string, JsonMap>;
}

/**
 * Returns a function that looks an object up in the release records. That gives undefined if they cannot be read or
 * lack the object. The records are listed once for each release, or with `many` once for each namespace.
 */
export function releaseReader(
  live: LiveState,
  access: RecordAccess | undefined,
  many: boolean,
): (object: JsonMap) => Promise<Released | undefined> {
  const reads = new Map<string, Promise<ReadonlyMap<string, Release>>>();
  const read = async (store: Store, namespace: string, name: string): Promise<Release | undefined> => {
    const key = many ? namespace : `${namespace}/${name}`;
    const releases = reads.get(key) ?? releasesIn(store, namespace, many ? undefined : name);
    reads.set(key, releases);
    return (await releases).get(name);
  };
  return async (object) => {
    const wanted = releaseOf(object);
    if (!access || !wanted?.namespace) return undefined;
    // By default Flux keeps the records in the HelmRelease's namespace.
    for (const namespace of new Set([wanted.namespace, helmReleaseOf(object)?.namespace || wanted.namespace])) {
      const release = await read({ ...access, live }, namespace, wanted.name);
      if (release?.namespace === wanted.namespace) return releasedIn(release, object);
    }
    return undefined;
  };
}

async function releasesIn(store: Store, namespace: string, name?: string): Promise<Map<string, Release>> {
  const found = await unlessUnreadable(() => readReleases(store, { namespace, name }));
  const releases = await Promise.all((found?.histories ?? []).map((one) => unlessUnreadable(() => releaseIn(one))));
  return new Map(releases.toReversed().flatMap((release) => (release ? [[release.name, release] as const] : [])));
}

async function unlessUnreadable<T>(read: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof FieldwiseError) return undefined;
    throw error;
  }
}

function releaseIn(history: readonly ReleaseRecord[]): Release | undefined {
  const { release: name, storageNamespace: namespace } = history[0] as ReleaseRecord;
  const { release, base, precedent } = upgradeOf({ name, namespace }, history);
  if (!base) return undefined;
  const manifests = storedRendering(base).objects.map(({ object }) => {
    const identity = identityOf(object);
    return [storageKey({ ...identity, namespace: identity.namespace || release.namespace }), object] as const;
  });
  return {
    ...release,
    method: precedent?.recordedMethod ?? 'csa',
    fold: base.recordedMethod !== 'ssa',
    manifests: new Map(manifests.reverse()),
  };
}

function releasedIn(release: Release, object: JsonMap): Released | undefined {
  const identity = identityOf(object);
  const stored = release.manifests.get(storageKey({ ...identity, namespace: identity.namespace || release.namespace }));
  if (!stored) return undefined;
  const placed = inNamespace(stored, identity.namespace);
  return { method: release.method, fold: release.fold, manifest: withReleaseMetadata(placed, release) };
}

/** Gives Helm's entries the method in the release record. An `Update` entry beside an `Apply` entry stays client-side. */
export function withRecordedMethod(holders: readonly Holder[], release: Released | undefined): readonly Holder[] {
  if (!release) return holders;
  const applies = (name: string): boolean =>
    holders.some(({ manager, operation, subresource }) => manager === name && operation === 'Apply' && !subresource);
  return holders.map((holder) => {
    if (!holder.method || !isHelm(holder)) return holder;
    if (release.method === 'csa') return { ...holder, method: 'client-side' };
    return applies(holder.manager) ? holder : { ...holder, method: 'server-side' };
  });
}
