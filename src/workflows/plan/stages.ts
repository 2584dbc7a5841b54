// Flux dry-runs all the objects of a stage before it writes any, so those dry runs see only the earlier stages.
import { type LiveLookup, type PlannedState, plannedState } from '../../cluster/planned-state.ts';
import { ESCALATION_CODES } from '../../model/apiserver/admission/plugins/escalation.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import { type Identity, groupKind } from '../../model/object/identity.ts';
import type { Planned } from './planned.ts';
import { isRefused } from './result.ts';

export interface Stages {
  /** The cluster after all the writes so far. */
  readonly current: PlannedState;
  /** The cluster as the dry runs of this stage see it. */
  readonly atStart: PlannedState;
  /** Called before each object is planned, in the client's order. */
  readonly enter: (identity: Identity) => void;
  /** Whether admission has since looked up a kind that this stage has written. */
  readonly dependsOnStage: () => boolean;
}

export function stagesOf(live: LiveLookup, stageOf: (identity: Identity) => number): Stages {
  const [all, atStart] = [plannedState(live), plannedState(live)];
  const writes: Parameters<PlannedState['record']>[] = [];
  const writtenKinds = new Set<string>();
  let stage: number | undefined;
  let isDependent = false;
  return {
    atStart,
    current: {
      ...all,
      lookup(query) {
        isDependent ||= writtenKinds.has(groupKind(query));
        return all.lookup(query);
      },
      record(identity, object) {
        writes.push([identity, object]);
        writtenKinds.add(groupKind(identity));
        all.record(identity, object);
      },
    },
    enter(identity) {
      isDependent = false;
      if (stage === stageOf(identity)) return;
      stage = stageOf(identity);
      for (const write of writes.splice(0)) atStart.record(...write);
      writtenKinds.clear();
    },
    dependsOnStage: () => isDependent,
  };
}

const SAME_STAGE =
  'Flux dry-runs it before it applies the object of this Kustomization that would allow it, so apply that one in an earlier commit or Kustomization';

function withCause(notice: Notice): Notice {
  return { ...notice, message: `${notice.message}. ${SAME_STAGE}` };
}

/** Combines an object's plan after the earlier writes of its stage with `tried`, its plan before them. */
export function withDryRunOfStage(written: Planned, tried: Planned): Planned {
  if (isRefused(written.object)) return isRefused(tried.object) ? written : { ...written, failsAfterDryRun: true };
  const [error, ...others] = tried.object.errors;
  if (error && written.object.action !== 'unknown')
    return { ...tried, object: { ...tried.object, errors: [withCause(error), ...others] } };
  const { warnings } = written.object;
  const added = tried.object.warnings.filter(
    ({ code }) => ESCALATION_CODES.includes(code) && !warnings.some((one) => one.code === code),
  );
  return { ...written, object: { ...written.object, warnings: distinct([...warnings, ...added.map(withCause)]) } };
}
