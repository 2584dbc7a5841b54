// Argo CD runs `helm template`, and applies what that prints. There is no release.
import type * as v from 'valibot';
import { invalidSetting, readShape } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { listAt, stringAt } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { Output } from '../app.ts';
import { alternativesOf, fitsPathGlob } from '../glob.ts';
import type { RenderContext } from '../host.ts';
import { openRemote, printableUrl } from '../remotes.ts';
import { answers } from '../tools/capabilities.ts';
import { type ChartFiles, loadChart, readMap } from '../tools/chart.ts';
import { renderChart } from '../tools/helm.ts';
import {
  type Folder,
  type TreeFile,
  fileAt,
  filesBelow,
  fromRoot,
  joinPath,
  notInSource,
  textOfFile,
} from '../tree.ts';
import { type Expand, type Source, expander } from './environment.ts';
import { HELM, fixedPart, mentionsDefinition } from './spec.ts';

type Settings = v.InferOutput<typeof HELM>;
const GLOB = /[*?[]/;

/** Whether templates hold Applications or ApplicationSets. Such a chart is never deferred. */
export async function definesApplications(files: Iterable<readonly [string, TreeFile]>): Promise<boolean> {
  for (const [path, file] of files) {
    if (!/(?:^|\/)templates\//.test(path)) continue;
    if (mentionsDefinition(await textOfFile(file))) return true;
  }
  return false;
}

export async function renderHelm(
  context: RenderContext,
  source: Source,
  settings: Settings,
  expand: Expand,
): Promise<Output | undefined> {
  const { application, tree, path } = source;
  const local = await loadChart(context, tree.root, path, { pulls: false });
  const values = await valueFiles(context, source, settings, expand);
  const inline = settings.valuesObject ? formatYaml(settings.valuesObject) : settings.values;
  const fileValues = new Map<string, string>();
  for (const { name, path: stated } of settings.fileParameters) {
    // Helm would read what follows an `=` as the path of a file.
    if (/[=,]/.test(name))
      throw invalidSetting(
        'spec.source.helm.fileParameters',
        'has a name with = or a comma',
        application,
        'Correct it.',
      );
    const [root, found] = await resolve(context, source, stated, expand);
    const file = fileAt(root, found);
    if (!file) throw notInSource(found, application.source.file);
    context.use(file);
    fileValues.set(name, new TextDecoder().decode(await file.read()));
  }
  if (source.defers && (await needsOthers(local)) && !(await definesApplications(local))) return undefined;

  const parameters = new Map(
    settings.parameters.map(({ name, value, forceString }) => [
      `--set${forceString ? '-string' : ''}=${name}`,
      expand(value),
    ]),
  );
  const flags = [
    ...[...parameters].map(
      ([flag, value]) => `${flag}=${/^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,')}`,
    ),
    ...(settings.kubeVersion ? [`--kube-version=${settings.kubeVersion}`] : []),
    ...settings.apiVersions.map((api) => `--api-versions=${api}`),
    ...(settings.skipCrds ? ['--include-crds=false'] : []),
    ...(settings.skipTests ? ['--skip-tests'] : []),
    ...(settings.skipSchemaValidation ? ['--skip-schema-validation'] : []),
  ];
  const name = settings.releaseName || identityOf(application.object).name;
  const namespace = settings.namespace || stringAt(application.object, 'spec', 'destination', 'namespace') || 'default';
  if ([name, namespace, ...flags, ...fileValues.keys()].some((word) => word.includes('\0')))
    throw invalidSetting('spec.source.helm', 'has a NUL character', application);
  const { manifests, varying } = await renderChart(context, {
    chart: await loadChart(context, tree.root, path),
    name,
    namespace,
    values: inline ? [...values, inline] : values,
    fileValues,
    flags,
    served: settings.apiVersions.length
      ? (question) => settings.apiVersions.filter((api) => answers(api, question))
      : source.served,
  });
  return { manifests, varying, hasChart: true };
}

async function needsOthers(chart: ChartFiles): Promise<boolean> {
  const dependencies = listAt(await readMap(chart.get('Chart.yaml')), 'dependencies');
  const needed = dependencies
    .filter((one) => /^(?!file:)./.test(stringAt(one, 'repository')))
    .map((one) => stringAt(one, 'name'));
  return needed.length > 0 && !needed.some(holdsApplications);
}

/** The Argo project's own chart for an app of apps. */
export function holdsApplications(chart: string): boolean {
  return chart === 'argocd-apps';
}

/** Notes the files that a chart from elsewhere takes from other sources, without that chart. */
export async function useReferredFiles(context: RenderContext, source: Source): Promise<void> {
  const settings = readShape(HELM, source.stated['helm'] ?? {}, source.application, ['spec', 'source', 'helm']);
  const paths = [...settings.valueFiles, ...settings.fileParameters.map(({ path }) => path)];
  await valueFiles(
    context,
    source,
    { valueFiles: paths.filter((path) => path.startsWith('$')), ignoreMissingValueFiles: true },
    expander(source),
  );
}

/** The texts of `valueFiles`, in order. A file that is named outright keeps its place, though a glob fits it too. */
async function valueFiles(
  context: RenderContext,
  source: Source,
  settings: Pick<Settings, 'valueFiles' | 'ignoreMissingValueFiles'>,
  expand: Expand,
): Promise<string[]> {
  const stated = await Promise.all(settings.valueFiles.map((one) => resolve(context, source, one, expand)));
  const named = new Set(stated.map(([root, path]) => fileAt(root, path)));
  const files = stated.flatMap(([root, path]) => {
    const found = GLOB.test(path) ? matches(root, path) : [fileAt(root, path) ?? []].flat();
    if (!found.length && !settings.ignoreMissingValueFiles) throw notInSource(path, source.application.source.file);
    return GLOB.test(path) ? found.filter((file) => !named.has(file)) : found;
  });
  for (const file of files) context.use(file);
  return Promise.all([...new Set(files)].map(textOfFile));
}

function matches(root: Folder, glob: string): TreeFile[] {
  const [base, globs] = [fixedPart(glob), alternativesOf(glob)];
  // A folder's own files come before those of its subfolders.
  const order = (path: string): string => path.replace(/[^/]*\//g, '\u{10ffff}$&');
  return [...filesBelow(root, base)]
    .filter(([path]) => globs.some((one) => fitsPathGlob(one, joinPath(base, `./${path}`))))
    .sort(([left], [right]) => (order(left) < order(right) ? -1 : 1))
    .map(([, file]) => file);
}

/** `$NAME/…` and `/…` start at the root of a repository, and any other path at the chart. */
async function resolve(
  context: RenderContext,
  source: Source,
  stated: string,
  expand: Expand,
): Promise<[Folder, string]> {
  const [, name = '', rest = ''] = /^\$([\w-]+)\/(.*)$/s.exec(stated) ?? [];
  const referred = name ? await source.openRef(name) : undefined;
  if (referred) return [referred.root, fromRoot(expand(rest))];
  if (name && !name.startsWith('ARGOCD_'))
    throw invalidSetting(
      'spec.sources',
      `has no source with ref: ${name}`,
      source.application,
      'Add one, or correct the path.',
    );
  const path = expand(stated);
  if (path.startsWith('https://')) return [(await openRemote(context, { type: 'file', url: path })).root, 'file'];
  if (/^[a-z][\w+.-]*:\/\//i.test(path))
    throw new FieldwiseError(
      'URL_NOT_ALLOWED',
      `${printableUrl(path)} is not read: the URL of a values file must be https`,
      { source: source.application.source },
    );
  return [source.tree.root, path.startsWith('/') ? fromRoot(path) : joinPath(source.path, path)];
}
