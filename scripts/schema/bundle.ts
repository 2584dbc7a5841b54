import { isDeepStrictEqual } from 'node:util';
import { groupOf, versionOf } from '../../src/model/object/identity.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../src/model/object/value.ts';
import { type Bundle, type BundleDelta, type BundledResource, resourceKey } from '../../src/model/schema/bundle.ts';
import {
  type Definition,
  type Definitions,
  abridged,
  definitionsOf,
  shortName,
  typeNameOf,
} from '../../src/model/schema/openapi.ts';
import type { Cluster } from '../../test/support/control-plane.ts';
import { type Traits, readGoStructs } from './go-structs.ts';

/** What a fresh server serves, from its discovery and OpenAPI, with each field's Go declaration from its program. */
export async function readBundle(cluster: Cluster): Promise<Bundle> {
  const get = async (path: string): Promise<JsonMap> => {
    const { ok, code, body } = await cluster.request('GET', path);
    if (!ok) throw new Error(`GET ${path}: ${code}`);
    return body as JsonMap;
  };
  const groups = listAt(await get('/apis'), 'groups').flatMap((group) => listAt(group, 'versions'));
  const resources: BundledResource[] = [];
  let published: Definitions = {};
  for (const apiVersion of ['v1', ...groups.map((group) => stringAt(group, 'groupVersion')).sort()]) {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const document = await get(`/openapi/v3${root}`);
    resources.push(...resourcesOf(apiVersion, await get(root), document));
    published = { ...published, ...definitionsOf(abridged(document)) };
  }

  const structs = new Map([...readGoStructs(cluster.binaries['kube-apiserver'])].map(([k, v]) => [shortName(k), v]));
  const definitions = reachable(published, resources).map((name) => [
    name,
    withTraits(name, published[name] ?? {}, structs.get(name)),
  ]);
  const { major, minor } = (await get('/version')) as Record<string, string>;
  return { kubeVersion: `${major}.${minor}`, resources, definitions: Object.fromEntries(definitions) as Definitions };
}

function resourcesOf(apiVersion: string, discovery: JsonMap, document: JsonMap): BundledResource[] {
  const names = listAt(discovery, 'resources').map((resource) => stringAt(resource, 'name'));
  return listAt(discovery, 'resources').flatMap((resource) => {
    const [plural, kind] = [stringAt(resource, 'name'), stringAt(resource, 'kind')];
    if (plural.includes('/')) return [];
    const type = typeNameOf(document, groupOf(apiVersion), versionOf(apiVersion), kind);
    if (!type) throw new Error(`${apiVersion} ${kind} has no schema`);
    const subresources = names.filter((name) => name.startsWith(`${plural}/`)).map((name) => name.split('/')[1] ?? '');
    const stored = listAt(resource, 'verbs').includes('patch');
    return [{ apiVersion, kind, plural, namespaced: at(resource, 'namespaced') === true, stored, subresources, type }];
  });
}

/** The names of the definitions that the resources use, in order. */
function reachable(definitions: Definitions, resources: readonly BundledResource[]): string[] {
  const names = new Set(resources.map((resource) => resource.type));
  for (const name of names) {
    for (const [, target] of JSON.stringify(definitions[name]).matchAll(/"\$ref":"(.*?)"/g)) names.add(target ?? '');
  }
  return [...names].sort();
}

function withTraits(name: string, definition: Definition, traits: Traits | undefined): Definition {
  if (!definition.properties) return definition;
  const properties = Object.entries(mapAt(definition as JsonMap, 'properties')).map(([key, property]) => {
    const go = traits?.[key];
    if (go === undefined) throw new Error(`the program has no declaration of ${name}.${key}`);
    return [key, { ...(property as Definition), go }];
  });
  return { ...definition, properties: Object.fromEntries(properties) as Definitions };
}

/** What a version's bundle does not share with the default version's. */
export function deltaOf({ kubeVersion, resources, definitions }: Bundle, base: Bundle): BundleDelta {
  const notIn = (list: readonly BundledResource[]) => (one: BundledResource) =>
    !list.some((other) => isDeepStrictEqual(one, other));
  const changed = Object.entries(definitions).filter(([name, one]) => !isDeepStrictEqual(one, base.definitions[name]));
  return {
    kubeVersion,
    without: base.resources.filter(notIn(resources)).map(resourceKey),
    resources: resources.filter(notIn(base.resources)),
    definitions: Object.fromEntries(changed),
  };
}

/** JSON with one resource or definition a line, so that a new version's changes can be read. */
export function formatBundle({ resources, definitions, ...head }: Bundle | BundleDelta): string {
  const lines = Object.entries(definitions).map(([name, value]) => `"${name}":${JSON.stringify(value)}`);
  const served = resources.map((resource) => JSON.stringify(resource));
  return `${JSON.stringify(head).slice(0, -1)},"resources":[\n${served.join(',\n')}\n],"definitions":{\n${lines.join(',\n')}\n}}\n`;
}
