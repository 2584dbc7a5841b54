import { type Found, type LiveState, affectsOneRead, apiDown } from '../../cluster/live-state.ts';
import { resolveKind } from '../../cluster/resolve.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { firstBy, groupBy } from '../../model/object/group-by.ts';
import { type Identity, groupKind, identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { KindName } from '../../model/schema/resource.ts';
import type { KubeClient } from './client.ts';
import type { Discovery, Resource } from './discovery.ts';

/** Fewer objects than this are fetched one by one. */
const WORTH_A_LIST = 3;
/** How many listed objects cost as much as one request. A list is given up when it passes that. */
const OBJECTS_PER_REQUEST = 10;
/** These can be large, and nobody wants more Secrets read than needed. */
const HEAVY = new Set(['Secret', 'CustomResourceDefinition.apiextensions.k8s.io']);

type Settle = (identity: Identity, found: Found) => void;

/** The objects of a real cluster. It only reads. */
export function liveStateOf(client: KubeClient): LiveState {
  return {
    async read(identities) {
      const discovery = await client.discovery();
      const answers = new Map<Identity, Found>();
      const settle: Settle = (identity, found) => void answers.set(identity, found);
      const kinds = groupBy(identities, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);
      await Promise.all([...kinds.values()].map((wanted) => readKind(client, discovery, wanted, settle)));
      return identities.map((identity) => answers.get(identity) as Found);
    },
    async *list({ apiVersion, kind, ...options }) {
      const resource = servedAs(await client.discovery(), { apiVersion, kind });
      if (resource instanceof FieldwiseError) throw resource;
      if (resource) yield* client.list(resource, options);
    },
    async kinds() {
      const listable = (await client.discovery()).resources.filter(
        ({ verbs }) => verbs.includes('list') && verbs.includes('patch'),
      );
      return firstBy(listable, groupKind);
    },
    gaps: async () => (await client.discovery()).unavailable.map(apiDown),
  };
}

/** Where a kind's objects are: in this version if it is served, else in the preferred one. An error if its API is down. */
function servedAs(discovery: Discovery, name: KindName): Resource | FieldwiseError | undefined {
  const lookup = resolveKind(discovery, name);
  if (lookup.outcome === 'served') return lookup.resource;
  if (lookup.outcome === 'not-served') return lookup.otherVersions[0];
  const { code, message } = apiDown(name.apiVersion);
  return new FieldwiseError(code, message, {
    hint: 'See why with: kubectl get apiservices',
  });
}

export function unreadable({ code, message }: FieldwiseError): Found & { readonly status: 'unknown' } {
  return { status: 'unknown', reason: { code, message } };
}

async function readKind(client: KubeClient, discovery: Discovery, wanted: Identity[], settle: Settle): Promise<void> {
  const resource = servedAs(discovery, wanted[0] as Identity);
  if (resource instanceof FieldwiseError) return wanted.forEach((one) => settle(one, unreadable(resource)));
  const isAddressed = ({ namespace }: Identity): boolean =>
    !!resource?.verbs.includes('get') && (!resource.namespaced || namespace !== '');
  for (const one of wanted) if (!isAddressed(one)) settle(one, { status: 'absent' });
  if (!resource) return;

  const addressed = wanted.filter(isAddressed);
  const namespaces = new Set(addressed.map(({ namespace }) => namespace));
  const wide = resource.namespaced && namespaces.size >= WORTH_A_LIST && !HEAVY.has(groupKind(resource));
  const rest = wide ? await tryList(client, resource, undefined, addressed, settle) : addressed;
  await Promise.all(
    [...groupBy(rest, ({ namespace }) => namespace)].map(async ([namespace, inside]) => {
      const single = inside.length < WORTH_A_LIST ? inside : await tryList(client, resource, namespace, inside, settle);
      await Promise.all(single.map(async (one) => settle(one, await getOne(client, resource, one))));
    }),
  );
}

async function getOne(client: KubeClient, resource: Resource, identity: Identity): Promise<Found> {
  const read = await client.get(resource, identity);
  if (read.outcome === 'found') return { status: 'found', object: read.object, caveats: [] };
  return read.outcome === 'absent' ? { status: 'absent' } : unreadable(read.error);
}

/** Settles what one list can, and returns the rest. Only a list that was read to its end shows that an object is absent. */
async function tryList(
  client: KubeClient,
  resource: Resource,
  namespace: string | undefined,
  wanted: readonly Identity[],
  settle: Settle,
): Promise<Identity[]> {
  const keyOf = (one: Identity): string => `${resource.namespaced ? one.namespace : ''}/${one.name}`;
  const open = groupBy(wanted, keyOf);
  const take = (object: JsonMap): void => {
    const key = keyOf(identityOf(object));
    for (const one of open.get(key) ?? []) settle(one, { status: 'found', object, caveats: [] });
    open.delete(key);
  };
  const budget = wanted.length * (HEAVY.has(groupKind(resource)) ? 2 : OBJECTS_PER_REQUEST);
  let seen = 0;
  try {
    for await (const page of client.list(resource, { namespace, pageSize: Math.min(500, budget) })) {
      page.forEach(take);
      seen += page.length;
      if (!open.size || seen >= budget) return [...open.values()].flat();
    }
  } catch (error) {
    if (!affectsOneRead(error)) throw error;
    return [...open.values()].flat();
  }
  for (const one of [...open.values()].flat()) settle(one, { status: 'absent' });
  return [];
}
