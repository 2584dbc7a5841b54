import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/**
 * A folder of other people's data, which this repository may not hold. docs/evidence.md lists the sources.
 * It is empty text when FIELDWISE_THIRD_PARTY is not set.
 */
export function thirdParty(part: 'corpus/apps' | 'corpus/pairs' | 'compat/mimir' | 'compat/yaml-patch'): string {
  const root = process.env['FIELDWISE_THIRD_PARTY'];
  if (!root) return '';
  const folder = resolve(root, part);
  if (!existsSync(folder)) throw new Error(`FIELDWISE_THIRD_PARTY is set, but there is no ${folder}`);
  return folder;
}

/** The same for a test file, which says what it skips. */
export function thirdPartyOrSkip(part: Parameters<typeof thirdParty>[0]): string {
  const folder = thirdParty(part);
  if (!folder) process.stderr.write(`Skipped: tests that need ${part} in the folder FIELDWISE_THIRD_PARTY.\n`);
  return folder;
}
