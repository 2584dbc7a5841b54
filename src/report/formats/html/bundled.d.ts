// The build writes bundled.js from the folder browser/. Neither text holds anything from a report.
export const SCRIPT: string;
export const STYLE: string;
