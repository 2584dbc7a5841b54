import * as v from 'valibot';
import { text, flag, texts, readShape, invalidSetting } from '../../../appliers/gitops/shape.ts';
import { type Rendering, HOOK } from '../../../appliers/helm/rendering.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { annotationWords } from '../../../model/object/metadata.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { AppContext, AppKind } from '../app.ts';
import { givenSource, openRemote } from '../remotes.ts';
import { type ChartFiles, loadChart, readMap, versionIn } from '../tools/chart.ts';
import { renderChart } from '../tools/helm.ts';
import { type Folder, type Tree, fileAt, fromRoot, lastPart, notInSource, parentOf } from '../tree.ts';
import { COMMON_METADATA, patchManifests, withCommonMetadata } from './kustomization.ts';
import { type SourceRef, findSource, givenName, openSource, readSource, sourceRef, sourceUnknown } from './sources.ts';
import { mergeValues, releaseValues } from './values.ts';

const SPEC = v.object({
  releaseName: text,
  targetNamespace: text,
  commonMetadata: COMMON_METADATA,
  postRenderStrategy: text,
  upgrade: v.nullish(v.object({ crds: text, disableHooks: flag }), {}),
  install: v.nullish(v.object({ crds: text, skipCRDs: flag, disableHooks: flag, disableSchemaValidation: flag }), {}),
  test: v.nullish(v.object({ enable: flag }), {}),
});
const CHART = v.object({
  chart: v.string(),
  version: text,
  reconcileStrategy: text,
  valuesFile: text,
  valuesFiles: texts,
  ignoreMissingValuesFiles: flag,
});
const MAX_NAME = 53;

interface Chart {
  readonly chart: ChartFiles;
  readonly replaced: ReadonlyMap<string, string>;
}

export const HELM_RELEASE: AppKind = {
  kind: 'HelmRelease.helm.toolkit.fluxcd.io',
  defaultNamespace: 'default',
  isChart: true,
  folders: (definition) => {
    const spec = mapAt(definition, 'spec', 'chart', 'spec');
    const path = stringAt(spec, 'chart');
    return stringAt(spec, 'sourceRef', 'kind') === 'GitRepository' && !path.includes('..')
      ? [fromRoot(path)].filter(Boolean)
      : [];
  },
  async render(definition, context) {
    const spec = readShape(SPEC, definition.object['spec'], definition, ['spec']);
    const own = identityOf(definition.object);
    // Both are read whichever fails, so that a release that cannot be rendered still knows its inputs.
    const parts = [openChart(definition, context), (async () => releaseValues(definition, context))()] as const;
    await Promise.allSettled(parts);
    const [chart, { values, standIns, ciphertexts, secrets }] = [await parts[0], await parts[1]];
    if (!chart || context.defers) return undefined;
    const name = spec.releaseName || [spec.targetNamespace, own.name].filter(Boolean).join('-');
    const owner = { 'helm.toolkit.fluxcd.io/name': own.name, 'helm.toolkit.fluxcd.io/namespace': own.namespace };
    const postRender = async (rendering: Rendering): Promise<Rendering> => {
      const hooks = rendering.hooks.filter(({ object }) =>
        annotationWords(object, HOOK).every((event) => event.startsWith('test')) ? spec.test.enable : true,
      );
      const passed = spec.postRenderStrategy === 'nohooks' ? [] : hooks;
      let manifests = [...rendering.objects, ...passed];
      for (const renderer of listAt(definition.object, 'spec', 'postRenderers'))
        manifests = await patchManifests(manifests, mapAt(renderer, 'kustomize'), 'spec.postRenderers', context);
      manifests = manifests.map((one) => withCommonMetadata(markSecrets(one, secrets), spec.commonMetadata, owner));
      const isHook = ({ object }: Manifest): boolean => at(object, 'metadata', 'annotations', HOOK) !== undefined;
      const upgradesCrds = spec.upgrade.crds.startsWith('Create');
      const skipsCrds = (spec.install.skipCRDs || spec.install.crds === 'Skip') && !upgradesCrds;
      return {
        ...rendering,
        objects: manifests.filter((one) => !isHook(one)),
        hooks: passed === hooks ? manifests.filter(isHook) : hooks.map((one) => markSecrets(one, secrets)),
        crds: skipsCrds
          ? []
          : rendering.crds.map((one) => withCommonMetadata(one, { labels: {}, annotations: {} }, owner)),
      };
    };
    const output = await renderChart(context, {
      ...chart,
      name: name.length > MAX_NAME ? `${name.slice(0, 40)}-${context.host.hash(name).slice(0, 12)}` : name,
      namespace: spec.targetNamespace || own.namespace,
      values: [formatYaml(values)],
      flags: [
        ...(spec.install.disableSchemaValidation ? ['--skip-schema-validation'] : []),
        ...(spec.install.disableHooks && spec.upgrade.disableHooks ? ['--no-hooks'] : []),
      ],
      served: context.objects.served,
      postRender,
    });
    return { ...output, standIns, ciphertexts };
  },
};

