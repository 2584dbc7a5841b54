// The storage drivers that were built into Kubernetes before CSI.
import { notEmpty } from './empty.ts';
import { INNER_PATH, format } from './formats.ts';
import { type GroupRules, type Rule, between, exactlyOne, has, is, required, text, when } from './rules.ts';

const ISCSI_NAME = format(
  /^(?=iqn).*iqn\.\d{4}-\d\d\.[A-Za-z\d.-]+:[^,;*&$|\s]+$|^eui.[A-Za-z\d]{16}$|^naa.[A-Za-z\d]{32}$/s,
  Infinity,
  'an iSCSI name, such as iqn.2001-04.com.example:storage',
);
const MANAGED_DISK = format(/^\/subscriptions\//, Infinity, "a managed disk's id, which starts with /subscriptions/");
const BLOB = format(/^https:\/\//, Infinity, "a blob's https URL, unless the kind is Managed");
const PARTITION = between('partition', 0, 255);
const LUN = between('lun', 0, 255);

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
  Cinder: [required('volumeID'), when(has('secretRef'), required('secretRef.name'))],
  FC: [exactlyOne('targetWWNs', 'wwids'), when(has('targetWWNs'), required('lun'), LUN)],
  Flex: [required('driver')],
  GCEPersistentDisk: [required('pdName'), PARTITION],
  GitRepo: [required('repository'), text('directory', INNER_PATH)],
  Glusterfs: [required('endpoints', 'path')],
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
  StorageOS: [required('volumeName')],
  VsphereVirtualDisk: [required('volumePath')],
};

export const STORAGE_DRIVER_RULES: GroupRules = Object.fromEntries(
  Object.entries(RULES).flatMap(([name, rules]) =>
    ['', 'Persistent'].map((kind) => [`${name}${kind}VolumeSource`, rules]),
  ),
);
