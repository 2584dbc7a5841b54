// What the comparison of an object asks of the rest of the cluster. Nothing is read until an object differs.
import { type Applier, type Run, runFlow } from '../../appliers/flow.ts';
import { apiClient, create } from '../../appliers/requests.ts';
import type { Engine } from '../../cluster/engine.ts';
import { ifReadable, listAll } from '../../cluster/live-state.ts';
import { liveLookup, plannedState } from '../../cluster/planned-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { mayBeMutated } from '../../model/apiserver/admission/chain.ts';
import { MUTATING_WEBHOOKS } from '../../model/apiserver/admission/policy/webhooks.ts';
import type { Outcome, Write } from '../../model/apiserver/requests.ts';
import { type Identity, groupKind, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { dryRun, modelsOf } from '../plan/engines.ts';
import type { Evidence } from './expected.ts';

export const PATCHER = 'kubectl-patch';
const AUTOSCALER = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };

export interface Surroundings {
  /** A write to the model, with the cluster's admission. */
  readonly write: (request: Write, live: JsonMap | undefined) => Promise<Outcome>;
  readonly admissionOf: (manifest: JsonMap, live: JsonMap) => Promise<NonNullable<Evidence['admission']>>;
  readonly autoscalerOf: (identity: Identity) => Promise<Evidence['autoscaler']>;
  /** An apply in the model. */
  readonly modelApply: (manifest: JsonMap, live: JsonMap | undefined) => Promise<Run | undefined>;
  /** The server's dry run of an apply, if it may be asked. */
  readonly dryApply: (manifest: JsonMap, live: JsonMap) => Promise<Run | undefined>;
}

export function surroundingsOf(
  clusterState: ClusterState,
  client: Applier,
  catalog: Catalog,
  manifests: readonly JsonMap[],
): Surroundings {
  const namespaces = [...new Set(manifests.map((object) => identityOf(object).namespace))].filter(Boolean);
  const state = plannedState(liveLookup(clusterState, namespaces));
  let model: Promise<Engine> | undefined;
  const engine = (): Promise<Engine> =>
    (model ??= clusterState
      .schemasFor(manifests)
      .then((schemas) => modelsOf({ clusterState, schemas, client: apiClient(PATCHER, false) }, state).initial));
  // Only a server can leave a write unanswered.
  const write: Surroundings['write'] = async (request, live) =>
    (await (await engine()).write(request, live)) as Outcome;
  const autoscalers = new Map<string, Promise<JsonMap[]>>();
  const answered = (run: Awaited<ReturnType<typeof runFlow>>): Run | undefined => ('reason' in run ? undefined : run);

  return {
    write,
    async admissionOf(manifest, live) {
      const created = await write(create(manifest, client.manager), undefined);
      const webhooks = await state.whenRead(() => state.lookup(MUTATING_WEBHOOKS));
      const isCalled =
        mayBeMutated(created) ||
        (webhooks.objects.length > 0 &&
          mayBeMutated(await write({ verb: 'update', object: live, manager: PATCHER }, live)));
      const isModelled = !catalog.newer && !!catalog.find(identityOf(manifest));
      return {
        admitted: created.status === 'stored' ? created.object : created.attempted,
        mayDoMore: isCalled || !webhooks.isComplete || !isModelled,
      };
    },
    async autoscalerOf({ namespace, name, ...kind }) {
      const listed = autoscalers.get(namespace) ?? autoscalersIn(namespace, clusterState, manifests);
      autoscalers.set(namespace, listed);
      const found = (await listed).find((one) => {
        const target = mapAt(one, 'spec', 'scaleTargetRef');
        const targetKind = groupKind({ apiVersion: stringAt(target, 'apiVersion'), kind: stringAt(target, 'kind') });
        return target['name'] === name && [groupKind(kind), kind.kind].includes(targetKind);
      });
      // KEDA owns the autoscaler that it makes, and itself scales between 0 and 1.
      const isKeda = listAt(found, 'metadata', 'ownerReferences').some((one) => at(one, 'kind') === 'ScaledObject');
      return found && { scalesToZero: isKeda || at(found, 'spec', 'minReplicas') === 0 };
    },
    modelApply: async (manifest, live) =>
      answered(await runFlow(client.apply(manifest, live, catalog), live, await engine())),
    async dryApply(manifest, live) {
      const { dryRuns } = clusterState;
      if (!dryRuns || clusterState.engine === 'local') return undefined;
      return answered(
        (await dryRun({ flow: () => client.apply(manifest, live, catalog), live }, dryRuns, catalog)).run,
      );
    },
  };
}

/** Where autoscalers cannot be listed, those among the manifests count. A scale often leaves no owner that would tell. */
async function autoscalersIn(
  namespace: string,
  { live }: ClusterState,
  manifests: readonly JsonMap[],
): Promise<JsonMap[]> {
  const listed = await ifReadable(listAll(live, { ...AUTOSCALER, namespace }));
  return (
    listed ?? manifests.filter((one) => one['kind'] === AUTOSCALER.kind && identityOf(one).namespace === namespace)
  );
}
