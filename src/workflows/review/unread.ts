// The changed files that no render has read. An app that failed, or that was rendered only in part, may lead to them.
import { type Notice, orElse } from '../../model/errors/errors.ts';
import { type JsonMap, at, isMap, textsIn } from '../../model/object/value.ts';
import { firstOf } from '../../model/text/words.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { type App, filesRead } from '../repository/app.ts';
import { definesApplications } from '../repository/argocd/helm.ts';
import { pathsIn } from '../repository/argocd/sources.ts';
import { fixedPart, isArgoDefinition } from '../repository/argocd/spec.ts';
import { RESOURCE_SET, resourceSetPaths } from '../repository/flux/resource-set.ts';
import { appKindOf } from '../repository/kinds.ts';
import { resourcesBelow } from '../repository/tools/kustomize.ts';
import {
  type Folder,
  fileAt,
  filesBelow,
  isWithin,
  joinPath,
  lastPart,
  locate,
  parentOf,
  textOfFile,
} from '../repository/tree.ts';
import { KUSTOMIZATION_FILES } from '../sources.ts';
import type { Revisions } from './revisions.ts';

/** The files that name other files by relative paths. */
const INDEX_FILES = [...KUSTOMIZATION_FILES, 'Chart.yaml'];

export interface Unread {
  /** The changed files that an app which failed may read, itself or through the apps that it defines. */
  readonly behindFailure: (app: App) => Promise<string[]>;
  /** The changed files that no app reads, and that may belong to what a rendered app generates out of sight. */
  readonly behindGap: (app: App) => Promise<{ files: string[]; errors: Notice[] }>;
  /** Names the changed manifests that no app reads, apart from `explained`. */
  readonly caveats: (explained: ReadonlySet<string>) => Promise<Notice[]>;
}

/** With `isPartial`, the apps are those of only some clusters, so most files are not theirs to read. */
export function findUnread(apps: readonly App[], { base, head, changed }: Revisions, isPartial: boolean): Unread {
  const read = filesRead(apps);
  const unread = [...changed].filter((path) => !path.endsWith('.md') && !read.has(path));
  const links = new Map<string, Promise<string[]>>();
  const among = async (files: readonly string[], starts: readonly string[]): Promise<string[]> => {
    const reached = new Set(files.length ? starts : []);
    for (const path of reached) {
      // A file that cannot be read or parsed leads nowhere.
      if (!links.has(path)) links.set(path, linksOf(head.root, path).catch(orElse([])));
      for (const next of (await links.get(path)) ?? []) reached.add(next);
    }
    // A changed path above a named one is a submodule or a link.
    return files.filter((file) => [...reached].some((path) => isWithin(file, path) || isWithin(path, file)));
  };

  async function holdsObjects(path: string): Promise<string[]> {
    const file = /\.(?:ya?ml|json)$/.test(path) && (fileAt(head.root, path) ?? fileAt(base.root, path));
    const text = file ? await textOfFile(file) : '';
    const isManifest = ['apiVersion', 'kind', 'metadata'].every((word) => text.includes(word));
    return isManifest || INDEX_FILES.includes(lastPart(path)) ? [path] : [];
  }

  return {
    behindFailure: (app) => among([...changed], app.definition ? pathsNamedBy(app.definition.object) : foldersOf(app)),
    async behindGap({ caveats, definition }) {
      const gaps = caveats.filter(({ code }) => code === 'CLUSTERS_UNKNOWN');
      const starts = gaps.length && definition ? pathsNamedBy(definition.object) : [];
      const files = await among(unread, starts);
      const tell = ({ code, message }: Notice): Notice => ({
        code,
        message: `${message}, so the change to ${firstOf(files, 3)} is not reviewed`,
      });
      return { files, errors: files.length ? gaps.map(tell) : [] };
    },
    async caveats(explained) {
      const near = new Set([...read].map(parentOf));
      const folders = apps.flatMap(foldersOf).filter(Boolean);
      const candidates = unread
        .filter((path) => !explained.has(path))
        .filter((path) => !isPartial || near.has(parentOf(path)) || folders.some((one) => isWithin(path, one)));
      const files = (await Promise.all(candidates.map((path) => holdsObjects(path).catch(orElse([]))))).flat().sort();
      const why = isPartial ? 'it is for another cluster, nothing' : 'no kustomization or app';
      const message = `no app reads the changed ${firstOf(files, 5)}: ${why} names the path, or its app follows another revision`;
      return files.length ? [{ code: 'FILES_NOT_READ', message }] : [];
    },
  };
}

/** The folders that an app names outright. */
export function foldersOf({ definition, name }: App): readonly string[] {
  if (!definition) return [name === '.' ? '' : name];
  return appKindOf(definition.object)?.folders(definition.object) ?? [];
}

/** The paths that an object may take from this repository, each up to its first wildcard, variable or template. */
function pathsNamedBy(object: JsonMap): string[] {
  const templated =
    appKindOf(object) === RESOURCE_SET
      ? resourceSetPaths(object)
      : isArgoDefinition(object)
        ? [...pathsIn(object).map(([, path]) => path), ...textsIn(at(object, 'spec', 'generators'))]
        : [];
  return [...(appKindOf(object)?.folders(object) ?? []), ...templated].map(fixedPart).filter(Boolean);
}

/** The paths that a folder or a file may lead to, by the files alone. */
async function linksOf(root: Folder, path: string): Promise<string[]> {
  const entry = locate(root, path)?.entry;
  if (entry?.type === 'folder') {
    const indexes = INDEX_FILES.map((name) => joinPath(path, name)).filter((one) => fileAt(root, one));
    return indexes.length ? indexes : resourcesBelow(root, path);
  }
  const isIndex = INDEX_FILES.includes(lastPart(path));
  if (!entry || (!isIndex && !/\.ya?ml$/.test(path))) return [];
  const objects = parseDocuments(await textOfFile(entry), entry.name).map(({ value }) => value);
  // Any text of an index file may be a path, as in `key=path` and `file://path`.
  const relative = (isIndex ? textsIn(objects) : [])
    .map((text) => fixedPart(`${parentOf(path)}/${text.replace(/^[^=]*=|^file:\/\//, '')}`))
    .filter((one) => !isWithin(path, one));
  const templated = lastPart(path) === 'Chart.yaml' ? await pathsInChart(root, parentOf(path)) : [];
  return [...relative, ...templated, ...objects.filter(isMap).flatMap(pathsNamedBy)];
}

/** The paths that a chart's Applications may name. Its templates do not parse, so any word of it may be one. */
async function pathsInChart(root: Folder, folder: string): Promise<string[]> {
  const files = filesBelow(root, folder, { links: false });
  if (!(await definesApplications(files))) return [];
  const texts = await Promise.all([...files].flatMap(([path, file]) => (path.endsWith('.md') ? [] : textOfFile(file))));
  const words = new Set(texts.flatMap((text) => text.match(/[\w./-]+/g) ?? []));
  return [...words].map(fixedPart).filter((path) => path && root.entries().has(path.split('/')[0] ?? ''));
}
