import { isNone } from '../../../model/fields/field-set.ts';
import type { Pattern } from '../../../model/fields/pattern.ts';
import { piecesNamed, placeOf, rootsNamed } from '../places.ts';
import { type Repair, refused } from './decision.ts';
import { disown } from './disown.ts';
import { migrate } from './migrate.ts';
import { takeover } from './takeover.ts';

export type RepairRequest =
  | {
      readonly command: 'takeover';
      readonly to: string;
      readonly from: readonly string[];
      readonly fields: readonly Pattern[];
    }
  | { readonly command: 'disown'; readonly manager: string; readonly fields: readonly Pattern[] }
  | { readonly command: 'migrate'; readonly to: string };

export function repairFor(request: RepairRequest): Repair {
  return (subject) => {
    if (request.command === 'migrate') return migrate(subject, request.to);
    const { fields } = request;
    const atomic = fields.flatMap((field) => piecesNamed(field, subject)).find(({ inside }) => inside);
    if (atomic) return refused(subject, 'ATOMIC_FIELD', `${placeOf(atomic.keys).field} is owned whole; name all of it`);
    const roots = fields.length ? rootsNamed(fields, subject) : undefined;
    if (roots && isNone(roots)) return { entries: subject.holders };
    if (request.command === 'takeover') return takeover(subject, { ...request, roots });
    return roots ? disown(subject, request.manager, roots) : { entries: subject.holders };
  };
}
