import type { ApplierChoice } from '../appliers/choose.ts';
import type { AdmissionOptions } from '../model/apiserver/admission/settings.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { type Format, FORMATS, MIN_MAX_LENGTH } from '../report/formats/names.ts';
import { render as renderReport } from '../report/render.ts';
import type { Diff } from '../workflows/diff/diff.ts';
import { runDiff } from '../workflows/diff/run.ts';
import { type DriftOptions as DriftJobOptions, runDrift } from '../workflows/drift/run.ts';
import type { Connection, Host } from '../workflows/host.ts';
import { runBlame } from '../workflows/ownership/run.ts';
import { runPlan } from '../workflows/plan/run.ts';
import type { DriftReport as Drift } from '../workflows/redact/drift.ts';
import type { HelmPlanReport as HelmPlan } from '../workflows/redact/helm.ts';
import type { AuditReport as Audit, BlameReport as Blame } from '../workflows/redact/ownership.ts';
import type { PlanReport as Plan } from '../workflows/redact/plan.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import type { ReviewReport } from '../workflows/redact/review.ts';
import type { Source } from '../workflows/sources.ts';
import { runValidate } from '../workflows/validate/run.ts';
import { type Input, checkChoice, givenSources, sourcesOf } from './input.ts';

/** Registered by name, so that a cluster from `fieldwise/node` works with any copy of this module. */
export const CONNECTION: unique symbol = Symbol.for('fieldwise.connection');

/** Each option is kubectl's flag of the same name. */
export interface ConnectOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  /** Such as `30s`. */
  readonly requestTimeout?: string;
}

/** A real cluster, from `connect` in `fieldwise/node`. Give it to `plan` as the live state. */
export interface Cluster {
  /** The API server's URL. */
  readonly server: string;
  /** What `connect` was given. They lead Helm, and the commands in a report, to the same cluster. */
  readonly options: ConnectOptions;
  /** Not for callers. */
  readonly [CONNECTION]: Connection;
}

/** What `diff -o json` prints. */
export type DiffReport = Redacted<Diff>;
/** What `plan -o json` prints. */
export type PlanReport = Redacted<Plan>;
/** What `drift -o json` prints. */
export type DriftReport = Redacted<Drift>;
/** What `blame -o json` prints. */
export type BlameReport = Redacted<Blame>;
/** What `audit -o json` prints. */
export type AuditReport = Redacted<Audit>;
/** What `helm plan -o json` prints. */
export type HelmPlanReport = Redacted<HelmPlan>;

/** Each option is the command line flag of the same name. */
export interface CommonOptions {
  readonly kubeVersion?: string;
  /** Such as `{ ImageVolume: true }`. */
  readonly featureGates?: Readonly<Record<string, boolean>>;
  readonly crds?: Input;
  readonly namespace?: string;
  readonly showSecrets?: boolean;
}

export interface LiveOptions extends CommonOptions {
  /** The kinds that need not be readable, or `['all']`. */
  readonly allowUnreadable?: readonly string[];
}

export interface FilterOptions {
  /** Rule files, as text or as objects. */
  readonly rules?: Input;
  readonly ignore?: readonly string[];
}

export interface DiffOptions extends CommonOptions, FilterOptions {
  readonly preset?: 'packaging';
  readonly skipHooks?: boolean;
  readonly renames?: boolean;
  readonly defaults?: boolean;
}

export interface PlanOptions extends LiveOptions, FilterOptions, AdmissionOptions, Omit<ApplierChoice, 'appFile'> {
  /** Saved objects, a snapshot, or a cluster. `[]` plans every object as a create. */
  readonly live: Input | Cluster;
  readonly previous?: Input;
  readonly appFile?: Input;
  readonly engine?: 'local' | 'server' | 'auto';
}

export interface DriftOptions extends Omit<PlanOptions, 'previous' | 'app' | keyof AdmissionOptions> {
  readonly app?: string | readonly string[];
  /** Managers files, as text or as objects. */
  readonly managers?: Input;
  /** False looks for no extra objects. */
  readonly extra?: boolean;
}

export interface ValidateOptions extends CommonOptions, AdmissionOptions {
  /** Saved objects or a snapshot, for a cluster's namespaces, CRDs and policies. */
  readonly live?: Input;
  readonly ignoreMissingSchemas?: boolean;
}

export interface RenderOptions {
  /** For Markdown: 1000 or more, and 65,536 by default. */
  readonly maxLength?: number;
  /** One line an object. */
  readonly summary?: boolean;
  /** Each change by itself, and the contents of new objects. */
  readonly full?: boolean;
}

/** Warnings repeat the caveats of the report, so the library drops them. */
const HOST: Host = { warn() {} };

