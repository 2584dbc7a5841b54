// Apps that are the same in both revisions, though their entry points differ.
import type { Notice } from '../../model/errors/errors.ts';
import { type App, appKey } from '../repository/app.ts';
import { type Tree, type TreeFile, filesBelow, locate, textOfFile } from '../repository/tree.ts';
import type { Revisions } from './revisions.ts';

/** The former path of each entry point that the change renames, by its new path. */
export type Renames = ReadonlyMap<string, string>;

/** The path of the entry point that leads to an app. */
export function entryOf({ cluster }: App): string {
  return cluster.split('@')[0] ?? '';
}

function inEntry(app: App, entry: string): App {
  return {
    ...app,
    cluster: entry + app.cluster.slice(entryOf(app).length),
    name: app.definition ? app.name : entry,
    entry: app.entry && inEntry(app.entry, entry),
  };
}

/** An entry point is renamed if it is gone, and just one new entry point has most of its files. */
export async function findRenames(head: readonly App[], base: readonly App[], trees: Revisions): Promise<Renames> {
  const onlyIn = (tree: Tree, other: Tree, apps: readonly App[]): EntryFolder[] =>
    [...new Set(apps.map(entryOf))]
      .filter((path) => path !== '.' && !locate(other.root, path))
      .map((path) => ({ path, files: filesBelow(tree.root, path, { links: false }) }));
  const [gone, added] = [onlyIn(trees.base, trees.head, base), onlyIn(trees.head, trees.base, head)];
  const texts = new Map<TreeFile, Promise<string>>();
  const read = (file: TreeFile): Promise<string> => {
    if (!texts.has(file)) texts.set(file, textOfFile(file));
    return texts.get(file) as Promise<string>;
  };
  const alike: (readonly [to: string, from: string])[] = [];
  for (const from of gone) for (const to of added) if (await isCopy(from, to, read)) alike.push([to.path, from.path]);
  return new Map(alike.filter(([to, from]) => alike.filter((one) => one[0] === to || one[1] === from).length === 1));
}

interface EntryFolder {
  readonly path: string;
  readonly files: ReadonlyMap<string, TreeFile>;
}

async function isCopy(from: EntryFolder, to: EntryFolder, read: (file: TreeFile) => Promise<string>): Promise<boolean> {
  let same = 0;
  for (const [path, file] of from.files) {
    const twin = to.files.get(path);
    // The app that applies an entry point names its path.
    if (twin && (twin.id === file.id || (await read(twin)) === (await read(file)).replaceAll(from.path, to.path)))
      same++;
  }
  return same * 2 > Math.max(from.files.size, to.files.size);
}

/** For the apps at a renamed entry point. What applies those is set up outside the repository. */
export function renameWarnings(app: App, renames: Renames): Notice[] {
  const from = renames.get(entryOf(app));
  const message = `${from} is taken to be renamed to ${entryOf(app)}; whatever applies it must be given the new path, or none of this happens`;
  return from && !app.parent ? [{ code: 'ENTRY_POINT_RENAMED', message }] : [];
}

/**
 * The base's apps, in the clusters that the head has them in. The entry point of an Application that nothing renders
 * depends on what other files define, and the app is the same as long as its name and its file are.
 */
export function inClustersOf(head: readonly App[], base: readonly App[], renames: Renames): App[] {
  const [befores, afters] = [new Set(base.map(appKey)), new Set(head.map(appKey))];
  const isLoose = ({ kind, parent }: App): boolean => kind.startsWith('Application') && !parent?.definition;
  const added = head.filter((app) => isLoose(app) && !befores.has(appKey(app)));
  const twinOf = (app: App): App | undefined =>
    added.find((one) => one.definedIn === app.definedIn && appKey(one) === appKey(inEntry(app, entryOf(one))));
  const newPaths = new Map([...renames].map(([to, from]) => [from, to]));
  const moved = new Map<string, App>();
  for (const app of base) {
    const parent = app.parent && moved.get(appKey(app.parent));
    const guide = parent ?? (isLoose(app) && !afters.has(appKey(app)) ? twinOf(app) : undefined);
    const entry = guide ? entryOf(guide) : newPaths.get(entryOf(app));
    if (entry) moved.set(appKey(app), { ...inEntry(app, entry), parent: parent ?? app.parent });
  }
  return base.map((app) => moved.get(appKey(app)) ?? app);
}

/** An entry point that is an app in `other` is one here too. Its definitions would otherwise seem new, or gone. */
export function withEntryApps(apps: readonly App[], other: readonly App[]): App[] {
  const others = new Set(other.filter(({ status }) => status === 'rendered').map(appKey));
  const added = new Map<string, App>();
  const placed = apps.map((app) => {
    if (!app.entry || !others.has(appKey(app.entry))) return app;
    added.set(appKey(app.entry), app.entry);
    return { ...app, parent: app.entry };
  });
  return [...added.values(), ...placed];
}
