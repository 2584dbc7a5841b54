// Where a PersistentVolumeClaim states its size and its class.
export const STORAGE_REQUEST = ['spec', 'resources', 'requests', 'storage'];
/** The old way to name a class, which outranks `storageClassName`. */
export const CLASS_ANNOTATION = ['metadata', 'annotations', 'volume.beta.kubernetes.io/storage-class'];
