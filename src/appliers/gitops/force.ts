import type { Outcome } from '../../model/apiserver/requests.ts';
import type { Deletion } from '../flow.ts';

/** The faults of a patch that are not answered with Invalid. */
const BEFORE_VALIDATION = ['NOT_SERVED', 'RETIRED_VERSION', 'NOT_FOUND', 'CANNOT_PATCH', 'MALFORMED_MANAGED_FIELDS'];

/**
 * The deletion with which a forcing client answers a refusal, if it does. It goes by the status, Invalid or Conflict,
 * so a mere typing error is as good a reason as an immutable field. `setting` names what turned the force on.
 */
export function forcedDeletion(outcome: Outcome, verb: 'apply' | 'patch', setting: string): Deletion | undefined {
  if (outcome.status !== 'invalid') return undefined;
  const { errors, httpStatus } = outcome;
  const immutable = errors.find(
    ({ code, message }) =>
      code === 'IMMUTABLE_FIELD' || (verb === 'apply' && /is immutable|immutable field/.test(message)),
  );
  // An apply that cannot be merged fails with another status, and the model then has no object to show.
  const isInvalid =
    verb === 'apply' ? !!outcome.attempted : !errors.some(({ code }) => BEFORE_VALIDATION.includes(code));
  const forces = httpStatus ? httpStatus === 422 || httpStatus === 409 || (verb === 'apply' && !!immutable) : isInvalid;
  if (!forces) return undefined;
  const fault = immutable ? `${immutable.field ?? 'a field'} cannot be changed` : 'the server refuses the update';
  return { verb: 'delete', because: `${fault}, and ${setting} is set` };
}
