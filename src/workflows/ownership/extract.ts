import { type Holder, isAutomatic, isHelm } from '../../appliers/managers/roles.ts';
import { inNamespace } from '../../cluster/placement.ts';
import { asServed } from '../../model/apiserver/decode/versions.ts';
import { withEntries } from '../../model/fields/entries.ts';
import { type FieldSet, NONE, isNone, setOf, subset, union, unionOf } from '../../model/fields/field-set.ts';
import { LAST_APPLIED, LAST_APPLIED_SET, lastApplied } from '../../model/fields/last-applied.ts';
import { covers, parsePattern } from '../../model/fields/pattern.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, listAt } from '../../model/object/value.ts';
import { stripDefaults } from '../defaults/strip-defaults.ts';
import type { Basis } from './advice/advice.ts';
import { type Traced, assignedIn, setWhere, storedFields, trace } from './subject/origins.ts';
import { manifestOf, withoutRoots } from './subject/places.ts';
import { type Subject, subjectOf } from './subject/subject.ts';

/** The same object and owners, in another API version if the catalog has that. */
export function inVersion(subject: Subject, apiVersion: string): Subject {
  const { object, identity, catalog, holders } = subject;
  const resource = apiVersion === identity.apiVersion ? undefined : catalog.find({ ...identity, apiVersion });
  return resource ? subjectOf(withEntries(asServed(object, resource, catalog), holders), subject) : subject;
}

/** What an applier last sent, if that is on record: in its Helm release, or in the last-applied annotation. */
export function recordedManifest(
  holder: Holder,
  { object, release: released }: Pick<Subject, 'object' | 'release'>,
): JsonMap | undefined {
  if (isHelm(holder)) return holder.method && released?.manifest;
  const isCurrent = holder.method === 'client-side' || (holder.method && holder.manager === 'kubectl');
  const manifest = isCurrent ? lastApplied(object) : undefined;
  return manifest && inNamespace(manifest, identityOf(object).namespace);
}

/** The best guess at what an applier sends next. */
export function manifestOfApplier(
  applier: Holder,
  subject: Subject,
): { readonly basis: Basis; readonly manifest: JsonMap } {
  const recorded = recordedManifest(applier, subject);
  if (recorded) return { basis: isHelm(applier) ? 'release' : 'last-applied', manifest: recorded };
  return { basis: 'entry', manifest: extractManifest(subject, [applier]) };
}

/** The manifest that these entries imply, with the live values, in the API version that they share. */
export function extractManifest(original: Subject, chosen: readonly Holder[], includeDefaults = false): JsonMap {
  const [version, other] = new Set(chosen.map(({ apiVersion }) => apiVersion));
  const subject = version && !other ? inVersion(original, version) : original;
  const { object, type } = subject;
  const creates = (holder: Holder): boolean => holder.category === 'applier' && holder.operation === 'Update';
  const traced = includeDefaults || chosen.some(creates) ? trace(subject) : [];
  const defaults = setOf(traced.filter(({ isDefault }) => isDefault).map(({ keys }) => keys));
  const stated = chosen.map((holder) => {
    const fields = storedFields(holder, subject);
    if (!creates(holder)) return fields;
    // A create also owns the defaults, so they are removed. Fields of the last manifest stay, whoever owns them now.
    const recorded = recordedManifest(holder, subject);
    const sent = recorded ? storedFields({ ...holder, fields: claimsOf(recorded, type) }, subject) : NONE;
    return union(includeDefaults ? fields : withoutRoots(fields, defaults), sent);
  });
  const filled = setWhere(includeDefaults ? traced : [], ({ origin }) => origin === 'default');
  const fields = unionOf(stated);
  return manifestOf(object, withoutRoots(union(fields, inItemsOf(filled, fields)), LAST_APPLIED_SET), type);
}

/** The paths of a set, without those in list items that `frame` does not have. */
function inItemsOf(set: FieldSet, frame: FieldSet): FieldSet {
  const children = [...set.children].flatMap(([key, child]): [string, FieldSet][] => {
    const below = subset(frame, [key]);
    const kept = key.startsWith('f:') || !isNone(below) ? inItemsOf(child, below) : NONE;
    return isNone(kept) ? [] : [[key, kept]];
  });
  return { member: set.member, children: new Map(children) };
}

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
  const isAuthored = ({ keys, path, owners, origin }: Traced): boolean => {
    if (origin === 'server' || ADDED_BY_TOOLS.some((note) => covers(note, path))) return false;
    if (isAssigned(path)) {
      const isCounter = keys[1] === 'f:annotations' || keys[1] === 'f:labels';
      return !isCounter && owners.some(({ category }) => category === 'applier' || category === 'manual');
    }
    // Admission adds a token volume and tolerations to each Pod.
    if (origin === 'unowned') return identity.kind !== 'Pod' || !holders.length;
    return !authored || !owners.length || !owners.every(isAutomatic);
  };
  const traced = trace(subject, { testsDefault: () => identity.kind === 'Pod' });
  const manifest = manifestOf(object, setWhere(traced, isAuthored), type);
  return includeDefaults ? manifest : stripDefaults(manifest, type, catalog);
}
