import { affectsOneRead } from '../../cluster/live-state.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { countBy } from '../../model/object/group-by.ts';
import { type LeftBehind, type Plan, type PlannedObject, summarize } from '../plan/result.ts';

const STATUSES = ['added', 'removed', 'changed', 'unchanged', 'unknown'] as const;
/** An `unknown` app could not be rendered or planned. */
export type AppStatus = (typeof STATUSES)[number];

/** What a change does to one app. */
export interface ReviewedApp {
  readonly cluster: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly status: AppStatus;
  /** Whether the change touches anything that the app is rendered from. No other app is planned. */
  readonly reached: boolean;
  /** The changed files that reach it, from the top of the repository. */
  readonly files: readonly string[];
  /** As in a plan, less the unchanged ones that have no warning. */
  readonly objects: readonly PlannedObject[];
  /** The objects that it no longer has, and that nothing deletes. */
  readonly leftBehind: readonly LeftBehind[];
  /** The refusals that the base has too. They do not count against the change. */
  readonly baseFaults: readonly PlannedObject[];
  /** Why it is unknown. */
  readonly errors: readonly Notice[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
}

/** What the step from one revision of a repository to another does to its clusters. */
export interface Review {
  readonly formatVersion: 1;
  /** A commit. */
  readonly base: string;
  /** A commit, or empty for the working tree. */
  readonly head: string;
  readonly kubeVersion: string;
  /** The counts of a plan, over all apps, and the apps by status. */
  readonly summary: Plan['summary'] & { readonly apps: Readonly<Record<AppStatus, number>> };
  readonly caveats: readonly Notice[];
  readonly apps: readonly ReviewedApp[];
}

export type Findings = Pick<ReviewedApp, 'objects' | 'leftBehind' | 'baseFaults' | 'errors' | 'warnings' | 'caveats'>;

export const NOTHING: Findings = { objects: [], leftBehind: [], baseFaults: [], errors: [], warnings: [], caveats: [] };

/** An error that concerns one app, as a notice. Any other is thrown. */
export function noticeOfApp(error: unknown): Notice {
  if (!(error instanceof FieldwiseError) || (error.code.startsWith('CLUSTER_') && !affectsOneRead(error as unknown)))
    throw error;
  return { code: error.code, message: [error.message, error.hint].filter(Boolean).join('\n') };
}

export function summarizeApps(apps: readonly ReviewedApp[]): Review['summary'] {
  const objects = apps.flatMap((app) => app.objects);
  return { ...summarize(objects, 0), apps: countBy(STATUSES, apps, ({ status }) => status) };
}

export function hasWarnings({ warnings, objects }: ReviewedApp): boolean {
  return warnings.length > 0 || objects.some((object) => object.warnings.length);
}
