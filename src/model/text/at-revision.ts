/** The `REF:` of a source named `REF:PATH`. A URL and a Windows path have none. */
export const AT_REVISION = /^[^:]+:(?![\\/])/;
