import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

interface RunOptions {
  cwd?: string;
  input?: string | Uint8Array;
  env?: Record<string, string | undefined>;
}

/** Runs any program to its end. */
export async function run(program: string, args: string[], { cwd = ROOT, input = '', env = {} }: RunOptions = {}) {
  // The drop-ins keep a record of each output folder, which must not pile up in the developer's home.
  const state = 'HOME' in env ? {} : { XDG_STATE_HOME: join(tmpdir(), 'fieldwise-test-state') };
  const child = spawn(program, args, { cwd, env: { ...state, ...process.env, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const exit = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject));
  const [code, stdout, stderr] = await Promise.all([exit, text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}

/** Runs one of the built programs, such as `yaml-patch`. */
export const runBuilt = (name: string, args: string[], options?: RunOptions) =>
  run(process.execPath, [join(ROOT, 'dist', `${name}.js`), ...args], options);

export const fieldwise = (args: string[], options?: RunOptions) => runBuilt('cli', args, options);

/** A folder with these files in it, removed when the run ends. */
export function folder(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'fieldwise-test-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}
