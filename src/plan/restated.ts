import { decodeMerged } from '../apiserver/codec.ts';
import { NEVER_OWNED } from '../apiserver/ownership.ts';
import type { Write } from '../apiserver/requests.ts';
import { difference, isSubset } from '../fields/field-set.ts';
import { entriesOf } from '../managers/entries.ts';
import { lastAppliedText } from '../managers/last-applied.ts';
import { identityOf } from '../manifest/identity.ts';
import { type JsonMap, at, equal, isEmpty, mapAt, omit } from '../manifest/value.ts';
import { claimsOf } from '../merge/claims.ts';
import { nonconformities } from '../merge/conform.ts';
import { merge } from '../merge/merge.ts';
import type { Engine } from '../ports/engine.ts';
import type { Catalog } from '../schema/catalog.ts';

/**
 * An engine that does not run the model for an apply that only restates what its manager applied before, as most of a
 * large set does. It is only for live objects that a server has handed out, which have their defaults and are valid.
 */
export function skippingRestated(engine: Engine, catalog: Catalog): Engine {
  return {
    ...engine,
    write: (request, live) =>
      live && restates(request, live, catalog)
        ? { status: 'stored', object: live, dropped: [], caveats: [] }
        : engine.write(request, live),
  };
}

/** Whether a write claims just the fields that its manager owns, with just the values that they have. */
export function restates(request: Write, live: JsonMap, catalog: Catalog): boolean {
  if (request.verb !== 'apply' || request.subresource || lastAppliedText(live)) return false;
  const { object: sent, manager } = request;
  const resource = catalog.find(identityOf(sent));
  // The same apply may change the CRD of a custom resource, and with it the defaults and the checks.
  if (
    resource?.origin !== 'built-in' ||
    at(sent, 'metadata', 'managedFields') !== undefined ||
    !isEmpty(mapAt(sent, 'status'))
  )
    return false;
  const entries = entriesOf(live) ?? [];
  const own = entries.find((one) => one.manager === manager && one.operation === 'Apply' && !one.subresource);
  if (!own || entries.some(({ apiVersion }) => apiVersion !== resource.apiVersion)) return false;
  if (nonconformities(sent, resource.type, 'refuse').length) return false;
  const claimed = difference(claimsOf(omit(sent, 'status'), resource.type), NEVER_OWNED);
  if (!isSubset(claimed, own.fields) || !isSubset(own.fields, claimed)) return false;

  const merged = merge(live, sent, resource.type) as JsonMap;
  if (equal(merged, live)) return true;
  // A value that is only spelt another way, such as a quantity, still conflicts with any other owner.
  if (entries.some((one) => one !== own && one.subresource !== 'status')) return false;
  const { object, problems } = decodeMerged(merged, resource);
  return !problems.length && equal(object, live);
}
