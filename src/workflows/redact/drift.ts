import type { Notice } from '../../model/errors/errors.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Drift, DriftedObject } from '../drift/result.ts';
import type { Staleness } from '../rules/stale.ts';
import { maskNoticeAbout } from './notice.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { credentialsIn, maskForReport, maskSides } from './report.ts';
import { type StaleRule, redactStale } from './rules.ts';

/** The JSON report of `drift`. */
export interface DriftReport extends Drift {
  readonly kind: 'drift';
  readonly staleRules: readonly StaleRule[];
}

/**
 * `valuesOf` gives an object's manifest and live version. A patch or a command is not masked, since it would then write
 * the mask: it is made without secrets in the first place.
 */
export function redactDrift(
  drift: Drift,
  stale: readonly Staleness[],
  valuesOf: (object: DriftedObject) => readonly JsonMap[],
  options: RedactOptions,
): Redacted<DriftReport> {
  const mask = (object: DriftedObject): DriftedObject => {
    const credentials = (): string[] => valuesOf(object).flatMap((one) => credentialsIn(one, [], object.kind));
    const maskNotice = (notice: Notice): Notice => maskNoticeAbout(object, notice, credentials);
    return {
      ...object,
      fields: object.fields.map((field) =>
        maskSides(field, ['wanted', 'live'], { ...object, versions: valuesOf(object) }),
      ),
      ...(object.content && { content: maskForReport(object.content, [], object) as JsonMap }),
      errors: object.errors.map(maskNotice),
      caveats: object.caveats.map(maskNotice),
    };
  };
  const staleRules = redactStale(stale, options.showSecrets ?? false);
  return redactObjects({ kind: 'drift' as const, ...drift, staleRules }, mask, options);
}
