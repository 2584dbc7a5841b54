// Planned objects, with the caveats about admission that the model could not run.
import { NO_RIGHT_TO_WRITE } from '../../cluster/dry-run/engine.ts';
import type { PlannedState } from '../../cluster/planned-state.ts';
import type { Schemas, ClusterState } from '../../cluster/state.ts';
import { mayBeMutated } from '../../model/apiserver/admission/chain.ts';
import { ESCALATION_UNCHECKED } from '../../model/apiserver/admission/plugins/escalation.ts';
import type { Server } from '../../model/apiserver/context.ts';
import { admitDeletion } from '../../model/apiserver/write.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { count, listOf } from '../../model/text/words.ts';
import { credentialsIn, maskMessage } from '../redact/report.ts';
import type { Planned } from './planned.ts';

export interface Admitted {
  readonly planned: readonly Planned[];
  /** For the plan as a whole. */
  readonly caveats: readonly Notice[];
}

export const GUARDS_UNREADABLE = 'GUARDS_UNREADABLE';

const SAVED_FILE: Notice = {
  code: 'GUARDS_NOT_SAVED',
  message: 'the cluster may have policies, quotas or webhooks that the saved objects lack',
};

/** Marks the results that an unknown mutation could change, and collects the caveats for the plan as a whole. */
export function withAdmission(
  all: readonly Planned[],
  state: PlannedState,
  clusterState: ClusterState,
  schemas: Schemas,
): Admitted {
  const isModelled = all.some(({ run }) => run?.engine === 'local' && run.writes.length);
  const usesGuards = isModelled || all.some(({ object }) => object.pods);
  const grants = all.some(({ object }) => object.caveats.some(isUnchecked));
  const guards =
    clusterState.origin === 'objects'
      ? [SAVED_FILE]
      : [...(usesGuards ? unreadableGuards(state, clusterState) : []), ...(grants ? [ESCALATION_UNCHECKED] : [])];
  return {
    planned: all.map(withUnknownMutations).map(withoutUnchecked).map(withoutQuotedCredentials),
    caveats: isModelled
      ? [...fallbacks(all), ...schemas.caveats, ...guards]
      : clusterState.origin === 'objects'
        ? []
        : guards,
  };
}

/** The planned deletions, with the verdict of the validating policies. `state` is the cluster after the apply. */
export async function admitDeletions(
  deletions: readonly Planned[],
  server: Server,
  state: PlannedState,
): Promise<Planned[]> {
  const judged: Planned[] = [];
  for (const one of deletions) {
    const {
      attempt: { live },
      object,
    } = one;
    const decision = live && object.action === 'delete' && (await state.whenRead(() => admitDeletion(live, server)));
    const { errors = [], warnings = [], caveats = [] } = decision || {};
    const entry = {
      ...object,
      action: errors.length ? 'invalid' : object.action,
      errors: [
        ...object.errors,
        ...errors.map((error) => ({ ...error, message: `it cannot be pruned: ${error.message}` })),
      ],
      warnings: [...object.warnings, ...warnings],
      caveats: [...object.caveats, ...caveats],
      sensitive: object.sensitive || (!!live && isSensitive(live)),
    } as const;
    judged.push(withoutQuotedCredentials({ ...one, object: entry }));
  }
  return judged;
}

const isUnchecked = ({ code }: Notice): boolean => code === ESCALATION_UNCHECKED.code;

function withoutUnchecked(one: Planned): Planned {
  const { object } = one;
  if (!object.caveats.some(isUnchecked)) return one;
  return { ...one, object: { ...object, caveats: object.caveats.filter((caveat) => !isUnchecked(caveat)) } };
}

function withUnknownMutations(one: Planned): Planned {
  const { object, run } = one;
  if (!run || !mayBeMutated(run.outcome)) return one;
  if (object.action === 'invalid' && run.outcome.status === 'invalid' && run.outcome.mutationMayHelp) {
    const errors = object.errors.map((error) => ({
      ...error,
      message: `${error.message} (unless it is mutated first)`,
    }));
    return {
      ...one,
      object: { ...object, action: 'unknown', errors, restartsPods: false, restartCertainty: undefined },
    };
  }
  // A change that is not in the manifests may only undo a webhook's earlier mutation, which the webhook will repeat.
  const isOwn = object.changes.some(({ origin, path }) => origin === 'manifest' && path[1] === 'template');
  const isPossible = object.restartsPods && !isOwn && !object.recreated;
  return isPossible ? { ...one, object: { ...object, restartCertainty: 'possible' } } : one;
}

/** Masks credentials that an admission error quotes. Redaction finds them in `result`, which a refused object lacks. */
function withoutQuotedCredentials(one: Planned): Planned {
  const { object, attempt } = one;
  if (object.result || object.sensitive || ![...object.errors, ...object.warnings].some(mayQuoteValues)) return one;
  const credentials = [attempt.manifest.object, attempt.live].flatMap((sent) =>
    credentialsIn(sent ?? null, [], object.kind),
  );
  const mask = (notice: Notice): Notice =>
    mayQuoteValues(notice) ? { ...notice, message: maskMessage(notice.message, credentials) } : notice;
  return { ...one, object: { ...object, errors: object.errors.map(mask), warnings: object.warnings.map(mask) } };
}

/** A policy or a CRD's rule may build its message from any value. */
const mayQuoteValues = ({ code, message, fromServer }: Notice): boolean =>
  !!fromServer && (code === 'ADMISSION_DENIED' || code === 'SERVER_WARNING' || message.startsWith('is refused: '));

function unreadableGuards({ unreadable }: PlannedState, { origin, guards }: ClusterState): Notice[] {
  if (!unreadable.size) return [];
  const kinds = listOf([...unreadable.keys()].map((kind) => kind.replace(/\..*/, '')).sort());
  const other = [...unreadable.values()].find(({ code }) => code !== 'CLUSTER_FORBIDDEN');
  const why =
    origin === 'snapshot' && !guards
      ? 'this snapshot is of an older fieldwise, which saved no policies, quotas or webhooks; take it again'
      : (other?.message ?? 'forbidden; the ClusterRole fieldwise-plan has the rights for built-in kinds');
  return [{ code: GUARDS_UNREADABLE, message: `admission was run without ${kinds}, which could not be read (${why})` }];
}

/** Why the model planned objects that the server was to. A user without write access gets no caveat: that is normal. */
function fallbacks(planned: readonly Planned[]): Notice[] {
  const reasons = planned.flatMap(({ run }) => run?.whyLocal ?? []).filter((reason) => reason !== NO_RIGHT_TO_WRITE);
  return [...groupBy(reasons, (reason) => reason)].map(([reason, { length }]) => ({
    code: 'PLANNED_LOCALLY',
    message: `the model planned ${count(length, 'object')}: ${reason}`,
  }));
}
