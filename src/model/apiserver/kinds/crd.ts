import type { Notice } from '../../errors/errors.ts';
import { formatPath } from '../../fields/path.ts';
import type { Problem } from '../../merge/conform.ts';
import { type JsonMap, at, listAt, withAt } from '../../object/value.ts';
import { hasCondition, isEstablished, lacksStatus, storageVersion } from '../../schema/crd.ts';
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

function checkUpdate(crd: JsonMap, live: JsonMap): Problem[] {
  return isEstablished(live) ? changedIn(crd, live).map(immutable) : [];
}

function assumptions(crd: JsonMap, live: JsonMap): Notice[] {
  // One whose names are taken stays unestablished until somebody acts.
  if (hasCondition(live, 'Established', 'True') || hasCondition(live, 'NamesAccepted', 'False')) return [];
  const message = lacksStatus(live)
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
