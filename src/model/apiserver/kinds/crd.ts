import type { Notice } from '../../errors/errors.ts';
import { formatPath } from '../../fields/path.ts';
import type { Problem } from '../../merge/conform.ts';
import { type JsonMap, at, listAt, withAt } from '../../object/value.ts';
import { storageVersion } from '../../schema/crd.ts';
import { STORED_VERSIONS } from '../defaults/apiextensions.ts';
import { immutable } from '../validation/immutable.ts';
import { type KindRules, type Paths, ALL_BUT_STATUS } from './rules.ts';

function withStoredVersion(crd: JsonMap): JsonMap {
  const name = storageVersion(crd);
  const stored = listAt(crd, ...STORED_VERSIONS);
  return name === undefined || stored.includes(name) ? crd : withAt(crd, STORED_VERSIONS, [...stored, name]);
}

const FIXED_ONCE_ESTABLISHED = [
  ['spec', 'scope'],
  ['spec', 'names', 'kind'],
];

const changedIn = (crd: JsonMap, live: JsonMap): Paths =>
  FIXED_ONCE_ESTABLISHED.filter((path) => at(crd, ...path) !== at(live, ...path));

const hasCondition = (crd: JsonMap, type: string, status: string): boolean =>
  listAt(crd, 'status', 'conditions').some((one) => at(one, 'type') === type && at(one, 'status') === status);

/**
 * Whether nothing in a CRD shows the work of the server's controllers. It may be a moment old, but more likely it was
 * saved without its status, or comes from the model, which serves a CRD's kind at once. So it counts as established.
 */
const isUntold = (crd: JsonMap): boolean =>
  !listAt(crd, 'status', 'conditions').length && !at(crd, 'status', 'acceptedNames', 'plural');

function checkUpdate(crd: JsonMap, live: JsonMap): Problem[] {
  return isUntold(live) || hasCondition(live, 'Established', 'True') ? changedIn(crd, live).map(immutable) : [];
}

function assumptions(crd: JsonMap, live: JsonMap): Notice[] {
  // One whose names are taken stays unestablished until somebody acts.
  if (hasCondition(live, 'Established', 'True') || hasCondition(live, 'NamesAccepted', 'False')) return [];
  const message = isUntold(live)
    ? 'is taken to be fixed, though the live CRD has no status to say that it is established; until it is, this can change'
    : 'can change only because the live CRD is not established; the server refuses this once it is';
  return changedIn(crd, live).map((path) => ({ code: 'ESTABLISHMENT_ASSUMED', field: formatPath(path), message }));
}

export const CRD_RULES: KindRules = {
  storedAsJson: true,
  create: withStoredVersion,
  update: withStoredVersion,
  checkUpdate,
  assumptions,
  statusResets: ALL_BUT_STATUS,
  statusKeeps: [['spec']],
  countsGenerations: true,
};
