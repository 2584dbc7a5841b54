// The Applications and ApplicationSets that nothing renders. People apply those by hand, to one Argo CD, from
// wherever they keep them, so together they are one entry point.
import { ARGOCD_HOME } from '../../../appliers/argocd/application.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { type App, hasReadIn } from '../app.ts';
import { parentOf, pathsAbove } from '../tree.ts';
import { foldersOf, isArgoDefinition } from './spec.ts';

/** A definition in a file that no kustomization lists. */
export interface LooseDefinition {
  readonly path: string;
  readonly object: JsonMap;
}

export interface Walker {
  /** Gives the apps of the cluster `path`, starting from only these files. */
  readonly walk: (path: string, files: readonly string[]) => Promise<App[]>;
  /** The path of a rendered manifest's file. Its name may be that of another revision, whose render was reused. */
  readonly pathOf: (manifest: Manifest) => string | undefined;
}

const MAX_PASSES = 10;

/** `found` are the apps of the other entry points. */
export async function walkLoose(
  path: string,
  all: readonly LooseDefinition[],
  found: readonly App[],
  walker: Walker,
): Promise<App[]> {
  const definitions = withoutBootstrapCopies(all);
  const childFiles = (app: App): (string | undefined)[] =>
    app.kind === 'Application' ? app.manifests.map(walker.pathOf).filter((file) => file !== rootFile(app)) : [];
  let entries: readonly LooseDefinition[] = [];
  let apps: App[] = [];
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    // A folder's name may come from a template, so only a render shows that an entry is some app's child.
    const [rendered, known] = [new Set(apps.flatMap(childFiles)), new Set(entries)];
    const kept = entries.filter((one) => !rendered.has(one.path));
    const added = outermost(unreached(definitions, [...found, ...apps]).filter((one) => !known.has(one)));
    if (!added.length && (kept.length === entries.length || !kept.length)) break;
    entries = [...kept, ...added];
    apps = await walker.walk(path, pathsOf(entries));
  }
  return separate(path, entries, apps, walker, [(file) => parentOf(file) || file, (file) => file]);
}

function pathsOf(entries: readonly LooseDefinition[]): string[] {
  return [...new Set(entries.map(({ path }) => path))].sort();
}

/** A root that applies its own definition often has a copy elsewhere, for the first apply. The two are one app. */
function withoutBootstrapCopies(definitions: readonly LooseDefinition[]): LooseDefinition[] {
  const holds = ({ object }: LooseDefinition, { path }: LooseDefinition): boolean =>
    foldersOf(object).includes(parentOf(path));
  const selfApplied = groupBy(
    definitions.filter((one) => holds(one, one)),
    ({ object }) => keyOf(object),
  );
  return definitions.filter(
    (one) => holds(one, one) || !selfApplied.get(keyOf(one.object))?.some((own) => holds(one, own)),
  );
}

/** The file of the definition from which an app is reached. */
function rootFile({ parent, definedIn }: App): string | undefined {
  return parent?.definition ? rootFile(parent) : definedIn;
}

function keyOf(object: JsonMap): string {
  const { kind, namespace, name } = identityOf(object);
  return `${kind}/${namespace || ARGOCD_HOME}/${name}`;
}

/** What lies in a folder that another app reads, but is not used there, has been turned off. */
function unreached(definitions: readonly LooseDefinition[], apps: readonly App[]): LooseDefinition[] {
  const used = new Set(apps.flatMap(({ definedIn }) => definedIn ?? []));
  const read = apps.flatMap((app) => {
    const { definition, manifests } = app;
    const folders = definition && isArgoDefinition(definition.object) ? foldersOf(definition.object) : [];
    // An app of apps that is pinned to a revision reads no file of this tree.
    const isParent = manifests.some(({ object }) => isArgoDefinition(object));
    return folders.filter((folder) => isParent || hasReadIn(app, folder));
  });
  const sources = new Set(read);
  return definitions.filter(
    ({ path, object }) =>
      !used.has(path) && !pathsAbove(path).some((folder) => sources.has(folder) && !foldersOf(object).includes(folder)),
  );
}

/** Those in no folder that another file names. Of files that name each other's, the first. */
function outermost(definitions: readonly LooseDefinition[]): readonly LooseDefinition[] {
  const named = groupBy(
    definitions.flatMap(({ path, object }) => foldersOf(object).map((folder) => ({ by: path, folder }))),
    ({ folder }) => folder,
  );
  const free = definitions.filter(
    ({ path }) => !pathsAbove(path).some((folder) => named.get(folder)?.some(({ by }) => by !== path)),
  );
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
  walker: Walker,
  ways: readonly ((file: string) => string)[],
): Promise<App[]> {
  const defined = [
    ...entries.map((one) => ({ key: keyOf(one.object), root: one.path })),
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
  const entryOf = new Map(entries.map((one) => [one.path, way(one.path)]));
  const apart = new Set(
    [...groupBy(defined, ({ key }) => key).values()].flatMap((same) => {
      const places = [...new Set(same.flatMap(({ root }) => entryOf.get(root) ?? []))].sort();
      // Within a folder the first file stays, so that a copy of it does not move its app to another cluster.
      return places.length < 2 ? [] : places.slice(finer.length ? 0 : 1);
    }),
  );
  if (!apart.size) return separate(path, entries, apps, walker, finer);
  const groups = groupBy(entries, (one) => (apart.has(way(one.path)) ? way(one.path) : path));
  const walked = [...groups].map(async ([entry, group]) =>
    separate(entry, group, await walker.walk(entry, pathsOf(group)), walker, finer),
  );
  return (await Promise.all(walked)).flat();
}
