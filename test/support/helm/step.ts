import { parseRendering } from '../../../src/appliers/helm/rendering.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import type { ClusterState } from '../../../src/cluster/state.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { formatJson } from '../../../src/model/object/json-text.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { helmPlan } from '../../../src/workflows/helm/plan.ts';
import type { HelmFlags } from '../../../src/workflows/helm/revision/prepare.ts';

export const RELEASE = 'web';

/** One `helm upgrade --install` of a chart with these objects, or one `helm rollback`. */
export interface Step extends Omit<HelmFlags, 'helmVersion'> {
  readonly helm?: 3 | 4;

  readonly objects?: any[];
  readonly crds?: any[];
  readonly rollback?: number;
  readonly rollbackOnFailure?: boolean;
  /** Helm leaves validation to a server that offers it, but spends two thirds of a run on finding that out. */
  readonly validates?: boolean;
}

export const manifestText = (objects: any[], source = 'app/templates/all.yaml') =>
  objects.map((object) => `---\n# Source: ${source}\n${formatJson(object)}\n`).join('');

/** The plan for a step, with its Secrets in clear. */
export function planStep(clusterState: ClusterState, step: Step, name = RELEASE) {
  const { helm = 4, objects, crds = [], rollback, rollbackOnFailure, ...flags } = step;
  const text = objects && manifestText(crds, 'app/crds/all.yaml') + manifestText(objects);
  const render = text === undefined ? undefined : async () => parseRendering(text, 'rendered.yaml');
  const input = { name, clusterState, render, rollback, rollbackOnFailure, flags: { ...flags, helmVersion: helm } };
  return helmPlan({ ...input, unpack: unpackRecord, showSecrets: true });
}

export const stateOf = async (saved: any[], namespace = 'shop') =>
  savedObjectsState(saved, { bundle: await loadBundle(), namespace });
