import { type JsonMap, listAt, withAt } from '../../manifest/value.ts';
import { storageVersion } from '../../schema/crd.ts';
import { STORED_VERSIONS } from '../defaults/apiextensions.ts';
import { ALL_BUT_STATUS, type KindRules } from './rules.ts';

function withStoredVersion(crd: JsonMap): JsonMap {
  const name = storageVersion(crd);
  const stored = listAt(crd, ...STORED_VERSIONS);
  return name === undefined || stored.includes(name) ? crd : withAt(crd, STORED_VERSIONS, [...stored, name]);
}

export const CRD_RULES: KindRules = {
  storedAsJson: true,
  create: withStoredVersion,
  update: withStoredVersion,
  statusResets: ALL_BUT_STATUS,
  statusKeeps: [['spec']],
  countsGenerations: true,
};
