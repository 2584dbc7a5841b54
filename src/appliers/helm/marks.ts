import { withMetadata } from '../../model/object/metadata.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';

/** A release's name and namespace, as in the annotations of its objects. */
export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
}

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export const RELEASE_NAME_PATH = ['metadata', 'annotations', RELEASE_NAME] as const;

/** An object with the label and the two annotations that Helm adds to all but hooks and `crds/`. */
export function withReleaseMetadata(object: JsonMap, { name, namespace }: ReleaseName): JsonMap {
  const labelled = withMetadata(object, 'labels', { [MANAGED_BY]: 'Helm' });
  return withMetadata(labelled, 'annotations', { [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace });
}

/** The release that an object's annotations name, if any. */
export function releaseOf(object: JsonMap): ReleaseName | undefined {
  const name = stringAt(object, ...RELEASE_NAME_PATH);
  return name ? { name, namespace: stringAt(object, 'metadata', 'annotations', RELEASE_NAMESPACE) } : undefined;
}

/** Whether a live object has this release's label and annotations. */
export function belongsTo(live: JsonMap, { name, namespace }: ReleaseName): boolean {
  const owner = releaseOf(live);
  const labelled = stringAt(live, 'metadata', 'labels', MANAGED_BY) === 'Helm';
  return labelled && owner?.name === name && owner.namespace === namespace;
}

/** Whether an upgrade keeps an object that the chart has dropped. Helm reads the policy from the live object. */
export function isKept(live: JsonMap): boolean {
  return stringAt(live, 'metadata', 'annotations', 'helm.sh/resource-policy') === 'keep';
}