/** How two sets of manifests differ in what an API server would store. */
export async function diff(left: Input, right: Input, options: DiffOptions = {}): Promise<DiffReport> {
  checkChoice('preset', options.preset, ['packaging']);
  const sides = [sourcesOf(left, 'left'), sourcesOf(right, 'right')] as const;
  return (await runDiff(sides, { ...options, ...commonSources(options) }, HOST)).report;
}

/** What applying the manifests would change, fight over, or leave behind. It writes nothing. */
export async function plan(manifests: Input, options: PlanOptions): Promise<PlanReport> {
  const { sources, cluster } = applyingSources('plan', options);
  const all = { ...options, ...sources, previous: sourcesOf(options.previous, 'previous') };
  return (await runPlan(sourcesOf(manifests, 'manifests'), all, { ...HOST, cluster })).report;
}

/** Checks the options that `plan` and `drift` share, and gives their sources and their cluster. */
function applyingSources(
  job: string,
  options: PlanOptions | DriftOptions,
): { sources: Record<'crds' | 'rules' | 'live' | 'appFile', Source[] | undefined>; cluster: Host['cluster'] } {
  const { live, engine, client, appFile }: Partial<typeof options> = { ...options };
  checkChoice('engine', engine, ['local', 'server', 'auto']);
  checkChoice('client', client, ['kubectl', 'api', 'argocd', 'flux']);
  if (live === undefined) throw new FieldwiseError('USAGE', `${job} needs the option "live"`);
  const sources = { ...commonSources(options), live: savedSources(live), appFile: givenSources(appFile, 'appFile') };
  return { sources, cluster: clusterOf(live) };
}

/** How the live objects differ from the manifests, who changed them, and how to put them back. It writes nothing. */
export function drift(manifests: Input, options: DriftOptions): Promise<DriftReport> {
  return driftOn(HOST, [], { filename: sourcesOf(manifests, 'manifests') }, options);
}

/** `drift` on a host that may also read Helm's records and repositories. */
export async function driftOn(
  host: Host,
  paths: readonly string[],
  source: Pick<DriftJobOptions, 'filename' | 'release'>,
  options: DriftOptions,
): Promise<DriftReport> {
  const { sources, cluster } = applyingSources('drift', options);
  const { app, managers } = options;
  const own = { app: typeof app === 'string' ? [app] : app, managers: sourcesOf(managers, 'managers') };
  return (await runDrift(paths, { ...options, ...sources, ...own, ...source }, { ...host, cluster })).report;
}

/** The API server's verdict on creating each object, as a plan's report. It needs no cluster. */
export async function validate(manifests: Input, options: ValidateOptions = {}): Promise<PlanReport> {
  const sources = { ...commonSources(options), live: sourcesOf(options.live, 'live') };
  return (await runValidate(sourcesOf(manifests, 'manifests'), { ...options, ...sources }, HOST)).report;
}

/** Who owns each field of these objects, which must have their managedFields. */
export async function blame(objects: Input, options: LiveOptions = {}): Promise<BlameReport> {
  const saved = { ...commonSources(options), live: sourcesOf(objects, 'objects'), allNamespaces: true };
  return (await runBlame([], { ...options, ...saved }, HOST)).report;
}

/** A report as the command line prints it with `-o`, without colour. */
export function render(
  report: DiffReport | DriftReport | PlanReport | BlameReport | AuditReport | HelmPlanReport | Redacted<ReviewReport>,
  format: Format = 'text',
  { maxLength, summary, full }: RenderOptions = {},
): string {
  checkChoice('format', format, FORMATS);
  if (maxLength !== undefined && !(maxLength >= MIN_MAX_LENGTH))
    throw new FieldwiseError('USAGE', `"maxLength" must be ${MIN_MAX_LENGTH} or more`);
  return renderReport(report, format, { maxLength, summary, full });
}

export function commonSources({ crds, rules }: CommonOptions & FilterOptions): Record<'crds' | 'rules', Source[]> {
  return { crds: sourcesOf(crds, 'crds'), rules: sourcesOf(rules, 'rules') };
}

export function isCluster(live: unknown): live is Cluster {
  return typeof live === 'object' && live !== null && CONNECTION in live;
}

/** The sources of the option `live`, unless it is a cluster. */
export function savedSources(live: Input | Cluster | undefined): Source[] | undefined {
  return isCluster(live) ? undefined : givenSources(live, 'live');
}

/** The access to the option `live`, if it is a cluster. */
export function clusterOf(live: Input | Cluster | undefined): Host['cluster'] {
  return isCluster(live) ? { connect: () => Promise.resolve(live[CONNECTION]) } : undefined;
}
