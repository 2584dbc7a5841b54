import type { Operation } from '../../appliers/helm/operation.ts';
import { type Rendering, parseRendering } from '../../appliers/helm/rendering.ts';
import type { ClusterState } from '../../cluster/state.ts';
import type { KubeClient } from '../../io/cluster/client.ts';
import { readRequiredTexts, refuseUnrendered } from '../../io/files/read.ts';
import { type ChartRequest, renderChart } from '../../io/programs/helm.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { ChartFlags, HelmPlanFlags } from '../commands/helm.ts';
import { asArguments, helmClusterFlags } from './helm-settings.ts';

/** What `--manifest` names. Having no objects is an error, since the plan would be to delete everything. */
export async function readRendering(sources: readonly string[]): Promise<Rendering> {
  refuseUnrendered(sources);
  const parts: Rendering[] = [];
  for await (const { file, text } of readRequiredTexts(sources)) parts.push(parseRendering(text, file));
  const objects = parts.flatMap((part) => part.objects);
  const [hooks, crds] = [parts.flatMap((part) => part.hooks), parts.flatMap((part) => part.crds)];
  const dryRun = parts.find((part) => part.dryRun);
  if (objects.length + hooks.length + crds.length || dryRun) return { ...dryRun, objects, hooks, crds, caveats: [] };
  throw new FieldwiseError('NO_OBJECTS', 'there are no objects in --manifest', {
    hint: 'Check the path, or the helm command that was to print them.',
  });
}

/** Has the user's helm render a chart, for the cluster and the namespace of this cluster state. */
export function chartRenderer(
  chart: string,
  flags: HelmPlanFlags,
  clusterState: ClusterState,
  cluster: KubeClient | undefined,
): (operation: Operation) => Promise<Rendering> {
  const access = cluster && { flags: helmClusterFlags(flags), apiVersions: () => apiVersionsOf(cluster) };
  return async (operation) => {
    // Helm looks only where this says, and would take a release in ConfigMaps for a new one.
    if (operation.base?.storage === 'ConfigMap') process.env['HELM_DRIVER'] = 'configmap';
    const kubeVersion = cluster
      ? (await cluster.version()).gitVersion
      : `${(await clusterState.schemasFor([])).catalog.kubeVersion}.0`;
    const request: ChartRequest = {
      program: flags.helm ?? (process.env['HELM_BIN'] || 'helm'),
      chart,
      values: flags.values ?? [],
      settings: settingsOf(flags),
      reuse: reuseOf(flags),
      chartFlags: chartFlagsOf(flags),
      namespace: clusterState.namespace,
      kubeVersion,
      cluster: access,
      showSecrets: flags.showSecrets,
    };
    return renderChart(request, operation);
  };
}

/** The name of a flag that was given and that means nothing without a chart. */
export function chartOnlyFlag(flags: ChartFlags): string | undefined {
  const [first] = [...asArguments({ values: flags.values }), ...settingsOf(flags), ...chartFlagsOf(flags)];
  // The stored manifest is what --reuse-values would give.
  const resets = reuseOf({ ...flags, reuseValues: false });
  return first?.split('=')[0] ?? resets;
}

function settingsOf({ set, setString, setFile, setJson, setLiteral }: ChartFlags): string[] {
  return asArguments({
    set,
    'set-string': setString,
    'set-file': setFile,
    'set-json': setJson,
    'set-literal': setLiteral,
  });
}

function chartFlagsOf({ version, repo, postRenderer, postRendererArgs }: ChartFlags): string[] {
  return asArguments({ version, repo, 'post-renderer': postRenderer, 'post-renderer-args': postRendererArgs });
}

/** Helm's own precedence. */
function reuseOf({ resetValues, reuseValues, resetThenReuseValues }: ChartFlags): ChartRequest['reuse'] {
  if (resetValues) return '--reset-values';
  return reuseValues ? '--reuse-values' : resetThenReuseValues ? '--reset-then-reuse-values' : undefined;
}

async function apiVersionsOf(cluster: KubeClient): Promise<string[]> {
  const { resources } = await cluster.discovery();
  return [...new Set(resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
}
