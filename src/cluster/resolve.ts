import { type Discovery, type ServedKind, versionsServed } from '../model/schema/discovery.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { firstBy } from '../model/object/group-by.ts';
import { type Identity, groupKind, groupOf, versionOf } from '../model/object/identity.ts';
import { closest } from '../model/text/suggest.ts';

type KindLookup =
  | { readonly outcome: 'served'; readonly resource: ServedKind }
  /** `otherVersions` serve the same group and kind, the preferred one first. */
  | { readonly outcome: 'not-served'; readonly otherVersions: readonly ServedKind[] }
  /** Its API is registered but down, so the kind may be served. */
  | { readonly outcome: 'unavailable' };

/** The resource for a manifest's apiVersion and kind. */
export function resolveKind(discovery: Discovery, type: Pick<Identity, 'apiVersion' | 'kind'>): KindLookup {
  const versions = versionsServed(discovery, type);
  const resource = versions.find(({ apiVersion }) => apiVersion === type.apiVersion);
  if (resource) return { outcome: 'served', resource };
  if (discovery.unavailable.includes(type.apiVersion)) return { outcome: 'unavailable' };
  return { outcome: 'not-served', otherVersions: versions };
}

/** The resource for a TYPE as kubectl takes it: `deploy`, `deployments.apps`, `Deployment.v1.apps`. */
export function resolveType({ resources, unavailable }: Discovery, type: string): ServedKind {
  const [name = '', ...qualifiers] = type.toLowerCase().split('.');
  const scopes = scopesOf(qualifiers);
  for (const inScope of scopes) {
    const candidates = resources.filter(({ apiVersion }) => inScope(apiVersion));
    const abbreviated = candidates.find(({ shortNames }) => shortNames.includes(name));
    const found =
      candidates.find((resource) => fullNames(resource).includes(name)) ??
      // kubectl ignores the version after a short name, and takes the preferred one.
      (abbreviated && resources.find((resource) => groupKind(resource) === groupKind(abbreviated)));
    if (found) return found;
  }

  const known = resources.flatMap((resource) => [...fullNames(resource), ...resource.shortNames]);
  const guess = closest(name, known);
  const hint = guess && guess !== name ? `Did you mean "${guess}"?` : 'List the types with: kubectl api-resources';
  const down = unavailable.filter((apiVersion) => scopes.some((inScope) => inScope(apiVersion)));
  if (down.length === 0)
    throw new FieldwiseError('UNKNOWN_TYPE', `the cluster has no resource type "${type}"`, { hint });
  throw new FieldwiseError(
    'CLUSTER_API_UNAVAILABLE',
    `no API that answers has a resource type "${type}", and these do not answer: ${down.join(', ')}`,
    { hint: `${hint}\nSee why an API is down with: kubectl get apiservices` },
  );
}

/** The resources that a TYPE without a name stands for. It may be a category, such as `all`. */
export function resolveTypes(discovery: Discovery, type: string): ServedKind[] {
  const members = discovery.resources.filter(({ categories }) => categories?.includes(type));
  const preferred = firstBy(members, groupKind);
  return preferred.length ? preferred : [resolveType(discovery, type)];
}

function fullNames({ plural, singular, kind }: ServedKind): string[] {
  return [plural, singular || kind.toLowerCase(), kind.toLowerCase()];
}

/** Tests for the API versions that a TYPE's suffix may mean, best first: version and group, group, or group prefix. */
function scopesOf(qualifiers: readonly string[]): ((apiVersion: string) => boolean)[] {
  const [version, ...rest] = qualifiers;
  const group = qualifiers.join('.');
  if (!group) return [() => true];
  return [
    (apiVersion) => rest.length > 0 && versionOf(apiVersion) === version && groupOf(apiVersion) === rest.join('.'),
    (apiVersion) => groupOf(apiVersion) === group,
    (apiVersion) => groupOf(apiVersion).startsWith(group),
  ];
}
