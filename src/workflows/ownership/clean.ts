import { isAutomatic } from '../../appliers/managers/roles.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { LAST_APPLIED } from '../../model/fields/last-applied.ts';
import { covers, parsePattern } from '../../model/fields/pattern.ts';
import { type JsonMap, at, listAt } from '../../model/object/value.ts';
import { stripDefaults } from '../defaults/strip-defaults.ts';
import { type Traced, assignedIn, setWhere, trace } from './origins.ts';
import { manifestOf } from './pick.ts';
import type { Subject } from './subject.ts';

/** The fields that tools and controllers add to an object, and that no author writes. */
const ADDED_BY_TOOLS = [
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

/** Whether the object has a controller among its ownerReferences, and no known applier has written it. */
export function isMadeByController({ object, holders }: Subject): boolean {
  const isControlled = listAt(object, 'metadata', 'ownerReferences').some((one) => at(one, 'controller') === true);
  return isControlled && !holders.some(({ category, guessed }) => category === 'applier' && !guessed);
}

/** A live object as a manifest for git: what people and appliers set, without what the cluster added. */
export function cleanManifest(subject: Subject, includeDefaults = false): JsonMap {
  const { object, type, holders, identity, catalog } = subject;
  const isAssigned = assignedIn(subject);
  // If only controllers wrote an object, their fields are kept, or nothing would be left.
  const authored = holders.some((holder) => !isAutomatic(holder) && holder.category !== 'manual');
  const isAuthored = ({ keys, owners, origin }: Traced): boolean => {
    if (origin === 'server' || ADDED_BY_TOOLS.some((note) => covers(note, pathOf(keys)))) return false;
    if (isAssigned(keys)) {
      const isCounter = keys[1] === 'f:annotations' || keys[1] === 'f:labels';
      return !isCounter && owners.some(({ category }) => category === 'applier' || category === 'manual');
    }
    // Admission adds a token volume and tolerations to each Pod.
    if (origin === 'unowned') return identity.kind !== 'Pod' || !holders.length;
    return !authored || !owners.length || !owners.every(isAutomatic);
  };
  const manifest = manifestOf(object, setWhere(trace(subject), isAuthored), type);
  return includeDefaults ? manifest : stripDefaults(manifest, type, catalog);
}
