// From a repoURL and a revision to files.
import { type Json, type JsonMap, isList, isMap, listAt, stringAt, textOf } from '../../../model/object/value.ts';
import { highestIn, parseRange, parseVersion } from '../../../model/text/semver.ts';
import type { AppContext } from '../app.ts';
import { givenSource, openRemote, urlKey } from '../remotes.ts';
import { type Tree, lastPart, locate, parentOf } from '../tree.ts';
import { type Location, fixedPart, isArgoDefinition, sourcesOf } from './spec.ts';

const REF = /^\w[\w./+-]*$/;

/** The files of a Git repository or an OCI artifact, for the app that `definition` defines. */
export async function openRepository(
  context: AppContext,
  definition: JsonMap,
  url: string,
  revision: string,
): Promise<Tree> {
  const given = givenSource(context, url);
  if (given) return given;
  const ref = revision || 'HEAD';
  const range = parseVersion(ref) ? undefined : parseRange(ref);
  const choice = range && { semver: ref, mayBeName: REF.test(ref) };
  if (url.startsWith('oci://'))
    return withoutChartFolder(
      await openRemote(context, { type: 'artifact', url, ref: range ? 'latest' : ref, ...choice }),
      lastPart(url),
    );
  // A tag in the range comes before a branch called 1.x, and only the remote is sure to have the highest.
  if (isThisRepository(context, definition, url) && !(range && highestIn(range, await context.repository.tags()))) {
    const branch = ref.replace(/^refs\/heads\//, '');
    if (ref === 'HEAD' || (await context.repository.defaultBranches()).includes(branch)) return context.tree;
    // A local branch may be behind the one that Argo CD follows.
    for (const name of REF.test(ref) ? [`refs/remotes/origin/${branch}`, ref] : []) {
      const local = await context.repository.revision(name);
      if (local) return local;
    }
  }
  return openRemote(context, { type: 'git', url, ref: range ? 'HEAD' : ref, ...choice });
}

/** A packaged chart has its files in a folder of its name, which Argo CD takes for the root. */
function withoutChartFolder(artifact: Tree, name: string): Tree {
  const entries = artifact.root.entries();
  const inner = entries.size === 1 ? entries.get(name) : undefined;
  return inner?.type === 'folder' && inner.entries().has('Chart.yaml') ? { ...artifact, root: inner } : artifact;
}

/** The name of the packaged chart that a source stands for. Without `chart`, it may yet be another kind of artifact. */
export function chartName({ chart, repoURL, targetRevision, path }: Location): string {
  const mayBeChart = repoURL.startsWith('oci://') && /^v?\d+\.\d+\.\d+/.test(targetRevision) && !fixedPart(path);
  return chart || (mayBeChart ? lastPart(repoURL) : '');
}

export async function openChart(context: AppContext, definition: JsonMap, location: Location): Promise<Tree> {
  const [{ repoURL, targetRevision: version }, name] = [location, chartName(location)];
  // Argo CD takes a registry's address without a scheme. With `oci://`, the address ends in the chart's name.
  const isWhole = repoURL.startsWith('oci://') && lastPart(repoURL) === name;
  const url = isWhole ? parentOf(repoURL) : repoURL.includes('://') ? repoURL : `oci://${repoURL}`;
  try {
    return await openRemote(context, { type: 'chart', url, name, version });
  } catch (error) {
    if (location.chart) throw error;
    // Only the registry knows what the artifact is, and Helm pulls nothing but charts.
    return openRepository(context, definition, repoURL, version).catch(() => Promise.reject(error as Error));
  }
}

/**
 * A URL is this repository if it is one of the clone's remotes. A fork or a mirror has other remotes, and an export has
 * none. Then it is the URL, of the same name if there is one, under which most of the apps' paths exist here.
 */
function isThisRepository({ repository, roots, tree }: AppContext, definition: JsonMap, url: string): boolean {
  const key = urlKey(url);
  const remotes = repository.urls.map(urlKey);
  if (remotes.includes(key)) return true;
  const hosted = repository.urls.filter((one) => /^(?!file:)[^/]{2,}:/.test(one)).map(urlKey);
  if (hosted.length && !hosted.some((one) => lastPart(one) === lastPart(key))) return false;

  const found = new Map<string, number>();
  const definitions = new Set([definition, ...roots.map(({ object }) => object).filter(isArgoDefinition)]);
  for (const [address, path] of [...definitions].flatMap(pathsIn)) {
    const part = fixedPart(path);
    // Every repository has a root, so that counts only where nothing else does.
    const weight = part ? Number(exists(tree, part)) : 1e-6;
    found.set(urlKey(address), (found.get(urlKey(address)) ?? 0) + weight);
  }
  const score = found.get(key) ?? 0;
  return score > 0 && [...found].every(([other, count]) => count <= score && !remotes.includes(other));
}

function exists({ root }: Tree, path: string): boolean {
  try {
    return !!locate(root, path);
  } catch {
    // A link that leads out is here all the same, and the render refuses it.
    return true;
  }
}

/** Each path that a definition names, with its repository. */
export function pathsIn(definition: JsonMap): (readonly [url: string, path: string])[] {
  const sources = sourcesOf(definition);
  const valueFiles = sources.flatMap((source) => listAt(source, 'helm', 'valueFiles')).map(textOf);
  const inSources = sources.flatMap((source) => {
    const prefix = `$${stringAt(source, 'ref')}/`;
    const referred = valueFiles.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length));
    return [stringAt(source, 'path'), ...referred]
      .filter(Boolean)
      .map((path) => [stringAt(source, 'repoURL'), path] as const);
  });
  const inGenerators = (value: Json): (readonly [string, string])[] => {
    if (!isMap(value) && !isList(value)) return [];
    const items = [...listAt(value, 'git', 'directories'), ...listAt(value, 'git', 'files')];
    const paths = items.map((item) => [stringAt(value, 'git', 'repoURL'), stringAt(item, 'path')] as const);
    return [...paths, ...Object.values(value).flatMap(inGenerators)];
  };
  return [...inSources, ...inGenerators(listAt(definition, 'spec', 'generators'))];
}
