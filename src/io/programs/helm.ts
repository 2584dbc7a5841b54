// The user's own helm, which is only ever asked for a dry run.
import { existsSync, statSync } from 'node:fs';
import type { Operation } from '../../appliers/helm/operation.ts';
import { type Rendering, parseRendering } from '../../appliers/helm/rendering.ts';
import { type Notice, FieldwiseError, orElse } from '../../model/errors/errors.ts';
import { isEmpty, mapAt } from '../../model/object/value.ts';
import { readText } from '../files/read.ts';
import { type ProcessResult, runProcess } from './child-process.ts';
import { helmFailure } from '../../appliers/helm/failure.ts';
import { type Keep, withPrivateFiles } from './private-folder.ts';

export interface ChartRequest {
  readonly program: string;
  readonly chart: string;
  /** Files, pipes, URLs or `-`. */
  readonly values: readonly string[];
  /** The `--set` flags of every sort, as Helm takes them. */
  readonly settings: readonly string[];
  /** Which of an earlier revision's values an upgrade keeps. */
  readonly reuse?: '--reuse-values' | '--reset-values' | '--reset-then-reuse-values';
  /** More flags for Helm, such as `--version=1.2.3`. */
  readonly chartFlags: readonly string[];
  /** The namespace of the release's records. */
  readonly namespace: string;
  readonly kubeVersion: string;
  /** Absent when there is no cluster to ask. */
  readonly cluster?: {
    /** Helm's flags for the same cluster and user. */
    readonly flags: readonly string[];
    /** What a chart finds in `.Capabilities.APIVersions`. */
    readonly apiVersions: () => Promise<readonly string[]>;
  };
  readonly showSecrets?: boolean;
}

const TIMEOUT_SECONDS = 300;
const NOT_FOUND_HINT =
  'Install Helm, or give its path as --helm or HELM_BIN. Or render the chart elsewhere and pass the result as --manifest.';
const RENDERED = 'the rendered chart';

/** The chart as Helm would render it for this operation. */
export function renderChart(request: ChartRequest, operation: Operation): Promise<Rendering> {
  const { program, chart, cluster, reuse } = request;
  // Helm looks only in the storage that HELM_DRIVER names, and would take a release in ConfigMaps for a new one.
  const env = operation.base?.storage === 'ConfigMap' ? { ...process.env, HELM_DRIVER: 'configmap' } : undefined;
  return withPrivateFiles(async (keep, signal) => {
    const helm = (args: readonly string[]): Promise<ProcessResult> =>
      runProcess(program, args, { timeoutSeconds: TIMEOUT_SECONDS, signal, env, notFoundHint: NOT_FOUND_HINT });
    const outputOf = (result: ProcessResult): string => {
      if (result.exitCode) throw helmFailure(result.stderr, request);
      return result.stdout;
    };
    const values = await valueFlags(request.values, keep);
    const common = [...values, ...request.settings, ...request.chartFlags, '--', operation.release.name, chart];
    const template = async (): Promise<Rendering> => {
      const args = [
        'template',
        '--dry-run=client',
        '--include-crds',
        `--kube-version=${request.kubeVersion}`,
        ...((await cluster?.apiVersions()) ?? []).map((version) => `--api-versions=${version}`),
        ...(operation.kind === 'upgrade'
          ? ['--is-upgrade', ...(await storedValueFlags(request, operation, keep))]
          : []),
        `--namespace=${operation.release.namespace}`,
      ];
      return parseRendering(outputOf(await helm([...args, ...common])), RENDERED, 'template');
    };
    const makeDo = async (why: string): Promise<Rendering> => {
      const rendering = await template();
      const helmVersion = outputOf(await helm(['version', '--short'])).startsWith('v3.') ? 3 : 4;
      return { ...rendering, helmVersion, caveats: [withoutCluster(why)] };
    };
    if (!cluster) return makeDo('there is no cluster');

    const dryRun = ['upgrade', '--install', '--dry-run=server', '--output=json', `--namespace=${request.namespace}`];
    const args = [...cluster.flags, ...(reuse ? [reuse] : []), ...common];
    // The plan explains a refused adoption itself. Helm has had the flag since 3.17.
    let result = await helm([...dryRun, '--take-ownership', ...args]);
    if (result.exitCode && result.stderr.includes('unknown flag: --take-ownership'))
      result = await helm([...dryRun, ...args]);
    // A dry run installs no crds/, and renders nothing if one object cannot be built. The plan can say which.
    if (
      result.exitCode &&
      /unable to build kubernetes objects|no matches for kind|unable to decode/.test(result.stderr)
    ) {
      return makeDo("Helm's dry run cannot build some of its objects");
    }
    const rendering = parseRendering(releaseJson(outputOf(result), program), RENDERED);
    // The dry run's JSON lacks the crds/ of subcharts. A chart that needs `lookup` may fail without a cluster.
    const crds =
      operation.kind === 'install'
        ? await template().then((all) => all.crds, orElse(rendering.crds, 'HELM_FAILED'))
        : [];
    return { ...rendering, crds, dryRun: undefined };
  });
}

/** A chart from a registry comes with lines of progress before the JSON. */
function releaseJson(output: string, program: string): string {
  const json = /^\{"name":.*$/m.exec(output)?.[0];
  if (json) return json;
  throw new FieldwiseError('HELM_FAILED', `${program} did not print a release as JSON`, {
    hint: 'It must be Helm 3.13 or later. Name another with --helm or HELM_BIN.',
  });
}

/** Helm inherits neither our standard input nor our pipes, so what they hold is stored for it. */
async function valueFlags(sources: readonly string[], keep: Keep): Promise<string[]> {
  const flags: string[] = [];
  for (const source of sources) {
    const isPipe = source === '-' || source.startsWith('/dev/') || (existsSync(source) && statSync(source).isFIFO());
    flags.push(`--values=${isPipe ? await keep(await readText(source)) : source}`);
  }
  return flags;
}

/** An upgrade that is given no values keeps the stored ones, which `helm template` knows nothing of. */
async function storedValueFlags(
  { reuse, values, settings }: ChartRequest,
  { base }: Operation,
  keep: Keep,
): Promise<string[]> {
  const config = mapAt(base?.content, 'config');
  const reuses = reuse ? reuse !== '--reset-values' : !values.length && !settings.length;
  return reuses && !isEmpty(config) ? [`--values=${await keep(JSON.stringify(config))}`] : [];
}

function withoutCluster(why: string): Notice {
  const message =
    `the chart was rendered by helm template, since ${why}: lookup finds nothing, .Release.Revision is 1, ` +
    "and .Capabilities and reused values may differ from a real run's";
  return { code: 'RENDERED_WITHOUT_CLUSTER', message };
}
