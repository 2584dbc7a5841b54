import { type Holder, LAST_APPLIED_MANAGER, hasContent, isAutomatic } from '../../../appliers/managers/roles.ts';
import type { Code } from '../../../model/errors/codes.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { fieldsOf, namesOf, sameOwner, withoutOwners } from '../../../model/fields/entries.ts';
import { type FieldSet, type Keys, NONE, isNone, setOf, subset } from '../../../model/fields/field-set.ts';
import { takeoverCommand } from '../advice/commands.ts';
import { isUnowned, trace } from '../subject/origins.ts';
import { listed, piecesOf, within } from '../subject/places.ts';
import { type Subject, applierNamed } from '../subject/subject.ts';
import { type Decision, refused, sameClaims } from './decision.ts';
import { applyEntry, transfer } from './transfer.ts';

interface Takeover {
  readonly to: string;
  /** When empty: the other appliers, hand edits and legacy entries. */
  readonly from: readonly string[];
  /** Limits the takeover to the fields at and below these paths. */
  readonly roots?: FieldSet;
}

/** Merges other managers' entries into one manager's. */
export function takeover(subject: Subject, { to, from, roots }: Takeover): Decision {
  const { holders } = subject;
  const statusWriters = new Set(namesOf(holders.filter(({ subresource }) => subresource === 'status')));
  const isSource = (holder: Holder): boolean => {
    const { manager, category, subresource } = holder;
    // An applier cannot own the status.
    if (from.length) return from.includes(manager) && (!subresource || subresource === 'scale');
    const isExempt = manager === LAST_APPLIED_MANAGER && to === 'kubectl';
    const isTaken = ['applier', 'manual', 'legacy'].includes(category) && !mayBeController(holder, statusWriters);
    return !subresource && !isExempt && (manager === to || isTaken);
  };
  const candidates = holders.filter(isSource);
  // A client-side applier keeps its `Update` entry. Its own tool migrates that when it switches to server-side apply.
  const named = holders.filter(({ manager, method }) => manager === to && method);
  const isClientSide = named.every(({ method }) => method === 'client-side') && to !== 'kubectl';
  const clientSide = isClientSide ? applierNamed(subject, to) : undefined;
  const recipient = clientSide ?? applyEntry(subject, to, candidates);
  const sources = candidates.filter((holder) => !sameOwner(holder, recipient));

  const staying = withoutOwners(holders, [...sources, recipient]);
  const otherOwners = roots ? staying.filter(({ fields }) => !isNone(within(fields, roots))) : [];
  const adopted = roots || !holders.length ? unownedFields(subject, roots) : NONE;
  if (roots && otherOwners.length && isNone(adopted) && isNone(within(fieldsOf(sources), roots))) {
    const names = namesOf(otherOwners.filter(({ subresource }) => subresource !== 'status'));
    const paths = listed(within(fieldsOf(otherOwners), roots)).map(({ path }) => path);
    const step = {
      text: 'Name the owner, to take it anyway.',
      command: takeoverCommand(subject, to, names, paths).command,
    };
    if (!names.length) return refused(subject, 'STATUS_FIELD', 'an applier cannot own a field of the status');
    if (!from.length) {
      const rehearsed = takeover(subject, { to, from: names, roots });
      const helps = !rehearsed.refusal && !sameClaims(holders, rehearsed.entries);
      return refused(subject, 'NOT_TAKEN', `it belongs to ${names.join(', ')}`, helps ? [step] : []);
    }
  }

  const decision = transfer(subject, recipient, sources, roots, adopted);
  const passedOver = roots || from.length ? [] : staying;
  const caveats = [
    ...(decision.caveats ?? []),
    ...namesOf(otherOwners).map((name) =>
      notice('STILL_SHARED', `${name} keeps its claim, so the field stays if dropped`),
    ),
    ...namesOf(passedOver.filter(({ category, subresource }) => category === 'manual' && subresource === 'scale')).map(
      (name) =>
        notice('SCALED_BY_HAND', `${name} has scaled it, and keeps the replicas; name it with --from to take them`),
    ),
    ...namesOf(passedOver.filter((one) => mayBeController(one, statusWriters))).map((name) =>
      notice(
        'UNKNOWN_MANAGER',
        `${name} may be a controller, so it keeps its fields; name it with --from to take them`,
      ),
    ),
    ...namesOf(sources.filter(isAutomatic)).map((name) => notice('WRITES_AGAIN', `${name} may write it again`)),
    ...namesOf(sources.filter(({ method, manager }) => method && manager !== to)).map((name) =>
      notice('APPLIES_AGAIN', `${name} claims its fields again if it still applies this object`),
    ),
    ...(clientSide
      ? [notice('CLIENT_SIDE', `${to} applies client-side, and prunes these fields only once it applies server-side`)]
      : []),
  ];
  return { ...decision, caveats };
}

/** Operators apply server-side too. One is recognized by owning only a finalizer, or by writing the status. */
function mayBeController(holder: Holder, statusWriters: ReadonlySet<string>): boolean {
  if (holder.category === 'unknown') return true;
  if (!holder.guessed || holder.method !== 'server-side') return false;
  const finalizes = !hasContent(holder) && !isNone(subset(holder.fields, ['f:metadata', 'f:finalizers']));
  return finalizes || statusWriters.has(holder.manager);
}

function notice(code: Code, message: string): Notice {
  return { code, message };
}

/** The fields without an owner, and their list items. Defaults are included only below the `roots` that the user named. */
function unownedFields(subject: Subject, roots: FieldSet | undefined): FieldSet {
  const owned = fieldsOf(subject.holders);
  // An applier of a Secret's `stringData` does not own the `data` that it is copied to, and so never removes that.
  const isCopy = (keys: Keys): boolean => keys[0] === 'f:data' && isNone(subset(owned, keys));
  const adoptable = trace(subject, { roots, testsDefault: isUnowned }).filter(
    ({ origin, keys }) => origin === 'unowned' || (roots && (origin === 'default' || isCopy(keys))),
  );
  const leaves = setOf(adoptable.map(({ keys }) => keys));
  const pieces = piecesOf(subject.object, subject.type, (keys) => !isNone(subset(leaves, keys))).filter(
    ({ keys, whole }) => whole || (keys.at(-1)?.startsWith('k:') && !subset(owned, keys).member),
  );
  const claims = setOf(pieces.map(({ keys }) => keys));
  return roots ? within(claims, roots) : claims;
}
