export const FORMATS = ['text', 'json', 'yaml', 'markdown', 'github', 'html'] as const;
export type Format = (typeof FORMATS)[number];

/** What GitHub allows in a comment. */
export const DEFAULT_MAX_LENGTH = 65_536;
/** Enough for the title, the summary, and a sentence on what is left out. */
export const MIN_MAX_LENGTH = 1000;
