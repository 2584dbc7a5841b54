// Argo CD runs `kustomize edit` on the folder's kustomization, and then builds it.
import type * as v from 'valibot';
import { invalidSetting } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import {
  type Json,
  type JsonMap,
  at,
  listAt,
  mapAt,
  mapValues,
  stringAt,
  textOf,
} from '../../../model/object/value.ts';
import { compareText } from '../../../model/text/text-order.ts';
import type { Output } from '../app.ts';
import type { RenderContext } from '../host.ts';
import { kustomizationIn } from '../tools/kustomize-inputs.ts';
import { buildOverlay } from '../tools/kustomize.ts';
import { joinPath, locate, notInSource } from '../tree.ts';
import type { Expand, Source } from './environment.ts';
import { isConfig } from './installation.ts';
import type { KUSTOMIZE } from './spec.ts';

type Settings = v.InferOutput<typeof KUSTOMIZE>;

/** Of `kustomize.buildOptions`, only the load restrictor and `--enable-helm` are read. No word of it is passed on. */
export async function buildKustomize(
  context: RenderContext,
  source: Source,
  settings: Settings,
  expand: Expand,
): Promise<Output> {
  const { application, config, tree, path } = source;
  if (!kustomizationIn(tree.root, path))
    throw notInSource(joinPath(path, 'kustomization.yaml'), application.source.file);
  const edit = (own: JsonMap): JsonMap => edited(own, source, settings, expand);
  const build = (ownFolderOnly: boolean): Promise<Output> =>
    buildOverlay(context, tree.root, path, { edit, ownFolderOnly, enablesHelm: true, served: source.served });
  const assume = (what: string, option: string): void => {
    const message = `a kustomization ${what}; Argo CD allows that only with ${option} in argocd-cm, which the repository does not have`;
    context.caveat({ code: 'BUILD_OPTIONS_ASSUMED', message });
  };
  if (!config) {
    const output = await build(true).catch(async (error: unknown) => {
      if (!(error instanceof FieldwiseError) || error.code !== 'KUSTOMIZE_FAILED') throw error;
      const unrestricted = await build(false);
      assume('reads a file outside its folder', '--load-restrictor LoadRestrictionsNone');
      return unrestricted;
    });
    if (output.hasChart) assume('has helmCharts', '--enable-helm');
    return output;
  }

  const options = Object.entries(mapAt(config.object, 'data'))
    .flatMap(([key, value]) => (key.startsWith('kustomize.buildOptions') ? textOf(value) : []))
    .join(' ');
  const output = await build(!/load[-_]restrictor[= ]+(?:LoadRestrictionsNone|none)/.test(options));
  // If the app that renders argocd-cm failed for it, the next round would lack argocd-cm, and render the app again.
  if (!output.hasChart || /--enable-helm(?!=false)/.test(options) || output.manifests.some(isConfig)) return output;
  throw new FieldwiseError('KUSTOMIZE_FAILED', `${path || '.'} has helmCharts, which argocd-cm does not enable`, {
    source: config.source,
    hint: 'Add --enable-helm to its kustomize.buildOptions.',
  });
}

function edited(own: JsonMap, { application, tree, path }: Source, settings: Settings, expand: Expand): JsonMap {
  const { namePrefix, nameSuffix, namespace } = settings;
  const add = (key: 'commonLabels' | 'commonAnnotations', old: JsonMap, added: JsonMap): JsonMap => {
    const force = key === 'commonLabels' ? 'forceCommonLabels' : 'forceCommonAnnotations';
    const clash = Object.keys(added).find((name) => Object.hasOwn(old, name));
    if (!clash || settings[force]) return { ...old, ...added };
    throw invalidSetting(
      `spec.source.kustomize.${key}`,
      `sets ${clash}, which the kustomization sets too`,
      application,
      `Argo CD fails on that. Remove one, or set ${force}.`,
    );
  };
  const expanded = (map: JsonMap): JsonMap => mapValues(map, (value) => expand(textOf(value)));
  const labels = expanded(settings.commonLabels);
  const annotations = settings.commonAnnotationsEnvsubst
    ? expanded(settings.commonAnnotations)
    : settings.commonAnnotations;
  const replicas = settings.replicas.map(({ name, count }) => {
    if (/^\d+$/.test(String(count))) return { name, count: Number(count) };
    throw invalidSetting('spec.source.kustomize.replicas', 'has a count that is no number', application);
  });
  const components = settings.components.filter(
    (one) => !settings.ignoreMissingComponents || locate(tree.root, joinPath(path, one)),
  );
  const apart = { pairs: labels, includeTemplates: settings.labelIncludeTemplates };
  const changes: JsonMap = {
    namePrefix,
    nameSuffix,
    namespace,
    images: settings.images.length && withImages(listAt(own, 'images'), settings.images.map(expand)),
    replicas: replicas.length && byName([...listAt(own, 'replicas'), ...replicas]),
    commonAnnotations:
      Object.keys(annotations).length && add('commonAnnotations', mapAt(own, 'commonAnnotations'), annotations),
    ...(settings.labelWithoutSelector
      ? { labels: Object.keys(labels).length && [...listAt(own, 'labels'), apart] }
      : { commonLabels: Object.keys(labels).length && add('commonLabels', mapAt(own, 'commonLabels'), labels) }),
    patches: settings.patches.length && [...listAt(own, 'patches'), ...settings.patches],
    components: components.length && [...new Set([...listAt(own, 'components'), ...components])],
  };
  return { ...own, ...mapValues(changes, (value) => value || undefined) };
}

/** Sorted, and with only the last entry of each name. */
function byName(entries: readonly Json[]): Json[] {
  const named = new Map(entries.map((entry) => [stringAt(entry, 'name'), entry]));
  return [...named].sort(([left], [right]) => compareText(left, right)).map(([, entry]) => entry);
}

/** Each is `[OLD=]NAME[:TAG][@DIGEST]`, and replaces the whole entry for its image. A `*` keeps that part of it. */
function withImages(own: readonly Json[], images: readonly string[]): Json[] {
  const added = images.map((image) => {
    const [, old, reference = '', digest = ''] = /^(?:([^=]*)=)?([^@]*)(?:@(.*))?$/s.exec(image) ?? [];
    const colon = reference.lastIndexOf(':');
    const hasTag = colon > reference.lastIndexOf('/');
    const [stated, newTag] = hasTag ? [reference.slice(0, colon), reference.slice(colon + 1)] : [reference, ''];
    const name = old ?? stated;
    const earlier = own.find((one) => stringAt(one, 'name') === name);
    const parts = { name, newName: old === undefined ? '' : stated, newTag, digest };
    return mapValues(parts, (value, key) => (value === '*' ? at(earlier, key) : value || undefined));
  });
  return byName([...own, ...added]);
}
