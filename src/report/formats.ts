export type Format = 'text' | 'json' | 'yaml' | 'markdown' | 'github' | 'html';

/** What GitHub allows in a comment. */
export const DEFAULT_MAX_LENGTH = 65_536;
/** Enough for the title, the summary, and a sentence on what is left out. */
export const MIN_MAX_LENGTH = 1000;
