
/** The keys of `metadata` that the server sets. A write neither changes nor owns them. */
export const SERVER_SET = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink'];

/** The keys of `metadata` that only a deletion sets. */
export const DELETION = ['deletionTimestamp', 'deletionGracePeriodSeconds'];
