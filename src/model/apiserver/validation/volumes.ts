import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../object/value.ts';
import { notEmpty } from './empty.ts';
import {
  type Format,
  ABSOLUTE_PATH,
  DNS_LABEL,
  DNS_NAME,
  DOMAIN_PATH,
  DRIVER_NAME,
  INNER_PATH,
  NO_BACKSTEPS,
} from './formats.ts';
import {
  type GroupRules,
  type Rule,
  atLeastOne,
  between,
  enabled,
  exactlyOne,
  forbidden,
  has,
  invalid,
  named,
  oneOf,
  positive,
  required,
  text,
  when,
  within,
} from './rules.ts';
import { STORAGE_DRIVER_RULES, fitsInitiator } from './storage-drivers.ts';

/** The kubelet keeps its own files in a volume under names that start with two dots. */
const FILE_PATH: Format = {
  test: (path) => INNER_PATH.test(path) && !path.startsWith('..'),
  wanted: "a relative path that neither starts with '..' nor goes up a folder",
};
const mode = (key: string): Rule => between(key, 0, 0o777);

/** A struct's sources are its fields that hold structs, less these. */
function oneSource(...others: readonly string[]): Rule {
  return (struct, { fault }) => {
    const sources = Object.keys(struct).filter((key) => isMap(struct[key]) && !others.includes(key));
    if (sources.length === 1) return;
    const [first, second] = sources;
    // The server lets a PersistentVolume have flexVolume beside some other sources.
    const excused = others.length && struct['flexVolume'];
    if (second && !excused) fault('FORBIDDEN_FIELD', [second], `cannot be set beside ${first}`);
    if (!first && others.length) fault('REQUIRED', [], 'must have a source, such as csi or nfs');
  };
}

/** The server does not compare the path of a service account token with the others. */
const distinctPaths: Rule = (volume, { fault }) => {
  const seen = new Set<Json | undefined>();
  listAt(volume, 'sources').forEach((source, index) =>
    ['secret', 'configMap', 'downwardAPI'].forEach((key) =>
      listAt(source, key, 'items').forEach((item, place) => {
        const path = at(item, 'path');
        if (path && seen.has(path))
          fault('DUPLICATE_KEY', ['sources', index, key, 'items', place, 'path'], 'is the path of another file');
        seen.add(path);
      }),
    ),
  );
};

export const VOLUME_RULES: GroupRules = {
  ...STORAGE_DRIVER_RULES,
  Volume: [named('name', DNS_LABEL), oneSource(), when(has('iscsi'), fitsInitiator('name', 'iscsi'))],
  ConfigMapVolumeSource: [required('name'), mode('defaultMode')],
  SecretVolumeSource: [required('secretName'), mode('defaultMode')],
  DownwardAPIVolumeSource: [mode('defaultMode')],
  ProjectedVolumeSource: [mode('defaultMode'), distinctPaths],
  EmptyDirVolumeSource: [
    invalid('sizeLimit', 'cannot be negative', (one) => stringAt(one, 'sizeLimit').startsWith('-')),
  ],
  VolumeProjection: [oneSource()],
  ImageVolumeSource: [when(within('Pod'), required('reference'))],
  ClusterTrustBundleProjection: [
    named('path', FILE_PATH),
    exactlyOne('name', 'signerName'),
    when(has('name'), forbidden('labelSelector', 'beside name')),
    text('signerName', DOMAIN_PATH),
  ],
  PodCertificateProjection: [
    named('signerName', DOMAIN_PATH),
    required('keyType'),
    oneOf('keyType', 'RSA3072', 'RSA4096', 'ECDSAP256', 'ECDSAP384', 'ECDSAP521', 'ED25519'),
    between('maxExpirationSeconds', 3600, 91 * 86_400),
    atLeastOne('credentialBundlePath', 'keyPath', 'certificateChainPath'),
  ],
  ConfigMapProjection: [required('name')],
  SecretProjection: [required('name')],
  ServiceAccountTokenProjection: [
    required('path'),
    when(enabled('ProjectedTokenPathValidation'), text('path', FILE_PATH)),
    between('expirationSeconds', 600, 2 ** 32),
  ],
  KeyToPath: [required('key'), named('path', FILE_PATH), mode('mode')],
  DownwardAPIVolumeFile: [
    named('path', FILE_PATH),
    mode('mode'),
    exactlyOne('fieldRef', 'resourceFieldRef'),
    invalid('fieldRef.fieldPath', 'must be a field of metadata in a volume; use an env variable for this one', (one) =>
      /^(?:spec|status)\./.test(stringAt(one, 'fieldRef', 'fieldPath')),
    ),
    when(has('resourceFieldRef'), required('resourceFieldRef.containerName')),
  ],
  HostPathVolumeSource: [named('path', NO_BACKSTEPS)],
  LocalVolumeSource: [named('path', NO_BACKSTEPS)],
  NFSVolumeSource: [required('server'), named('path', ABSOLUTE_PATH)],
  CSIVolumeSource: [
    named('driver', DRIVER_NAME),
    when(has('nodePublishSecretRef'), named('nodePublishSecretRef.name', DNS_NAME)),
  ],
  CSIPersistentVolumeSource: [
    named('driver', DRIVER_NAME),
    required('volumeHandle'),
    // The server does not check nodeStageSecretRef.
    ...['controllerPublish', 'controllerExpand', 'nodePublish', 'nodeExpand'].map((step) =>
      when(
        has(`${step}SecretRef`),
        named(`${step}SecretRef.name`, DNS_NAME),
        named(`${step}SecretRef.namespace`, DNS_LABEL),
      ),
    ),
  ],
  PersistentVolumeClaimVolumeSource: [required('claimName')],
  EphemeralVolumeSource: [required('volumeClaimTemplate')],
};

