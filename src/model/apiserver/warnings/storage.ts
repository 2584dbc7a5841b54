// Warnings for volumes, claims and the classes that select nodes.
import { type JsonMap, at, mapAt, stringAt } from '../../object/value.ts';
import {
  type Warner,
  claimWarnings,
  expressionWarnings,
  forItems,
  hasAnnotation,
  nodeLabelWarnings,
  volumeSourceWarnings,
} from './shared.ts';

function annotationWarnings(object: JsonMap, name: string, since: number, field: string): string[] {
  const key = `volume.beta.kubernetes.io/${name}`;
  const warning = `metadata.annotations[${key}]: deprecated since v1.${since}; use "${field}" attribute instead`;
  return hasAnnotation(object, key) ? [warning] : [];
}

const classAnnotationWarnings = (object: JsonMap): string[] =>
  annotationWarnings(object, 'storage-class', 8, 'storageClassName');

const volume: Warner = ({ object, gates }) => {
  const spec = mapAt(object, 'spec');
  const isRecycled = gates.WarningRecycleReclaimPolicy && spec['persistentVolumeReclaimPolicy'] === 'Recycle';
  return [
    ...classAnnotationWarnings(object),
    ...(gates.WarningMountOptionsAnnotation ? annotationWarnings(object, 'mount-options', 31, 'mountOptions') : []),
    ...(isRecycled
      ? [
          'spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.',
        ]
      : []),
    ...forItems(
      at(spec, 'nodeAffinity', 'required', 'nodeSelectorTerms'),
      'spec.nodeAffinity.required.nodeSelectorTerms',
      (term, place) => expressionWarnings(term, place, gates),
    ),
    // The server warns of these two only in a pod.
    ...Object.keys(spec).flatMap((key) =>
      key === 'flocker' || key === 'quobyte' ? [] : volumeSourceWarnings('spec', key),
    ),
  ];
};

export const STORAGE_WARNINGS: Readonly<Record<string, Warner>> = {
  PersistentVolume: volume,
  PersistentVolumeClaim: ({ object }) => [...classAnnotationWarnings(object), ...claimWarnings(object['spec'], 'spec')],
  'StorageClass.storage.k8s.io': ({ object, gates }) =>
    forItems(object['allowedTopologies'], 'allowedTopologies', (term, outer) =>
      forItems(at(term, 'matchLabelExpressions'), `${outer}.matchLabelExpressions`, (expression, place) =>
        nodeLabelWarnings(`${place}.key:`, stringAt(expression, 'key'), gates),
      ),
    ),
  'CSIStorageCapacity.storage.k8s.io': ({ object, gates }) => [
    ...expressionWarnings(object['nodeTopology'], 'nodeTopology', gates),
    ...Object.keys(mapAt(object, 'nodeTopology', 'matchLabels')).flatMap((key) =>
      nodeLabelWarnings(`nodeTopology.matchLabels.${key}:`, key, gates),
    ),
  ],
  'RuntimeClass.node.k8s.io': ({ object, gates }) =>
    Object.keys(mapAt(object, 'scheduling', 'nodeSelector')).flatMap((key) =>
      nodeLabelWarnings('scheduling.nodeSelector:', key, gates),
    ),
};
