import { TOKEN_VOLUME } from '../../model/apiserver/admission/plugins/pod-defaults.ts';
import { mapScalars } from '../../model/fields/edit.ts';
import { groupKind, identityOf } from '../../model/object/identity.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  isEmpty,
  isMap,
  listAt,
  mapAt,
  omit,
  stringAt,
  withAt,
} from '../../model/object/value.ts';
import { PLANNED_TIME } from '../engine.ts';

const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** A dry run's result without the values that the real write would assign anew: uid, times, addresses and ports. */
export function withoutServerAssigned(answer: JsonMap, sent: JsonMap, live: JsonMap | undefined): JsonMap {
  if (live && equal(answer, live)) return live;
  const fresh = live ? [] : ['uid', 'creationTimestamp'];
  const object = withPlannedTimes(
    { ...answer, metadata: omit(mapAt(answer, 'metadata'), 'resourceVersion', ...fresh) },
    live,
  );
  switch (groupKind(identityOf(answer))) {
    case 'Service':
      return { ...object, spec: withoutAllocations(mapAt(object, 'spec'), [mapAt(sent, 'spec'), mapAt(live, 'spec')]) };
    case 'Job.batch':
      return live || at(object, 'spec', 'manualSelector') ? object : withoutJobUid(object);
    case 'Pod':
      return live ? object : withPlainTokenVolume(object, sent);
    case 'PersistentVolume':
      return live ? object : withAt(object, ['status', 'lastPhaseTransitionTime'], undefined);
    default:
      return object;
  }
}

function withPlannedTimes(object: JsonMap, live: JsonMap | undefined): JsonMap {
  const path = ['metadata', 'managedFields'];
  const isOld = (entry: Json): boolean =>
    listAt(live, ...path).some((old) =>
      ['manager', 'operation', 'time'].every((key) => at(old, key) === at(entry, key)),
    );
  const entries = listAt(object, ...path).map((entry) =>
    isMap(entry) && entry['time'] && !isOld(entry) ? { ...entry, time: PLANNED_TIME } : entry,
  );
  return entries.length ? withAt(object, path, entries) : object;
}

/** Removes the cluster IPs and node ports that are in none of the `known` specs, since the dry run made those up. */
function withoutAllocations(spec: JsonMap, known: readonly JsonMap[]): JsonMap {
  const values = new Set(
    known.flatMap((one) => [
      one['clusterIP'],
      one['healthCheckNodePort'],
      ...listAt(one, 'clusterIPs'),
      ...listAt(one, 'ports').map((port) => at(port, 'nodePort')),
    ]),
  );
  const keepKnown = (map: JsonMap, key: string): JsonMap => (values.has(map[key]) ? map : omit(map, key));
  const addresses = listAt(spec, 'clusterIPs').filter((address) => values.has(address));
  const ports = listAt(spec, 'ports').map((port) => (isMap(port) ? keepKnown(port, 'nodePort') : port));
  const rest = omit(['clusterIP', 'healthCheckNodePort'].reduce(keepKnown, spec), 'clusterIPs');
  return { ...rest, ...(addresses.length && { clusterIPs: addresses }), ...(ports.length && { ports }) };
}

function withoutJobUid(job: JsonMap): JsonMap {
  const places = [
    ['metadata', 'labels'],
    ['spec', 'template', 'metadata', 'labels'],
    ['spec', 'selector', 'matchLabels'],
  ];
  const unlabelled = places.reduce((object, path) => {
    const labels = omit(mapAt(object, ...path), ...JOB_UID_LABELS);
    return withAt(object, path, isEmpty(labels) ? undefined : labels);
  }, job);
  const selector = ['spec', 'selector'];
  return isEmpty(at(unlabelled, ...selector)) ? withAt(unlabelled, selector, undefined) : unlabelled;
}

/** Admission gives a new Pod a volume for its token, whose name ends in five random characters. */
function withPlainTokenVolume(pod: JsonMap, sent: JsonMap): JsonMap {
  const namesIn = (object: JsonMap): string[] => listAt(object, 'spec', 'volumes').map((one) => stringAt(one, 'name'));
  const added = namesIn(pod).find((name) => name.startsWith(`${TOKEN_VOLUME}-`) && !namesIn(sent).includes(name));
  const plain = (scalar: Json): Json => (scalar === added ? TOKEN_VOLUME : scalar);
  return added ? { ...pod, spec: mapScalars(mapAt(pod, 'spec'), plain) } : pod;
}
