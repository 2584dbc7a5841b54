// Entry points: the folders from which the clusters' apps are reached.
import { orElse } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, isMap, listAt, stringAt, textOf, textsIn } from '../../model/object/value.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { KUSTOMIZATION_FILES } from '../sources.ts';
import type { AppContext, FolderKind, Output } from './app.ts';
import type { LooseDefinition } from './argocd/entries.ts';
import { definesApplications } from './argocd/helm.ts';
import { isArgoDefinition, isComplete } from './argocd/spec.ts';
import { fitsPathGlob } from './glob.ts';
import { APP_KINDS, appKindOf } from './kinds.ts';
import { mayDefineApp, meantDefinition } from './misspelt.ts';
import { loadChart, readMap } from './tools/chart.ts';
import { renderPlainChart } from './tools/helm.ts';
import { kustomizationIn, readKustomization } from './tools/kustomize-inputs.ts';
import { buildPlainOverlay, resourcesBelow } from './tools/kustomize.ts';
import {
  type Folder,
  type TreeFile,
  fileAt,
  filesBelow,
  isWithin,
  joinPath,
  lastPart,
  parentOf,
  pathsAbove,
  textOfFile,
  withinAny,
} from './tree.ts';

/** Kustomize's own file, and not a Flux Kustomization that somebody called `kustomization.yaml`. */
async function isOverlay(root: Folder, path: string): Promise<boolean> {
  const file = kustomizationIn(root, path);
  return !!file && !appKindOf(await readKustomization(file));
}

export async function entryKind(root: Folder, path: string): Promise<FolderKind> {
  if (await isOverlay(root, path).catch(orElse(true))) return 'Overlay';
  return fileAt(root, joinPath(path, 'Chart.yaml')) ? 'Chart' : 'Directory';
}

/** Paths in the tree, or files from outside it. */
export type EntryFiles = readonly (string | TreeFile)[];

/** The objects at an entry point. Those of a plain folder are its YAML files' and its overlays', or `only` these files'. */
export async function renderEntry(context: AppContext, path: string, only?: EntryFiles): Promise<Output | undefined> {
  const { root } = context.tree;
  const kind = only ? 'Directory' : await entryKind(root, path);
  if (kind === 'Overlay') return buildPlainOverlay(context, root, path);
  if (kind === 'Chart') {
    const defers = context.defers && !(await definesApplications(filesBelow(root, path)));
    const chart = await loadChart(context, root, path, { pulls: !defers });
    return defers ? undefined : renderPlainChart(context, chart);
  }
  const read = async (resource: string | TreeFile): Promise<readonly Manifest[]> => {
    const file = typeof resource === 'string' ? (fileAt(root, resource) ?? resource) : resource;
    if (typeof file === 'string') return (await renderEntry(context, file))?.manifests ?? [];
    context.use(file);
    const manifests = parseManifests(await textOfFile(file), file.name);
    return manifests.filter(({ object }) => identityOf(object).kind || meantDefinition(object));
  };
  const resources = only ?? (fileAt(root, path) ? [path] : resourcesBelow(root, path));
  return { manifests: (await Promise.all(resources.map(read))).flat() };
}

export interface EntryPoints {
  /** Those that a controller applies itself, such as the folder of `flux bootstrap`. */
  readonly bootstrapped: readonly string[];
  /** The other places that define apps, and that nothing names. */
  readonly clusters: readonly string[];
  /** Argo CD's definitions in files that no kustomization lists, and those that only list each other. */
  readonly applications: readonly LooseDefinition[];
  /** The overlays and charts that nothing names. A render may yet show that an app reads them. */
  readonly others: readonly string[];
}

