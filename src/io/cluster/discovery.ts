import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupOf, versionOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, at, listAt, stringAt } from '../../model/object/value.ts';
import type { Discovery, ServedKind } from '../../model/schema/discovery.ts';
import { demand } from './answers.ts';
import type { Transport } from './transport.ts';

export type { Discovery, ServedKind as Resource };

/** The resources of one apiVersion; undefined when it does not answer. */
type Served = readonly [apiVersion: string, resources: readonly ServedKind[] | undefined];

const AGGREGATED = 'APIGroupDiscoveryList';
const ACCEPT = [
  ...['v2', 'v2beta1'].map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=${AGGREGATED}`),
  'application/json',
].join(',');
const ACTION = "list the cluster's APIs";

/** The path that an apiVersion is served under. */
export function apiPath(apiVersion: string): string[] {
  return groupOf(apiVersion) ? ['apis', groupOf(apiVersion), versionOf(apiVersion)] : ['api', apiVersion];
}

export async function discover(transport: Transport): Promise<Discovery> {
  const roots = await Promise.all([
    readRoot(transport, 'api', 'APIVersions'),
    readRoot(transport, 'apis', 'APIGroupList'),
  ]);
  const served = roots.flat();
  return {
    resources: served.flatMap(([, resources]) => resources ?? []),
    unavailable: served.filter(([, resources]) => !resources).map(([apiVersion]) => apiVersion),
  };
}

async function readRoot(transport: Transport, root: string, legacyKind: string): Promise<Served[]> {
  const fits = (body: JsonMap): boolean => [AGGREGATED, legacyKind].includes(stringAt(body, 'kind'));
  const body = await demand(transport, { path: [root], accept: ACCEPT }, ACTION, fits);
  if (body['kind'] === AGGREGATED) return listAt(body, 'items').flatMap(aggregatedGroup);
  const inGroups = listAt(body, 'groups').flatMap((group) =>
    [at(group, 'preferredVersion'), ...listAt(group, 'versions')].map((version) => stringAt(version, 'groupVersion')),
  );
  const apiVersions = new Set([...strings(body, 'versions'), ...inGroups].filter(Boolean));
  return Promise.all([...apiVersions].map((apiVersion) => readLegacyVersion(transport, apiVersion)));
}

function aggregatedGroup(group: Json): Served[] {
  return listAt(group, 'versions').map((version) => {
    const apiVersion = [stringAt(group, 'metadata', 'name'), stringAt(version, 'version')].filter(Boolean).join('/');
    if (stringAt(version, 'freshness') === 'Stale') return [apiVersion, undefined];
    const resources = listAt(version, 'resources').map((entry) => ({
      apiVersion,
      kind: stringAt(entry, 'responseKind', 'kind'),
      plural: stringAt(entry, 'resource'),
      singular: stringAt(entry, 'singularResource'),
      shortNames: strings(entry, 'shortNames'),
      categories: strings(entry, 'categories'),
      namespaced: stringAt(entry, 'scope') === 'Namespaced',
      verbs: strings(entry, 'verbs'),
      subresources: listAt(entry, 'subresources').map((subresource) => stringAt(subresource, 'subresource')),
    }));
    // An entry without a kind only holds subresources.
    return [apiVersion, resources.filter(({ kind }) => kind)];
  });
}

async function readLegacyVersion(transport: Transport, apiVersion: string): Promise<Served> {
  let entries: readonly Json[];
  try {
    const fits = (body: JsonMap): boolean => 'resources' in body;
    entries = listAt(await demand(transport, { path: apiPath(apiVersion) }, ACTION, fits), 'resources');
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return [apiVersion, undefined];
  }
  const names = entries.map((entry) => stringAt(entry, 'name'));
  const resources = entries.map((entry) => {
    const plural = stringAt(entry, 'name');
    return {
      apiVersion,
      kind: stringAt(entry, 'kind'),
      plural,
      singular: stringAt(entry, 'singularName'),
      shortNames: strings(entry, 'shortNames'),
      categories: strings(entry, 'categories'),
      namespaced: at(entry, 'namespaced') === true,
      verbs: strings(entry, 'verbs'),
      subresources: names.filter((name) => name.startsWith(`${plural}/`)).map((name) => name.slice(plural.length + 1)),
    };
  });
  return [apiVersion, resources.filter(({ plural }) => !plural.includes('/'))];
}

function strings(value: Json, key: string): string[] {
  return listAt(value, key).filter((item) => typeof item === 'string');
}
