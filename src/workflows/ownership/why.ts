import type { Holder } from '../../appliers/managers/roles.ts';
import { NEVER_OWNED } from '../../model/apiserver/ownership/resolve.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import { withoutEntries } from '../../model/fields/entries.ts';
import { has, setOf } from '../../model/fields/field-set.ts';
import { pointersTo } from '../../model/fields/pointer.ts';
import type { Identity } from '../../model/object/identity.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import type { Json, JsonMap } from '../../model/object/value.ts';
import { isInCredentialArgs } from '../redact/credential-names.ts';
import { type Removal, removalOf } from './advice/removal.ts';
import { type Applied, appliedBy, ownershipCaveats } from './blame.ts';
import { type Origin, type Traced, trace } from './subject/origins.ts';
import { type Named, type Place, piecesOf, placeOf } from './subject/places.ts';
import { type Manager, type Subject, managerOf } from './subject/subject.ts';
import { type IfChanged, type IfDropped, nextApplyOf, whatIf } from './what-if.ts';

export interface ExplainedField extends Place {
  readonly value: Json;
  /** Set for a container's `args` that start with the value of a flag like `--password` in its `command`. */
  readonly credential?: true;
  /** The FIELD matched only a part of this value, which is atomic. */
  readonly atomic: boolean;
  readonly owners: readonly Manager[];
  readonly origin: Origin;
  readonly isDefault: boolean;
  /** Whether the applier's manifest is known to have it. These three are absent when nobody applies the object. */
  readonly inManifest?: boolean;
  readonly ifDropped?: IfDropped;
  readonly ifChanged?: IfChanged;
  /** The patch that removes it, where no apply can. */
  readonly removal?: Removal;
}

export interface Explained extends Identity {
  readonly applied: Applied;
  /** The applier whose manifest `ifDropped` and `ifChanged` are about. */
  readonly applier?: Manager;
  readonly fields: readonly ExplainedField[];
  readonly caveats: readonly Notice[];
  readonly sensitive: boolean;
}

/** Each field is rehearsed on the whole object. This limits the number of fields rehearsed times the object's size. */
const REHEARSAL_BUDGET = 40_000;
const ORIGINS: readonly Origin[] = ['owned', 'unowned', 'server', 'default'];

/** `manifest` is what the applier will send next, if the user gave it. */
export async function explainFields(
  subject: Subject,
  pieces: readonly Named[],
  applier?: Holder,
  manifest?: JsonMap,
): Promise<Explained> {
  const traced = trace(subject, { roots: setOf(pieces.map(({ keys }) => keys)) });
  const next = applier && (await nextApplyOf(subject, applier, manifest));
  const fields: ExplainedField[] = [];
  const partsAt = partsByPlace(traced);
  const affordable = pieces.length > 1 ? Math.ceil(REHEARSAL_BUDGET / sizeOf(subject)) : 1;
  for (const piece of pieces) {
    const parts = partsAt.get(piece.pointer) ?? [];
    const owners = [...new Set(parts.flatMap((part) => part.owners))];
    const facts = {
      ...placeOf(piece.keys),
      value: piece.value,
      ...(isInCredentialArgs(piece.path, [subject.object]) && { credential: true as const }),
      atomic: piece.inside,
      owners: owners.map(managerOf),
      origin: ORIGINS.find((origin) => parts.some((part) => part.origin === origin)) ?? 'server',
      isDefault: parts.length > 0 && parts.every(({ isDefault }) => isDefault),
    };
    const isUnownable = !parts.length || has(NEVER_OWNED, piece.keys) || piece.keys[0] === 'f:status';
    if (isUnownable || fields.length >= affordable) fields.push(facts);
    else if (!next) fields.push({ ...facts, removal: await removalOf(piece, subject) });
    else fields.push({ ...facts, ...(await whatIf({ ...next, piece, parts, owners })) });
  }
  return {
    ...subject.identity,
    applied: appliedBy(subject),
    applier: applier && managerOf(applier),
    fields,
    caveats: distinct([
      ...ownershipCaveats(subject),
      ...(next?.asItIs.caveats ?? []),
      ...(pieces.length > affordable ? [notRehearsed(affordable)] : []),
    ]),
    sensitive: isSensitive(subject.object),
  };
}

function sizeOf({ object, type }: Subject): number {
  return piecesOf(withoutEntries(object), type).filter(({ whole }) => whole).length;
}

/** For each JSON pointer, the leaf fields at or below it. */
function partsByPlace(traced: readonly Traced[]): Map<string, Traced[]> {
  const places = new Map<string, Traced[]>();
  for (const part of traced) {
    for (const place of pointersTo(part.location)) if (!places.get(place)?.push(part)) places.set(place, [part]);
  }
  return places;
}

function notRehearsed(count: number): Notice {
  const message = `the object is so large that dropping or changing a field is tried only for the first ${count}; name fewer fields`;
  return { code: 'TOO_MANY_FIELDS', message };
}
