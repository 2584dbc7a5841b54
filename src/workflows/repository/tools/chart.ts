// Puts a chart together with its dependencies, so that Helm has nothing to fetch and no link to follow.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, type JsonMap, at, isMap, listAt, stringAt } from '../../../model/object/value.ts';
import { highestIn, parseRange } from '../../../model/text/semver.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import type { RenderContext } from '../host.ts';
import { openRemote } from '../remotes.ts';
import { type Folder, type TreeFile, fileAt, filesBelow, joinPath, notInSource, textOfFile } from '../tree.ts';

/** By their paths in the chart. Each subchart is a folder under `charts/`, and never an archive. */
export type ChartFiles = ReadonlyMap<string, TreeFile>;

const MAX_DEPTH = 10;
const SUBCHART_ARCHIVE = /^(?:charts\/[^/]+\/)*charts\/[^/._][^/]*\.tgz$/;

export async function readMap(file: TreeFile | undefined): Promise<JsonMap> {
  const value = file && parseYaml(await textOfFile(file), file.name);
  return isMap(value) ? value : {};
}

/** A version as Helm reads it, though YAML may have made a number of it. */
export function versionIn(value: Json | undefined): string {
  const version = at(value, 'version');
  return typeof version === 'string' || typeof version === 'number' ? String(version) : '';
}

/** The chart in a folder or a `.tgz`. With `pulls` off, the dependencies from elsewhere are left out. */
export async function loadChart(
  context: RenderContext,
  root: Folder,
  path: string,
  { pulls = true, depth = 0 } = {},
): Promise<ChartFiles> {
  if (depth > MAX_DEPTH)
    throw new FieldwiseError(
      'HELM_FAILED',
      `the dependencies of ${path || 'a chart'} form a cycle, or nest too deeply`,
    );
  if (!fileAt(root, path) && !fileAt(root, joinPath(path, 'Chart.yaml')))
    throw notInSource(joinPath(path, 'Chart.yaml'));
  const found = filesBelow(root, path);
  for (const file of found.values()) context.use(file);
  const deeper = { pulls, depth: depth + 1 };
  const archive = found.get('');
  if (archive) {
    const content = await context.host.unpack(await archive.read(), archive.name);
    return loadChart(context, content, [...content.entries().keys()][0] ?? '', deeper);
  }

  const files = new Map([...found].filter(([name]) => !SUBCHART_ARCHIVE.test(name)));
  const mount = (folder: string, subchart: ChartFiles): void => {
    for (const [name, file] of subchart) files.set(`${folder}/${name}`, file);
  };
  for (const name of found.keys())
    if (SUBCHART_ARCHIVE.test(name))
      mount(name.replace(/\.tgz$/, ''), await loadChart(context, root, joinPath(path, name), deeper));

  const read = async (...names: string[]): Promise<Json[]> =>
    (await Promise.all(names.map((name) => readMap(files.get(name))))).flatMap((one) => listAt(one, 'dependencies'));
  const locked = await read('Chart.lock', 'requirements.lock');
  const present = await Promise.all(
    [...files].filter(([name]) => /^charts\/[^/]+\/Chart\.yaml$/.test(name)).map(([, file]) => readMap(file)),
  );
  const added = new Set<string>();
  for (const dependency of await read('Chart.yaml', 'requirements.yaml')) {
    const [name, url, range] = [
      stringAt(dependency, 'name'),
      stringAt(dependency, 'repository'),
      versionIn(dependency),
    ];
    const key = `${name} ${range}`;
    if (!url || added.has(key) || present.some((one) => one['name'] === name)) continue;
    added.add(key);
    const folder = `charts/${name.replace(/\W/g, '-')}-${added.size}`;
    if (url.startsWith('file://')) {
      mount(folder, await loadChart(context, root, joinPath(path, url.slice('file://'.length)), deeper));
    } else if (pulls) {
      const pins = locked.filter((one) => stringAt(one, 'name') === name).map(versionIn);
      const allowed = parseRange(range || '*');
      const version = (allowed && highestIn(allowed, pins)) ?? range;
      const remote = await openRemote(context, { type: 'chart', url: url.replace(/^alias:/, '@'), name, version });
      mount(folder, await loadChart(context, remote.root, '', deeper));
    }
  }
  return files;
}
