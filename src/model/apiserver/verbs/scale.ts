import { type Entry, type Owner, entriesOf, ownerOf, sameOwner, withEntries } from '../../fields/entries.ts';
import { difference, has, isNone, setOf } from '../../fields/field-set.ts';
import { keysOf } from '../../fields/fields-v1.ts';
import { applyMergePatch } from '../../merge/merge-patch.ts';
import { type JsonMap, at, withAt } from '../../object/value.ts';
import { type Context, refuse } from '../context.ts';
import { throughStorage } from '../decode/versions.ts';
import { currentEntries } from '../ownership/resolve.ts';
import type { Outcome, Write } from '../requests.ts';
import { store } from '../store.ts';

const REPLICAS = ['spec', 'replicas'];

/** A write to the scale subresource. It sees one field, and only the entries that own that field. */
export function scale(write: Write, live: JsonMap, path: readonly string[], context: Context): Outcome {
  const { apiVersion, origin } = context.resource;
  const field = setOf([keysOf(path)]);
  const applies = write.verb === 'apply';
  const entryOf = (manager: string, operation: Owner['operation']): Entry => ({
    manager,
    operation,
    apiVersion,
    subresource: 'scale',
    fields: field,
  });
  const mine = entryOf(write.manager, applies ? 'Apply' : 'Update');
  const entries = currentEntries(entriesOf(live) ?? [], context);
  const owners = entries.filter((entry) => has(entry.fields, keysOf(path)));
  if (applies && !owners.length && origin !== 'built-in') {
    return refuse([
      {
        code: 'UNTRACKED_SCALE',
        path: REPLICAS,
        message: "cannot be applied to a custom resource's scale while nobody owns it",
      },
    ]);
  }

  const current = at(live, ...path);
  const body =
    write.verb === 'patch' ? applyMergePatch({ spec: { replicas: current ?? -1 } }, write.patch) : write.object;
  const sent = at(body, ...REPLICAS);
  const isReleased = owners.length > 0 && owners.every((entry) => sameOwner(entry, mine));
  const replicas = sent ?? (applies && !isReleased ? current : 0);
  if (typeof replicas !== 'number' || !Number.isInteger(replicas) || replicas < 0) {
    return refuse([{ code: 'INVALID_VALUE', path: REPLICAS, message: 'must be a whole number, and not negative' }]);
  }

  // Go leaves a count of zero out of a Scale, so scaling to zero is a removal, which claims nothing.
  const holders = applies && !owners.length && current ? [entryOf('before-first-apply', 'Update')] : owners;
  const changes = replicas !== current || (applies && sent === 0);
  const otherHolders = holders.filter((entry) => !sameOwner(entry, mine));
  // An apply with a spec but no replicas leaves its manager an entry in the Scale, so that manager keeps the field.
  const claims = applies
    ? sent !== undefined || (at(body, 'spec') !== undefined && otherHolders.length < holders.length)
    : owners.length > 0 && (changes ? replicas !== 0 : otherHolders.length < owners.length);
  const scaled = withEntries(
    // The server decodes no object from this request, so a spec that is created here gets the storage version's
    // defaults.
    throughStorage(withAt(live, path, replicas), context),
    withHolders(entries, [...(changes ? [] : otherHolders), ...(claims ? [mine] : [])], mine),
  );
  if (!applies || write.force || !changes || !otherHolders.length) return store(scaled, scaled, context);
  const conflicts = otherHolders.map((entry) => ({
    path: REPLICAS,
    owner: ownerOf(entry),
    live: current,
    desired: replicas,
  }));
  return { status: 'conflict', conflicts, attempted: scaled, caveats: [] };
}

/**
 * The object's entries, with the replicas owned only by `holders`. When the server maps a Scale's entries back, it does
 * not match an `Update` entry to the existing one. It adds a second entry, without a time, for this one field.
 */
function withHolders(entries: readonly Entry[], holders: readonly Entry[], { fields, apiVersion }: Entry): Entry[] {
  const staying = entries.filter(
    (entry) => entry.operation === 'Apply' && holders.some((one) => sameOwner(one, entry)),
  );
  const kept = entries.map((entry) =>
    staying.includes(entry) ? entry : { ...entry, fields: difference(entry.fields, fields) },
  );
  const added = holders.filter((holder) => !staying.some((one) => sameOwner(one, holder)));
  return [
    ...kept.filter((entry) => !isNone(entry.fields)),
    ...added.map((holder) => ({ ...ownerOf(holder), apiVersion, fields })),
  ];
}
