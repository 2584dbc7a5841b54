import * as v from 'valibot';
import { flag, text, textMap } from '../../../appliers/gitops/shape.ts';
import { type Json, type JsonMap, isList, isMap } from '../../../model/object/value.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';
import { fitsPathGlob, fitsWildcards } from '../glob.ts';
import { type Folder, type TreeFile, fileAt, fromRoot, isWithin, lastPart, parentOf, textOfFile } from '../tree.ts';
import { type Expansion, badGenerator, flatten, readGenerator, withValues } from './rows.ts';
import { openRepository } from './sources.ts';
import { type Row, normalize } from './templates.ts';

const PATTERNS = v.nullish(v.array(v.object({ path: text, exclude: flag })), []);
const GIT = v.object({
  repoURL: text,
  revision: text,
  directories: PATTERNS,
  files: PATTERNS,
  pathParamPrefix: text,
  values: textMap,
});

export async function gitRows(expansion: Expansion, stated: Json): Promise<Row[]> {
  const { context, set, isGo, budget } = expansion;
  const { repoURL, revision, directories, files, pathParamPrefix, values } = readGenerator(
    expansion,
    'git',
    GIT,
    stated,
  );
  if (!directories.length && !files.length) throw badGenerator(expansion, 'git', 'has neither directories nor files');
  const { root } = await openRepository(context, set.object, repoURL, revision);
  const select = (
    paths: readonly string[],
    patterns: typeof files,
    fits: (glob: string, path: string) => boolean,
  ): string[] => {
    // In a matrix this runs for each row, so only the paths below a pattern's fixed part cost anything.
    const fitting = (isExcluded: boolean): string[] =>
      patterns.flatMap(({ path: glob, exclude }) => {
        const start = glob.replace(/[*?[\\].*/s, '');
        return exclude === isExcluded ? paths.filter((path) => path.startsWith(start) && fits(glob, budget(path))) : [];
      });
    const excluded = new Set(fitting(true));
    return [...new Set(fitting(false))].filter((path) => !excluded.has(path)).sort();
  };
  const rowOf = (content: JsonMap, folder: string, filename?: string): Row => {
    const basename = lastPart(folder);
    const names = {
      basename,
      basenameNormalized: normalize(basename),
      ...(filename && { filename, filenameNormalized: normalize(filename) }),
    };
    const segments = folder.split('/');
    const path = { path: { path: folder, segments, ...names } };
    const key = pathParamPrefix ? `${pathParamPrefix}.path` : 'path';
    const flat = (): Row => ({
      ...flatten({ ...content, [key]: names }),
      [key]: folder,
      ...Object.fromEntries(segments.map((segment, index) => [`${key}[${index}]`, segment])),
    });
    const row = isGo ? { ...content, ...(pathParamPrefix ? { [pathParamPrefix]: path } : path) } : flat();
    return budget(withValues(expansion, row, values));
  };

  const listing = listingOf(root);
  if (directories.length) {
    // Go's `path.Match` has no `**`.
    const folders = select(listing.folders, directories, (glob, path) => fitsPathGlob(glob.replace(/\*+/g, '*'), path));
    if (root === context.tree.root) for (const folder of folders) context.use(folderAsInput(folder));
    return folders.map((folder) => rowOf({}, folder));
  }
  // These are git's pathspecs: `*` crosses slashes, and a folder stands for all that it holds.
  const pathspecs = files.map((one) => ({ ...one, path: fromRoot(one.path) }));
  const found = select(
    listing.files,
    pathspecs,
    (glob, path) => fitsWildcards(glob, path) || isWithin(path, glob),
  ).flatMap((path) => [fileAt(root, path) ?? []].flat().map((file) => ({ path, file })));
  for (const { file } of found) context.use(file);
  const rows: Row[] = [];
  for (const { path, file } of found) {
    const content = parseDocuments(await textOfFile(file), file.name)[0]?.value ?? {};
    for (const item of isList(content) ? content : [content]) {
      if (!isMap(item))
        throw badGenerator(expansion, 'git', `reads ${file.name}, which holds neither a map nor a list of maps`);
      rows.push(rowOf(budget(item), parentOf(path) || '.', lastPart(path)));
    }
  }
  return rows;
}

/** What the set depends on is that the folder exists, and none of its files. */
function folderAsInput(folder: string): TreeFile {
  return {
    type: 'file',
    id: 'folder',
    name: `${folder}/`,
    path: `${folder}/`,
    read: () => Promise.resolve(new Uint8Array()),
  };
}

interface Listing {
  /** Less the hidden ones. */
  readonly folders: string[];
  /** Links too. */
  readonly files: string[];
}

const listings = new WeakMap<Folder, Listing>();

function listingOf(root: Folder): Listing {
  const known = listings.get(root);
  if (known) return known;
  const listing: Listing = { folders: [], files: [] };
  const visit = (folder: Folder, prefix: string): void => {
    for (const [name, entry] of [...folder.entries()].sort(([left], [right]) => (left < right ? -1 : 1))) {
      const path = prefix + name;
      if (entry.type !== 'folder') listing.files.push(path);
      else {
        if (!/(?:^|\/)\./.test(path)) listing.folders.push(path);
        visit(entry, `${path}/`);
      }
    }
  };
  visit(root, '');
  listings.set(root, listing);
  return listing;
}
