import { groupBy } from '../../model/object/group-by.ts';
import { type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import { isCrd, servedKinds } from '../../model/schema/crd.ts';
import { capabilitiesOf } from '../../model/schema/discovery.ts';
import type { ClusterObjects, Output } from './app.ts';
import { answers } from './tools/capabilities.ts';

const keepsAll = (): boolean => true;

/** The objects of these renders. Of two with one name, the later counts. */
export function indexObjects(outputs: readonly Output[]): ClusterObjects {
  const placed = outputs.flatMap(({ manifests, defaultNamespace }) =>
    manifests.map((manifest) => {
      const identity = identityOf(manifest.object);
      return {
        manifest,
        kind: groupKind(identity),
        key: `${identity.namespace || defaultNamespace || 'default'}/${identity.name}`,
      };
    }),
  );
  const kinds = new Map(
    [...groupBy(placed, ({ kind }) => kind)].map(([kind, all]) => [
      kind,
      new Map(all.map((one) => [one.key, one.manifest])),
    ]),
  );
  const lists = new Map<unknown, Map<string, Manifest[]>>();
  const picks = new Map<unknown, unknown>();
  let apis: readonly string[] | undefined;
  const objects: ClusterObjects = {
    find: (kind, namespace, name) => kinds.get(kind)?.get(`${namespace}/${name}`),
    list(kind, keeps = keepsAll) {
      // Every Application asks the same questions.
      const answers = lists.get(keeps) ?? new Map<string, Manifest[]>();
      const answer = answers.get(kind) ?? [...(kinds.get(kind)?.values() ?? [])].filter(keeps);
      lists.set(keeps, answers.set(kind, answer));
      return answer;
    },
    pick(search) {
      if (!picks.has(search)) picks.set(search, search(objects));
      return picks.get(search) as ReturnType<typeof search>;
    },
    served: (question) => (apis ??= [...new Set(outputs.flatMap(apisOf))]).filter((api) => answers(api, question)),
  };
  return objects;
}

/** What a chart renders may depend on the APIs that it was told of, so only its CRDs are proof of one. */
function apisOf({ manifests, release, hasChart, questions = [] }: Output): string[] {
  return manifests.flatMap(({ object, source }) => {
    if (!isCrd(object)) return release || hasChart ? [] : capabilitiesOf([identityOf(object)]);
    const apis = capabilitiesOf(servedKinds(object));
    // A template may make a CRD only while the cluster lacks it, and would then make and drop it in turns.
    const isAsked = questions.some((question) => apis.some((api) => answers(api, question)));
    return isAsked && source.file.includes('templates/') ? [] : apis;
  });
}
