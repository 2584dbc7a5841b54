// The Applications and ApplicationSets that nothing renders. People apply those by hand, to one Argo CD, from
// wherever they keep them, so together they are one entry point.
import { ARGOCD_HOME } from '../../../appliers/argocd/application.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { App } from '../app.ts';
import { isWithin, parentOf } from '../tree.ts';
import { foldersOf, isArgoDefinition } from './spec.ts';

/** A definition in a file that no kustomization lists. */
export interface LooseDefinition {
  readonly path: string;
  /** What reports call the file. */
  readonly name: string;
  readonly object: JsonMap;
}

/** Gives the apps of the cluster `path`, starting from only these files. */
type Walk = (path: string, files: readonly string[]) => Promise<App[]>;

const MAX_PASSES = 10;

/** `found` are the apps of the other entry points. */
export async function walkLoose(
  path: string,
  definitions: readonly LooseDefinition[],
  found: readonly App[],
  walk: Walk,
): Promise<App[]> {
  let entries: readonly LooseDefinition[] = [];
  let apps: App[] = [];
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    // A folder's name may come from a template, so only a render shows that an entry is some app's child.
    const kept = entries.filter(({ name }) => !apps.some((app) => renders(app, name) && rootFile(app) !== name));
    const added = outermost(unreached(definitions, [...found, ...apps]).filter((one) => !entries.includes(one)));
    if (!added.length && (kept.length === entries.length || !kept.length)) break;
    entries = [...kept, ...added];
    apps = await walk(path, pathsOf(entries));
  }
  return separate(path, entries, apps, walk, [(file) => parentOf(file) || file, (file) => file]);
}

function pathsOf(entries: readonly LooseDefinition[]): string[] {
  return [...new Set(entries.map(({ path }) => path))].sort();
}

function renders({ kind, manifests }: App, file: string): boolean {
  return kind === 'Application' && manifests.some(({ source }) => source.file === file);
}

/** The file of the definition from which an app is reached. */
function rootFile({ parent, definition }: App): string | undefined {
  return parent?.definition ? rootFile(parent) : definition?.source.file;
}

function keyOf(object: JsonMap): string {
  const { kind, namespace, name } = identityOf(object);
  return `${kind}/${namespace || ARGOCD_HOME}/${name}`;
}

/** What lies in a folder that another app reads, but is not used there, has been turned off. */
function unreached(definitions: readonly LooseDefinition[], apps: readonly App[]): LooseDefinition[] {
  const used = new Set(apps.flatMap(({ definition }) => definition?.source.file ?? []));
  const sources = apps.flatMap(({ definition, inputs, manifests }) => {
    const folders = definition && isArgoDefinition(definition.object) ? foldersOf(definition.object) : [];
    // An app of apps that is pinned to a revision reads no file of this tree.
    const isParent = manifests.some(({ object }) => isArgoDefinition(object));
    return folders.filter((folder) => isParent || [...inputs.keys()].some((file) => isWithin(file, folder)));
  });
  return definitions.filter(
    ({ name, path, object }) =>
      !used.has(name) && !sources.some((folder) => isWithin(path, folder) && !foldersOf(object).includes(folder)),
  );
}

/** Those in no folder that another file names. Of files that name each other's, the first. */
function outermost(definitions: readonly LooseDefinition[]): readonly LooseDefinition[] {
  const named = definitions.flatMap(({ path, object }) => foldersOf(object).map((folder) => ({ by: path, folder })));
  const free = definitions.filter(({ path }) => !named.some(({ by, folder }) => by !== path && isWithin(path, folder)));
  return free.length ? free : definitions.slice(0, 1);
}

/**
 * One Argo CD cannot hold two apps of one name. Files that lead to such apps are for different installations, and so
 * are entry points of their own: by folder, or else one by one.
 */
async function separate(
  path: string,
  entries: readonly LooseDefinition[],
  apps: App[],
  walk: Walk,
  ways: readonly ((file: string) => string)[],
): Promise<App[]> {
  const defined = [
    ...entries.map(({ object, name }) => ({ key: keyOf(object), root: name })),
    ...apps.flatMap((app) => {
      const root = rootFile(app);
      return root
        ? app.manifests
            .filter(({ object }) => isArgoDefinition(object))
            .map(({ object }) => ({ key: keyOf(object), root }))
        : [];
    }),
  ];
  const [way, ...finer] = ways;
  if (!way) return apps;
  const entryOf = new Map(entries.map((one) => [one.name, way(one.path)]));
  const apart = new Set(
    [...groupBy(defined, ({ key }) => key).values()].flatMap((same) => {
      const places = [...new Set(same.flatMap(({ root }) => entryOf.get(root) ?? []))].sort();
      // Within a folder the first file stays, so that a copy of it does not move its app to another cluster.
      return places.length < 2 ? [] : places.slice(finer.length ? 0 : 1);
    }),
  );
  if (!apart.size) return separate(path, entries, apps, walk, finer);
  const groups = groupBy(entries, (one) => (apart.has(way(one.path)) ? way(one.path) : path));
  const walked = [...groups].map(async ([entry, group]) =>
    separate(entry, group, await walk(entry, pathsOf(group)), walk, finer),
  );
  return (await Promise.all(walked)).flat();
}