/** A template's metadata has only labels and annotations. */
export const TEMPLATE_METADATA = [
  'name',
  'generateName',
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'finalizers',
  'ownerReferences',
].map((key) => forbidden(`metadata.${key}`, 'in a template'));

const sharesWithOnePod = (spec: JsonMap): boolean =>
  listAt(spec, 'accessModes').includes('ReadWriteOncePod') && new Set(listAt(spec, 'accessModes')).size > 1;
const ACCESS = [
  required('accessModes'),
  invalid('accessModes', 'cannot hold ReadWriteOncePod beside another mode', sharesWithOnePod),
  text('storageClassName', DNS_NAME),
];
const ATTRIBUTES_CLASS = text('volumeAttributesClassName', DNS_NAME);

const MOUNT_OPTIONS = 'volume.beta.kubernetes.io/mount-options';
const WITHOUT_MOUNT_OPTIONS = ['csi', 'fc', 'hostPath', 'local', 'portworxVolume'];
const mountOptionsApply: Rule = (volume, { fault }) => {
  const path = ['metadata', 'annotations', MOUNT_OPTIONS];
  const source = WITHOUT_MOUNT_OPTIONS.find((key) => at(volume, 'spec', key));
  if (source && at(volume, ...path) !== undefined)
    fault('FORBIDDEN_FIELD', path, `cannot be set for a ${source} volume; use spec.mountOptions`);
};

const coreSourceIsClaim = (key: string): Rule =>
  invalid(
    `${key}.kind`,
    'must be PersistentVolumeClaim when there is no apiGroup',
    (spec) => at(spec, key, 'kind') && !at(spec, key, 'apiGroup') && at(spec, key, 'kind') !== 'PersistentVolumeClaim',
  );
const sourcesDiffer = ({ dataSource, dataSourceRef }: JsonMap): boolean =>
  !!dataSource &&
  !!dataSourceRef &&
  ['apiGroup', 'kind', 'name'].some((key) => (at(dataSource, key) ?? null) !== (at(dataSourceRef, key) ?? null));

export const CLAIM_RULES: GroupRules = {
  PersistentVolumeClaimSpec: [
    ...ACCESS,
    when(enabled('VolumeAttributesClass'), ATTRIBUTES_CLASS),
    required('resources.requests.storage'),
    positive('resources.requests.storage'),
    coreSourceIsClaim('dataSource'),
    coreSourceIsClaim('dataSourceRef'),
    text('dataSource.apiGroup', DNS_NAME),
    text('dataSourceRef.apiGroup', DNS_NAME),
    text('dataSourceRef.namespace', DNS_LABEL),
    when(has('dataSourceRef.namespace'), forbidden('dataSource', 'when dataSourceRef has a namespace')),
    invalid('dataSource', 'must name the same object as dataSourceRef', sourcesDiffer),
  ],
  PersistentVolumeClaim: [when((_claim, { path }) => path.length, named('metadata.name', DNS_LABEL))],
  PersistentVolumeClaimTemplate: TEMPLATE_METADATA,
  TypedLocalObjectReference: [required('kind', 'name')],
  TypedObjectReference: [required('kind', 'name')],
  PersistentVolume: [
    required('spec.capacity.storage'),
    positive('spec.capacity.storage'),
    mountOptionsApply,
    fitsInitiator('metadata.name', 'spec.iscsi'),
  ],
  PersistentVolumeSpec: [
    ...ACCESS,
    oneSource('capacity', 'claimRef', 'nodeAffinity'),
    when(has('local'), required('nodeAffinity')),
    when(
      (_spec, { gates, outline }) => gates.VolumeAttributesClass && outline.kind === 'PersistentVolume',
      ATTRIBUTES_CLASS,
      ...notEmpty('volumeAttributesClassName'),
      when(has('volumeAttributesClassName'), required('csi')),
    ),
    invalid('capacity', 'can hold only storage', (spec) =>
      Object.keys(mapAt(spec, 'capacity')).some((name) => name !== 'storage'),
    ),
    invalid(
      'persistentVolumeReclaimPolicy',
      'cannot be Recycle for the hostPath /',
      (spec) =>
        spec['persistentVolumeReclaimPolicy'] === 'Recycle' &&
        /^\/(?:\.?\/)*\.?$/.test(stringAt(spec, 'hostPath', 'path')),
    ),
  ],
  VolumeNodeAffinity: [required('required')],
};
