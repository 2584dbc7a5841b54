import { helmFailure } from '../../../appliers/helm/failure.ts';
import { type Rendering, parseRendering } from '../../../appliers/helm/rendering.ts';
import { RENDER_VARIES, varyingCalls } from '../../../appliers/helm/varying.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { type Manifest, label, identityOf } from '../../../model/object/identity.ts';
import { type Json, equal, isList, isMap, own, stringAt } from '../../../model/object/value.ts';
import type { Output, VaryingField } from '../app.ts';
import type { Job, RenderContext } from '../host.ts';
import { type TreeFile, parentOf, textOfFile } from '../tree.ts';
import { type ServedApis, apisFor } from './capabilities.ts';
import { type ChartFiles, readMap } from './chart.ts';

export interface ChartRequest {
  readonly chart: ChartFiles;
  /** Texts that replace files of the chart. */
  readonly replaced?: ReadonlyMap<string, string>;
  readonly name: string;
  readonly namespace: string;
  /** The texts of values files, the weakest first. */
  readonly values?: readonly string[];
  /** For `--set-file`: the text of each key. No key may hold `=` or a comma. */
  readonly fileValues?: ReadonlyMap<string, string>;
  /** More flags for `helm template`, each one word such as `--set=a=b`. None may name a file or a program. */
  readonly flags?: readonly string[];
  readonly served?: ServedApis;
  /** What the controller does to Helm's output. */
  readonly postRender?: (rendering: Rendering) => Promise<Rendering>;
}

const TEMPLATE = /^(?:charts\/[^/]+\/)*templates\/(?!NOTES\.txt$|tests\/)/;

/** What `helm template` gives. A chart that draws values at random is rendered twice, to find the fields that vary. */
export async function renderChart(context: RenderContext, request: ChartRequest): Promise<Output> {
  const { chart, name, namespace, values = [], postRender = (same) => Promise.resolve(same) } = request;
  const { templates, defaults } = await textsOfChart(chart);
  const apis = await apisFor(context, templates, [...defaults, ...values], request.served);
  const flags = [
    '--include-crds',
    `--namespace=${namespace}`,
    `--kube-version=${context.settings.kubeVersion}`,
    ...apis.map((api) => `--api-versions=${api}`),
    ...((await unsafeSchemas(context, chart)).length ? ['--skip-schema-validation'] : []),
    ...(request.flags ?? []),
  ];
  const files = new Map<string, TreeFile | string>([...chart, ...(request.replaced ?? [])]);
  const fileValues = [...(request.fileValues ?? [])];
  const textFlags = [...values.map(() => '--values='), ...fileValues.map(([key]) => `--set-file=${key}=`)];
  const pointToFile = await templateFiles(chart);
  const render = async (repeat?: Job['repeat']): Promise<Rendering> => {
    const result = await context.host.run({
      program: 'helm',
      files,
      texts: [...values, ...fileValues.map(([, text]) => text)],
      args: (copy, texts) => [
        'template',
        ...flags,
        ...texts.map((text, index) => `${textFlags[index]}${text}`),
        '--',
        name,
        copy,
      ],
      repeat,
    });
    if ('stderr' in result) throw helmFailure(result.stderr, { program: 'helm', ...context.settings, templates });
    const { objects, hooks, crds } = parseRendering(result.stdout, 'the rendered chart', 'template');
    return postRender({
      objects: objects.map(pointToFile),
      hooks: hooks.map(pointToFile),
      crds: crds.map(pointToFile),
      caveats: [],
    });
  };

  const rendering = await render();
  const manifests = allOf(rendering);
  const again = async (repeat: Job['repeat']): Promise<Manifest[]> => allOf(await render(repeat));
  // Values can hold templates too, for `tpl`.
  const varying = await findVarying(context, manifests, [...templates, ...defaults, ...values], again);
  return { manifests, defaultNamespace: namespace, release: { name, namespace, rendering }, varying };
}

/** The templates and the default values of a chart and its subcharts. */
export async function textsOfChart(chart: ChartFiles): Promise<{ templates: string[]; defaults: string[] }> {
  const read = (fits: RegExp): Promise<string[]> =>
    Promise.all([...chart].filter(([path]) => fits.test(path)).map(([, file]) => textOfFile(file)));
  return { templates: await read(TEMPLATE), defaults: await read(/values\.yaml$/) };
}

