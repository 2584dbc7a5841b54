// The jobs that read Helm's release records, which takes Node's zlib.
import type { WriteFlags } from '../appliers/helm/method.ts';
import { nodeHost } from '../io/host.ts';
import { type ChartFlags, chartOnlyFlag, chartRenderer, recordAccess } from '../io/programs/helm-flags.ts';
import type { AdmissionOptions } from '../model/apiserver/admission/settings.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { EXIT } from '../workflows/exit.ts';
import { runHelmPlan } from '../workflows/helm/run.ts';
import type { FullHost, Host } from '../workflows/host.ts';
import { runAudit } from '../workflows/ownership/audit/run.ts';
import type { Source } from '../workflows/sources.ts';
import {
  type AuditReport,
  type Cluster,
  type FilterOptions,
  type HelmPlanReport,
  type LiveOptions,
  CONNECTION,
  commonSources,
  isCluster,
} from './commands.ts';
import { type Input, checkChoice, givenSources, sourcesOf } from './input.ts';

/** Each option is the command line flag of the same name. */
export interface AuditOptions extends LiveOptions {
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  /** The manifests that are applied, to see if they fight an autoscaler. */
  readonly manifest?: Input;
  /** Managers files, as text or as objects. */
  readonly managers?: Input;
}

/** Each option is the command line flag of the same name. Give at most one of `chart`, `manifest` and `rollback`. */
export interface HelmPlanOptions extends LiveOptions, FilterOptions, AdmissionOptions, WriteFlags, ChartFlags {
  /** Saved objects with the release's records, a snapshot, or a cluster. `[]` plans an install. */
  readonly live: Input | Cluster;
  /** A path or a reference, for your own helm to render. */
  readonly chart?: string;
  readonly manifest?: Input;
  readonly rollback?: number;
  readonly rollbackOnFailure?: boolean;
  readonly engine?: 'local' | 'server' | 'auto';
  readonly fieldManager?: string;
  readonly helmVersion?: 3 | 4;
  readonly noHooks?: boolean;
  readonly skipCrds?: boolean;
  readonly createNamespace?: boolean;
}

/** The ownership problems of saved objects or of a cluster. It throws if a kind cannot be read. */
export async function audit(live: Input | Cluster, options: AuditOptions = {}): Promise<AuditReport> {
  const { host, saved } = open(live);
  const sources = {
    ...commonSources(options),
    live: saved,
    manifest: givenSources(options.manifest, 'manifest'),
    managers: sourcesOf(options.managers, 'managers'),
  };
  const { report, exitCode } = await runAudit({ ...options, ...sources }, host);
  // A caller that only counts the findings must not take an incomplete audit for a clean one.
  const gap = exitCode === EXIT.failed && report.skipped.find(({ kind }) => !options.allowUnreadable?.includes(kind));
  if (!gap) return report;
  const kinds = [...new Set(report.skipped.map(({ kind }) => kind))].join(', ');
  throw new FieldwiseError(gap.code, `the audit is incomplete, since these could not be read: ${kinds}`, {
    hint: 'Get the right to list them, or accept the gap with the option "allowUnreadable".',
  });
}

/** What the next install, upgrade or rollback of a release would do. It writes nothing. */
export async function helmPlan(release: string, options: HelmPlanOptions): Promise<HelmPlanReport> {
  checkHelmOptions({ ...options });
  const { live, chart, manifest } = options;
  const { host, saved } = open(live);
  const sources = {
    ...commonSources(options),
    live: saved,
    manifest: givenSources(manifest, 'manifest'),
    chart: chart === undefined ? undefined : chartRenderer(chart, { ...options, ...(isCluster(live) && live.options) }),
  };
  return (await runHelmPlan(release, { ...options, ...sources }, host)).report;
}

function checkHelmOptions(options: HelmPlanOptions): void {
  const { chart, manifest, rollback, helmVersion } = options;
  checkChoice('engine', options.engine, ['local', 'server', 'auto']);
  checkChoice('serverSide', options.serverSide, ['auto', 'true', 'false']);
  checkChoice('helmVersion', helmVersion, [3, 4]);
  if ([chart, manifest, rollback].filter((one) => one !== undefined).length > 1)
    throw new FieldwiseError('USAGE', 'give at most one of "chart", "manifest" and "rollback"');
  if (rollback !== undefined && !(Number.isInteger(rollback) && rollback >= 0))
    throw new FieldwiseError('USAGE', '"rollback" must be a revision number, or 0 for the one before the latest');
  if (rollback !== undefined && options.rollbackOnFailure)
    throw new FieldwiseError('USAGE', '"rollbackOnFailure" does not go with "rollback"');
  const stray = chart === undefined && chartOnlyFlag(options);
  if (stray)
    throw new FieldwiseError('USAGE', `the option for ${stray} is for rendering a chart, and "chart" is not given`);
}

/** A host that reaches only the given cluster, or else the saved objects as sources. */
function open(live: Input | Cluster | undefined): { host: Host & Pick<FullHost, 'helmRecords'>; saved?: Source[] } {
  if (live === undefined)
    throw new FieldwiseError('USAGE', '"live" is needed: saved objects, a snapshot, or a cluster');
  const access = isCluster(live) ? live.options : {};
  const host = { warn() {}, helmRecords: async () => recordAccess(access) };
  if (!isCluster(live)) return { host, saved: sourcesOf(live, 'live') };
  const { flags } = nodeHost(access, host).cluster;
  return { host: { ...host, cluster: { connect: async () => live[CONNECTION], flags } } };
}
