import { isApplyOf, listedEntries, withoutEntries } from '../../fields/entries.ts';
import { lastAppliedText } from '../../fields/last-applied.ts';
import { type ReadsAs, compareWithOwned } from '../../merge/no-op.ts';
import { type JsonMap, at, equal, isEmpty, mapAt, omit } from '../../object/value.ts';
import type { Resource } from '../../schema/resource.ts';
import { roundTrip } from '../decode/round-trip.ts';
import { hasFinerTime } from '../decode/spelling.ts';
import { defaultersOf } from '../defaults/index.ts';
import { rulesFor } from '../kinds/index.ts';
import { withoutBookkeeping } from '../normalize.ts';
import type { Write } from '../requests.ts';
import { immutableChanges } from '../validation/immutable.ts';

/**
 * Whether an apply claims exactly the fields that its manager owns, with their live values. Most applies in a large set
 * do. `live` must be valid and have its defaults.
 */
export function isNoOpApply(request: Write, live: JsonMap, resource: Resource): boolean {
  if (request.verb !== 'apply' || request.subresource || lastAppliedText(live)) return false;
  const { object: sent, manager } = request;
  // The same apply may change the CRD of a custom resource, and with it the defaults and the checks.
  if (
    resource.origin !== 'built-in' ||
    live['apiVersion'] !== resource.apiVersion ||
    at(sent, 'metadata', 'managedFields') !== undefined ||
    (at(sent, 'metadata', 'creationTimestamp') ?? null) !== null ||
    !isEmpty(mapAt(sent, 'status'))
  )
    return false;
  const rules = rulesFor(resource);
  // These objects get a caveat, which only the full write adds.
  if (at(live, 'metadata', 'deletionTimestamp') || rules.caveats?.(live, live).length) return false;
  const entries = listedEntries(live);
  // An object that has only a name, like many ServiceAccounts, has no managedFields.
  if (!entries.length) return equal(sent, withoutBookkeeping(live)) && isEmpty(claimableOf(sent));
  const own = entries.find((one) => isApplyOf(one, manager));
  if (!own || entries.some((one) => one.apiVersion !== resource.apiVersion)) return false;

  const readsAs: ReadsAs = (merged, current, type) => {
    const { object, problems } = roundTrip(withoutEntries(merged), type, { defaulters: defaultersOf(resource.gates) });
    return !problems.length && equal(object, withoutEntries(current)) && !hasFinerTime(merged, current, type);
  };
  const verdict = compareWithOwned(claimableOf(sent), live, mapAt(own.fieldsV1), resource.type, readsAs);
  if (verdict !== 'respelt') return verdict === 'same';
  // A value that is only spelt another way, such as a quantity, still conflicts with any other owner.
  if (entries.some((one) => one !== own && one.subresource !== 'status')) return false;
  // The server's checks for immutable fields and for a new generation can tell two spellings apart too.
  return !immutableChanges(live, sent, live, resource).length && (rules.counted?.(live, sent) ?? live) === live;
}

/** A manifest without the paths that nobody owns. */
function claimableOf(sent: JsonMap): JsonMap {
  const metadata = omit(mapAt(sent, 'metadata'), 'name', 'namespace', 'creationTimestamp');
  return isEmpty(metadata)
    ? omit(sent, 'apiVersion', 'kind', 'status', 'metadata')
    : { ...omit(sent, 'apiVersion', 'kind', 'status'), metadata };
}
