import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const NAME = '.fieldwise.yaml';

/** The nearest file of project defaults, in this folder or above it, but not beyond the root of a git checkout. */
export function findProjectFile(folder: string = process.cwd()): string | undefined {
  const file = join(folder, NAME);
  if (existsSync(file)) return relative('.', file);
  const isTop = existsSync(join(folder, '.git')) || dirname(folder) === folder;
  return isTop ? undefined : findProjectFile(dirname(folder));
}
