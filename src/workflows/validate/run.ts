// The entry of `validate`.
import type { Result } from '../exit.ts';
import type { Host } from '../host.ts';
import { type StateOptions, openCluster } from '../options.ts';
import { planExitCode } from '../plan/run.ts';
import type { PlanReport } from '../redact/plan.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { type Source, checkOverlays, isPath, loadManifests } from '../sources.ts';
import { validate } from './validate.ts';

export interface ValidateOptions extends Omit<StateOptions, 'engine' | 'allowUnreadable'>, RedactOptions {
  readonly kustomize?: readonly string[];
  readonly ignoreMissingSchemas?: boolean;
  /** The sources are files that a commit changes, of which some are parts of overlays or charts, or no manifests. */
  readonly changedFiles?: boolean;
  readonly failOn?: 'warnings' | 'refused';
}

/** The server's verdict on creating each object. It asks no cluster, and reads no kubeconfig. */
export async function runValidate(
  sources: readonly Source[],
  options: ValidateOptions,
  host: Host,
): Promise<Result<Redacted<PlanReport>>> {
  await checkOverlays(options.kustomize ?? [], host);
  const { files, withRepository } = host;
  const { sources: used, caveats } =
    options.changedFiles && files && withRepository
      ? await (await import('./changed-files.ts')).sourcesOfChangedFiles(sources.filter(isPath), files, withRepository)
      : { sources, caveats: [] };
  const all = [...used, ...(options.kustomize ?? [])];
  const manifests = await loadManifests(all, 'desired', host, { required: !options.changedFiles, render: options });
  const { clusterState } = await openCluster({ ...options, live: options.live ?? [] }, { ...host, cluster: undefined });
  const report = await validate({
    ...options,
    manifests,
    clusterState: { ...clusterState, caveats: [...(clusterState.caveats ?? []), ...caveats] },
  });
  const judged = report.objects.filter(({ action, errors }) => action !== 'unknown' || errors.length);
  return { report, exitCode: planExitCode({ ...report, objects: judged }, { failOn: options.failOn ?? 'refused' }) };
}
