import { normalize } from '../../../model/apiserver/normalize.ts';
import { NEVER_OWNED } from '../../../model/apiserver/ownership/resolve.ts';
import { type Entry, entriesOf, fieldsOf, isApplyOf, listedEntries, namesOf } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  type Keys,
  NONE,
  difference,
  has,
  holdersAmong,
  isNone,
  isSubset,
  union,
} from '../../../model/fields/field-set.ts';
import { keysOf, pathOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED, lastApplied, lastAppliedText } from '../../../model/fields/last-applied.ts';
import { type Path, formatPath, valueAt } from '../../../model/fields/path.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { type JsonMap, equal, isEmpty } from '../../../model/object/value.ts';
import type { Attempt, Transition } from '../planned.ts';
import type { Retained } from '../result.ts';

/** Managers whose `Update` entry owns the fields of an earlier manifest, and the defaults that came with it. */
const MANIFEST_WRITERS = new Set(['kubectl-create', 'kubectl-replace', 'kubectl-client-side-apply']);

/** The fields that were dropped from the manifest and that the result still has, each with the reason. */
export function retainedFields(attempt: Attempt, { live, result, type, applied }: Transition): Retained[] {
  const { manifest, manager, previous, catalog } = attempt;
  if (applied && result === live && !previous && isOwnedAlone(live, manager)) return [];
  const entries = (entriesOf(live) ?? []).filter((entry) => !entry.subresource);
  const heldBy = (test: (entry: Entry) => boolean): FieldSet => fieldsOf(entries.filter(test));
  const isOwn = (entry: Entry): boolean => isApplyOf(entry, manager);
  const owned = heldBy(isOwn);
  const manifests = [previous, lastApplied(live)].flatMap((old) => (old ? [claimsOf(old, type)] : []));
  const stated = manifests.reduce(union, owned);
  const possiblyStated = heldBy(({ manager: name, operation }) =>
    operation === 'Apply' ? name === 'kubectl' : MANIFEST_WRITERS.has(name),
  );
  const former = union(stated, possiblyStated);
  if (applied && isSubset(former, fieldsOf((entriesOf(result) ?? []).filter(isOwn)))) return [];
  const claimed = claimsOf(manifest.object, type);

  const ownersAt = holdersAmong(entriesOf(result) ?? [], ({ fields }) => fields);
  let fresh: JsonMap | undefined;
  const isDefault = (path: Path): boolean =>
    equal(valueAt((fresh ??= normalize(manifest.object, catalog).object), path), valueAt(result, path));

  const found = outermost(difference(former, NEVER_OWNED), claimed).flatMap((keys): Retained[] => {
    const sent = pathOf(keys);
    const viaStringData = result['kind'] === 'Secret' && sent[0] === 'stringData' && sent.length === 2;
    const path = viaStringData ? ['data', ...sent.slice(1)] : sent;
    const value = valueAt(result, path);
    if (value === undefined || value === null || isEmpty(value) || path[0] === 'status' || path.at(-1) === LAST_APPLIED)
      return [];
    // A field that changes is reported as a change. A list item is retained even if it loses some of its fields.
    if (typeof path.at(-1) === 'string' && !equal(value, valueAt(live, path))) return [];

    const owners = ownersAt(keysOf(path));
    const managers = namesOf(owners);
    const retained = (reason: Retained['reason']): Retained[] => [{ field: formatPath(path), path, reason, managers }];
    if (viaStringData) return isDefault(path) ? [] : retained('string-data');
    if (!has(stated, keys)) return isDefault(path) || isServerSet(path) ? [] : retained('other-owner');
    // An entry that was taken over from a client-side writer also owns defaults, which were in no manifest.
    const isInNone = manifests.length > 0 && !manifests.some((fields) => has(fields, keys));
    if (owners.length && isDefault(path) && (isInNone || !has(owned, keys))) return [];
    if (owners.length) return retained(has(owned, keys) ? 'co-owned' : 'other-owner');
    if (isInNone) return [];
    return retained(isDefault(path) ? 'default' : has(owned, keys) ? 'restored' : 'unowned');
  });
  // A key of a Secret can be found both under `data` and under `stringData`, which is the better reason.
  const copied = new Set(found.filter(({ reason }) => reason === 'string-data').map(({ field }) => field));
  return found.filter(({ field, reason }) => reason === 'string-data' || !copied.has(field));
}

/** Whether the applier's own entry is the only record of earlier manifests. */
function isOwnedAlone(live: JsonMap, manager: string): boolean {
  return !lastAppliedText(live) && listedEntries(live).every((entry) => entry.subresource || isApplyOf(entry, manager));
}

/** The manager that creates an object also owns the aliases and counters that the server fills in. */
function isServerSet(path: Path): boolean {
  return path.at(-1) === 'serviceAccount' || path.at(-1) === 'deprecated.daemonset.template.generation';
}

/** The paths of `former` with nothing claimed at or below them: each list item as a whole, other fields one by one. */
function outermost(former: FieldSet, claimed: FieldSet, prefix: Keys = []): Keys[] {
  // Items that share a key are claimed as one, with nothing below it.
  const repeated = prefix.at(-1)?.startsWith('k:') && claimed.member && !claimed.children.size;
  if (former === claimed || repeated) return [];
  const whole = !former.children.size || (former.member && !prefix.at(-1)?.startsWith('f:'));
  if (prefix.length && whole && isNone(claimed)) return [prefix];
  return [...former.children].flatMap(([key, child]) =>
    outermost(child, claimed.children.get(key) ?? NONE, [...prefix, key]),
  );
}
