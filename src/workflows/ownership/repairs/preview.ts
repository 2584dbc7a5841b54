import { type Holder, isHelm } from '../../../appliers/managers/roles.ts';
import { inNamespace } from '../../../cluster/placement.ts';
import { type Notice, distinct } from '../../../model/errors/errors.ts';
import {
  type Entry,
  type Owner,
  fieldsOf,
  ownerOf,
  fieldsAmong,
  withoutOwners,
  withEntries,
} from '../../../model/fields/entries.ts';
import { NONE, difference, has, isNone, setOf, subset, union } from '../../../model/fields/field-set.ts';
import { keysOf, pathOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED_SET, lastApplied } from '../../../model/fields/last-applied.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import type { Identity } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, equal } from '../../../model/object/value.ts';
import type { Change } from '../../diff/changes/changes.ts';
import { rehearseClient } from '../../plan/explain/rehearsal.ts';
import type { Basis, Step } from '../advice/advice.ts';
import { clientFor } from '../advice/appliers.ts';
import { noFixCaveat, rehearseFixes, scenarioOf } from '../advice/rehearse.ts';
import { type Removal, removalOf } from '../advice/removal.ts';
import { extractManifest, recordedManifest } from '../extract.ts';
import { storedFields, trace } from '../subject/origins.ts';
import {
  type Piece,
  type Place,
  isAlong,
  isKeyField,
  isWithin,
  listed,
  piecesOf,
  placeOf,
  withoutFields,
} from '../subject/places.ts';
import { type Subject, applierNamed, newApplier, subjectOf } from '../subject/subject.ts';
import { type Decision, sameClaims } from './decision.ts';

/** How one entry changes. */
export interface Move extends Owner {
  readonly gains: readonly Place[];
  readonly loses: readonly Place[];
}

/** What the applier's next apply would do once the repair is made. */
export interface NextApply {
  readonly manager: string;
  /** Where its manifest comes from. With `unknown`, it deletes whichever of the gained fields its manifest lacks. */
  readonly basis: Basis | 'unknown';
  readonly changes: readonly Change[];
  readonly conflicts: readonly (Place & Owner)[];
  readonly errors: readonly Notice[];
  readonly restartsPods: boolean;
  /** The gained fields that its manifest lacks, and that the apply still does not remove. */
  readonly strays: readonly Removal[];
}

export const STATUSES = ['pending', 'done', 'unchanged', 'refused', 'failed', 'unknown'] as const;

export interface RepairedObject extends Identity {
  /** `pending` has not been written. `unknown` was sent, and may or may not have been stored. */
  readonly status: (typeof STATUSES)[number];
  readonly moves: readonly Move[];
  readonly nextApply?: NextApply;
  readonly steps: readonly Step[];
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly sensitive: boolean;
}

/** What a decision would do, for the report. `manifest` is what the applier will send next, if the user gave it. */
export async function preview(subject: Subject, decision: Decision, manifest?: JsonMap): Promise<RepairedObject> {
  const { entries, refusal, caveats = [], steps = [] } = decision;
  const base = { ...subject.identity, moves: [], steps, errors: [], caveats, sensitive: isSensitive(subject.object) };
  if (refusal) {
    const { instead } = decision;
    const tried = instead && (await rehearseFixes(instead.fixes, scenarioOf(subject, instead.applier, manifest)));
    const noted = tried && 'reason' in tried ? [...caveats, noFixCaveat(tried.reason)] : caveats;
    return { ...base, status: 'refused', errors: [refusal], steps: tried?.steps ?? steps, caveats: noted };
  }
  if (sameClaims(subject.holders, entries)) return { ...base, status: 'unchanged', steps: [] };

  const next = await predictNextApply(subject, decision, manifest);
  const lost = next?.nextApply.changes.find(({ path }) => isAlong(decision.dropped ?? NONE, keysOf(path)));
  const spelled = { ...base, nextApply: next?.nextApply, caveats: distinct([...caveats, ...(next?.caveats ?? [])]) };
  if (!lost) return { ...spelled, status: 'pending', moves: movesBetween(subject.holders, entries) };
  const message = 'would still change at the next apply; disown this whole field';
  return { ...spelled, status: 'refused', steps: [], errors: [{ code: 'NOT_PROTECTED', field: lost.field, message }] };
}

