import type { Prepared } from '../../../appliers/flow.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Attempt } from '../attempt.ts';
import { type PlannedObject, isRefused } from '../result.ts';
import { emptyEntry } from './explain.ts';
import { droppedWarning } from './warnings.ts';

/** The entry of an object for which the client sends no request; undefined if it sends one. */
export function unsent(
  { manifest, live }: Attempt,
  { skipped, refusal, caveats }: Prepared,
): PlannedObject | undefined {
  if (refusal) return { ...emptyEntry(manifest, 'invalid', [refusal]), caveats };
  if (!skipped) return undefined;
  return { ...emptyEntry(manifest, 'unchanged'), caveats: [skipNotice(skipped, live), ...caveats], result: live };
}

export function skipNotice(why: string, live: JsonMap | undefined): Notice {
  return { code: 'SKIPPED', message: `it is not ${live ? 'applied' : 'created'}: ${why}` };
}

export function withPrepared(
  object: PlannedObject,
  { caveats, dropped = [], encrypted = [] }: Prepared,
): PlannedObject {
  if (!caveats.length && !dropped.length && !encrypted.length) return object;
  const noted = {
    ...object,
    warnings: [...object.warnings, ...(isRefused(object) ? [] : dropped.map(droppedWarning))],
    caveats: [...caveats, ...object.caveats],
  };
  if (!encrypted.length) return noted;
  const more = encrypted.length > 1 ? ` with ${encrypted.length - 1} more,` : '';
  const unknown: Notice = {
    code: 'SOPS_ENCRYPTED',
    field: encrypted[0],
    message: `is encrypted with SOPS,${more} so ${object.action === 'create' ? 'its value' : 'whether it changes'} is not known`,
  };
  // The server hardly validates a Secret's values. Any other kind may have been refused only for a placeholder.
  const mayBeDueToPlaceholder = object.action === 'invalid' && object.kind !== 'Secret';
  if (object.action !== 'unchanged' && !mayBeDueToPlaceholder) return { ...noted, caveats: [...noted.caveats, unknown] };
  const error = { ...unknown, message: `${unknown.message}; decrypt the input, or accept that with an ignore rule` };
  return {
    ...noted,
    action: 'unknown',
    errors: [error],
    warnings: [],
    recreated: false,
    restartsPods: false,
    result: undefined,
  };
}
