import { groupOf, identityOf } from '../object/identity.ts';
import { type Json, type JsonMap, at, isList, isMap, listAt, mapAt, stringAt } from '../object/value.ts';
import type { Linker } from './link.ts';
import type { Definition } from './openapi.ts';
import type { Resource } from './resource.ts';
import { wellTyped } from './well-typed.ts';

export function isCrd(object: JsonMap): boolean {
  const { apiVersion, kind } = identityOf(object);
  return kind === 'CustomResourceDefinition' && apiVersion === 'apiextensions.k8s.io/v1';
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

/** The name of the version in which a CRD's objects are stored. */
export function storageVersion(crd: JsonMap): string | undefined {
  const version = listAt(crd, 'spec', 'versions').find((one) => at(one, 'storage') === true);
  return version === undefined ? undefined : stringAt(version, 'name');
}

/** One version of a CRD's kind, served or not; undefined if the CRD does not list it. */
export function crdResource(crd: JsonMap, apiVersion: string, link: Linker, minor: number): Resource | undefined {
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
    minor,
    origin: 'crd',
    hasStatus: isMap(at(version, 'subresources', 'status')),
    replicasPath: replicas ? replicas.split('.').slice(1) : undefined,
    storedAs: `${groupOf(apiVersion)}/${storageVersion(crd) ?? stringAt(version, 'name')}`,
    convertsByWebhook: stringAt(crd, 'spec', 'conversion', 'strategy') === 'Webhook',
    hasCelRules: mentionsCel(schema),
  };
}

function mentionsCel(schema: Json): boolean {
  if (isList(schema)) return schema.some(mentionsCel);
  return isMap(schema) && (isList(schema['x-kubernetes-validations']) || Object.values(schema).some(mentionsCel));
}
