// The entry of `plan`.
import { type ApplierChoice, type ChosenApplier, chooseApplier } from '../../appliers/choose.ts';
import { UNKNOWN_SETTING } from '../../appliers/gitops/mistyped.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { hasOpenGap, leavesUndecided } from '../../cluster/unreadable.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type ExitCode, type Result, EXIT } from '../exit.ts';
import type { Host } from '../host.ts';
import { type FilterOptions, type StateOptions, loadFilter, openCluster } from '../options.ts';
import type { PlanReport } from '../redact/plan.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { type Source, STDIN_NAME, checkOverlays, isPath, isStdin, loadManifests, needsRendering } from '../sources.ts';
import { plan } from './plan.ts';
import type { PlanSubject } from './planned.ts';

export interface PlanOptions extends StateOptions, FilterOptions, RedactOptions, Omit<ApplierChoice, 'appFile'> {
  readonly kustomize?: readonly string[];
  readonly previous?: readonly Source[];
  readonly appFile?: readonly Source[];
  readonly recursive?: boolean;
  readonly failOn?: 'changes' | 'warnings' | 'refused';
}

/** What applying the manifests would change, conflict on, or leave behind. It writes nothing. */
export async function runPlan(
  sources: readonly Source[],
  options: PlanOptions,
  host: Host,
): Promise<Result<Redacted<PlanReport>>> {
  const applier = await loadApplier(options, host);
  const filter = await loadFilter(options, host);
  // A controller's settings take part in the rendering, and may be in the cluster.
  const early = 'sync' in applier ? await openCluster(options, host) : undefined;
  const desired = await loadDesired(sources, options, host, applier, early?.clusterState);
  const { clusterState } = early ?? (await openCluster(options, host));
  const manifests = notingNamespaces(desired.manifests, options);
  const report = await plan({ ...desired, manifests, clusterState, filter, showSecrets: options.showSecrets });
  for (const message of unknownSettings(report)) host.warn(message);
  return { report, exitCode: planExitCode(report, options) };
}

/** The applier that the options choose, with the settings in `appFile`. */
export async function loadApplier(options: PlanOptions, host: Host): Promise<ChosenApplier> {
  const appFile = options.appFile && (await loadManifests(options.appFile, 'literal', host));
  return chooseApplier({ ...options, appFile });
}

/** The manifests and the previous ones, rendered as their applier would. Only a controller needs `clusterState`. */
export async function loadDesired(
  sources: readonly Source[],
  options: PlanOptions,
  host: Host,
  applier: ChosenApplier,
  clusterState: ClusterState | undefined,
): Promise<ChosenApplier & Pick<PlanSubject, 'manifests' | 'previous'>> {
  await checkOverlays(options.kustomize ?? [], host);
  const all = [...sources, ...(options.kustomize ?? [])];
  const build =
    'sync' in applier && clusterState && hasFolders([...all, ...(options.previous ?? [])], host)
      ? await (await import('../repository/source.ts')).controllerBuild(applier.sync, clusterState)
      : undefined;
  const isKubectl = (options.client ?? 'kubectl') === 'kubectl';
  const render = { ...options, build, ownFolderOnly: isKubectl };
  const given = await loadManifests(all, 'desired', host, { required: true, render });
  return {
    ...applier,
    ...('sync' in applier && { sync: { ...applier.sync, isBuilt: given.every(({ isBuilt }) => isBuilt) } }),
    manifests: isKubectl && !options.recursive ? await notingSubfolders(given, all, host) : given,
    previous: await loadManifests(options.previous, 'desired', host, { render }),
  };
}

/** It depends on the actions and on what could not be read. Retained fields and other caveats do not count. */
export function planExitCode(
  { summary, objects, caveats, staleRules }: Omit<PlanReport, 'kind'>,
  { failOn = 'changes', strict }: Pick<PlanOptions, 'failOn' | 'strict'>,
): ExitCode {
  if (objects.some(leavesUndecided) || hasOpenGap(caveats)) return EXIT.failed;
  if (summary.conflict || summary.invalid || summary.podsRefused) return EXIT.refused;
  const changes = failOn === 'changes' && summary.create + summary.update + summary.delete > 0;
  const warned = failOn === 'warnings' && objects.some(({ warnings }) => warnings.length);
  return changes || warned || (strict && staleRules.length) ? EXIT.findings : EXIT.clean;
}

const IN_SUBFOLDER = {
  code: 'SUBFOLDERS_INCLUDED',
  message: 'the plan includes objects in subfolders, which kubectl apply -f leaves out without -R; give -R to both',
} as const;

/** Here `-n` is only a default, so it may stand for the namespace of kubectl's context. */
function notingNamespaces(
  manifests: readonly Manifest[],
  { client = 'kubectl', namespace }: PlanOptions,
): readonly Manifest[] {
  if (client !== 'kubectl' || !namespace) return manifests;
  const message = `kubectl apply -n ${namespace} fails on objects that state another namespace, so apply these without -n`;
  return manifests.map((manifest) => {
    const { object, source, notes = [] } = manifest;
    if ([namespace, ''].includes(identityOf(object).namespace)) return manifest;
    return { ...manifest, notes: [...notes, { code: 'NAMESPACE_DIFFERS', message, source }] };
  });
}

function hasFolders(sources: readonly Source[], { files }: Host): boolean {
  return sources.some((source) => isPath(source) && !isStdin(source) && files?.typeOf(source) !== 'file');
}

async function notingSubfolders(manifests: Manifest[], sources: readonly Source[], host: Host): Promise<Manifest[]> {
  const { files } = host;
  if (!files || !sources.every(isPath)) return manifests;
  const plain: string[] = [];
  for (const source of sources) if (!(await needsRendering(source, host))) plain.push(source);
  // A rendered object may come from any folder.
  const listed = plain.length < sources.length ? new Set(plain.flatMap(files.list)) : undefined;
  const isDirect = files.directlyIn(plain);
  return manifests.map((manifest) => {
    const { source, notes = [] } = manifest;
    if (source.file === STDIN_NAME || isDirect(source.file) || listed?.has(source.file) === false) return manifest;
    return { ...manifest, notes: [...notes, { ...IN_SUBFOLDER, source }] };
  });
}

/** Settings that the controller ignores. They also go to stderr, for users who do not read the report. */
function unknownSettings({ caveats, objects }: PlanReport): string[] {
  const about = (notices: readonly Notice[], subject: string): string[] =>
    notices.flatMap(({ code, message }) => (code === UNKNOWN_SETTING ? subject + message : []));
  return [...about(caveats, ''), ...objects.flatMap((one) => about(one.caveats, `${describeSource(one.source)}: `))];
}
