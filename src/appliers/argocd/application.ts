// The settings of a sync, from the Application and from Argo CD's own ConfigMap.
import * as v from 'valibot';
import type { FileLine, Notice } from '../../model/errors/errors.ts';
import { type Identity, type Manifest, identityOf } from '../../model/object/identity.ts';
import { withMetadata } from '../../model/object/metadata.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { UNKNOWN_SETTING, located, mistypedPointers, mistypedSettings } from '../gitops/mistyped.ts';
import { type FoundApp, LIVE, otherCluster, statusOf } from '../gitops/settings.ts';
import { text, flag, texts, textMap, readShape } from '../gitops/shape.ts';
import { IGNORED_PATHS, readConfig } from './config.ts';
import type { IgnoreRule } from './ignore-differences.ts';
import { type SyncSettings, SYNC_OPTIONS, unknownOptions } from './sync-options.ts';
import type { Tracking } from './tracking.ts';

export const ARGOCD_HOME = 'argocd';

export interface Application extends SyncSettings {
  /** Whether the Application and argocd-cm were found. */
  readonly known: { readonly application: boolean; readonly config: boolean };
  /** The namespace of objects that state none. */
  readonly destination: string;
  readonly prune: boolean;
  /** Whether a sync starts even if it would prune all that the Application has. */
  readonly prunesLastObjects: boolean;
  readonly ignore: readonly IgnoreRule[];
  /** Why Argo CD excludes an object's kind; undefined if it does not. */
  readonly whyExcluded: (identity: Identity) => string | undefined;
  readonly tracking: Tracking;
  /** The Namespace of `CreateNamespace=true`. It is not tracked, and is applied only if absent or if `isManaged`. */
  readonly namespace?: { readonly manifest: JsonMap; readonly source: FileLine; readonly isManaged: boolean };
  readonly caveats: readonly Notice[];
}

const section = <E extends v.ObjectEntries>(entries: E) => v.nullish(v.object(entries));
const APPLICATION = v.object({
  spec: section({
    destination: section({ namespace: text }),
    ignoreDifferences: v.nullish(
      v.array(v.object({ group: text, kind: text, name: text, namespace: text, ...IGNORED_PATHS })),
      [],
    ),
    syncPolicy: section({
      automated: section({ prune: flag, allowEmpty: flag, enabled: v.nullish(v.boolean(), true) }),
      syncOptions: texts,
      managedNamespaceMetadata: section({ labels: textMap, annotations: textMap }),
    }),
  }),
});
const SETTINGS = [
  'spec.destination',
  'spec.ignoreDifferences',
  ...Object.keys(IGNORED_PATHS).map((key) => `spec.ignoreDifferences.${key}`),
  'spec.syncPolicy',
  'spec.syncPolicy.syncOptions',
  'spec.syncPolicy.managedNamespaceMetadata',
  'spec.syncPolicy.automated',
  'spec.syncPolicy.automated.prune',
];
const LOCAL_SERVER = 'https://kubernetes.default.svc';
const IN_CLUSTER = ['', 'in-cluster', LOCAL_SERVER];

const FORCE_IN_SPEC: Notice = {
  code: UNKNOWN_SETTING,
  message:
    "Force=true has no effect among the Application's syncOptions; Argo CD reads it from an object's annotation or from " +
    'a manual sync, which --sync-option Force=true plans',
};

interface Overrides {
  readonly syncOptions: readonly string[];
  /** The destination namespace, if the Application has none. */
  readonly namespace: string;
  readonly config?: Manifest;
  readonly isBuilt?: boolean;
}

