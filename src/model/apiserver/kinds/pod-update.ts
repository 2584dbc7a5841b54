import type { Problem } from '../../merge/conform.ts';
import { type Json, type JsonMap, at, equal, isEmpty, isMap, listAt, mapAt, omit } from '../../object/value.ts';
import { APP_ARMOR } from './app-armor.ts';

export const MIRROR = 'kubernetes.io/config.mirror';

const REQUIRED_TERMS = [
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
  'nodeSelectorTerms',
];

/** A pod less the few things that an update may change. One that waits behind a scheduling gate may be placed too. */
export function fixedPartOfPod(pod: JsonMap, live: JsonMap): JsonMap {
  const sent = omit(mapAt(pod, 'spec'), 'activeDeadlineSeconds', 'tolerations', 'schedulingGates');
  const imageless = (key: string): Json[] => listAt(sent, key).map((one) => (isMap(one) ? omit(one, 'image') : one));
  const spec = { ...sent, containers: imageless('containers'), initContainers: imageless('initContainers') };
  if (!at(live, 'spec', 'schedulingGates')) return { spec };
  const affinity = omit(mapAt(spec, 'affinity'), 'nodeAffinity');
  return { spec: { ...omit(spec, 'nodeSelector', 'affinity'), ...(!isEmpty(affinity) && { affinity }) } };
}

/** The annotations that an update adds, changes or removes, and that are as fixed as the pod's spec. */
export function checkFixedAnnotations(pod: JsonMap, live: JsonMap): Problem[] {
  const [sent, stored] = [mapAt(pod, 'metadata', 'annotations'), mapAt(live, 'metadata', 'annotations')];
  return Object.keys({ ...stored, ...sent })
    .filter((key) => (key === MIRROR || key.startsWith(APP_ARMOR)) && sent[key] !== stored[key])
    .map((key) => ({
      code: 'IMMUTABLE_FIELD',
      path: ['metadata', 'annotations', key],
      message: 'cannot be added, changed or removed in an existing Pod',
    }));
}

/** Where an update moves one of a pod's changeable fields in the direction that is not allowed. */
export function checkPodUpdate(pod: JsonMap, live: JsonMap): Problem[] {
  const [spec, old] = [mapAt(pod, 'spec'), mapAt(live, 'spec')];
  const holdsAll = (whole: readonly Json[], part: readonly Json[]): boolean =>
    part.every((item) => whole.some((other) => equal(item, other)));
  const tolerations = (one: JsonMap): Json[] =>
    listAt(one, 'tolerations')
      .filter(isMap)
      .map((toleration) => omit(toleration, 'tolerationSeconds'));
  const [deadline = Infinity, oldDeadline = Infinity] = [spec, old].map((one) => one['activeDeadlineSeconds']);
  const [terms, oldTerms] = [listAt(spec, ...REQUIRED_TERMS), listAt(old, ...REQUIRED_TERMS)];
  const narrows = (term: Json, index: number): boolean =>
    ['matchExpressions', 'matchFields'].every((key) =>
      listAt(term, key).every((one, place) => equal(one, listAt(terms[index], key)[place])),
    );
  const gated = old['schedulingGates'] !== undefined;
  // A pod may gain or lose its affinity as a whole only for the sake of a node affinity.
  const idle = !at(spec, 'affinity', 'nodeAffinity') && !at(old, 'affinity', 'nodeAffinity');
  const sameShell = !idle || !spec['affinity'] === !old['affinity'];
  const allowed: readonly (readonly [string, string, boolean])[] = [
    ['activeDeadlineSeconds', 'lowered', Number(deadline) <= Number(oldDeadline)],
    ['tolerations', 'added to', holdsAll(tolerations(spec), tolerations(old))],
    ['schedulingGates', 'taken from', holdsAll(listAt(old, 'schedulingGates'), listAt(spec, 'schedulingGates'))],
    [
      'nodeSelector',
      'added to',
      !gated || holdsAll(Object.entries(mapAt(spec, 'nodeSelector')), Object.entries(mapAt(old, 'nodeSelector'))),
    ],
    [
      'affinity',
      'narrowed',
      !gated || (sameShell && (!oldTerms.length || (terms.length === oldTerms.length && oldTerms.every(narrows)))),
    ],
  ];
  return allowed
    .filter(([, , holds]) => !holds)
    .map(([key, how]) => ({
      code: 'IMMUTABLE_FIELD',
      path: ['spec', key],
      message: `can only be ${how} in an existing Pod`,
    }));
}
