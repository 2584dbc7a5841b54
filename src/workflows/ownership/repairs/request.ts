import { isNone } from '../../../model/fields/field-set.ts';
import type { RepairRequest } from '../advice/commands.ts';
import { piecesNamed, placeOf, rootsNamed } from '../subject/places.ts';
import { type Repair, refused } from './decision.ts';
import { disown } from './disown.ts';
import { takeover } from './takeover.ts';
import { migrate } from './transfer.ts';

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
