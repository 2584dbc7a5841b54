import type { Notice } from '../../model/errors/errors.ts';
import { annotationWords } from '../../model/object/metadata.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { UNKNOWN_SETTING, unknownWords } from '../gitops/mistyped.ts';

/** The settings of an Application that its objects' own options are combined with. */
export interface SyncSettings {
  readonly options: readonly string[];
  readonly force: boolean;
  readonly migrateFrom: string;
}

export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

const withValues = (keys: readonly string[], ...values: string[]): string[] =>
  keys.flatMap((key) => values.map((value) => `${key}=${value}`));

const FOR_OBJECTS = [
  ...withValues(
    ['ServerSideApply', 'Replace', 'Force', 'Validate', 'PruneLast', 'SkipDryRunOnMissingResource'],
    'true',
    'false',
  ),
  ...withValues(['Prune', 'Delete'], 'true', 'false', 'confirm'),
];
const FOR_APPLICATIONS = [
  ...withValues(
    [
      'ClientSideApplyMigration',
      'RespectIgnoreDifferences',
      'ApplyOutOfSyncOnly',
      'CreateNamespace',
      'FailOnSharedResource',
    ],
    'true',
    'false',
  ),
  ...withValues(['PrunePropagationPolicy'], 'foreground', 'background', 'orphan'),
];

/** How one object is written. */
export interface Mode {
  readonly serverSide: boolean;
  readonly replace: boolean;
  readonly force: boolean;
  /** The manager whose fields are taken over before a server-side apply. */
  readonly migrateFrom: string | undefined;
}

export function modeOf(manifest: JsonMap, live: JsonMap | undefined, app: SyncSettings): Mode {
  const stated = annotationWords(manifest, SYNC_OPTIONS);
  // Argo CD reads these options from the live object too, so a removed one still counts for one more sync.
  const either = [...stated, ...annotationWords(live, SYNC_OPTIONS)];
  return {
    serverSide:
      !stated.includes('ServerSideApply=false') && [...stated, ...app.options].includes('ServerSideApply=true'),
    replace: [...either, ...app.options].includes('Replace=true'),
    force: app.force || either.includes('Force=true'),
    migrateFrom: app.options.includes('ClientSideApplyMigration=false') ? undefined : app.migrateFrom,
  };
}

/** Whether the object or its Application sets an option to true. A `false` in the other does not override that. */
export function isOn(key: 'PruneLast' | 'SkipDryRunOnMissingResource', object: JsonMap, app: SyncSettings): boolean {
  return [...annotationWords(object, SYNC_OPTIONS), ...app.options].includes(`${key}=true`);
}

/** The `Prune=` option that holds for a live object: its own, else the Application's. */
export function pruneOptionOf(live: JsonMap, app: SyncSettings): string | undefined {
  return [...annotationWords(live, SYNC_OPTIONS), ...app.options].find((option) => option.startsWith('Prune='));
}

export function unknownOptions(options: readonly string[]): Notice[] {
  return unknownWords(options, [...FOR_OBJECTS, ...FOR_APPLICATIONS], 'a sync option of Argo CD');
}

/** Warnings about the options in a manifest's annotation. */
export function unknownObjectOptions(manifest: JsonMap): Notice[] {
  const options = annotationWords(manifest, SYNC_OPTIONS);
  const misplaced = options
    .filter((option) => FOR_APPLICATIONS.includes(option))
    .map((option): Notice => ({
      code: UNKNOWN_SETTING,
      message: `${option} has no effect on one object; set it in the Application`,
    }));
  return [...unknownOptions(options), ...misplaced];
}
