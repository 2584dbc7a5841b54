// What a new version of a CRD does to one of its live custom resources.
import { noticeOf } from '../../../model/apiserver/context.ts';
import { decode } from '../../../model/apiserver/decode/codec.ts';
import { convert } from '../../../model/apiserver/decode/versions.ts';
import { checkValues } from '../../../model/apiserver/validation/values.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { entriesOf } from '../../../model/fields/entries.ts';
import { isNone, subset } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { firstBy } from '../../../model/object/group-by.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import type { Resource } from '../../../model/schema/resource.ts';
import { PLANNED_TIME } from '../../../cluster/engine.ts';

export interface CrdChange {
  readonly before: Catalog;
  readonly after: Catalog;
  /** The apiVersion in which the new CRD stores its objects. */
  readonly storedAs: string;
}

/** The fields that the server will prune, and the errors that the object does not have under the old CRD. */
export function underNewCrd(
  object: JsonMap,
  { before, after, storedAs }: CrdChange,
): { readonly lost: readonly Path[]; readonly errors: readonly Notice[] } {
  const identity = identityOf(object);
  const [old, same, storage] = [
    before.find(identity),
    after.find(identity),
    after.find({ ...identity, apiVersion: storedAs }),
  ];
  // The next write prunes by the storage version too. What a webhook converts it to is not known.
  const versions = [same, storage?.convertsByWebhook ? undefined : storage].filter((one) => one !== undefined);
  if (!old || !versions[0]) return { lost: [], errors: [] };
  const current = decode(object, old, 'storage').object;
  const decoded = versions.map((resource) => decode(convert(current, resource), resource, 'storage'));
  const lost = firstBy(
    decoded.flatMap(({ unknown }) => unknown.map(({ path }) => path)),
    formatPath,
  );

  // With no live object nothing is ratcheted, so these are the errors that a change to their fields will meet.
  const errorsOf = (one: JsonMap, resource: Resource, catalog: Catalog): Notice[] =>
    checkValues(one, { catalog, resource, now: PLANNED_TIME, live: undefined, subresource: undefined }).problems.map(
      noticeOf,
    );
  const errors = errorsOf(decoded[0]?.object ?? current, versions[0], after).filter(
    ({ code }) => code !== 'RULES_NOT_CHECKED',
  );
  const known = new Set(errors.length ? errorsOf(current, old, before).map((one) => JSON.stringify(one)) : []);
  return { lost, errors: errors.filter((one) => !known.has(JSON.stringify(one))) };
}

export function isOwnedOnlyBy(manager: string, object: JsonMap, path: Path): boolean {
  const owners = (entriesOf(object) ?? []).filter(({ fields }) => !isNone(subset(fields, keysOf(path))));
  return owners.length > 0 && owners.every((owner) => owner.manager === manager);
}
