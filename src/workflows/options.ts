// The options that several jobs share, and how they are read. Each option is the command line flag of the same name.
import type { EngineChoice } from '../cluster/engine.ts';
import type { ClusterState } from '../cluster/state.ts';
import { withAllowedGaps } from '../cluster/unreadable.ts';
import { type AdmissionOptions, admissionSettings } from '../model/apiserver/admission/settings.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { parsePattern } from '../model/fields/pattern.ts';
import type { GateOverrides } from '../model/schema/feature-gates.ts';
import type { Connection, Host } from './host.ts';
import type { Filter } from './plan/filter.ts';
import { type Source, loadEach, loadManifests, objectsOf } from './sources.ts';

/** Which cluster a job is about: the saved one in `live`, or else the host's. */
export interface StateOptions extends AdmissionOptions {
  readonly live?: readonly Source[];
  readonly crds?: readonly Source[];
  readonly kubeVersion?: string;
  readonly featureGates?: GateOverrides;
  readonly namespace?: string;
  readonly engine?: EngineChoice;
  readonly allowUnreadable?: readonly string[];
}

/** What to hide in a report. */
export interface FilterOptions {
  readonly rules?: readonly Source[];
  readonly ignore?: readonly string[];
  /** A stale rule gives exit code 1. */
  readonly strict?: boolean;
}

export interface OpenCluster {
  readonly clusterState: ClusterState;
  /** Absent for saved objects and snapshots. */
  readonly connection?: Connection;
}

interface Purpose {
  /** The job lists every kind, so the server's warnings about deprecated kinds do not concern the user. */
  readonly listsAllKinds?: boolean;
  /** The job is about the saved objects, so an empty `live` is an error. To a plan it means that every object is new. */
  readonly needsObjects?: boolean;
}

export async function openCluster(options: StateOptions, host: Host, purpose: Purpose = {}): Promise<OpenCluster> {
  const { live, engine, kubeVersion, featureGates } = options;
  const crds = objectsOf(await loadManifests(options.crds, 'literal', host));
  const admission = admissionSettings(options);
  const configured = (state: ClusterState): ClusterState =>
    withAllowedGaps({ ...state, admission, namespace: options.namespace || state.namespace }, options.allowUnreadable);

  if (!live && host.cluster) {
    const connection = await host.cluster.connect({ ignoreWarnings: purpose.listsAllKinds });
    return { connection, clusterState: configured(connection.state({ engine, kubeVersion, featureGates, crds })) };
  }
  if (!live) throw new FieldwiseError('USAGE', 'there is no cluster here, so the option "live" is needed');
  if (engine === 'server') {
    throw new FieldwiseError('USAGE', '--engine server needs a cluster, and --live uses none', {
      hint: 'Leave out one of the two.',
    });
  }
  const saved = await loadManifests(live, 'literal', host, { required: purpose.needsObjects });
  const namespace = await namespaceOf(options, host);
  const { offlineState } = await import('../cluster/saved/offline.ts');
  return {
    clusterState: configured(
      await offlineState(saved, { kubeVersion, featureGates, crds, namespace, now: Date.now() }),
    ),
  };
}

/** The namespace of objects that state none, found without asking a cluster. Undefined stands for `default`. */
export async function namespaceOf({ namespace }: StateOptions, { cluster }: Host): Promise<string | undefined> {
  return namespace || cluster?.defaultNamespace?.();
}

/** Whether `engine` sends a job that needs no cluster to one. `auto` does so only when one is configured. */
export async function asksServer({ engine }: StateOptions, { cluster }: Host): Promise<boolean> {
  return engine === 'server' || (engine === 'auto' && !!(await cluster?.isConfigured?.()));
}

export async function loadFilter({ rules, ignore = [] }: FilterOptions, host: Host): Promise<Filter> {
  const loaded = rules?.length ? await loadEach(rules, host, (await import('./rules/load.ts')).parseRules) : [];
  return { rules: loaded, ignore: ignore.map(parsePattern) };
}
