import { difference, has, isNone, setOf, union } from '../fields/field-set.ts';
import { keysOf } from '../fields/fields-v1.ts';
import { type Entry, type Owner, entriesOf, ownerOf, sameOwner, withEntries } from '../managers/entries.ts';
import { type JsonMap, at, withAt } from '../manifest/value.ts';
import { applyMergePatch } from '../merge/merge-patch.ts';
import { admit } from './admit.ts';
import { type Context, refuse } from './context.ts';
import type { Outcome, Write } from './requests.ts';

const REPLICAS = ['spec', 'replicas'];

/** A write to the scale subresource. It sees one field, and only the entries that own that field. */
export function scale(write: Write, live: JsonMap, path: readonly string[], context: Context): Outcome {
  const current = at(live, ...path) ?? 0;
  const body = write.verb === 'patch' ? applyMergePatch({ spec: { replicas: current } }, write.patch) : write.object;
  const sent = at(body, ...REPLICAS);
  const replicas = sent ?? (write.verb === 'apply' ? current : 0);
  if (typeof replicas !== 'number' || !Number.isInteger(replicas) || replicas < 0) {
    return refuse([{ code: 'INVALID_VALUE', path: REPLICAS, message: 'must be a whole number, and not negative' }]);
  }

  const field = setOf([keysOf(path)]);
  const applies = write.verb === 'apply';
  const { apiVersion } = context.resource;
  const owner: Owner = {
    manager: write.manager,
    operation: applies ? 'Apply' : 'Update',
    apiVersion,
    subresource: 'scale',
  };
  const entries = entriesOf(live) ?? [];
  const owners = entries.filter((entry) => has(entry.fields, keysOf(path)));
  const losers = replicas === current ? [] : owners.filter((entry) => !sameOwner(entry, owner));
  // Go leaves a count of zero out of a Scale, so scaling to zero is a removal, which claims nothing.
  const claims = applies ? sent !== undefined : replicas !== current && replicas !== 0 && owners.length > 0;
  const givesUp = applies ? sent === undefined : replicas === 0 && current !== 0;

  const mine = entries.find((entry) => sameOwner(entry, owner));
  const kept = entries.flatMap((entry): Entry[] => {
    const loses = losers.includes(entry) || (entry === mine && givesUp);
    const fields = loses
      ? difference(entry.fields, field)
      : entry === mine && claims
        ? union(entry.fields, field)
        : entry.fields;
    return isNone(fields) ? [] : [{ ...entry, fields }];
  });
  const scaled = withEntries(
    withAt(live, path, replicas),
    claims && !mine ? [...kept, { ...owner, fields: field }] : kept,
  );
  if (!applies || write.force || !losers.length) return admit(scaled, scaled, context);
  const conflicts = losers.map((entry) => ({
    path: REPLICAS,
    owner: ownerOf(entry),
    live: current,
    desired: replicas,
  }));
  return { status: 'conflict', conflicts, attempted: scaled, caveats: [] };
}
