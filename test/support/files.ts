import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The text of every file below a folder, by its relative path. Empty if there is no such folder. */
export function filesIn(dir: string): Record<string, string> {
  const names = existsSync(dir) ? readdirSync(dir, { recursive: true, encoding: 'utf8' }) : [];
  const files = names.filter((name) => statSync(join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(dir, name), 'utf8')]));
}

/** The same for an output folder, less its marker. */
export function outputIn(dir: string): Record<string, string> {
  return Object.fromEntries(Object.entries(filesIn(dir)).filter(([name]) => name !== '.fieldwise-output'));
}
