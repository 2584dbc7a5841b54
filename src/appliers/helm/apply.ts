import { asServed } from '../../model/apiserver/decode/versions.ts';
import { type Patch, untouched } from '../../model/apiserver/requests.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { formatPath } from '../../model/fields/path.ts';
import { createMergePatch } from '../../model/merge/merge-patch.ts';
import { groupOf, identityOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isEmpty, isMap, own } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Applier, Flow } from '../flow.ts';
import { kindOrder } from '../kind-order.ts';
import { cannotPatch, threeWayPatch } from '../kubectl/client-side.ts';
import { repeatedKeyCaveats } from '../kubectl/repeated-keys.ts';
import { create, foldUpdater, replaceEntries, update } from '../requests.ts';

/** Server-side apply, or Helm's client-side patch. */
export type Method = 'ssa' | 'csa';
export type HelmVersion = 3 | 4;

/** How Helm writes the objects of one revision. The defaults are those of a plain upgrade by Helm 4. */
export interface WriteSettings {
  readonly manager: string;
  readonly method: Method;
  readonly helmVersion?: HelmVersion;
  readonly forceConflicts?: boolean;
  readonly forceReplace?: boolean;
  /** Whether Helm merges the manager's `Update` entries into its `Apply` entry before a server-side apply. */
  readonly fold?: boolean;
  /** Whether a custom resource's patch looks at the live object, as only `install --take-ownership` does. */
  readonly threeWay?: boolean;
  /** The manifest that a client-side patch starts from. By default it is the new one, as for an adopted object. */
  readonly baseline?: (manifest: JsonMap, live: JsonMap) => JsonMap;
}

/** Helm's requests for one object of a release. The manifest must already have the release's label and annotations. */
export function helmClient(writing: WriteSettings): Applier {
  const { manager, method, forceReplace, helmVersion } = writing;
  return {
    manager,
    *apply(object, live, catalog) {
      if (method === 'ssa') return yield* foldAndApply(object, live, writing);
      if (!live || catalog.whyNotServed(identityOf(object))) return yield create(object, manager);
      if (!forceReplace) return yield* patch(object, live, catalog, writing);
      return yield { ...update(object, live, manager), strict: helmVersion !== 3 };
    },
  };
}

/** Helm's requests for hooks, `crds/` and a fresh install, which it only creates. Server-side, it creates by applying. */
export function creatingClient(
  { manager, method, forceConflicts }: WriteSettings,
  ifPresent: 'skip' | 'fail',
): Applier {
  return {
    manager,
    *apply(object, live, catalog) {
      if (method === 'ssa') return yield { verb: 'apply', object, manager, force: forceConflicts };
      if (!live || ifPresent === 'fail') return yield create(object, manager);
      const message = 'it exists already, so a client-side install leaves it as it is';
      const served = asServed(live, catalog.findOrGuess(identityOf(object), live), catalog);
      return { ...untouched(served), caveats: [{ code: 'SKIPPED', message }] };
    },
  };
}

/** The patch that merges a manager's `Update` entries into its `Apply` entry; undefined if it has none. */
export function foldPatch(live: JsonMap, manager: string): Patch | undefined {
  const entries = entriesOf(live) ?? [];
  const folded = foldUpdater(entries, manager, manager);
  return folded === entries ? undefined : replaceEntries(live, folded, manager);
}

function* foldAndApply(
  object: JsonMap,
  live: JsonMap | undefined,
  { manager, fold, forceConflicts }: WriteSettings,
): Flow {
  const request = fold && live && foldPatch(live, manager);
  const folded = request ? yield request : undefined;
  if (folded && folded.status !== 'stored') return folded;
  return yield { verb: 'apply', object, manager, force: forceConflicts };
}

function* patch(object: JsonMap, stored: JsonMap, catalog: Catalog, writing: WriteSettings): Flow {
  const target = identityOf(object);
  const resource = catalog.findOrGuess(target, stored);
  const live = stored['apiVersion'] === target.apiVersion ? stored : asServed(stored, resource, catalog);
  const baseline = writing.baseline?.(object, live) ?? object;
  // Helm has Go types for the built-in kinds, but not for the aggregator's APIService.
  const typed = resource.origin === 'built-in' && groupOf(target.apiVersion) !== 'apiregistration.k8s.io';
  const made =
    typed || writing.threeWay
      ? threeWayPatch(baseline, object, live, typed ? resource : { ...resource, origin: 'crd' })
      : { type: 'merge' as const, patch: createMergePatch(baseline, object) };
  if (typeof made === 'string') return cannotPatch(made);
  const outcome = isEmpty(made.patch)
    ? untouched(asServed(stored, resource, catalog))
    : yield { verb: 'patch', target, ...made, manager: writing.manager };
  if (typed) return { ...outcome, caveats: repeatedKeyCaveats([object, baseline, live], resource.type) };
  if (outcome.status !== 'stored') return outcome;
  const adopted = baseline === object && !writing.threeWay;
  return { ...outcome, caveats: adopted ? [NOT_ADOPTED] : survivingDrift(object, outcome.object, []) };
}

const NOT_ADOPTED: Notice = {
  code: 'ADOPTED_UNCHANGED',
  message:
    'Helm reports success but writes nothing to a custom resource that it adopts client-side, not even its own label; ' +
    'use --server-side true to have the chart applied',
};

/** A caveat for each drifted value that the patch leaves. Lists are skipped, as a difference there may be a default. */
function survivingDrift(stated: Json, stored: Json | undefined, path: readonly string[]): Notice[] {
  if (isMap(stated) && isMap(stored)) {
    const keys = Object.keys(stated).filter((key) => path.length || key !== 'status');
    return keys.flatMap((key) => survivingDrift(stated[key] as Json, own(stored, key), [...path, key]));
  }
  if (typeof stated === 'object' || stored === undefined || equal(stated, stored)) return [];
  const message =
    'differs from the chart and is not reset: Helm patches a custom resource only where the chart changed';
  return [{ code: 'DRIFT_STAYS', field: formatPath(path), message }];
}

/** Compares two kinds by when Helm writes them. */
export const compareKinds: (left: string, right: string) => number =
  kindOrder(`PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration
  ValidatingWebhookConfiguration`);
