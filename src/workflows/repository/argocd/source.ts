// One source of an Application, rendered as Argo CD's repo server renders it.
import type * as v from 'valibot';
import { invalidSetting, readShape } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { applyMergePatch } from '../../../model/merge/merge-patch.ts';
import { type Json, type JsonMap, isList, isMap, mapAt, mapValues } from '../../../model/object/value.ts';
import type { Output } from '../app.ts';
import type { RenderContext } from '../host.ts';
import { readMap } from '../tools/chart.ts';
import { kustomizationIn } from '../tools/kustomize-inputs.ts';
import { fileAt, filesBelow, joinPath, locate, notInSource } from '../tree.ts';
import { readDirectory } from './directory.ts';
import { type Source, expander, instanceName } from './environment.ts';
import { renderHelm } from './helm.ts';
import { buildKustomize } from './kustomize.ts';
import { DIRECTORY, HELM, KUSTOMIZE } from './spec.ts';

const TOOLS = ['helm', 'kustomize', 'directory', 'plugin'] as const;

/** Undefined if it is deferred. */
export async function renderSource(context: RenderContext, source: Source): Promise<Output | undefined> {
  const { application, tree, path } = source;
  if (locate(tree.root, path)?.entry.type !== 'folder')
    throw notInSource(`the folder ${path}`, application.source.file);
  const stated = await withOverrides(context, source);
  const [named, second] = TOOLS.filter((tool) => isMap(stated[tool]));
  if (second) throw invalidSetting('spec.source', `has both ${named} and ${second}`, application, 'Keep one of them.');
  const tool =
    named ??
    (kustomizationIn(tree.root, path)
      ? 'kustomize'
      : fileAt(tree.root, joinPath(path, 'Chart.yaml'))
        ? 'helm'
        : 'directory');
  const read = <S extends v.GenericSchema>(schema: S): v.InferOutput<S> =>
    readShape(schema, stated[tool] ?? {}, application, ['spec', 'source', tool]);
  const expand = expander(source);
  switch (tool) {
    case 'helm':
      return renderHelm(context, source, read(HELM), expand);
    case 'kustomize':
      return buildKustomize(context, source, read(KUSTOMIZE), expand);
    case 'directory':
      return { manifests: await readDirectory(context, source, read(DIRECTORY), expand) };
    case 'plugin':
      useFolder(context, source);
      throw new FieldwiseError(
        'PLUGIN_NOT_RUN',
        'the Application is rendered by a plugin; no plugin or command of a repository is run',
        {
          source: application.source,
          hint: 'If you trust it, give the output of argocd app manifests to fieldwise plan -f -.',
        },
      );
  }
}

/** A change to any of these files may reach the app. */
function useFolder(context: RenderContext, { tree, path }: Source): void {
  for (const file of filesBelow(tree.root, path, { links: false }).values()) context.use(file);
}

/** The source after the `.argocd-source` files of its folder. Argo CD first drops a tool's block that sets nothing. */
async function withOverrides(context: RenderContext, source: Source): Promise<JsonMap> {
  const { stated, tree, path } = source;
  let merged: Json = mapValues(stated, (value, key) => (key !== 'plugin' && setsNothing(value) ? undefined : value));
  for (const name of ['.argocd-source.yaml', `.argocd-source-${instanceName(source)}.yaml`]) {
    const file = fileAt(tree.root, joinPath(path, name));
    if (!file) continue;
    context.use(file);
    merged = applyMergePatch(merged, await readMap(file));
  }
  return mapAt(merged);
}

function setsNothing(value: Json): boolean {
  return isMap(value) ? Object.values(value).every(setsNothing) : isList(value) ? !value.length : !value;
}
