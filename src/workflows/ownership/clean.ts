import { isAutomatic } from '../../appliers/managers/roles.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { LAST_APPLIED } from '../../model/fields/last-applied.ts';
import { covers, parsePattern } from '../../model/fields/pattern.ts';
import { type JsonMap, at, listAt } from '../../model/object/value.ts';
import { stripDefaults } from '../defaults/strip-defaults.ts';
import { type Traced, assignedIn, setWhere, trace } from './origins.ts';
import { manifestOf } from './pick.ts';
import type { Subject } from './subject.ts';

/** What tools and controllers note on an object, which no author writes. */
const NOTES = [
  '.status',
  '.metadata.ownerReferences',
  ...[
    LAST_APPLIED,
    'deployment.kubernetes.io/*',
    'pv.kubernetes.io/*',
    'meta.helm.sh/*',
    'argocd.argoproj.io/tracking-id',
    'config.k8s.io/owning-inventory',
  ].map((key) => `.metadata.annotations.${key}`),
  ...['kustomize', 'helm'].flatMap((tool) =>
    ['name', 'namespace'].map((key) => `.metadata.labels.${tool}.toolkit.fluxcd.io/${key}`),
  ),
  '.spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt',
  '.spec.template.metadata.creationTimestamp',
  '.spec.claimRef.uid',
  '.spec.claimRef.resourceVersion',
].map(parsePattern);

/** Whether another object's controller keeps it, and no applier has a part in it. */
export function isMadeByController({ object, holders }: Subject): boolean {
  const isControlled = listAt(object, 'metadata', 'ownerReferences').some((one) => at(one, 'controller') === true);
  return isControlled && !holders.some(({ category, guessed }) => category === 'applier' && !guessed);
}

/** A live object as a manifest to keep: what people and appliers put there, without what the cluster added. */
export function cleanManifest(subject: Subject, includeDefaults = false): JsonMap {
  const { object, type, holders, identity, catalog } = subject;
  const isAssigned = assignedIn(subject);
  // Without its controller's fields, nothing would be left of an object that a controller made.
  const authored = holders.some((holder) => !isAutomatic(holder) && holder.category !== 'manual');
  const isIntent = ({ keys, owners, origin }: Traced): boolean => {
    if (origin === 'server' || NOTES.some((note) => covers(note, pathOf(keys)))) return false;
    if (isAssigned(keys)) {
      const isCounter = keys[1] === 'f:annotations' || keys[1] === 'f:labels';
      return !isCounter && owners.some(({ category }) => category === 'applier' || category === 'manual');
    }
    // Admission adds a token volume and tolerations to each Pod.
    if (origin === 'unowned') return identity.kind !== 'Pod' || !holders.length;
    return !authored || !owners.length || !owners.every(isAutomatic);
  };
  const manifest = manifestOf(object, setWhere(trace(subject), isIntent), type);
  return includeDefaults ? manifest : stripDefaults(manifest, type, catalog);
}