export function readApplication(found: FoundApp, { syncOptions, namespace, config, isBuilt }: Overrides): Application {
  const object = found.manifest?.object ?? {};
  const { spec } = readShape(APPLICATION, object, found.manifest);
  const { automated, syncOptions: stated = [], managedNamespaceMetadata } = spec?.syncPolicy ?? {};
  const keyOf = (option: string): string | undefined => option.split('=')[0];
  const given = new Map(syncOptions.map((option) => [keyOf(option), option]));
  const options = [...stated.filter((option) => !given.has(keyOf(option))), ...given.values()];
  const operation = at(object, 'operation', 'sync');
  const isAskedToPrune = given.get('Prune') === 'Prune=true' || at(operation, 'prune') === true;
  const { marks, ignore: ignoredByAll, whyExcluded } = readConfig(config, serverOf(found));
  const destination = spec?.destination?.namespace || namespace;
  const { instances, caveats } = instancesOf(found, config);
  const ignored = spec?.ignoreDifferences ?? [];
  const mistyped = [
    ...mistypedSettings(object, SETTINGS),
    ...unknownOptions(stated),
    ...(stated.includes('Force=true') && !given.has('Force') ? [FORCE_IN_SPEC] : []),
    ...badPointers(ignored, 'spec.ignoreDifferences'),
  ];
  return {
    known: { application: !!found.manifest, config: !!config },
    destination,
    options,
    force:
      given.get('Force') === 'Force=true' ||
      ['apply', 'hook'].some((one) => at(operation, 'syncStrategy', one, 'force') === true),
    prune: isAskedToPrune || (!!automated?.prune && automated.enabled),
    prunesLastObjects: isAskedToPrune || !!automated?.allowEmpty,
    migrateFrom:
      stringAt(object, 'metadata', 'annotations', 'argocd.argoproj.io/client-side-apply-migration-manager') ||
      'kubectl-client-side-apply',
    ignore: [...ignored, ...ignoredByAll],
    whyExcluded,
    tracking: {
      ...marks,
      instances,
      namespace: found.manifest ? (spec?.destination?.namespace ?? '') : destination,
      isNamespaceSure: !!found.manifest,
    },
    namespace: options.includes('CreateNamespace=true')
      ? { ...namespaceOf(destination, managedNamespaceMetadata), source: found.manifest?.source ?? LIVE }
      : undefined,
    caveats: [
      ...found.caveats,
      ...located(mistyped, found.manifest),
      ...located(badPointers(ignoredByAll, 'the ignoreDifferences of argocd-cm'), config),
      ...unfollowedSettingCaveats(mapAt(object, 'spec'), isBuilt),
      ...unknownOptions([...given.values()]),
      ...caveats,
    ],
  };
}

/** The URL of the destination cluster. Empty if only its name is known, or if the Application was not found. */
function serverOf({ manifest }: FoundApp): string {
  const destination = mapAt(manifest?.object, 'spec', 'destination');
  return stringAt(destination, 'server') || (destination['name'] === 'in-cluster' ? LOCAL_SERVER : '');
}

function badPointers(rules: readonly IgnoreRule[], setting: string): Notice[] {
  return mistypedPointers(
    rules.flatMap(({ jsonPointers }) => jsonPointers),
    setting,
  );
}

/** Caveats for the settings that the plan does not follow: overrides of the rendering, and a remote destination. */
function unfollowedSettingCaveats(spec: JsonMap, isBuilt = false): Notice[] {
  const overrides = [mapAt(spec, 'source'), ...listAt(spec, 'sources')].flatMap((source) =>
    ['kustomize', 'helm'].flatMap((tool) => Object.keys(mapAt(source, tool)).map((key) => `${tool}.${key}`)),
  );
  const message = `the input must have been rendered with the source's ${[...new Set(overrides)].join(', ')}; give the source's folder, or the output of: argocd app manifests`;
  const remote = ['server', 'name'].find((key) => !IN_CLUSTER.includes(stringAt(spec, 'destination', key)));
  return [
    ...(overrides.length && !isBuilt ? [{ code: 'NOT_BUILT' as const, message }] : []),
    ...(remote ? [otherCluster(`spec.destination.${remote}`)] : []),
  ];
}

function namespaceOf(name: string, managed: JsonMap | null | undefined): { manifest: JsonMap; isManaged: boolean } {
  const plain = { apiVersion: 'v1', kind: 'Namespace', metadata: { name }, spec: {}, status: {} };
  if (!managed) return { manifest: plain, isManaged: false };
  const annotations = { ...mapAt(managed, 'annotations'), [SYNC_OPTIONS]: 'ServerSideApply=true' };
  const labelled = withMetadata(plain, 'labels', mapAt(managed, 'labels'));
  return { manifest: withMetadata(labelled, 'annotations', annotations), isManaged: true };
}

/** The namespace that Argo CD runs in, if the Application's status has it. */
export function controllerNamespaceOf(found: FoundApp): string {
  return stringAt(statusOf(found, 'controllerNamespace'));
}

/** The Application's name in tracking ids. Outside Argo CD's own namespace, it is `NAMESPACE_NAME`. */
function instancesOf(found: FoundApp, config: Manifest | undefined): { instances: string[]; caveats: Notice[] } {
  const { name, namespace } = found.name;
  const home = controllerNamespaceOf(found) || identityOf(config?.object ?? {}).namespace;
  const long = `${namespace}_${name}`;
  if (!name || namespace === (home || ARGOCD_HOME)) return { instances: name ? [name] : [], caveats: [] };
  if (home) return { instances: [long], caveats: [] };
  const message = `Argo CD is taken to run outside the namespace ${namespace}, so new objects are marked as those of ${long}; add its argocd-cm to --app-file if it runs there`;
  return { instances: [long, name], caveats: [{ code: 'TRACKING_ASSUMED', message }] };
}
