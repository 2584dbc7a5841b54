// The entry of `drift`.
import { withObjectsRead } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type ExitCode, type Result, EXIT } from '../exit.ts';
import type { Host } from '../host.ts';
import { loadFilter } from '../options.ts';
import { type ScopeOptions, openScope } from '../ownership/select.ts';
import { type PlanOptions, loadApplier, loadDesired } from '../plan/run.ts';
import type { DriftReport } from '../redact/drift.ts';
import type { Redacted } from '../redact/redacted.ts';
import type { RepositoryOptions } from '../repository/host.ts';
import { type Source, isPath } from '../sources.ts';
import { type AppContext, findApplier, identitiesOf, planManifests, planRelease } from './app.ts';
import { type DriftInput, drift } from './drift.ts';
import { isIncomplete } from './result.ts';

export interface DriftOptions
  extends Omit<PlanOptions, 'app' | 'previous' | 'failOn'>, RepositoryOptions, Pick<ScopeOptions, 'managers'> {
  readonly filename?: readonly Source[];
  readonly release?: string;
  /** With manifests, the one Application or Kustomization that applies them. With a repository, the apps to compare. */
  readonly app?: readonly string[];
  /** False looks for no extra objects. */
  readonly extra?: boolean;
}

const APPLIER_OPTIONS = ['client', 'fieldManager', 'forceConflicts', 'serverSide', 'appFile', 'syncOption'] as const;

/** How the live objects differ from manifests, from a Helm release, or from the apps at a repository's `paths`. */
export async function runDrift(
  paths: readonly string[],
  options: DriftOptions,
  host: Host,
): Promise<Result<Redacted<DriftReport>>> {
  const form = formOf(paths, options);
  const filter = await loadFilter(options, host);
  const scope = await openScope({ ...options, filename: undefined }, host, true);
  // A dry run of every object takes several times as long, so `auto` sends one only for an object that differs.
  const engine: ClusterState['engine'] = options.engine === 'server' ? 'server' : 'local';
  const context = { ...scope, clusterState: { ...scope.clusterState, engine } };
  const compared =
    form === 'repository'
      ? await (await import('./repository.ts')).planRepository(paths, options, host, context)
      : await planOne(options, host, context);
  const report = await drift({ ...scope, ...compared, filter, extra: options.extra });
  return { report, exitCode: exitCodeOf(report, options) };
}

function formOf(paths: readonly string[], options: DriftOptions): 'manifests' | 'release' | 'repository' {
  const forms = [
    ...(options.filename || options.kustomize ? (['manifests'] as const) : []),
    ...(options.release === undefined ? [] : (['release'] as const)),
    ...(paths.length ? (['repository'] as const) : []),
  ];
  const [form] = forms;
  if (!form || forms.length > 1) {
    throw new FieldwiseError('USAGE', 'drift compares the cluster with one thing', {
      hint: "Give manifests with -f or -k, a Helm release with --release, or the path of a cluster's entry point.",
    });
  }
  const stray = [...APPLIER_OPTIONS, ...(form === 'release' ? (['app'] as const) : [])].find(
    (key) => options[key] !== undefined,
  );
  if (form !== 'manifests' && stray) {
    const flag = `--${stray.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    throw new FieldwiseError('USAGE', `${flag} goes only with -f or -k`, {
      hint: `A ${form} says itself how it is applied.`,
    });
  }
  if (form === 'manifests' && (options.app?.length ?? 0) > 1)
    throw new FieldwiseError('USAGE', 'with -f or -k, --app names the one app that applies the manifests');
  return form;
}

async function planOne(options: DriftOptions, host: Host, context: AppContext): Promise<Pick<DriftInput, 'apps'>> {
  const { clusterState } = context;
  const { release: name } = options;
  if (name !== undefined)
    return { apps: [await planRelease({ release: { name, namespace: clusterState.namespace } }, context)] };

  const planOptions = { ...options, app: options.app?.[0], recursive: true };
  const applier = await loadApplier(planOptions, host);
  const { filename: sources = [], kustomize = [] } = options;
  const desired = await loadDesired(sources, planOptions, host, applier, clusterState);
  const isChosen = APPLIER_OPTIONS.some((key) => options[key] !== undefined);
  // A few lists of all the objects, which the plan needs anyway, take less time than a request for each of a sample.
  // The server engine reads an object again when it has changed, and must get the new one.
  const live =
    isChosen || options.engine === 'server'
      ? clusterState.live
      : await withObjectsRead(clusterState.live, identitiesOf(desired.manifests, clusterState.namespace));
  const read = { ...context, clusterState: { ...clusterState, live } };
  const found = isChosen ? desired : await findApplier(desired.manifests, read);
  // A controller builds a folder with its app's settings, which were not known when the folder was first read.
  const areFolders = [...sources, ...kustomize].every((one) => isPath(one) && host.files?.typeOf(one) === 'folder');
  if (isChosen || !('sync' in found) || !areFolders)
    return { apps: [await planManifests(desired.manifests, found, read)] };
  const built = await loadDesired(
    sources,
    { ...planOptions, client: found.sync.controller },
    host,
    found,
    clusterState,
  );
  return { apps: [await planManifests(built.manifests, built, read)] };
}

function exitCodeOf(report: DriftReport, { strict }: DriftOptions): ExitCode {
  if (isIncomplete(report)) return EXIT.failed;
  const hasDrift = report.objects.some(({ status }) => status !== 'unknown');
  return hasDrift || (strict && report.staleRules.length) ? EXIT.findings : EXIT.clean;
}
