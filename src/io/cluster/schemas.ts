import { ifReadable } from '../../cluster/live-state.ts';
import { firstBy, groupBy } from '../../model/object/group-by.ts';
import { CRD_KIND, groupKind, groupOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Bundle } from '../../model/schema/bundle.ts';
import { type ClusterSchemas, publishedIn } from '../../model/schema/cluster-catalog.ts';
import { versionsServed } from '../../model/schema/discovery.ts';
import type { KindName } from '../../model/schema/resource.ts';
import type { KubeClient } from './client.ts';
import type { Resource } from './discovery.ts';

/** What the cluster says about these kinds, in all their versions: the CRD where it can be read, and else OpenAPI. */
export async function readSchemas(
  client: KubeClient,
  bundle: Bundle,
  kinds: readonly KindName[],
): Promise<ClusterSchemas> {
  const [{ kubeVersion }, discovery] = await Promise.all([client.version(), client.discovery()]);
  const builtIn = new Set(bundle.resources.map(groupKind));
  const [crdResource] = versionsServed(discovery, CRD_KIND);

  const readCrd = async ({ apiVersion, kind, plural }: Resource): Promise<JsonMap | undefined> => {
    if (!crdResource || builtIn.has(groupKind({ apiVersion, kind }))) return undefined;
    const read = await client.get(crdResource, { namespace: '', name: `${plural}.${groupOf(apiVersion)}` });
    return read.outcome === 'found' ? read.object : undefined;
  };
  const inUse = firstBy(kinds, groupKind).map((name) => versionsServed(discovery, name));
  const answers = await Promise.all(
    inUse
      .filter(({ length }) => length)
      .map(async (versions) => ({
        versions,
        crd: await readCrd(versions[0] as Resource),
      })),
  );
  const others = answers.flatMap(({ versions, crd }) => (crd ? [] : versions));
  const published = await Promise.all(
    [...groupBy(others, (one) => one.apiVersion)].map(async ([apiVersion, served]) =>
      publishedIn((await ifReadable(client.openApi(apiVersion))) ?? {}, served),
    ),
  );
  return {
    ...discovery,
    kubeVersion,
    types: Object.fromEntries(published.flatMap(({ types }) => Object.entries(types))),
    definitions: Object.fromEntries(published.flatMap(({ definitions }) => Object.entries(definitions))),
    crds: answers.flatMap(({ crd }) => (crd ? [crd] : [])),
  };
}
