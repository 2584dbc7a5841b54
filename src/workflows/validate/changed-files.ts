// What to validate when a commit changes these files: the manifests among them, and the overlays and charts that use them.
import { type Notice, orElse } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { groupOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, at, isList, isMap, listAt, stringAt, textsIn } from '../../model/object/value.ts';
import { loadBundle } from '../../model/schema/bundle.ts';
import { count, firstOf } from '../../model/text/words.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import type { Files, Host } from '../host.ts';
import { entryKind } from '../repository/entries.ts';
import { readMap } from '../repository/tools/chart.ts';
import { type Folder, fileAt, filesBelow, joinPath, lastPart, parentOf, relativePath } from '../repository/tree.ts';
import { KUSTOMIZATION_FILES } from '../sources.ts';

interface Changed {
  readonly sources: readonly string[];
  readonly caveats: readonly Notice[];
}

export async function sourcesOfChangedFiles(
  paths: readonly string[],
  files: Files,
  withRepository: NonNullable<Host['withRepository']>,
): Promise<Changed> {
  const changed = paths.filter((path) => files.typeOf(path) === 'file' && path !== '-');
  const users = await withRepository([], {}, async ({ repository }) => {
    const { root } = await repository.workingTree();
    const [overlays, here] = [await overlaysByInput(root), repository.pathOf('.')];
    const found = new Map<string, readonly string[] | undefined>();
    for (const file of changed) {
      const path = orNone(() => repository.pathOf(file));
      const folders =
        path === undefined ? undefined : (outermostOverlays(path, overlays) ?? (await chartOf(root, path)));
      found.set(
        file,
        folders?.map((folder) => relativePath(here, folder).replace(/^\.\//, '')),
      );
    }
    return found;
  });
  const [sources, skipped] = [new Set<string>(), [] as string[]];
  for (const path of paths) {
    const isWhole = async (): Promise<boolean> => !users.has(path) || holdsManifest(await files.read(path), path);
    const used = users.get(path) ?? ((await isWhole()) ? [path] : []);
    if (!used.length) skipped.push(path);
    for (const source of used) sources.add(source);
  }
  const message = `passed over ${count(skipped.length, 'file')} with no whole manifest: ${firstOf(skipped, 3)}`;
  return { sources: [...sources], caveats: skipped.length ? [{ code: 'FILES_SKIPPED', message }] : [] };
}

function orNone<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    return orElse(undefined)(error);
  }
}

/** A file that cannot be parsed says nothing here, and fails when it is rendered. */
const contentOf = (root: Folder, path: string): Promise<JsonMap> => readMap(fileAt(root, path)).catch(orElse({}));

/** A kustomization's use of a file, or of another kustomization's folder. */
interface Use {
  readonly input: string;
  readonly folder: string;
  /** A kustomize component has no output of its own. */
  readonly isComponent: boolean;
}

const INCLUDING_KEYS = ['resources', 'bases', 'components', 'transformers', 'generators'];

async function overlaysByInput(root: Folder): Promise<ReadonlyMap<string, readonly Use[]>> {
  const uses: Use[] = [];
  for (const path of filesBelow(root, '', { links: false }).keys()) {
    const folder = parentOf(path);
    if (!KUSTOMIZATION_FILES.includes(lastPart(path)) || (await entryKind(root, folder)) !== 'Overlay') continue;
    const content = await contentOf(root, path);
    const resolve = (text: string): string[] => [orNone(() => joinPath(folder, text)) ?? []].flat();
    // A generator's file is written as `KEY=PATH`.
    const named = textsIn(content)
      .flatMap((text) => resolve(text.slice(text.indexOf('=') + 1)))
      .filter((one) => orNone(() => fileAt(root, one)));
    const included = INCLUDING_KEYS.flatMap((key) => textsIn(listAt(content, key))).flatMap(resolve);
    const isComponent = content['kind'] === 'Component';
    for (const input of [path, ...named, ...included]) uses.push({ input, folder, isComponent });
  }
  return groupBy(uses, ({ input }) => input);
}

/**
 * The overlays that use a file and that no other overlay includes, since a base may be valid only with their patches, or
 * only without. Undefined if no kustomization names the file.
 */
function outermostOverlays(file: string, overlays: ReadonlyMap<string, readonly Use[]>): string[] | undefined {
  if (!overlays.has(file)) return undefined;
  const usersOf = (input: string): string[] => {
    const reached = new Map(overlays.get(input)?.map((use) => [use.folder, use]));
    for (const folder of reached.keys()) for (const use of overlays.get(folder) ?? []) reached.set(use.folder, use);
    return [...reached.values()].flatMap(({ folder, isComponent }) => (isComponent ? [] : folder));
  };
  const users = usersOf(file);
  const outermost = users.filter((folder) => !usersOf(folder).length);
  // Overlays that include each other have no outermost one, and rendering them reports the cycle.
  return outermost.length ? outermost : users;
}

/** The chart that a file is part of, or its parent if it is a subchart. A library chart has no objects of its own. */
async function chartOf(root: Folder, file: string): Promise<string[] | undefined> {
  const isChart = (folder: string): boolean => !!fileAt(root, joinPath(folder, 'Chart.yaml'));
  let chart = parentOf(file);
  while (chart && !isChart(chart)) chart = parentOf(chart);
  if (!isChart(chart)) return undefined;
  while (lastPart(parentOf(chart)) === 'charts' && isChart(parentOf(parentOf(chart))))
    chart = parentOf(parentOf(chart));
  return (await contentOf(root, joinPath(chart, 'Chart.yaml')))['type'] === 'library' ? [] : [chart];
}

/** A file that cannot be parsed counts if it starts a manifest, so that its error is reported. */
async function holdsManifest(text: string, file: string): Promise<boolean> {
  if (!/\b(?:apiVersion|kind)\b/.test(text)) return false;
  const documents = orNone(() => parseDocuments(text, file));
  if (!documents) return ['apiVersion', 'kind'].every((key) => new RegExp(`^[-{\\s]*"?${key}"? *:`, 'm').test(text));
  const { resources } = await loadBundle();
  const kinds = new Set(resources.map(({ kind }) => kind));
  const groups = new Set(resources.map(({ apiVersion }) => groupOf(apiVersion)));
  // The settings of kind, kubeadm, the kubelet and Skaffold have a kind too. They lack metadata, or a CRD's domain.
  const isManifest = (value: Json): boolean => {
    const [apiVersion, kind] = [stringAt(value, 'apiVersion'), stringAt(value, 'kind')];
    if (kind.endsWith('List') && isList(at(value, 'items'))) return true;
    if (!isMap(at(value, 'metadata'))) return !!apiVersion && kinds.has(kind);
    const group = groupOf(apiVersion);
    return kinds.has(kind) || (!!apiVersion && /^\w*$/.test(kind) && (groups.has(group) || group.includes('.')));
  };
  return documents.some(({ value }) => (isList(value) ? value : [value]).some(isManifest));
}