/** What the files alone tell. A file that cannot be parsed tells nothing here, and fails when it is rendered. */
export async function findEntryPoints(root: Folder, below: string): Promise<EntryPoints> {
  const all = [...filesBelow(root, below, { links: false })].map(([path, file]): [string, TreeFile] => [
    joinPath(below, `./${path}`),
    file,
  ]);
  // The output of an earlier render would be taken for more clusters.
  const outputs = all.flatMap(([path]) =>
    lastPart(path) === '.fieldwise-output' && parentOf(path) !== below ? parentOf(path) : [],
  );
  const isOutput = withinAny(outputs);
  const files = all.filter(([path]) => !isOutput(path));
  const foldersWith = (names: readonly string[]): string[] =>
    files.filter(([path]) => names.includes(lastPart(path))).map(([path]) => parentOf(path));
  const charts = topmost(foldersWith(['Chart.yaml']));
  const chartFolders = new Set(charts);
  // At the root, only `templates/` is the chart's.
  const isTemplate = withinAny(charts.map((chart) => chart || 'templates'));

  const overlays = new Map<string, JsonMap>();
  for (const folder of foldersWith(KUSTOMIZATION_FILES)) {
    const read = async (): Promise<JsonMap> => readKustomization(kustomizationIn(root, folder) as TreeFile);
    const content = await read().catch(orElse({}));
    if (!appKindOf(content) && !isTemplate(`${folder}/`)) overlays.set(folder, content);
  }
  const includes = (folder: string): string[] =>
    ['resources', 'bases', 'components', 'transformers', 'generators']
      .flatMap((key) => listAt(overlays.get(folder), key))
      .flatMap((entry) => resolved(folder, textOf(entry)));
  const reach = (starts: readonly string[]): Set<string> => {
    const reached = new Set(starts);
    for (const path of reached) for (const next of includes(path)) reached.add(next);
    return reached;
  };

  const patchesOf = (folder: string): string[] =>
    ['patches', 'patchesStrategicMerge']
      .flatMap((key) => textsIn(listAt(overlays.get(folder), key)))
      .flatMap((text) => resolved(folder, text));
  const patches = new Set([...overlays.keys()].flatMap(patchesOf));
  const isBuiltFrom = (folder: string, file: string): boolean =>
    overlays.has(folder) && [...reach([folder])].some((one) => one === file || patchesOf(one).includes(file));

  const candidates = files.filter(
    ([path]) => /\.(?:ya?ml|json)$/.test(path) && (!isTemplate(path) || chartFolders.has(parentOf(path))),
  );
  const definitions = (
    await Promise.all(
      candidates.map(async ([path, file]) => (await definitionsIn(file)).map((object) => ({ path, object }))),
    )
  )
    .flat()
    // Flux reads no JSON file of a plain folder.
    .filter(({ path, object }) => isArgoDefinition(object) || !(isTemplate(path) || path.endsWith('.json')));
  const foldersOf = (object: JsonMap): readonly string[] => appKindOf(object)?.folders(object) ?? [];
  const selfApplied = definitions.flatMap(({ path, object }) =>
    foldersOf(object).filter(
      (folder) =>
        isBuiltFrom(folder, path) ||
        (!isArgoDefinition(object) && isWithin(path, folder) && appKindOf(object)?.bootstraps?.(object, path)),
    ),
  );
  const defining = new Set(definitions.map(({ path }) => path));
  const named = [...new Set(definitions.flatMap(({ object }) => foldersOf(object)))];
  const included = new Set([...overlays.keys()].flatMap(includes));
  const [isInNamed, isInOverlay] = [withinAny(named), withinAny(overlays.keys())];
  // An app's folder often holds the app's own definition, which a parent applies.
  const listedFromOutside = new Set(
    [...overlays.keys()].flatMap((overlay) =>
      [...includes(overlay), ...patchesOf(overlay)]
        .filter((path) => defining.has(path))
        .flatMap(pathsAbove)
        .filter((folder) => !isWithin(overlay, folder)),
    ),
  );
  const hasParent = (folder: string): boolean =>
    (!!folder && isInNamed(parentOf(folder))) || listedFromOutside.has(folder);
  // What lies in a named or an included folder, but is not used there, has been turned off.
  const isFree = (path: string): boolean => !isInNamed(path) && !included.has(path);
  const tops = [...overlays]
    .filter(([folder, { kind }]) => kind !== 'Component' && isFree(folder))
    .map(([folder]) => folder);

  const loose = definitions
    .flatMap(({ path, object }) => (isArgoDefinition(object) || patches.has(path) ? [] : path))
    .filter((path) => isFree(path) && !isInOverlay(path));
  // The root holds much else, so a definition there is an entry point on its own.
  const plain = topmost(loose.map((path) => parentOf(path) || path));
  const isInPlain = withinAny(plain);
  const rest = tops.filter((folder) => !isInPlain(folder));
  const definingBuilds = new Set(definitions.flatMap(({ path, object }) => (appKindOf(object)?.isChart ? [] : path)));
  const defines = (folder: string): boolean => [...reach([folder])].some((path) => definingBuilds.has(path));
  const clusters = rest.filter(defines);
  for (const chart of charts.filter(isFree))
    if (await definesApplications(filesBelow(root, chart, { links: false }))) clusters.push(chart);
  // Passed over, a file that a change has broken would look like the removal of its apps.
  for (const [path, file] of candidates) {
    const isUnread = !defining.has(path) && isFree(path) && !isInPlain(path);
    if (isUnread && (await isBrokenDefinition(file, patches.has(path)))) clusters.push(path);
  }
  // In an overlay of apps, a file that is not listed is a patch, or has been turned off.
  const aboveDefinitions = new Set([...defining].flatMap(pathsAbove));
  const ofApps = [...overlays.keys()].filter((folder) => aboveDefinitions.has(folder) && defines(folder));
  const isInAppOverlay = withinAny(ofApps);
  const ofArgo = definitions.filter(({ object }) => isArgoDefinition(object));
  const circularAmong = (some: readonly LooseDefinition[]): Set<LooseDefinition> => {
    const [byFile, byFolder] = [groupBy(some, ({ path }) => path), groupBy(some, ({ path }) => parentOf(path))];
    const definedBy = (folder: string): LooseDefinition[] =>
      overlays.has(folder)
        ? [...reach([folder])].flatMap((path) => byFile.get(path) ?? [])
        : (byFolder.get(folder) ?? []);
    return definingEachOther(some, ({ object }) => foldersOf(object).flatMap(definedBy));
  };
  const circular = circularAmong(ofArgo);
  const isUnlisted = ({ path, object }: LooseDefinition): boolean =>
    (isComplete(object) || !isInOverlay(path)) && !included.has(path) && !isInAppOverlay(path);
  const applications = ofArgo.filter((one) => isUnlisted(one) || circular.has(one));

  // An overlay that fits an app's path belongs to that app, even if no cluster sets the variables that lead to it.
  const globs = named.flatMap(globsOf);
  const isTurnedOff = (folder: string): boolean => globs.some((glob) => fitsPathGlob(glob, folder));
  const installable = [];
  for (const chart of charts.filter(isFree))
    if ((await readMap(fileAt(root, joinPath(chart, 'Chart.yaml'))).catch(orElse<JsonMap>({})))['type'] !== 'library')
      installable.push(chart);
  const bootstrapped = [...new Set(selfApplied)].filter((folder) => !hasParent(folder)).sort();
  // Beside a cluster, a folder such as `.archive` holds what has been put away.
  const isHidden = (path: string): boolean => /(?:^|\/)\.[^/]*\//.test(`${path.slice(below.length)}/`);
  const hasCluster = ![...bootstrapped, ...plain, ...clusters].every(isHidden);
  const isInUse = (path: string): boolean => !hasCluster || !isHidden(path);
  // Kustomizations that only define each other have no root. Rendering one of them reports the cycle.
  const [inCycle] = hasCluster ? [] : circularAmong(definitions.filter(({ object }) => !isArgoDefinition(object)));
  if (inCycle) clusters.push(inCycle.path);
  const clusterPaths = new Set(clusters);
  return {
    bootstrapped,
    clusters: [...plain, ...clusters].filter(isInUse).sort(),
    applications,
    others: [...new Set([...rest.filter((folder) => !isTurnedOff(folder)), ...installable])]
      .filter((folder) => !clusterPaths.has(folder) && isInUse(folder))
      .sort(),
  };
}

