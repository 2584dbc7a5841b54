import type { Notice } from '../../model/errors/errors.ts';
import type { PlannedObject } from '../plan/result.ts';
import type { Review } from '../review/result.ts';
import { maskObject } from './plan.ts';
import type { RedactOptions, Redacted } from './redacted.ts';
import { maskMessage } from './report.ts';

/** The JSON report of a review. */
export interface ReviewReport extends Review {
  readonly kind: 'review';
}

export function redactReview(review: Review, { showSecrets }: RedactOptions): Redacted<ReviewReport> {
  const mask = (objects: readonly PlannedObject[]): PlannedObject[] => objects.map(maskObject);
  const maskNotice = (notice: Notice): Notice => ({ ...notice, message: maskMessage(notice.message) });
  const apps = showSecrets
    ? review.apps
    : review.apps.map((app) => ({
        ...app,
        objects: mask(app.objects),
        baseFaults: mask(app.baseFaults),
        errors: app.errors.map(maskNotice),
        caveats: app.caveats.map(maskNotice),
      }));
  return { kind: 'review', ...review, apps } as Redacted<ReviewReport>;
}