/** A chart may put a Secret's value into any object, which reports must then mask. */
function markSecrets(manifest: Manifest, secrets: readonly string[]): Manifest {
  const json = secrets.length ? formatJson(manifest.object) : '';
  return secrets.some((secret) => json.includes(formatJson(secret).slice(1, -1)))
    ? { ...manifest, sensitive: true }
    : manifest;
}

/** Undefined for a chart from elsewhere while charts are deferred. */
async function openChart(definition: Manifest, context: AppContext): Promise<Chart | undefined> {
  const { object } = definition;
  const chartRef = at(object, 'spec', 'chartRef');
  if (!chartRef) {
    const template = at(object, 'spec', 'chart', 'spec');
    if (!template) throw invalidSetting('spec', 'has neither chart nor chartRef', definition, 'Add one of them.');
    return fromTemplate(template, definition, context);
  }
  const ref = sourceRef(chartRef, object);
  const source = findSource(context, ref);
  if (ref.kind === 'HelmChart') {
    if (!source) throw sourceUnknown(ref);
    return fromTemplate(mapAt(source.object, 'spec'), source, context);
  }
  if (ref.kind === 'OCIRepository' && context.defers) return undefined;
  const tree = (await pullChart(ref, source, context)) ?? (await openSource(context, ref));
  // An artifact may be the chart's folder, or hold it.
  const path = fileAt(tree.root, 'Chart.yaml') ? '' : ([...tree.root.entries().keys()][0] ?? '');
  const chart = await loadChart(context, tree.root, path, { pulls: !context.defers });
  const isDigest = ref.kind === 'OCIRepository' && tree.revision.startsWith('sha256:');
  return { chart, replaced: await withBuild(chart, isDigest ? shortRevision(tree) : '') };
}

/** Helm pulls an OCI chart by version or digest. Any other tag, or a filter on tags, takes Flux's own program. */
async function pullChart(ref: SourceRef, source: Manifest | undefined, context: AppContext): Promise<Tree | undefined> {
  if (ref.kind !== 'OCIRepository' || !source || givenSource(context, givenName(ref))) return undefined;
  const { url, insecure, ref: wanted } = readSource(source);
  if (!wanted.digest && wanted.semver && wanted.semverFilter) return undefined;
  const version =
    wanted.digest || wanted.semver || (/^v?\d+\.\d+\.\d+/.test(wanted.tag) ? wanted.tag.replace('_', '+') : '');
  return version
    ? openRemote(context, { type: 'chart', url: parentOf(url), name: lastPart(url), version, insecure })
    : undefined;
}

/** `stated` is the spec of a HelmChart, or a HelmRelease's template for one. */
async function fromTemplate(stated: Json, holder: Manifest, context: AppContext): Promise<Chart | undefined> {
  const spec = readShape(
    CHART,
    stated,
    holder,
    holder.object['kind'] === 'HelmChart' ? ['spec'] : ['spec', 'chart', 'spec'],
  );
  const ref = sourceRef(at(stated, 'sourceRef'), holder.object);
  const isPackaged = ref.kind === 'HelmRepository';
  let tree: Tree;
  if (isPackaged) {
    const source = findSource(context, ref);
    if (!source && !givenSource(context, givenName(ref))) throw sourceUnknown(ref);
    if (context.defers) return undefined;
    const { url, insecure } =
      source && !givenSource(context, givenName(ref)) ? readSource(source) : { url: givenName(ref), insecure: false };
    tree = await openRemote(context, { type: 'chart', url, name: spec.chart, version: spec.version, insecure });
  } else tree = await openSource(context, ref);

  const chart = await loadChart(context, tree.root, isPackaged ? '' : fromRoot(spec.chart), { pulls: !context.defers });
  const paths = [spec.valuesFile, ...spec.valuesFiles].filter(Boolean);
  // Flux adds the HelmChart's generation, which is 1 on a first install.
  const build = [
    !isPackaged && spec.reconcileStrategy === 'Revision' ? shortRevision(tree) : '',
    paths.length ? '1' : '',
  ];
  const replaced = await withBuild(chart, build.filter(Boolean).join('.'));
  if (paths.length)
    replaced.set('values.yaml', await mergeFiles(tree.root, paths, spec.ignoreMissingValuesFiles, holder, context));
  return { chart, replaced };
}

async function mergeFiles(
  root: Folder,
  paths: readonly string[],
  mayLack: boolean,
  holder: Manifest,
  context: AppContext,
): Promise<string> {
  let values: JsonMap = {};
  for (const path of paths) {
    const file = fileAt(root, fromRoot(path));
    if (!file && !mayLack) throw notInSource(path, holder.source.file);
    if (file) context.use(file);
    values = mergeValues(values, await readMap(file));
  }
  return formatYaml(values);
}

function shortRevision({ revision }: Tree): string {
  return revision.replace(/^\w+:/, '').slice(0, 12);
}

/** The `Chart.yaml` whose version has this build metadata, if there is any. */
async function withBuild(chart: ChartFiles, build: string): Promise<Map<string, string>> {
  if (!build) return new Map();
  const metadata = await readMap(chart.get('Chart.yaml'));
  const version = `${versionIn(metadata).replace(/\+.*/, '')}+${build}`;
  return new Map([['Chart.yaml', formatYaml({ ...metadata, version })]]);
}