/** The definitions that lead back to themselves by way of others. Each has a parent, so none seems to be a root. */
function definingEachOther(
  definitions: readonly LooseDefinition[],
  childrenOf: (parent: LooseDefinition) => readonly LooseDefinition[],
): Set<LooseDefinition> {
  const children = new Map(definitions.map((one) => [one, childrenOf(one).filter((child) => child !== one)]));
  const returns = (start: LooseDefinition): boolean => {
    const reached = new Set(children.get(start));
    for (const one of reached) for (const child of children.get(one) ?? []) reached.add(child);
    return reached.has(start);
  };
  return new Set(definitions.filter(returns));
}

/** The glob for a path with Flux's variables, such as `apps/shop/${ENV}`. One that starts with a variable says too little. */
function globsOf(path: string): string[] {
  return path.indexOf('${') > 0 ? [path.replaceAll(/\$\{[^}]*\}/g, '*')] : [];
}

function namesAppKind(text: string): boolean {
  return APP_KINDS.some(({ kind }) => {
    const [name = '', ...group] = kind.split('.');
    return text.includes(`${group.join('.')}/v`) && text.includes(name);
  });
}

async function definitionsIn(file: TreeFile): Promise<JsonMap[]> {
  const read = async (): Promise<JsonMap[]> => {
    const text = await textOfFile(file);
    if (!namesAppKind(text)) return [];
    const objects = parseDocuments(text, file.name).flatMap(({ value }) =>
      stringAt(value, 'kind').endsWith('List') ? listAt(value, 'items') : [value],
    );
    return objects.filter(isMap).filter(appKindOf);
  };
  return read().catch(orElse([]));
}

async function isBrokenDefinition(file: TreeFile, isPatch: boolean): Promise<boolean> {
  const text = await textOfFile(file).catch(orElse(''));
  try {
    const documents = namesAppKind(text) || mayDefineApp(text) ? parseDocuments(text, file.name) : [];
    // A patch may have any kind, since its kustomization names the target.
    return !isPatch && documents.some(({ value }) => isMap(value) && meantDefinition(value));
  } catch (error) {
    return orElse(namesAppKind(text))(error);
  }
}

function resolved(folder: string, path: string): string[] {
  try {
    return [joinPath(folder, path)].filter((one) => one !== folder);
  } catch {
    return [];
  }
}

function topmost(folders: readonly string[]): string[] {
  const isInOne = withinAny(folders);
  return [...new Set(folders)].filter((folder) => !folder || !isInOne(parentOf(folder)));
}
