import * as v from 'valibot';
import { ownerLabels } from '../../../appliers/flux/switches.ts';
import { text, flag, texts, textMap, readShape, invalidSetting } from '../../../appliers/gitops/shape.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { withMetadata } from '../../../model/object/metadata.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, mapValues, stringAt } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { AppKind, ClusterObjects, Output } from '../app.ts';
import type { RenderContext } from '../host.ts';
import { buildOverlay } from '../tools/kustomize.ts';
import { type Folder, type TreeFile, folderOf, fromRoot, isWithin, joinPath, locate, madeFile } from '../tree.ts';
import { dataOf, isEncrypted } from './data.ts';
import { postBuild } from './post-build.ts';
import { FLUX_KUSTOMIZATION, openSource, pathOf, sourceRef } from './sources.ts';

export const COMMON_METADATA = v.nullish(v.object({ labels: textMap, annotations: textMap }), {});
const SPEC = v.object({
  path: text,
  targetNamespace: text,
  namePrefix: text,
  nameSuffix: text,
  components: texts,
  ignoreMissingComponents: flag,
  buildMetadata: texts,
  commonMetadata: COMMON_METADATA,
});

export const KUSTOMIZATION: AppKind = {
  kind: FLUX_KUSTOMIZATION,
  defaultNamespace: 'flux-system',
  folders: (definition) => {
    // The root of a source is more often that of another repository than of this one.
    const { kind, namespace, name } = sourceRef(at(definition, 'spec', 'sourceRef'), definition);
    const isUsual = namespace === 'flux-system' && name === 'flux-system';
    return kind === 'ExternalArtifact' ? [] : pathOf(definition).filter((path) => path || isUsual);
  },
  bootstraps: (definition, path) => KUSTOMIZATION.folders(definition).some((folder) => isWithin(path, folder)),
  async render(definition, context) {
    const { object } = definition;
    const { path } = readShape(SPEC, object['spec'], definition, ['spec']);
    if (!at(object, 'spec', 'sourceRef')) throw invalidSetting('spec', 'has no sourceRef', definition, 'Add one.');
    const { root } = await openSource(context, sourceRef(at(object, 'spec', 'sourceRef'), object));
    return buildAsFlux(context, root, fromRoot(path), definition, context.objects.find);
  },
};

/** A folder as kustomize-controller builds it for this Kustomization. */
export async function buildAsFlux(
  context: RenderContext,
  root: Folder,
  path: string,
  definition: Manifest,
  find: ClusterObjects['find'],
): Promise<Output> {
  const spec = readShape(SPEC, definition.object['spec'], definition, ['spec']);
  const components = spec.components.filter(
    (one) => !spec.ignoreMissingComponents || locate(root, joinPath(path, one)),
  );
  const stated = { namespace: spec.targetNamespace, namePrefix: spec.namePrefix, nameSuffix: spec.nameSuffix };
  const edit = (own: JsonMap): JsonMap => ({
    ...withPatches(own, mapAt(definition.object, 'spec')),
    ...mapValues(stated, (value) => value || undefined),
    components: [...listAt(own, 'components'), ...components],
    buildMetadata: spec.buildMetadata.length ? spec.buildMetadata : listAt(own, 'buildMetadata'),
  });
  const built = (await buildOverlay(context, root, path, { edit })).manifests.map((one) =>
    withoutSopsKeys(one, context),
  );
  const output = postBuild(built, definition, context, find);
  const { namespace, name } = identityOf(definition.object);
  const labels = ownerLabels(`${namespace}/${name}`);
  return { ...output, manifests: output.manifests.map((one) => withCommonMetadata(one, spec.commonMetadata, labels)) };
}

/** Objects after the patches and images at `field` of a definition, in a kustomize build of their own. */
export async function patchManifests(
  manifests: readonly Manifest[],
  added: JsonMap,
  field: string,
  context: RenderContext,
): Promise<Manifest[]> {
  if (!manifests.length) return [];
  const files = manifests.map(({ object, source }, index): [string, TreeFile] => {
    const yaml = formatYaml(object);
    const path = `${field}/${String(index).padStart(6, '0')}.yaml`;
    return [path, madeFile(source.file, context.host.hash(yaml), () => yaml)];
  });
  const edit = (own: JsonMap): JsonMap => withPatches(own, added);
  return [...(await buildOverlay(context, folderOf(files), field, { edit })).manifests];
}

/** A kustomization with the patches and images of a Kustomization or a post-renderer. Flux keeps the objects' order. */
function withPatches(own: JsonMap, added: JsonMap): JsonMap {
  const images = [...listAt(own, 'images')];
  for (const image of listAt(added, 'images').filter(isMap)) {
    const index = images.findIndex((one) => stringAt(one, 'name') === image['name']);
    images[index < 0 ? images.length : index] = image;
  }
  const inline = (one: Json): Json => {
    const [patch, target] = [at(one, 'patch') ?? '', at(one, 'target')];
    return { patch: typeof patch === 'string' ? patch : formatJson(patch), ...(target ? { target } : {}) };
  };
  const patches = [
    ...listAt(own, 'patches'),
    ...listAt(added, 'patchesStrategicMerge').map((patch) => inline({ patch })),
    ...[...listAt(added, 'patches'), ...listAt(added, 'patchesJson6902')].map(inline),
  ];
  return { sortOptions: { order: 'fifo' }, ...own, patches, images };
}

export function withCommonMetadata(
  manifest: Manifest,
  common: v.InferOutput<typeof COMMON_METADATA>,
  owner: JsonMap,
): Manifest {
  const labelled = withMetadata(manifest.object, 'labels', { ...common.labels, ...owner });
  return { ...manifest, object: withMetadata(labelled, 'annotations', common.annotations) };
}

/** Flux decrypts a generator's files before the build, which takes SOPS's own keys out of an env file. */
function withoutSopsKeys(manifest: Manifest, context: RenderContext): Manifest {
  const { object } = manifest;
  if (object['kind'] !== 'Secret' || object['sops'] || ![...dataOf(manifest).values()].some(isEncrypted))
    return manifest;
  const { name } = identityOf(object);
  if (/-[a-z\d]{10}$/.test(name)) {
    const message = `the Secret ${name} is generated from encrypted files, so Flux's hash in its name will differ`;
    context.caveat({ code: 'GENERATED_FROM_CIPHERTEXT', message });
  }
  const data = mapValues(mapAt(object, 'data'), (value, key) => (key.startsWith('sops_') ? undefined : value));
  return { ...manifest, object: { ...object, data } };
}
