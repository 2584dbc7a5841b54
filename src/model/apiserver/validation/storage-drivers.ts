// The storage drivers that were built into Kubernetes before CSI.
import { mapAt, stringAt } from '../../object/value.ts';
import { notEmpty } from './empty.ts';
import { type Format, DNS_LABEL, INNER_PATH, format } from './formats.ts';
import {
  type GroupRules,
  type Rule,
  between,
  exactlyOne,
  has,
  invalid,
  is,
  named,
  required,
  text,
  when,
  within,
} from './rules.ts';

/**
 * The server lets the part `iqn.DATE.DOMAIN:` start anywhere, as long as no forbidden character follows it. A pattern
 * for that would scan the rest of the name once for each such part.
 */
function isQualifiedIscsiName(name: string): boolean {
  const tail = name.split(/[,;*&$|\t\n\f\r ]/).at(-1) ?? '';
  return tail
    .slice(0, -1)
    .split(':')
    .slice(0, -1)
    .some((part) => /iqn\.\d{4}-\d\d\../.test(part.split(/[^A-Za-z\d.-]/).at(-1) ?? ''));
}

const ISCSI_NAME: Format = {
  test: (name) =>
    name.startsWith('iqn') ? isQualifiedIscsiName(name) : /^eui.[A-Za-z\d]{16}$|^naa.[A-Za-z\d]{32}$/s.test(name),
  wanted: 'an iSCSI name, such as iqn.2001-04.com.example:storage',
};

/** With an initiator of its own, a volume gets an iSCSI interface that is named after the volume and the portal. */
export function fitsInitiator(name: string, source: string): Rule {
  return invalid(
    name,
    "must have at most 64 characters with ':' and the targetPortal, beside an initiatorName",
    (struct) => {
      const { initiatorName, targetPortal } = mapAt(struct, ...source.split('.'));
      return initiatorName && `${stringAt(struct, ...name.split('.'))}:${stringAt(targetPortal)}`.length > 64;
    },
  );
}

const MANAGED_DISK = format(/^\/subscriptions\//, Infinity, "a managed disk's id, which starts with /subscriptions/");
const BLOB = format(/^https:\/\//, Infinity, "a blob's https URL, unless the kind is Managed");
const PARTITION = between('partition', 0, 255);
const LUN = between('lun', 0, 255);
const SECRET = when(
  has('secretRef'),
  required('secretRef.name'),
  when(within('PersistentVolume'), required('secretRef.namespace')),
);

/** By the start of the Go type's name, for a pod's volume and for a PersistentVolume. */
const RULES: Readonly<Record<string, readonly Rule[]>> = {
  AWSElasticBlockStore: [required('volumeID'), PARTITION],
  AzureDisk: [
    required('diskName', 'diskURI'),
    when(is('kind', 'Managed'), text('diskURI', MANAGED_DISK)),
    when(is('kind', 'Shared', 'Dedicated'), text('diskURI', BLOB)),
  ],
  AzureFile: [required('secretName', 'shareName'), ...notEmpty('secretNamespace')],
  CephFS: [required('monitors')],
  Cinder: [required('volumeID'), SECRET],
  FC: [exactlyOne('targetWWNs', 'wwids'), when(has('targetWWNs'), required('lun'), LUN)],
  Flex: [required('driver')],
  Flocker: [exactlyOne('datasetName', 'datasetUUID')],
  GCEPersistentDisk: [required('pdName'), PARTITION],
  GitRepo: [required('repository'), text('directory', INNER_PATH)],
  Glusterfs: [required('endpoints', 'path'), text('endpointsNamespace', DNS_LABEL), ...notEmpty('endpointsNamespace')],
  ISCSI: [
    required('targetPortal', 'iqn'),
    text('iqn', ISCSI_NAME),
    text('initiatorName', ISCSI_NAME),
    ...notEmpty('initiatorName'),
    LUN,
    when((source) => source['chapAuthDiscovery'] || source['chapAuthSession'], required('secretRef')),
  ],
  PhotonPersistentDisk: [required('pdID')],
  Portworx: [required('volumeID')],
  Quobyte: [required('registry', 'volume')],
  RBD: [required('monitors', 'image')],
  ScaleIO: [required('gateway', 'system', 'volumeName')],
  StorageOS: [named('volumeName', DNS_LABEL), text('volumeNamespace', DNS_LABEL), SECRET],
  VsphereVirtualDisk: [required('volumePath')],
};

export const STORAGE_DRIVER_RULES: GroupRules = Object.fromEntries(
  Object.entries(RULES).flatMap(([name, rules]) =>
    ['', 'Persistent'].map((kind) => [`${name}${kind}VolumeSource`, rules]),
  ),
);
