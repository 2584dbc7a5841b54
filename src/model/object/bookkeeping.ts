// The keys of `metadata` that a server sets for itself.

/** A write neither changes nor owns these. */
export const SERVER_SET = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink'];

/** Only a deletion sets these. */
export const DELETION = ['deletionTimestamp', 'deletionGracePeriodSeconds'];
