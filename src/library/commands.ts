import { type ApplierChoice, chooseApplier } from '../appliers/choose.ts';
import { offlineState } from '../cluster/saved/offline.ts';
import type { ClusterState } from '../cluster/state.ts';
import { acceptGaps, allowing, listReadable } from '../cluster/unreadable.ts';
import { type AdmissionOptions, admissionSettings } from '../model/apiserver/admission/settings.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { parsePattern } from '../model/fields/pattern.ts';
import type { Manifest } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import { loadBundle } from '../model/schema/bundle.ts';
import { createDocumentCache } from '../model/yaml/read.ts';
import { type Diff, diff as diffSets } from '../workflows/diff/diff.ts';
import { blame as blameObjects } from '../workflows/ownership/ownership.ts';
import { plan as planApply } from '../workflows/plan/plan.ts';
import { planSync } from '../workflows/plan/sync/sync.ts';
import { redactDiff } from '../workflows/redact/diff.ts';
import type { BlameReport as Blame } from '../workflows/redact/ownership.ts';
import type { PlanReport as Plan } from '../workflows/redact/plan.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import { parseRules } from '../workflows/rules/load.ts';
import type { Rule } from '../workflows/rules/rule.ts';
import { type Cluster, OPEN, isCluster } from './cluster.ts';
import { type Input, manifestsOf, renderedManifestsOf, textsOf } from './input.ts';
import { checkChoice } from './options.ts';

/** What `diff -o json` prints. */
export type DiffReport = Redacted<Diff>;
/** What `plan -o json` prints. */
export type PlanReport = Redacted<Plan>;
/** What `blame -o json` prints. */
export type BlameReport = Redacted<Blame>;

/** Each option is the command line flag of the same name. */
export interface CommonOptions {
  readonly kubeVersion?: string;
  readonly crds?: Input;
  readonly namespace?: string;
  readonly showSecrets?: boolean;
}

export interface LiveOptions extends CommonOptions {
  /** The kinds that need not be readable, or `['all']`. */
  readonly allowUnreadable?: readonly string[];
}

interface FilterOptions {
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

/** How two sets of manifests differ in what an API server would store. */
export async function diff(left: Input, right: Input, options: DiffOptions = {}): Promise<DiffReport> {
  const { kubeVersion, namespace, showSecrets, preset, skipHooks, renames, defaults } = options;
  checkChoice('preset', preset, ['packaging']);
  const cache = createDocumentCache();
  const result = diffSets({
    left: renderedManifestsOf(left, 'left', cache),
    right: renderedManifestsOf(right, 'right', cache),
    bundle: await loadBundle(kubeVersion),
    crds: manifestsOf(options.crds, 'crds'),
    rules: rulesOf(options),
    ignore: options.ignore?.map(parsePattern),
    namespace,
    showSecrets,
    preset,
    skipHooks,
    renames,
    defaults,
  });
  return redactDiff(result, { showSecrets });
}

/** What applying the manifests would change, fight over, or leave behind. It writes nothing. */
export async function plan(manifests: Input, options: PlanOptions): Promise<PlanReport> {
  const { live, engine, client, kubeVersion, showSecrets }: Partial<PlanOptions> = { ...options };
  checkChoice('engine', engine, ['local', 'server', 'auto']);
  checkChoice('client', client, ['kubectl', 'api', 'argocd', 'flux']);
  if (live === undefined || (engine === 'server' && !isCluster(live))) {
    throw new FieldwiseError('USAGE', live ? 'the engine "server" needs a cluster' : 'plan needs the option "live"');
  }
  const clusterState = isCluster(live)
    ? live[OPEN]({ engine, kubeVersion, crds: objectsOf(manifestsOf(options.crds, 'crds')) })
    : await savedStateOf(manifestsOf(live, 'live'), options);
  const appFile = options.appFile === undefined ? undefined : manifestsOf(options.appFile, 'appFile');
  const applier = chooseApplier({ ...options, appFile });
  const input = {
    manifests: atLeastOne(renderedManifestsOf(manifests, 'manifests')),
    previous: renderedManifestsOf(options.previous, 'previous'),
    clusterState: allowing(
      {
        ...clusterState,
        admission: admissionSettings(options),
        namespace: options.namespace ?? clusterState.namespace,
      },
      options.allowUnreadable,
    ),
    filter: { rules: rulesOf(options), ignore: (options.ignore ?? []).map(parsePattern) },
    showSecrets,
  };
  return 'client' in applier ? planApply({ ...input, ...applier }) : planSync({ ...input, ...applier });
}

/** Who owns each field of these objects, which must have their managedFields. */
export async function blame(objects: Input, options: LiveOptions = {}): Promise<BlameReport> {
  const saved = atLeastOne(manifestsOf(objects, 'objects'));
  const clusterState = allowing(await savedStateOf(saved, options), options.allowUnreadable);
  const found = await listReadable(clusterState.live, await clusterState.live.kinds(), { everything: true });
  return blameObjects({
    objects: found.objects,
    clusterState: acceptGaps(clusterState, found.gaps),
    showSecrets: options.showSecrets,
  });
}

function savedStateOf(
  saved: readonly Manifest[],
  { kubeVersion, namespace, crds }: CommonOptions,
): Promise<ClusterState> {
  return offlineState(saved, { kubeVersion, namespace, crds: objectsOf(manifestsOf(crds, 'crds')), now: Date.now() });
}

function objectsOf(manifests: readonly Manifest[]): JsonMap[] {
  return manifests.map(({ object }) => object);
}

function rulesOf({ rules }: FilterOptions): Rule[] {
  return textsOf(rules, 'rules').flatMap(({ file, text }) => parseRules(text, file));
}

function atLeastOne(manifests: readonly Manifest[]): readonly Manifest[] {
  if (manifests.length) return manifests;
  throw new FieldwiseError('NO_OBJECTS', 'the input has no objects');
}
