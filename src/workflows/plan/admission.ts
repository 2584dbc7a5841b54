// What a plan says about the admission that the model leaves out.
import type { PlannedState } from '../../cluster/planned-state.ts';
import type { Schemas, ClusterState } from '../../cluster/state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { groupKind, namespaceNamed } from '../../model/object/identity.ts';
import { count } from '../../model/text/words.ts';
import type { Planned } from './planned.ts';
import { MUTATING_WEBHOOKS, webhookCaveats } from './webhooks.ts';

export interface Admitted {
  readonly planned: readonly Planned[];
  /** For the plan as a whole. */
  readonly caveats: readonly Notice[];
}

const OFFLINE: Notice = {
  code: 'ADMISSION_NOT_CONSULTED',
  message:
    'no server was asked, so its rarer checks, admission webhooks, policies and quotas may still change or refuse an object',
};

const NO_DRY_RUN: Notice = {
  code: 'ADMISSION_NOT_CONSULTED',
  message:
    "without a dry run, the server's own checks, validating webhooks, policies and quotas may still refuse an object",
};

/** Names the mutating webhooks that bear on each answer of the model. A server's answers have been through them. */
export async function withAdmission(
  planned: readonly Planned[],
  state: PlannedState,
  clusterState: ClusterState,
  schemas: Schemas,
): Promise<Admitted> {
  const modelled = new Set(planned.filter(({ run }) => run?.engine === 'local' && run.writes.length));
  if (!modelled.size) return { planned, caveats: [] };
  const { objects: webhooks } = await state.whenRead(() => state.lookup(MUTATING_WEBHOOKS));

  const noted = (one: Planned): Planned => {
    const { attempt, object, run, transition } = one;
    const caveats = webhookCaveats(webhooks, {
      object: transition?.result ?? (run?.outcome.status === 'stored' ? run.outcome.object : attempt.manifest.object),
      live: attempt.live,
      plural: schemas.plurals.get(groupKind(object)),
      namespace: object.namespace ? state.lookup(namespaceNamed(object.namespace)).objects[0] : undefined,
    });
    if (!caveats.length) return one;
    // A change that the user did not make may be only the webhook's earlier work, which it will do again.
    const isOwn = object.changes.some(({ origin, path }) => origin === 'manifest' && path[1] === 'template');
    const restart = object.restartsPods && !isOwn && !object.recreated && { restartCertainty: 'possible' as const };
    return { ...one, object: { ...object, ...restart, caveats: [...object.caveats, ...caveats] } };
  };
  const changes = [...modelled].some(({ object }) => object.action === 'create' || object.action === 'update');
  const general =
    clusterState.origin === 'objects' ? [OFFLINE] : [...unreadableWebhooks(state), ...(changes ? [NO_DRY_RUN] : [])];
  return {
    planned: webhooks.length ? planned.map((one) => (modelled.has(one) ? noted(one) : one)) : planned,
    caveats: [...fallbacks(planned), ...schemas.caveats, ...general],
  };
}

function unreadableWebhooks({ unreadable }: PlannedState): Notice[] {
  const reason = unreadable.get(groupKind(MUTATING_WEBHOOKS));
  if (!reason) return [];
  const why = reason.code === 'CLUSTER_FORBIDDEN' ? 'you may not list them' : reason.message;
  const message = `the webhook configurations cannot be read (${why}), so a mutating webhook may change any object`;
  return [{ code: 'WEBHOOKS_UNREADABLE', message }];
}

/** Why the model answered where the server was the first choice. */
function fallbacks(planned: readonly Planned[]): Notice[] {
  const reasons = planned.flatMap(({ run }) => run?.whyLocal ?? []);
  return [...groupBy(reasons, (reason) => reason)].map(([reason, { length }]) => ({
    code: 'PLANNED_LOCALLY',
    message: `the model planned ${count(length, 'object')}: ${reason}`,
  }));
}