/** The fields that come out differently in a second render. There is one only if the templates draw values. */
export async function findVarying(
  context: RenderContext,
  manifests: readonly Manifest[],
  templates: readonly string[],
  again: (repeat: Job['repeat']) => Promise<readonly Manifest[]>,
): Promise<VaryingField[]> {
  const calls = varyingCalls(templates);
  if (calls.includes('lookup')) {
    const message = 'the chart uses lookup, which finds nothing here, and may find objects in the cluster';
    context.caveat({ code: 'RENDERED_WITHOUT_CLUSTER', message });
  }
  const draws = calls.some((call) => call !== 'lookup' && !call.startsWith('.Release'));
  const second = draws ? await again(calls.includes('now') ? 'later' : 'now') : manifests;
  const varying = manifests.flatMap((manifest, index): VaryingField[] =>
    differences(manifest.object, second[index]?.object).map((path) => ({
      manifest,
      path,
      other: valueAt(second[index]?.object, path),
    })),
  );
  if (varying.length) {
    const objects = [...new Set(varying.map(({ manifest }) => label(identityOf(manifest.object))))];
    context.caveat({
      code: RENDER_VARIES,
      message: `the chart gives new values at each render in ${objects.join(', ')}`,
    });
  }
  return varying;
}

/** A chart on its own, with its default values, as a release of its own name. */
export async function renderPlainChart(
  context: RenderContext,
  chart: ChartFiles,
  namespace = 'default',
): Promise<Output> {
  const metadata = await readMap(chart.get('Chart.yaml'));
  if (metadata['type'] === 'library')
    throw new FieldwiseError(
      'HELM_FAILED',
      `${chart.get('Chart.yaml')?.name} is a library chart, which has no objects`,
    );
  const name = stringAt(metadata, 'name')
    .toLowerCase()
    .replace(/[^a-z\d.]+/g, '-')
    .slice(0, 53);
  return renderChart(context, { chart, name, namespace });
}

function allOf({ crds, objects, hooks }: Rendering): Manifest[] {
  return [...crds, ...objects, ...hooks];
}

/** The paths of the schemas that refer to other files. Helm would follow those references to any file or URL. */
export async function unsafeSchemas(context: RenderContext, chart: ChartFiles): Promise<string[]> {
  const paths: string[] = [];
  for (const [path, file] of chart)
    if (path.endsWith('values.schema.json') && refersElsewhere(await textOfFile(file))) paths.push(path);
  const file = chart.get(paths[0] ?? '');
  if (file) {
    const message = `the values are not checked against the chart's schema, since ${file.name} refers to other files`;
    context.caveat({ code: 'SCHEMA_NOT_CHECKED', message });
  }
  return paths;
}

function refersElsewhere(schema: string): boolean {
  let refers = false;
  try {
    JSON.parse(schema, (key, value: unknown) => {
      if (typeof value !== 'string') return value;
      if (/^\$(?:ref|dynamicRef|recursiveRef)$/.test(key)) refers ||= !value.startsWith('#');
      if (key === '$schema') refers ||= !/^https?:\/\/json-schema\.org\/(?:draft[\w/-]+\/)?schema#?$/.test(value);
      return value;
    });
  } catch {
    return schema.includes('$');
  }
  return refers;
}

/** Helm calls a template by the names of its chart and subcharts, or their aliases, and not by their folders. */
async function templateFiles(chart: ChartFiles): Promise<(manifest: Manifest) => Manifest> {
  const folders = new Map<string, string>();
  const visit = async (folder: string, name: string): Promise<void> => {
    folders.set(name, folder);
    const { dependencies } = await readMap(chart.get(`${folder}Chart.yaml`));
    for (const [path, file] of chart) {
      if (!path.startsWith(folder) || !/^charts\/[^/]+\/Chart\.yaml$/.test(path.slice(folder.length))) continue;
      const subchart = stringAt(await readMap(file), 'name');
      const uses = isList(dependencies) ? dependencies.filter((one) => stringAt(one, 'name') === subchart) : [];
      for (const alias of new Set([subchart, ...uses.map((one) => stringAt(one, 'alias') || subchart)]))
        await visit(`${parentOf(path)}/`, `${name}charts/${alias}/`);
    }
  };
  await visit('', '');
  return (manifest) => {
    const [, name = '', rest] =
      /^(?:[^/]+\/)??((?:charts\/[^/]+\/)*)((?:templates|crds)\/.*)$/.exec(manifest.source.file) ?? [];
    const file = chart.get(`${folders.get(name)}${rest}`);
    return file ? { ...manifest, source: { file: file.name, line: 1 } } : manifest;
  };
}

function differences(left: Json | undefined, right: Json | undefined): (string | number)[][] {
  if (equal(left, right)) return [];
  const below = (step: string | number, one: Json | undefined, other: Json | undefined): (string | number)[][] =>
    differences(one, other).map((path) => [step, ...path]);
  if (isMap(left) && isMap(right))
    return Object.keys({ ...left, ...right }).flatMap((key) => below(key, own(left, key), own(right, key)));
  if (isList(left) && isList(right) && left.length === right.length)
    return left.flatMap((item, index) => below(index, item, right[index]));
  return [[]];
}
