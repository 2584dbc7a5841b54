// The annotations and labels by which Argo CD tracks the objects of an Application.
import { type Identity, groupOf, identityOf } from '../../model/object/identity.ts';
import { withMetadata } from '../../model/object/metadata.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';

export interface Tracking {
  readonly method: 'annotation' | 'label' | 'annotation+label';
  readonly labelKey: string;
  readonly installationId: string;
  /** The names that the Application may have in tracking ids, the likeliest first. None if it is not known. */
  readonly instances: readonly string[];
  /** The namespace in the tracking id of a cluster-scoped object. */
  readonly namespace: string;
  /** Whether `namespace` comes from the Application. If not, the one in a live object's tracking id is used. */
  readonly isNamespaceSure: boolean;
}

function subjectOf({ apiVersion, kind, name }: Identity, namespace: string): string {
  return `${groupOf(apiVersion)}/${kind}:${namespace}/${name}`;
}

/** Parses an object's tracking id. Undefined if it has none, or has one that was copied from another object. */
export function trackingIdOf(live: JsonMap | undefined): { instance: string; namespace: string } | undefined {
  const id = stringAt(live, 'metadata', 'annotations', TRACKING_ID);
  if (!id) return undefined;
  const [, instance, namespace = ''] = /^([^:]+):[^:]*:([^/]*)\//.exec(id) ?? [];
  const identity = identityOf(live ?? {});
  const isOwn = instance && id === `${instance}:${subjectOf(identity, identity.namespace || namespace)}`;
  return isOwn ? { instance, namespace } : undefined;
}

/** Adds the tracking annotation or label to a manifest. Settings that are not known are taken from the live object. */
export function withTracking(object: JsonMap, live: JsonMap | undefined, tracking: Tracking): JsonMap {
  const { method, labelKey, installationId, instances } = tracking;
  const found = trackingIdOf(live);
  const former = found && (!instances.length || instances.includes(found.instance)) ? found : undefined;
  const instance = former?.instance ?? instances[0];
  if (!instance || isCrd(object)) return object;

  const identity = identityOf(object);
  const namespace = identity.namespace || (former && !tracking.isNamespaceSure ? former : tracking).namespace;
  const annotations = {
    [TRACKING_ID]: `${instance}:${subjectOf(identity, namespace)}`,
    ...(installationId && { [INSTALLATION_ID]: installationId }),
  };
  if (method === 'label') return withMetadata(object, 'labels', { [labelKey]: instance });
  const annotated = withMetadata(object, 'annotations', annotations);
  const short = instance.slice(0, 63).replace(/[^a-z\d]+$/i, '');
  return method === 'annotation' ? annotated : withMetadata(annotated, 'labels', { [labelKey]: short });
}

/** The Application that a live object's tracking annotation or label names, if any. */
export function trackedBy(live: JsonMap, { method, labelKey, installationId }: Tracking): string | undefined {
  if (method === 'label') return stringAt(live, 'metadata', 'labels', labelKey) || undefined;
  const isOurs = !installationId || stringAt(live, 'metadata', 'annotations', INSTALLATION_ID) === installationId;
  return isOurs ? trackingIdOf(live)?.instance : undefined;
}
