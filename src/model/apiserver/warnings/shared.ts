// What the warnings of several kinds have in common. Each warning is the text of one of the server's Warning headers.
import { ONE, parseQuantity } from '../../object/quantity.ts';
import { type Json, type JsonMap, at, isList, stringAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';

/** A write that has passed validation. */
export interface Written {
  readonly object: JsonMap;
  /** The object before the kind's own rules changed it. */
  readonly sent: JsonMap;
  readonly live: JsonMap | undefined;
  readonly gates: Gates;
}

export type Warner = (written: Written) => readonly string[];

/** The warnings for each item of a list. `field` is the list's own path, and the callback gets the item's. */
export function forItems(
  list: Json | undefined,
  field: string,
  warn: (item: Json, field: string) => readonly string[],
): string[] {
  return isList(list) ? list.flatMap((item, index) => warn(item, `${field}[${index}]`)) : [];
}

export const hasAnnotation = (object: Json | undefined, key: string): boolean =>
  at(object, 'metadata', 'annotations', key) !== undefined;

const renamed = (since: number, key: string): string => `deprecated since v1.${since}; use "${key}" instead`;

/** What the server says of each deprecated node label. */
const NODE_LABELS = new Map([
  ['beta.kubernetes.io/arch', renamed(14, 'kubernetes.io/arch')],
  ['beta.kubernetes.io/os', renamed(14, 'kubernetes.io/os')],
  ['beta.kubernetes.io/instance-type', renamed(17, 'node.kubernetes.io/instance-type')],
  ['failure-domain.beta.kubernetes.io/region', renamed(17, 'topology.kubernetes.io/region')],
  ['failure-domain.beta.kubernetes.io/zone', renamed(17, 'topology.kubernetes.io/zone')],
]);
const MORE_NODE_LABELS = new Map([
  ...NODE_LABELS,
  ['app.kubernetes.io/created-by', 'deprecated since v1.9'],
  ['node-role.kubernetes.io/master', 'use "node-role.kubernetes.io/control-plane" instead'],
  ['scheduler.alpha.kubernetes.io/preferAvoidPods', 'deprecated since v1.22; use Taints and Tolerations instead'],
]);

/** The warning for a deprecated node label, after the words `lead`. */
export function nodeLabelWarnings(lead: string, key: string, gates: Gates): string[] {
  const message = (gates.WarningMoreNodeLabels ? MORE_NODE_LABELS : NODE_LABELS).get(key);
  return message ? [`${lead} ${message}`] : [];
}

/** For a node selector's term, or a label selector. */
export function expressionWarnings(term: Json | undefined, field: string, gates: Gates): string[] {
  return forItems(at(term, 'matchExpressions'), `${field}.matchExpressions`, (expression, place) => {
    const key = stringAt(expression, 'key');
    return nodeLabelWarnings(`${place}.key: ${key} is`, key, gates);
  });
}

/** For the amount of bytes under `key` in a list of resources. */
export function fractionWarnings(resources: Json | undefined, field: string, key: string): string[] {
  const text = stringAt(resources, key);
  const isWhole = !text || (parseQuantity(text)?.nanos ?? 0n) % ONE === 0n;
  return isWhole ? [] : [`${field}[${key}]: fractional byte value "${text}" is invalid, must be an integer`];
}

/** For the spec of a PersistentVolumeClaim. */
export function claimWarnings(spec: Json | undefined, field: string): string[] {
  return ['requests', 'limits'].flatMap((side) =>
    fractionWarnings(at(spec, 'resources', side), `${field}.resources.${side}`, 'storage'),
  );
}

/** By volume source: the version that deprecated it, and the first in which it does not work. */
const VOLUME_SOURCES = new Map<string, readonly [number, number]>([
  ['photonPersistentDisk', [11, 16]],
  ['scaleIO', [16, 22]],
  ['flocker', [22, 25]],
  ['storageos', [22, 25]],
  ['quobyte', [22, 25]],
  ['glusterfs', [25, 26]],
  ['cephfs', [28, 31]],
  ['rbd', [28, 31]],
]);

/** For the volume source under `key`. */
export function volumeSourceWarnings(field: string, key: string): string[] {
  const versions = VOLUME_SOURCES.get(key);
  if (!versions) return [];
  const name = key === 'storageos' ? 'storageOS' : key;
  return [`${field}.${name}: deprecated in v1.${versions[0]}, non-functional in v1.${versions[1]}+`];
}
