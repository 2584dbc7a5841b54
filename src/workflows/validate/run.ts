// The entry of `validate`.
import type { Notice } from '../../model/errors/errors.ts';
import { count, firstOf } from '../../model/text/words.ts';
import type { Result } from '../exit.ts';
import type { Files, Host } from '../host.ts';
import { type StateOptions, openCluster } from '../options.ts';
import { planExitCode } from '../plan/run.ts';
import type { PlanReport } from '../redact/plan.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { type Source, KUSTOMIZATION_FILES, checkOverlays, isPath, loadManifests, needsRendering } from '../sources.ts';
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
  const { files } = host;
  const { used, caveats } =
    options.changedFiles && files
      ? await sourcesOfFiles(sources.filter(isPath), files, host)
      : { used: sources, caveats: [] };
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

/** Each manifest among the files, with the chart or overlay in place of a file that is part of one. */
async function sourcesOfFiles(
  paths: readonly string[],
  files: Files,
  host: Host,
): Promise<{ used: readonly Source[]; caveats: readonly Notice[] }> {
  const [used, skipped] = [new Set<string>(), [] as string[]];
  const hasKey = (text: string, key: string): boolean => new RegExp(`^(?:- )?${key} *:|"${key}"\\s*:`, 'm').test(text);
  for (const path of paths) {
    const owner = files.typeOf(path) === 'file' ? await ownerOf(path, files, host) : { folder: path };
    const text = owner ? '' : await files.read(path);
    if (owner ? !owner.isComponent : hasKey(text, 'apiVersion') && hasKey(text, 'kind'))
      used.add(owner?.folder ?? path);
    else skipped.push(path);
  }
  const message = `passed over ${count(skipped.length, 'file')} with no whole manifest: ${firstOf(skipped, 3)}`;
  return { used: [...used], caveats: skipped.length ? [{ code: 'FILES_SKIPPED', message }] : [] };
}

interface Owner {
  readonly folder: string;
  /** A kustomize component has no output of its own. */
  readonly isComponent?: boolean;
}

/** The nearest folder above a file that is a chart, or whose kustomization is the file or names it. */
async function ownerOf(file: string, files: Files, host: Host): Promise<Owner | undefined> {
  const parts = file.split(/[\\/]/);
  for (let depth = parts.length - 1; depth >= 0; depth--) {
    const [folder, rest] = [parts.slice(0, depth).join('/') || '.', parts.slice(depth).join('/')];
    if (!(await needsRendering(folder, host))) continue;
    const name = KUSTOMIZATION_FILES.find((one) => files.typeOf(`${folder}/${one}`) === 'file');
    if (!name) return { folder };
    const text = await files.read(`${folder}/${name}`);
    // `base/web.yaml` must not count as naming `web.yaml`.
    const isNamed = text.split(/[\s"',=[\]{}]+/).some((word) => word === rest || word === `./${rest}`);
    if (name === rest || isNamed) return { folder, isComponent: /^kind: *["']?Component\b/m.test(text) };
  }
  return undefined;
}
