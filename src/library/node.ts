// Everything that `fieldwise/node` exports: the library, with files and clusters.
import { connect as connectClient } from '../io/cluster/client.ts';
import { connectionOf } from '../io/cluster/state.ts';
import { nodeHost } from '../io/host.ts';
import type { AdmissionOptions } from '../model/apiserver/admission/settings.ts';
import { formatYaml } from '../model/yaml/write.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import type { ReviewReport as Review } from '../workflows/redact/review.ts';
import type { RepositoryOptions } from '../workflows/repository/host.ts';
import type { RevisionOptions } from '../workflows/review/revisions.ts';
import { runReview } from '../workflows/review/run.ts';
import { loadManifests, loadTexts, needsRendering } from '../workflows/sources.ts';
import {
  type Cluster,
  type ConnectOptions,
  type DriftOptions,
  type DriftReport,
  type LiveOptions,
  CONNECTION,
  clusterOf,
  commonSources,
  driftOn,
  savedSources,
} from './commands.ts';
import type { Input, SourceText } from './input.ts';

export * from './index.ts';
export type { ConnectOptions };
export { type AuditOptions, type HelmPlanOptions, audit, helmPlan } from './node-releases.ts';
export type { AuditReport, HelmPlanReport } from './commands.ts';

/** The manifests in files and folders, as an input for `diff`, `plan` or `blame`. An overlay, a chart or `REF:PATH` is rendered. */
export async function readFiles(...paths: readonly string[]): Promise<SourceText[]> {
  const texts: SourceText[] = [];
  const host = nodeHost({}, { warn() {} });
  for (const path of paths) {
    if (!(await needsRendering(path, host)))
      for await (const text of loadTexts([path], 'literal', host)) texts.push(text);
    else
      for (const { object, source } of await loadManifests([path], 'desired', host))
        texts.push({ file: source.file, text: '\n'.repeat(source.line - 1) + formatYaml(object) });
  }
  return texts;
}

/** What `review -o json` prints. */
export type ReviewReport = Redacted<Review>;

/** Each option is the command line flag of the same name. */
export interface ReviewOptions extends LiveOptions, RepositoryOptions, RevisionOptions, AdmissionOptions {
  readonly app?: readonly string[];
  readonly rules?: Input;
  readonly ignore?: readonly string[];
  /** Saved objects, a snapshot, or a cluster. Without it, a model cluster holds the base. */
  readonly live?: Input | Cluster;
}

/** What a change does to each app of the repository that holds the paths, or the current folder. */
export async function review(paths: readonly string[] = [], options: ReviewOptions = {}): Promise<ReviewReport> {
  const cluster = clusterOf(options.live);
  const host = { ...nodeHost({}, { warn() {} }), ...(cluster && { cluster }) };
  const sources = { ...commonSources(options), live: savedSources(options.live) };
  return (await runReview(paths, { ...options, ...sources, asksCluster: !!cluster }, host)).report;
}

/** How the live objects differ from a Helm release's stored manifest, or from the apps at a repository's paths. */
export function driftFrom(
  { release, paths = [] }: { readonly release?: string; readonly paths?: readonly string[] },
  options: DriftOptions & RepositoryOptions,
): Promise<DriftReport> {
  return driftOn(nodeHost({}, { warn() {} }), paths, { release }, options);
}

/** The cluster that kubectl would use. It dials at its first request, and needs no closing. */
export async function connect({
  kubeconfig,
  context,
  as,
  asGroup,
  requestTimeout,
}: ConnectOptions = {}): Promise<Cluster> {
  const options = { kubeconfig, context, as, asGroup, requestTimeout };
  const client = await connectClient(options);
  return { server: client.server, options, [CONNECTION]: connectionOf(client) };
}
