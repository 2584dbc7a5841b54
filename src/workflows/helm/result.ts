import type { HelmVersion, Method } from '../../appliers/helm/apply.ts';
import type { ReleaseName } from '../../appliers/helm/marks.ts';
import type { Choice } from '../../appliers/helm/method.ts';
import type { Operation } from '../../appliers/helm/operation.ts';
import type { Storage } from '../../appliers/helm/record.ts';
import type { Notice } from '../../model/errors/errors.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { JsonList } from '../../model/object/value.ts';
import type { Effect, LeftBehind, Plan, PlannedObject, Rehearsed, Way } from '../plan/result.ts';

/** The revision that Helm would store, and how it would write it. */
export interface PlannedRelease extends ReleaseName, Choice {
  readonly revision: number;
  readonly operation: Operation['kind'];
  /** The revision whose manifest counts as the old one. */
  readonly fromRevision?: number;
  /** The revision that a rollback goes back to. */
  readonly toRevision?: number;
  /** Whether this write moves the release from client-side to server-side apply. */
  readonly switches: boolean;
  readonly manager: string;
  readonly helmVersion: HelmVersion;
  /** The Flux HelmRelease that manages the release. */
  readonly helmRelease?: ReleaseName;
}

export interface PlannedHook extends PlannedObject {
  /** Such as `pre-upgrade`. */
  readonly event: string;
  /** Whether Helm gets as far as this hook. */
  readonly runs: boolean;
  /** Whether Helm first deletes the object that an earlier run left. */
  readonly recreated: boolean;
}

/** An object that the release had and the new manifest lacks, and that Helm does not delete. */
export interface Spared extends LeftBehind {
  /**
   * - `keep`: the live object has the annotation `helm.sh/resource-policy: keep`.
   * - `failure`: Helm deletes only once all its writes have succeeded.
   * - `orphan`: a failed revision created it, and an upgrade looks only at the deployed one.
   */
  readonly reason: 'keep' | 'failure' | 'orphan';
}

/** The state that Helm would leave. */
export interface ReleaseOutcome {
  /** The status of the new revision; `refused` if Helm stops before it stores one. */
  readonly status: 'deployed' | 'failed' | 'pending-rollback' | 'refused' | 'unknown';
  /** What Helm refuses about the release as a whole. */
  readonly errors: readonly Notice[];
  /** The revision that counts as deployed afterwards, if any does. */
  readonly deployedRevision?: number;
  /** The method of the next upgrade that does not set `--server-side`. */
  readonly nextMethod: Method;
  /** The objects that Helm writes or deletes, whether or not it fails. */
  readonly written: readonly Identity[];
  /** The refused objects whose managedFields Helm has already migrated, each with the resulting entries. */
  readonly folded: readonly (Identity & { readonly managedFields: JsonList })[];
  /** Advice. It quotes values, so it is added after the plan is redacted. */
  readonly waysOut: readonly string[];
}

/** What `helm plan` adds to a plan. */
export interface ReleaseParts {
  readonly release: PlannedRelease;
  readonly outcome: ReleaseOutcome;
  /** In the order in which they run. One that is refused is among the plan's objects too. */
  readonly hooks: readonly PlannedHook[];
  readonly leftBehind: readonly Spared[];
}

export type HelmPlan = Omit<Plan, 'leftBehind'> & ReleaseParts;

export const VERDICTS = ['safe', 'changes', 'restarts-pods', 'conflicts', 'invalid', 'unknown'] as const;
/** `changes` is for a switch that changes values without restarting pods. */
export type Verdict = (typeof VERDICTS)[number];

/** What a revision does to the objects that exist. */
export interface ReleaseEffects {
  readonly changes: readonly (Effect & { readonly object: Identity })[];
  readonly restartsPods: boolean;
}

/** One way out, taken for all the conflicts of a release. */
export interface ReleaseWayOut extends ReleaseEffects, Pick<Rehearsed, 'outcome'> {
  readonly way: Way;
}

/** What applying a release's stored manifest server-side would do. */
export interface Check {
  readonly verdict: Verdict;
  /** What blocks the switch, or would change. It names fields and managers, and no value. */
  readonly findings: readonly (Notice & { readonly object?: Identity })[];
  /** With the verdicts `changes` and `restarts-pods`. */
  readonly effects?: ReleaseEffects;
  /** With the verdict `conflicts`. */
  readonly waysOut?: readonly ReleaseWayOut[];
  readonly caveats: readonly Notice[];
}

export interface RevisionStatus {
  readonly revision: number;
  readonly status: string;
  readonly method: Method | 'unknown';
  /** Whether the record names no method, as Helm 3's do not. */
  readonly defaulted: boolean;
}

export interface ReleaseStatus extends ReleaseName, Omit<RevisionStatus, 'defaulted'> {
  readonly nextMethod: Method | 'unknown';
  readonly because: string;
  readonly nextStep: string;
  readonly chart?: { readonly name: string; readonly version: string };
  readonly storage: Storage;
  readonly storageNamespace: string;
  /** With `--check` it comes from the live objects, and otherwise from the latest record. */
  readonly manager: string;
  readonly helmRelease?: ReleaseName;
  readonly history: readonly RevisionStatus[];
  /** One for each record that cannot be read. */
  readonly errors: readonly Notice[];
  readonly check?: Check;
}

export interface HelmStatus {
  readonly kind: 'helm-status';
  readonly formatVersion: 1;
  /** Releases by their next method, and with `--check` by their verdict too. */
  readonly summary: Readonly<Record<'releases' | Method | 'unreadableRecords', number>> & {
    /** False when some of the records could not even be listed. */
    readonly complete: boolean;
    readonly verdicts?: Readonly<Record<Verdict, number>>;
  };
  readonly caveats: readonly Notice[];
  readonly releases: readonly ReleaseStatus[];
}
