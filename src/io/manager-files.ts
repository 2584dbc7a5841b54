import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseManagerTable } from '../appliers/managers/table-file.ts';
import { type ManagerRule, type ManagerTable, BUILT_IN_MANAGERS } from '../appliers/managers/table.ts';
import type { Environment } from './cluster/options.ts';
import { readText } from './files/read.ts';
import { userFolder } from './files/user-folders.ts';

/** The rules of these files, then those of the user's own managers.yaml, then the built-in ones. */
export async function readManagers(
  files: readonly string[] = [],
  env: Environment = process.env,
): Promise<ManagerTable> {
  const personal = join(userFolder('XDG_CONFIG_HOME', env), 'managers.yaml');
  const rules: ManagerRule[] = [];
  for (const file of [...files, ...(existsSync(personal) ? [personal] : [])])
    rules.push(...parseManagerTable(await readText(file), file));
  return [...rules, ...BUILT_IN_MANAGERS];
}
