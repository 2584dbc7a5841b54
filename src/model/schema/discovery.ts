import { groupKind } from '../object/identity.ts';
import { holdersIn } from '../object/value-index.ts';
import type { KindName } from './resource.ts';

/** One version of a type of object that the cluster serves. */
export interface ServedKind {
  readonly apiVersion: string;
  readonly kind: string;
  /** The name in URLs and roles, such as `deployments`. */
  readonly plural: string;
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly categories?: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly subresources: readonly string[];
}

export interface Discovery {
  /** In the server's order of preference, so the first of a group and kind is the version that kubectl would use. */
  readonly resources: readonly ServedKind[];
  /** The apiVersions that are registered but do not answer. What they serve is not known. */
  readonly unavailable: readonly string[];
}

/** Every version of a kind, the preferred one first. */
export function versionsServed<T extends KindName>(
  { resources }: { readonly resources: readonly T[] },
  name: KindName,
): readonly T[] {
  return holdersIn(resources, { by: 'kind', valuesOf: (one) => [groupKind(one)], value: groupKind(name) });
}

/** What a chart finds in `.Capabilities.APIVersions` on a cluster that serves these kinds. */
export function capabilitiesOf(kinds: readonly Pick<ServedKind, 'apiVersion' | 'kind'>[]): string[] {
  return [...new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
}
