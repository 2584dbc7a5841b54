import type { Problem } from '../../merge/conform.ts';
import { CLASS_ANNOTATION, STORAGE_REQUEST } from '../../object/claim.ts';
import { type JsonMap, at, listAt, mapAt, omit, stringAt, withAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { amountOf } from '../decode/scalars.ts';
import { immutable } from '../validation/immutable.ts';
import { podRules } from './pod.ts';
import type { KindRules } from './rules.ts';
import { serviceRules } from './service.ts';

const FINALIZERS = ['spec', 'finalizers'];
const ATTRIBUTES_CLASS = ['spec', 'volumeAttributesClassName'];
const CLASS = ['spec', 'storageClassName'];
const CLASSIC_SOURCES = new Set(['PersistentVolumeClaim.', 'VolumeSnapshot.snapshot.storage.k8s.io']);

/** A claim's two ways of naming its source are kept equal. The older one drops the kinds that it never took. */
function mirrorDataSource(claim: JsonMap, live: JsonMap | undefined, gates: Gates): JsonMap {
  const sent = mapAt(claim, 'spec');
  const crossesNamespaces = at(sent, 'dataSourceRef', 'namespace') && !at(live, 'spec', 'dataSourceRef');
  const spec = crossesNamespaces && !gates.CrossNamespaceVolumeDataSource ? omit(sent, 'dataSourceRef') : sent;
  const { dataSource, dataSourceRef } = spec;
  if (dataSourceRef) {
    const mirrored = !dataSource && !at(dataSourceRef, 'namespace');
    return { ...claim, spec: mirrored ? { ...spec, dataSource: omit(mapAt(dataSourceRef), 'namespace') } : spec };
  }
  const kind = `${stringAt(dataSource, 'kind')}.${stringAt(dataSource, 'apiGroup')}`;
  const taken = dataSource && (CLASSIC_SOURCES.has(kind) || at(live, 'spec', 'dataSource'));
  return { ...claim, spec: taken ? { ...spec, dataSourceRef: dataSource } : omit(spec, 'dataSource') };
}

/** A request may go down only to take back an expansion that has not happened. */
function checkShrinking(claim: JsonMap, live: JsonMap, gates: Gates): Problem[] {
  const amount = (one: JsonMap, path: readonly string[]): bigint => amountOf(at(one, ...path)) ?? 0n;
  const wanted = amount(claim, STORAGE_REQUEST);
  if (
    wanted >= amount(live, STORAGE_REQUEST) ||
    (gates.RecoverVolumeExpansionFailure && wanted > amount(live, ['status', 'capacity', 'storage']))
  )
    return [];
  return [{ code: 'IMMUTABLE_FIELD', path: STORAGE_REQUEST, message: 'cannot be lowered; a volume does not shrink' }];
}

/** The annotation that came before `storageClassName` is as fixed, but its value may move into that field. */
function checkClassAnnotation(claim: JsonMap, live: JsonMap): Problem[] {
  const [former, current] = [at(live, ...CLASS_ANNOTATION), at(claim, ...CLASS_ANNOTATION)];
  const gained = at(live, ...CLASS) === undefined ? at(claim, ...CLASS) : undefined;
  if (former !== undefined && gained !== undefined) {
    if (gained !== former) return [immutable(CLASS)];
    if (current === undefined) return [];
  }
  return (former ?? '') === (current ?? '') ? [] : [immutable(CLASS_ANNOTATION)];
}

/** A service account's secrets are references by name alone. */
function withBareSecrets(account: JsonMap): JsonMap {
  if (!account['secrets']) return account;
  return { ...account, secrets: listAt(account, 'secrets').map((one) => withAt({}, ['name'], at(one, 'name'))) };
}

/** Dynamic kubelet configuration is gone, but a node that has it keeps it. */
function withoutKubeletConfig(path: readonly string[]): (node: JsonMap, live?: JsonMap) => JsonMap {
  return (node, live) => (at(live, 'spec', 'configSource') ? node : withAt(node, path, undefined));
}

const withoutConfigSource = withoutKubeletConfig(['spec', 'configSource']);
const withoutConfigStatus = withoutKubeletConfig(['status', 'config']);

export const coreRules = (gates: Gates): Readonly<Record<string, KindRules>> => ({
  Namespace: {
    create: (object) => {
      const finalizers = listAt(object, ...FINALIZERS);
      return finalizers.includes('kubernetes') ? object : withAt(object, FINALIZERS, [...finalizers, 'kubernetes']);
    },
    update: (object, live) => withAt(object, FINALIZERS, at(live, ...FINALIZERS)),
  },
  Node: {
    create: (node) => withoutConfigStatus(withoutConfigSource(node)),
    update: withoutConfigSource,
    updateStatus: withoutConfigStatus,
    createsStatus: true,
  },
  PersistentVolume: {
    checkUpdate: (volume, live) =>
      gates.VolumeAttributesClass && at(live, ...ATTRIBUTES_CLASS) && !at(volume, ...ATTRIBUTES_CLASS)
        ? [{ code: 'REQUIRED', path: ATTRIBUTES_CLASS, message: 'cannot be removed once it is set; name a class' }]
        : [],
    updateStatus: (volume, live) => {
      const path = ['status', 'lastPhaseTransitionTime'];
      const samePhase = at(volume, 'status', 'phase') === at(live, 'status', 'phase');
      const [sent, stored] = [at(volume, ...path), at(live, ...path)];
      return withAt(volume, path, samePhase ? (sent ?? stored) : sent === stored ? undefined : sent);
    },
  },
  PersistentVolumeClaim: {
    create: (claim) => mirrorDataSource(claim, undefined, gates),
    update: (claim, live) => mirrorDataSource(claim, live, gates),
    checkUpdate: (claim, live) => [...checkShrinking(claim, live, gates), ...checkClassAnnotation(claim, live)],
  },
  Pod: podRules(gates),
  PodTemplate: { countsGenerations: true },
  ReplicationController: { countsGenerations: true },
  Service: serviceRules(gates),
  ServiceAccount: { create: withBareSecrets, update: withBareSecrets },
});
