import { groupOf } from '../object/identity.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../object/value.ts';
import type { Linker } from './link.ts';
import type { Definition } from './openapi.ts';
import type { Release, Resource } from './resource.ts';
import { wellTyped } from './well-typed.ts';

export function isCrd(object: JsonMap): boolean {
  return object['kind'] === 'CustomResourceDefinition' && object['apiVersion'] === 'apiextensions.k8s.io/v1';
}

/** The kind that a CRD defines, spelled as `groupKind` spells it. */
export function definedKind(crd: JsonMap): string {
  return `${stringAt(crd, 'spec', 'names', 'kind')}.${stringAt(crd, 'spec', 'group')}`;
}

/** The apiVersions that a CRD serves. */
export function servedVersions(crd: JsonMap): string[] {
  const served = listAt(crd, 'spec', 'versions').filter((version) => at(version, 'served') === true);
  return served.map((version) => `${stringAt(crd, 'spec', 'group')}/${stringAt(version, 'name')}`);
}

/** A CRD's kind in each version that it serves. */
export function servedKinds(crd: JsonMap): { apiVersion: string; kind: string }[] {
  return servedVersions(crd).map((apiVersion) => ({ apiVersion, kind: stringAt(crd, 'spec', 'names', 'kind') }));
}

/** The name of the version in which a CRD's objects are stored. */
export function storageVersion(crd: JsonMap): string | undefined {
  const version = listAt(crd, 'spec', 'versions').find((one) => at(one, 'storage') === true);
  return version === undefined ? undefined : stringAt(version, 'name');
}

/** One version of a CRD's kind, served or not; undefined if the CRD does not list it. */
export function crdResource(crd: JsonMap, apiVersion: string, link: Linker, release: Release): Resource | undefined {
  const version = listAt(crd, 'spec', 'versions').find(
    (one) => `${groupOf(apiVersion)}/${stringAt(one, 'name')}` === apiVersion,
  );
  if (!version) return undefined;
  const schema = wellTyped(mapAt(version, 'schema', 'openAPIV3Schema'));
  const open = !Object.keys(schema).length || at(crd, 'spec', 'preserveUnknownFields') === true;
  const root = { ...schema, type: 'object', 'x-kubernetes-embedded-resource': true } as Definition;
  const replicas = stringAt(version, 'subresources', 'scale', 'specReplicasPath');
  return {
    apiVersion,
    kind: stringAt(crd, 'spec', 'names', 'kind'),
    plural: stringAt(crd, 'spec', 'names', 'plural'),
    namespaced: stringAt(crd, 'spec', 'scope') !== 'Cluster',
    type: link(open ? { ...root, 'x-kubernetes-preserve-unknown-fields': true } : root),
    ...release,
    origin: 'crd',
    hasStatus: isMap(at(version, 'subresources', 'status')),
    replicasPath: replicas ? replicas.split('.').slice(1) : undefined,
    storedAs: `${groupOf(apiVersion)}/${storageVersion(crd) ?? stringAt(version, 'name')}`,
    convertsByWebhook: stringAt(crd, 'spec', 'conversion', 'strategy') === 'Webhook',
    deprecation: isDeprecated(version) ? deprecationOf(version, crd) : undefined,
  };
}

const isDeprecated = (version: Json): boolean => at(version, 'deprecated') === true;

/** Higher for a version that Kubernetes prefers: stable over beta over alpha, and then the higher numbers. */
function rankOf(version: Json): number {
  const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(stringAt(version, 'name')) ?? [];
  return major ? (stage === 'alpha' ? 1 : stage ? 2 : 3) * 1e12 + Number(major) * 1e6 + Number(minor) : 0;
}

function deprecationOf(version: Json, crd: JsonMap): string {
  const named = (one: Json): string =>
    `${stringAt(crd, 'spec', 'group')}/${stringAt(one, 'name')} ${stringAt(crd, 'spec', 'names', 'kind')}`;
  const [best] = listAt(crd, 'spec', 'versions')
    .filter((one) => at(one, 'served') === true && !isDeprecated(one) && rankOf(one) > rankOf(version))
    .sort((left, right) => rankOf(right) - rankOf(left));
  return (
    stringAt(version, 'deprecationWarning') || `${named(version)} is deprecated${best ? `; use ${named(best)}` : ''}`
  );
}

export const hasCondition = (crd: JsonMap, type: string, status: string): boolean =>
  listAt(crd, 'status', 'conditions').some((one) => at(one, 'type') === type && at(one, 'status') === status);

/**
 * Whether nothing in a CRD shows the work of the server's controllers. It may be a moment old, but more likely it was
 * saved without its status, or comes from the model, which serves a CRD's kind at once.
 */
export const lacksStatus = (crd: JsonMap): boolean =>
  !listAt(crd, 'status', 'conditions').length && !at(crd, 'status', 'acceptedNames', 'plural');

/** A CRD without a status counts as established. */
export const isEstablished = (crd: JsonMap): boolean => lacksStatus(crd) || hasCondition(crd, 'Established', 'True');
