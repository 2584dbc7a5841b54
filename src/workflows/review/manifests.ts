// An app's manifests, as a review compares and edits them.
import { hookOf } from '../../appliers/argocd/hooks.ts';
import {
  type Identity,
  type Manifest,
  groupKind,
  identityOf,
  objectKey,
  storageKey,
} from '../../model/object/identity.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import type { App, AppName } from '../repository/app.ts';

/** The app with each object edited, or taken out where `edit` gives none. */
export function withObjects(app: App, edit: (manifest: Manifest) => JsonMap | undefined): App {
  const edited = new Map(
    app.manifests.map((manifest) => {
      const object = edit(manifest);
      return [manifest, object && { ...manifest, object }];
    }),
  );
  const map = (list: readonly Manifest[]): Manifest[] => list.flatMap((one) => edited.get(one) ?? []);
  const { release, varying = [] } = app;
  return {
    ...app,
    manifests: map(app.manifests),
    varying: varying.flatMap(({ manifest, path }) => map([manifest]).map((one) => ({ manifest: one, path }))),
    release: release && {
      ...release,
      rendering: {
        ...release.rendering,
        objects: map(release.rendering.objects),
        hooks: map(release.rendering.hooks),
        crds: map(release.rendering.crds),
      },
    },
  };
}

/** Like `objectKey`, but objects that get their names from the server go by their prefixes. */
export function manifestKey({ object }: Manifest): string {
  const identity = identityOf(object);
  return storageKey({ ...identity, name: identity.name || stringAt(object, 'metadata', 'generateName') });
}

/** Finds the manifest that an entry of a plan is about. */
export function manifestFinder(app: App | undefined): (identity: Identity) => Manifest | undefined {
  const manifests = app?.manifests ?? [];
  const named = new Map(manifests.map((one) => [manifestKey(one), one]));
  const generated = manifests.filter(({ object }) => stringAt(object, 'metadata', 'generateName'));
  return (identity) =>
    named.get(storageKey(identity)) ??
    generated.find(
      ({ object }) =>
        groupKind(identityOf(object)) === groupKind(identity) &&
        identity.name.startsWith(stringAt(object, 'metadata', 'generateName')),
    );
}

export function isHook(app: App, manifest: Manifest): boolean {
  return app.kind === 'Application' ? !!hookOf(manifest.object) : !!app.release?.rendering.hooks.includes(manifest);
}

/** The objects that an app keeps in its cluster, by `objectKey`. */
export function lastingObjects(app: App | undefined): Map<string, Manifest> {
  const lasting = app?.manifests.filter((one) => !isHook(app, one) && identityOf(one.object).name) ?? [];
  return new Map(lasting.map((one) => [objectKey(one.object), one]));
}

const GUARD =
  /^(?:Namespace|ResourceQuota|LimitRange|CustomResourceDefinition\..*|\w+Class\.\w+\.k8s\.io|.*\.admissionregistration\.k8s\.io)$/;

/** Whether an object decides what the server does with other objects. */
export function isGuard(object: JsonMap): boolean {
  return GUARD.test(groupKind(identityOf(object)));
}

/** Tells the objects of several clusters apart. `key` is a `storageKey`. */
export function keyInCluster({ cluster }: AppName, key: string): string {
  return `${cluster}\0${key}`;
}
