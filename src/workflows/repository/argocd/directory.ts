import type * as v from 'valibot';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { parseManifests } from '../../../model/yaml/manifests.ts';
import { alternativesOf, fitsWildcards } from '../glob.ts';
import type { RenderContext } from '../host.ts';
import { type JsonnetVariable, evaluateJsonnet } from '../tools/jsonnet.ts';
import { type Folder, type TreeFile, fileAt, fromRoot, joinPath, locate, textOfFile } from '../tree.ts';
import type { Expand, Source } from './environment.ts';
import type { DIRECTORY } from './spec.ts';

const SKIP_MARK = '+argocd:skip-file-rendering';

/** The objects in a folder's YAML, JSON and Jsonnet files. */
export async function readDirectory(
  context: RenderContext,
  { tree: { root }, path: folder }: Source,
  { recurse, include, exclude, jsonnet }: v.InferOutput<typeof DIRECTORY>,
  expand: Expand,
): Promise<Manifest[]> {
  const [included, excluded] = [alternativesOf(include || '*'), alternativesOf(exclude)];
  const fits = (globs: readonly string[], path: string): boolean => globs.some((glob) => fitsWildcards(glob, path));
  const expanded = (variables: readonly JsonnetVariable[]): JsonnetVariable[] =>
    variables.map((one) => ({ ...one, name: expand(one.name), value: expand(one.value) }));
  const options = {
    libraries: jsonnet.libs.map(fromRoot),
    externalVariables: expanded(jsonnet.extVars),
    topLevelArguments: expanded(jsonnet.tlas),
  };
  const files = pathsBelow(locate(root, folder)?.entry as Folder, recurse)
    .filter((path) => /\.(?:ya?ml|json|jsonnet)$/.test(path) && fits(included, path) && !fits(excluded, path))
    .map((path) => joinPath(folder, `./${path}`))
    .flatMap((path) => [fileAt(root, path) ?? []].flat().map((file) => ({ path, file })));
  for (const { file } of files) context.use(file);
  const read = async ({ path, file }: { path: string; file: TreeFile }): Promise<Manifest[]> => {
    const text = await textOfFile(file);
    if (text.includes(SKIP_MARK)) return [];
    return path.endsWith('.jsonnet') ? evaluateJsonnet(context, root, path, options) : objectsIn(text, file);
  };
  return (await Promise.all(files.map(read))).flat();
}

/** Files and links, in order. Argo CD enters no link to a folder. */
function pathsBelow(folder: Folder, recurse: boolean): string[] {
  return [...folder.entries()]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([name, entry]) => {
      if (entry.type !== 'folder') return [name];
      return recurse ? pathsBelow(entry, true).map((path) => `${name}/${path}`) : [];
    });
}

/** A file that is not meant to hold objects, such as a values file, is passed over. A broken one is an error. */
function objectsIn(text: string, file: TreeFile): Manifest[] {
  const isJson = file.name.endsWith('.json');
  const isMeant = ['apiVersion:', 'kind:', 'metadata:'].every((word) => text.includes(word));
  let manifests: Manifest[];
  try {
    manifests = parseManifests(text, file.name);
  } catch (error) {
    if (isMeant || isJson || !(error instanceof FieldwiseError)) throw error;
    return [];
  }
  const stray = manifests.find(({ object }) => !identityOf(object).kind);
  if (!stray) return manifests;
  if (stray === manifests[0] && !isMeant) return [];
  throw new FieldwiseError('NOT_AN_OBJECT', 'this document has no kind, so Argo CD cannot read the file', {
    source: stray.source,
    hint: `Correct it, or leave the file out with directory.exclude or the comment # ${SKIP_MARK}`,
  });
}
