import { withValueAt } from '../../../model/fields/edit.ts';
import { type Entry, fieldsOf } from '../../../model/fields/entries.ts';
import { isNone, leaves, setOf, subset, union } from '../../../model/fields/field-set.ts';
import { expandPattern, parsePattern } from '../../../model/fields/pattern.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { formatQuantity, parseQuantity } from '../../../model/object/quantity.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, mapValues } from '../../../model/object/value.ts';
import { loadBundle } from '../../../model/schema/bundle.ts';
import { createCatalog } from '../../../model/schema/catalog.ts';
import { manifestOf, within } from '../../../workflows/ownership/subject/places.ts';
import { classifyName } from './classify.ts';
import { type ReadingFlags, readObject } from './input.ts';
import { printObject } from './output.ts';

const words = (text: string): string[] => text.split(' ');
const ALWAYS_DROPPED = [
  '/status',
  ...words(
    'managedFields creationTimestamp resourceVersion generation uid finalizers deletionGracePeriodSeconds ' +
      'deletionTimestamp ownerReferences selfLink',
  ).map((key) => `/metadata/${key}`),
  ...words(
    'confighub.com kubectl.kubernetes.io kubernetes.io deployment.kubernetes.io pv.kubernetes.io ' +
      'volume.beta.kubernetes.io endpoints.kubernetes.io control-plane.alpha.kubernetes.io ' +
      'scheduler.alpha.kubernetes.io batch.kubernetes.io argocd.argoproj.io',
  ).map((domain) => `/metadata/annotations/${domain}~1*`),
  '/metadata/annotations/config.k8s.io~1owning-inventory',
  ...words('controller-uid pod-template-hash statefulset.kubernetes.io~1pod-name kustomize.toolkit.fluxcd.io~1').map(
    (prefix) => `/metadata/labels/${prefix}*`,
  ),
];

function droppedFrom(object: JsonMap): string[] {
  const { apiVersion, kind } = identityOf(object);
  if (words('Deployment ReplicaSet DaemonSet StatefulSet Job').includes(kind))
    return ['/spec/template/metadata/creationTimestamp'];
  if (apiVersion === 'v1' && kind === 'Service') return ['/spec/clusterIP', '/spec/clusterIPs'];
  return apiVersion === 'v1' && kind === 'PersistentVolume'
    ? ['/spec/claimRef/uid', '/spec/claimRef/resourceVersion']
    : [];
}

export async function cleanup(flags: ReadingFlags, names: readonly string[]): Promise<void> {
  const { object, entries } = await readObject(flags, names);
  const owners = entries.filter(
    ({ manager, subresource }) => subresource !== 'status' && classifyName(manager).category !== 'AsyncController',
  );
  let rest: Json = owners.length ? await ownedPart(object, owners) : object;
  for (const field of [...ALWAYS_DROPPED, ...droppedFrom(object)])
    for (const { location } of expandPattern(parsePattern(field), rest)) rest = withValueAt(rest, location, undefined);
  for (const key of ['labels', 'annotations'])
    if (isEmpty(at(rest, 'metadata', key))) rest = withValueAt(rest, ['metadata', key], undefined);
  printObject(withCanonicalQuantities(rest) as JsonMap, flags.output);
}

/** Goes by the entries alone, and so keeps all of a map that is owned without its children. */
async function ownedPart(object: JsonMap, owners: readonly Entry[]): Promise<JsonMap> {
  const { type } = createCatalog(await loadBundle()).findOrGuess({ ...identityOf(object), kind: '' }, object);
  const owned = fieldsOf(owners);
  const metadata = isNone(subset(owned, ['f:metadata'])) ? ['f:labels', 'f:annotations'] : [];
  const whole = setOf([...leaves(owned), ...metadata.map((key) => ['f:metadata', key])]);
  return manifestOf(object, union(owned, within(claimsOf(object, type), whole)), type);
}

function withCanonicalQuantities(value: Json, path: readonly string[] = []): Json {
  if (isList(value)) return value.map((item) => withCanonicalQuantities(item));
  if (isMap(value)) return mapValues(value, (child, key) => withCanonicalQuantities(child, [...path, key]));
  const isQuantity = path.at(-3) === 'resources' && ['limits', 'requests'].includes(path.at(-2) ?? '');
  const quantity = isQuantity && typeof value === 'string' ? parseQuantity(value) : undefined;
  return quantity ? formatQuantity(quantity) : value;
}
