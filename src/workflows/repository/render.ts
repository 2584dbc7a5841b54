import { FieldwiseError } from '../../model/errors/errors.ts';
import { closest } from '../../model/text/suggest.ts';
import { type App, type AppName, filesRead } from './app.ts';
import { type Walker, walkLoose } from './argocd/entries.ts';
import { namesFolderIn } from './argocd/spec.ts';
import { entryKind, findEntryPoints } from './entries.ts';
import type { RenderHost, RenderSettings, Repository } from './host.ts';
import { entryPointAmong, withUnusedHints, withoutFragments, withoutSources, withoutSubcharts } from './strays.ts';
import { type Tree, type TreeFile, isWithin, locate, parentOf, pathsAbove } from './tree.ts';
import { type Attempts, type WalkOptions, walkCluster } from './walk.ts';

export interface RenderRequest {
  readonly host: RenderHost;
  readonly repository: Repository;
  readonly tree: Tree;
  readonly settings: RenderSettings;
  /** Entry points, from the root of the tree. One that the tree lacks has no apps. Without any, they are found. */
  readonly paths?: readonly string[];
  /** By default all are rendered. Renders are remembered, so a second call that wants more charts runs only those. */
  readonly wantsChart?: (app: AppName) => boolean;
  /** The files that are likely not to have been rendered before. Their apps go first. */
  readonly changed?: readonly string[];
  /** Renders of the same files in another tree. Each stands as long as its app's definition and lookups are the same. */
  readonly reuse?: Attempts;
  /** Gets each render that is made. */
  readonly record?: Attempts;
  /** The files that have been read, by name. With `reuse`, it must have those of the other tree. */
  readonly files?: Map<string, TreeFile>;
  /** Whether the caller reports each app's `cycle`. Otherwise the first is thrown. */
  readonly reportsCycles?: boolean;
  readonly onProgress?: (done: number, started: number) => void;
}

/** The apps of each cluster in a tree, each after its parent. */
export async function renderRepository({
  paths = [],
  wantsChart = () => true,
  files = new Map(),
  changed = [],
  reportsCycles,
  onProgress,
  ...request
}: RenderRequest): Promise<App[]> {
  const { root } = request.tree;
  let [done, started] = [0, 0];
  const track = <T>(task: Promise<T>): Promise<T> => {
    started++;
    return task.finally(() => onProgress?.(++done, started));
  };
  const options: WalkOptions = {
    ...request,
    wantsChart,
    track,
    files,
    withChanges: new Set(changed.flatMap(pathsAbove)),
  };
  const walk = async (entries: readonly string[]): Promise<App[]> =>
    (await Promise.all(entries.map((path) => walkCluster(path, options)))).flat();

  async function appsAt(path: string): Promise<App[]> {
    const entry = locate(root, path)?.entry;
    if (!entry) return [];
    if (entry.type === 'file' || (paths.length && (await entryKind(root, path)) !== 'Directory')) return walk([path]);
    const { bootstrapped, clusters, applications, others } = await findEntryPoints(root, path);
    // A folder that was named is one cluster, unless it plainly holds several.
    const holdsClusters =
      bootstrapped.some((one) => one !== path && isWithin(one, path)) && !bootstrapped.includes(path);
    // Read whole, it would give the Applications' sources as objects of its own.
    const holdsSources = !bootstrapped.includes(path) && applications.some(({ object }) => namesFolderIn(object, path));
    const definesApps = bootstrapped.length || clusters.length || applications.length;
    if (
      paths.length &&
      (path || bootstrapped.includes(path)) &&
      !holdsClusters &&
      !holdsSources &&
      (definesApps || !others.length)
    )
      return walk([path]);

    // Only a render shows all that an app reads, as when its path has a variable, or is in a generated artifact.
    const apps: App[] = [];
    const walkUnread = async (entries: readonly string[]): Promise<void> => {
      const read = entryPointsOf(filesRead(apps));
      apps.push(...(await walk(entries.filter((one) => !read.has(one)))));
    };
    await walkUnread(bootstrapped);
    await walkUnread(clusters);
    const walker: Walker = {
      walk: (entry, only) => walkCluster(entry, options, only),
      pathOf: ({ source }) => files.get(source.file)?.path,
    };
    apps.push(...(await walkLoose(path, applications, apps, walker)));
    await walkUnread(others);
    const entryOf = entryPointAmong([...clusters, ...bootstrapped, ...others]);
    const kept = withoutSubcharts(withoutSources(apps, [...clusters, ...bootstrapped], entryOf));
    return withUnusedHints(withoutFragments(kept, others, entryOf), others, entryOf);
  }

  const outside = [...(request.settings.entries ?? [])].map(([name, file]) => walkCluster(name, options, [file]));
  const inside = [...new Set(paths.length || outside.length ? paths : [''])].map(appsAt);
  const all = (await Promise.all([...inside, ...outside])).flat();
  for (const { cycle } of reportsCycles ? [] : all) if (cycle) throw cycle;
  return all;
}

/** The entry points that these files would belong to: the files themselves, and the folders that they lie directly in. */
function entryPointsOf(files: ReadonlySet<string>): Set<string> {
  return new Set([...files].flatMap((file) => (file.endsWith('.sourceignore') ? [] : [file, parentOf(file)])));
}

/** Whether `--app` names an app: as `NAME`, `NAMESPACE/NAME` or `KIND/NAMESPACE/NAME`. */
export function isNamed({ kind, namespace, name }: AppName, given: string): boolean {
  return [name, `${namespace}/${name}`, `${kind}/${namespace}/${name}`].includes(given);
}

/** The apps that `--app` names, or all of them. */
export function selectApps<T extends AppName>(apps: readonly T[], names: readonly string[]): T[] {
  const stray = names.find((name) => !apps.some((app) => isNamed(app, name)));
  if (stray === undefined) return apps.filter((app) => !names.length || names.some((name) => isNamed(app, name)));
  const meant = closest(
    stray,
    apps.map(({ name }) => name),
  );
  throw new FieldwiseError('NO_SUCH_APP', `no app is called ${stray}`, {
    hint: meant ? `Did you mean ${meant}?` : '--app takes NAME, NAMESPACE/NAME or KIND/NAMESPACE/NAME.',
  });
}