function movesBetween(before: readonly Entry[], after: readonly Entry[]): Move[] {
  const [heldBefore, heldAfter] = [fieldsAmong(before), fieldsAmong(after)];
  return [...after, ...withoutOwners(before, after)]
    .map((owner) => {
      const [old, now] = [heldBefore(owner), heldAfter(owner)];
      return { ...ownerOf(owner), gains: listed(difference(now, old)), loses: listed(difference(old, now)) };
    })
    .filter(({ gains, loses }) => gains.length + loses.length);
}

/** The best guess at what a manager sends next. */
function nextManifest(subject: Subject, manager: string): readonly [NextApply['basis'], JsonMap?] {
  const own = subject.holders.filter((holder) => holder.manager === manager && holder.method);
  const recorded = own.map((holder) => recordedManifest(holder, subject)).find(Boolean);
  if (recorded) return [own.some(isHelm) ? 'release' : 'last-applied', recorded];
  const applied = own.filter(({ method }) => method === 'server-side');
  if (applied.length) return ['entry', extractManifest(subject, applied)];
  const inherited = own.length ? undefined : lastApplied(subject.object);
  if (!inherited) return ['unknown'];
  return ['last-applied', inNamespace(inherited, subject.identity.namespace)];
}

async function predictNextApply(
  subject: Subject,
  { entries, applier: manager, dropped }: Decision,
  given: JsonMap | undefined,
): Promise<{ readonly nextApply: NextApply; readonly caveats: readonly Notice[] } | undefined> {
  if (manager === undefined) return undefined;
  const [basis, whole] = given ? (['manifest', given] as const) : nextManifest(subject, manager);
  const nothing = { manager, basis, changes: [], conflicts: [], errors: [], restartsPods: false, strays: [] };
  if (!whole) return { nextApply: nothing, caveats: [] };

  const repaired = subjectOf(withEntries(subject.object, entries), subject);
  const applier = applierNamed(repaired, manager) ?? newApplier(subject, manager);
  const manifest = dropped ? withoutFields(whole, dropped, subject.type) : whole;
  // A client-side applier's last manifest does not gain the fields that the repair gives it.
  const sender = applier.method === 'client-side' && applierNamed(subject, manager);
  const client = sender ? clientFor(sender, subject) : clientFor(applier, repaired);
  const { changes, conflicts, errors, restartsPods, caveats, result } = await rehearseClient(
    repaired,
    client,
    manifest,
  );
  const gained = difference(applier.fields, fieldsAmong(subject.holders)(applier));
  const nextApply = {
    ...nothing,
    changes,
    conflicts: conflicts.map(({ path, owner }) => ({ ...placeOf(keysOf(path)), ...owner })),
    errors,
    restartsPods,
    strays: result ? await straysOf(subject, { ...applier, fields: gained }, manifest, result) : [],
  };
  return { nextApply, caveats };
}

async function straysOf(subject: Subject, gainer: Holder, manifest: JsonMap, result: JsonMap): Promise<Removal[]> {
  const gained = storedFields(gainer, subject);
  if (isNone(gained)) return [];
  const stated = storedFields({ ...gainer, fields: claimsOf(manifest, subject.type) }, subject);
  const owned = fieldsOf(subjectOf(result, subject).holders.filter(({ manager }) => manager !== gainer.manager));
  const accounted = [stated, owned, LAST_APPLIED_SET].reduce(union);
  const stays = ({ keys, value }: Piece): boolean =>
    has(gained, keys) && isNone(subset(accounted, keys)) && equal(valueAt(result, pathOf(keys)), value);
  const items = piecesOf(subject.object, subject.type, (keys) => !isNone(subset(gained, keys))).filter(
    (piece) => piece.keys.at(-1)?.startsWith('k:') && stays(piece),
  );
  const leaves = trace(subject, { roots: gained }).filter(
    (one) => stays(one) && !one.isDefault && !isKeyField(one.keys),
  );
  // A list item that stays is removed as a whole.
  const whole = setOf(items.map(({ keys }) => keys));
  const pieces = [...items, ...leaves].filter(({ keys }) => !isWithin(whole, keys.slice(0, -1)));
  return (await Promise.all(pieces.map((piece) => removalOf(piece, subject)))).filter((one) => one !== undefined);
}
