import type { Engine } from '../../cluster/engine.ts';
import { roundTrip } from '../../model/apiserver/decode/round-trip.ts';
import { hasFinerTime } from '../../model/apiserver/decode/spelling.ts';
import { defaultersOf } from '../../model/apiserver/defaults/index.ts';
import { rulesFor } from '../../model/apiserver/kinds/index.ts';
import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import type { Write } from '../../model/apiserver/requests.ts';
import { immutableChanges } from '../../model/apiserver/validation/immutable.ts';
import { isApplyOf, listedEntries, withoutEntries } from '../../model/fields/entries.ts';
import { lastAppliedText } from '../../model/fields/last-applied.ts';
import { type ReadsAs, restatement } from '../../model/merge/restatement.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, isEmpty, mapAt, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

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
    (at(sent, 'metadata', 'creationTimestamp') ?? null) !== null ||
    !isEmpty(mapAt(sent, 'status'))
  )
    return false;
  const rules = rulesFor(resource);
  // The model has a caveat for these.
  if (at(live, 'metadata', 'deletionTimestamp') || rules.caveats?.(live, live).length) return false;
  const entries = listedEntries(live);
  // Nobody owns any of an object that is only a name, as many a ServiceAccount is.
  if (!entries.length) return equal(sent, withoutBookkeeping(live)) && isEmpty(claimableOf(sent));
  const own = entries.find((one) => isApplyOf(one, manager));
  if (!own || entries.some((one) => one.apiVersion !== resource.apiVersion)) return false;

  const readsAs: ReadsAs = (merged, current, type) => {
    const { object, problems } = roundTrip(withoutEntries(merged), type, { defaulters: defaultersOf(resource.minor) });
    return !problems.length && equal(object, withoutEntries(current)) && !hasFinerTime(merged, current, type);
  };
  const verdict = restatement(claimableOf(sent), live, mapAt(own.fieldsV1), resource.type, readsAs);
  if (verdict !== 'respelt') return verdict === 'same';
  // A value that is only spelt another way, such as a quantity, still conflicts with any other owner.
  if (entries.some((one) => one !== own && one.subresource !== 'status')) return false;
  // Some of the server's own comparisons tell the spellings apart too.
  return !immutableChanges(live, sent, live, resource).length && (rules.counted?.(live, sent) ?? live) === live;
}

/** A manifest without the paths that nobody owns. */
function claimableOf(sent: JsonMap): JsonMap {
  const metadata = omit(mapAt(sent, 'metadata'), 'name', 'namespace', 'creationTimestamp');
  return isEmpty(metadata)
    ? omit(sent, 'apiVersion', 'kind', 'status', 'metadata')
    : { ...omit(sent, 'apiVersion', 'kind', 'status'), metadata };
}
