// The entries of `helm status` and `helm plan`.
import type { Operation } from '../../appliers/helm/operation.ts';
import { type Rendering, parseRendering } from '../../appliers/helm/rendering.ts';
import { hasOpenGap } from '../../cluster/unreadable.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type ExitCode, type Result, EXIT } from '../exit.ts';
import type { FullHost, Host } from '../host.ts';
import { type FilterOptions, type OpenCluster, type StateOptions, loadFilter, openCluster } from '../options.ts';
import { type PlanOptions, planExitCode } from '../plan/run.ts';
import type { HelmPlanReport } from '../redact/helm.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { type Source, loadTexts } from '../sources.ts';
import { helmPlan } from './plan.ts';
import type { HelmStatus } from './result.ts';
import type { HelmFlags } from './revision/prepare.ts';
import { helmStatus } from './status.ts';

export interface HelmStatusOptions extends StateOptions, RedactOptions {
  readonly allNamespaces?: boolean;
  readonly check?: boolean;
  readonly fieldManager?: string;
}

export interface HelmPlanOptions
  extends StateOptions, FilterOptions, RedactOptions, HelmFlags, Pick<PlanOptions, 'failOn'> {
  readonly manifest?: readonly Source[];
  readonly chart?: ChartRenderer;
  readonly rollback?: number;
  readonly rollbackOnFailure?: boolean;
}

/** Renders a chart for a cluster, as Helm would in an operation. */
export type ChartRenderer = (cluster: OpenCluster) => (operation: Operation) => Promise<Rendering>;

/** How Helm applies one release, or each of them. */
export async function runHelmStatus(
  name: string | undefined,
  options: HelmStatusOptions,
  host: FullHost,
): Promise<Result<Redacted<HelmStatus>>> {
  const records = await host.helmRecords();
  const { clusterState } = await openCluster({ engine: 'local', ...options }, host, { needsObjects: true });
  const report = await helmStatus({ ...options, ...records, name, clusterState });
  if (options.check && !report.releases.length && clusterState.origin === 'objects') {
    throw new FieldwiseError('NO_OBJECTS', 'the saved objects have no release to check', {
      hint: 'Check -n or give -A, and save the records too: kubectl get secrets -l owner=helm -o yaml',
    });
  }
  return { report, exitCode: statusExitCode(report) };
}

function statusExitCode({ summary: { unreadableRecords, verdicts }, caveats }: HelmStatus): ExitCode {
  if (unreadableRecords || hasOpenGap(caveats) || verdicts?.unknown) return EXIT.failed;
  if (verdicts?.conflicts || verdicts?.invalid) return EXIT.refused;
  return verdicts?.changes || verdicts?.['restarts-pods'] ? EXIT.findings : EXIT.clean;
}

/** What the next install, upgrade or rollback of a release would do. */
export async function runHelmPlan(
  name: string,
  options: HelmPlanOptions,
  host: Host & Pick<FullHost, 'helmRecords'>,
): Promise<Result<Redacted<HelmPlanReport>>> {
  const [records, filter] = [await host.helmRecords(), await loadFilter(options, host)];
  const given = options.manifest && (await loadRendering(options.manifest, host));
  const cluster = await openCluster(options, host);
  const render = given ? () => Promise.resolve(given) : options.chart?.(cluster);
  const { clusterState } = cluster;
  const report = await helmPlan({ ...options, ...records, name, clusterState, filter, render, flags: options });
  const exitCode = planExitCode(report, options);
  // Helm can also refuse a release as a whole, even one without objects.
  return { report, exitCode: exitCode !== EXIT.failed && report.outcome.errors.length ? EXIT.refused : exitCode };
}

/** Input without objects is an error, since the plan would be to delete everything. */
async function loadRendering(sources: readonly Source[], host: Host): Promise<Rendering> {
  const parts: Rendering[] = [];
  for await (const { file, text } of loadTexts(sources, 'desired', host, { required: true }))
    parts.push(parseRendering(text, file));
  const objects = parts.flatMap((part) => part.objects);
  const [hooks, crds] = [parts.flatMap((part) => part.hooks), parts.flatMap((part) => part.crds)];
  const dryRun = parts.find((part) => part.dryRun);
  if (objects.length + hooks.length + crds.length || dryRun) return { ...dryRun, objects, hooks, crds, caveats: [] };
  throw new FieldwiseError('NO_OBJECTS', 'there are no objects in --manifest', {
    hint: 'Check the path, or the helm command that was to print them.',
  });
}
