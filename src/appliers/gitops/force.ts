import type { Outcome } from '../../model/apiserver/requests.ts';
import type { Deletion } from '../flow.ts';

/** The errors of a patch for which the server's status is not Invalid. */
const BEFORE_VALIDATION = ['NOT_SERVED', 'RETIRED_VERSION', 'NOT_FOUND', 'CANNOT_PATCH', 'MALFORMED_MANAGED_FIELDS'];

/**
 * The deletion that a client with force on sends after a refusal, if any. It looks only at the status, Invalid or
 * Conflict, so a mistyped value triggers it just as an immutable field does. `setting` names the force option.
 */
export function forcedDeletion(outcome: Outcome, verb: 'apply' | 'patch', setting: string): Deletion | undefined {
  if (outcome.status !== 'invalid') return undefined;
  const { errors, httpStatus } = outcome;
  const immutable = errors.find(
    ({ code, message }) =>
      code === 'IMMUTABLE_FIELD' || (verb === 'apply' && /is immutable|immutable field/.test(message)),
  );
  // An apply that cannot be merged fails with another status than Invalid, and has no `attempted` object.
  const isInvalid =
    verb === 'apply' ? !!outcome.attempted : !errors.some(({ code }) => BEFORE_VALIDATION.includes(code));
  const forces = httpStatus ? httpStatus === 422 || httpStatus === 409 || (verb === 'apply' && !!immutable) : isInvalid;
  if (!forces) return undefined;
  const fault = immutable ? `${immutable.field ?? 'a field'} cannot be changed` : 'the server refuses the update';
  return { verb: 'delete', because: `${fault}, and ${setting} is set` };
}
