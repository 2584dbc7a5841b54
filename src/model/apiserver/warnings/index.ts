// The Warning headers that the server itself sends, in its own words. Admission plugins add theirs.
import type { Notice } from '../../errors/errors.ts';
import { groupKind } from '../../object/identity.ts';
import { type JsonMap, listAt, stringAt } from '../../object/value.ts';
import { minorOf, resourceKey } from '../../schema/bundle.ts';
import type { Catalog } from '../../schema/catalog.ts';
import type { KindName, Resource } from '../../schema/resource.ts';
import { removalOf } from '../../schema/removed.ts';
import { serverWarning } from '../admission/plugin.ts';
import type { Context } from '../context.ts';
import { withUniqueOwners } from '../kinds/owner-references.ts';
import type { Write } from '../requests.ts';
import { definitionWarnings, finalizerWarnings } from './custom.ts';
import { keyPairWarning } from './key-pair.ts';
import { NETWORKING_WARNINGS } from './networking.ts';
import { type Warner, type Written, hasAnnotation } from './shared.ts';
import { STORAGE_WARNINGS } from './storage.ts';
import { WORKLOAD_WARNINGS } from './workloads.ts';

const MOUNTABLE = 'kubernetes.io/enforce-mountable-secrets';

const BY_KIND: ReadonlyMap<string, Warner> = new Map(
  Object.entries<Warner>({
    ...WORKLOAD_WARNINGS,
    ...NETWORKING_WARNINGS,
    ...STORAGE_WARNINGS,
    'CustomResourceDefinition.apiextensions.k8s.io': definitionWarnings,
    Secret: ({ object }) => (object['type'] === 'kubernetes.io/tls' ? [keyPairWarning(object) ?? []].flat() : []),
    ServiceAccount: ({ object, live, gates }) =>
      gates.WarningMountableSecretsAnnotation && hasAnnotation(object, MOUNTABLE) && !hasAnnotation(live, MOUNTABLE)
        ? [
            `metadata.annotations[${MOUNTABLE}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`,
          ]
        : [],
  }),
);

/** The warnings for an object that has passed validation. `sent` is the same before the kind's own rules changed it. */
export function objectWarnings(object: JsonMap, sent: JsonMap, context: Context): Notice[] {
  const { resource, live, subresource, admission } = context;
  return admission && !subresource
    ? textsFor({ object, sent, live, gates: resource.gates }, resource).map(serverWarning)
    : [];
}

/** The text of each warning that a stored object would get if it were created anew. */
export function creationWarnings(object: JsonMap, resource: Resource): string[] {
  return textsFor({ object, sent: object, live: undefined, gates: resource.gates }, resource);
}

function textsFor(written: Written, resource: Resource): string[] {
  const { origin } = resource;
  const warn = origin === 'crd' ? finalizerWarnings : origin === 'built-in' && BY_KIND.get(groupKind(resource));
  return warn ? [...new Set(warn(written))] : [];
}

/** The warnings for a request, which the server sends even if it then refuses it. */
export function requestWarnings(request: Write, context: Context): Notice[] {
  if (!context.admission) return [];
  const deprecation = context.resource.deprecation ?? apiDeprecation(context.resource, context.catalog);
  const owners = request.verb === 'create' || request.verb === 'update' ? ownerWarnings(request.object) : [];
  return (deprecation ? [deprecation, ...owners] : owners).map(serverWarning);
}

/** By apiVersion and kind, or by apiVersion: the version that deprecated it, and the apiVersion and kind to use. */
const DEPRECATIONS = new Map<string, { readonly since: number; readonly apiVersion: string; readonly kind?: string }>([
  ['v1 Endpoints', { since: 33, apiVersion: 'discovery.k8s.io/v1', kind: 'EndpointSlice' }],
  ['flowcontrol.apiserver.k8s.io/v1beta3', { since: 29, apiVersion: 'flowcontrol.apiserver.k8s.io/v1' }],
]);

/** The warning for an API that is deprecated, with the version that removes it. */
export function apiDeprecation(resource: KindName, catalog: Catalog): string | undefined {
  const { apiVersion, kind } = resource;
  if (kind !== 'Endpoints' && !apiVersion.includes('beta')) return undefined;
  const [deprecation, removal] = [
    DEPRECATIONS.get(resourceKey(resource)) ?? DEPRECATIONS.get(apiVersion),
    removalOf(resource),
  ];
  if (deprecation ? minorOf(catalog.kubeVersion) < deprecation.since : !removal) return undefined;
  const advice = deprecation ? `use ${deprecation.apiVersion} ${deprecation.kind ?? kind}` : removal?.advice;
  return [
    `${apiVersion} ${kind} is deprecated`,
    deprecation && ` in v1.${deprecation.since}+`,
    removal && `, unavailable in v1.${removal.minor}+`,
    advice && `; ${advice}`,
  ].join('');
}

function ownerWarnings(object: JsonMap): string[] {
  if (withUniqueOwners(object) === object) return [];
  const owners = listAt(object, 'metadata', 'ownerReferences');
  const unique = new Set(listAt(withUniqueOwners(object), 'metadata', 'ownerReferences'));
  const uids = owners.flatMap((owner) => (unique.delete(owner) ? [] : stringAt(owner, 'uid')));
  return [
    `.metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${uids.join(', ')}`,
  ];
}
