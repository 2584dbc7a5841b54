// A kustomization's `helmCharts`. Kustomize runs Helm for them, so each entry is written anew from checked parts, and
// its chart is put into the private copy: nothing is left to pull, and no word of the repository's becomes a flag.
import * as v from 'valibot';
import { flag, text, texts } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, type JsonMap, isMap, mapValues } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { RenderContext } from '../host.ts';
import { openRemote } from '../remotes.ts';
import { type Folder, type TreeFile, joinPath, locate } from '../tree.ts';
import { type ServedApis, answers, apisFor } from './capabilities.ts';
import { loadChart } from './chart.ts';
import { textsOfChart, unsafeSchemas } from './helm.ts';

/** A folder beside the kustomization in the copy. */
export const CHART_HOME = '.fieldwise-charts';

const word = v.nullish(v.pipe(v.string(), v.regex(/^(?:\w[\w./+-]*)?$/)), '');
const ENTRY = v.strictObject({
  name: v.pipe(v.string(), v.nonEmpty()),
  repo: text,
  version: text,
  releaseName: word,
  namespace: word,
  kubeVersion: word,
  apiVersions: v.nullish(v.array(word), []),
  valuesFile: text,
  additionalValuesFiles: texts,
  valuesInline: v.nullish(v.custom<JsonMap>(isMap), {}),
  valuesMerge: word,
  includeCRDs: flag,
  skipHooks: flag,
  skipTests: flag,
  devel: flag,
  debug: flag,
});

/** The kustomization that lists a chart. */
export interface ChartUser {
  readonly root: Folder;
  readonly folder: string;
  readonly namedBy: string;
  /** Its `helmGlobals.chartHome`. */
  readonly home: string;
  readonly valuesFile: (path: string) => Promise<TreeFile>;
  /** Set if a controller tells kustomize the cluster's APIs. */
  readonly served?: ServedApis;
}

export interface PreparedChart {
  readonly entry: JsonMap;
  /** By their paths from the kustomization. */
  readonly files: ReadonlyMap<string, TreeFile>;
}

export async function prepareChart(
  context: RenderContext,
  stated: Json,
  index: number,
  user: ChartUser,
): Promise<PreparedChart> {
  const read = v.safeParse(ENTRY, stated);
  if (!read.success) {
    const field = [`helmCharts[${index}]`, v.getDotPath(read.issues[0])].filter(Boolean).join('.');
    throw new FieldwiseError('KUSTOMIZE_FAILED', `${field} of ${user.namedBy} is not valid, or is not supported`);
  }
  const { name, repo, version, valuesFile, additionalValuesFiles, devel, debug: _debug, ...rest } = read.output;
  const files = new Map<string, TreeFile>();
  // Helm splits the path of a values file at its commas, so each gets a plain name.
  const copyValues = async (path: string, suffix: number | string): Promise<string> => {
    const copy = `${CHART_HOME}/values-${index}-${suffix}.yaml`;
    files.set(copy, await user.valuesFile(path));
    return copy;
  };
  const values = {
    valuesFile: valuesFile && (await copyValues(valuesFile, 'first')),
    additionalValuesFiles: await Promise.all(additionalValuesFiles.map(copyValues)),
  };

  const home = joinPath(user.folder, user.home || 'charts');
  const local = joinPath(home, repo && version ? `${name}-${version}/${name}` : name);
  const wanted = version || (devel ? '>0.0.0-0' : '');
  const pulled =
    repo && !locate(user.root, local)
      ? await openRemote(context, { type: 'chart', url: repo, name, version: wanted })
      : undefined;
  const chart = await loadChart(context, pulled?.root ?? user.root, pulled ? '' : local);
  const unsafe = await unsafeSchemas(context, chart);
  for (const [path, file] of chart) if (!unsafe.includes(path)) files.set(`${CHART_HOME}/chart-${index}/${path}`, file);
  const { templates, defaults } = await textsOfChart(chart);
  const apis = await apisFor(context, templates, [...defaults, formatYaml(rest.valuesInline)], (question) => [
    ...rest.apiVersions.filter((api) => answers(api, question)),
    ...(user.served?.(question) ?? []),
  ]);
  const entry = {
    ...rest,
    ...values,
    name: `chart-${index}`,
    apiVersions: [...new Set([...rest.apiVersions, ...(user.served ? apis : [])])],
    kubeVersion: rest.kubeVersion || context.settings.kubeVersion,
  };
  // An older kustomize does not know every field.
  return { entry: mapValues(entry, (value) => value || undefined), files };
}
