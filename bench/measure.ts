import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Command {
  readonly name: string;
  readonly words: readonly string[];
  /** The exit codes of a run that did its work. A benchmark of a failure would mean nothing. */
  readonly exits?: readonly number[];
  readonly env?: Readonly<Record<string, string>>;
  /** Runs before each run, and is not timed. */
  readonly before?: () => void;
}

/** Medians over the runs of one command. CPU time and memory need GNU time, and are NaN without it. */
export interface Figures {
  readonly name: string;
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly megabytes: number;
}

const GNU_TIME = '/usr/bin/time';

/** The words that run one of the built programs. */
export function built(program: string, ...args: readonly string[]): string[] {
  return [process.execPath, fileURLToPath(new URL(`../dist/${program}.js`, import.meta.url)), ...args];
}

/** What the built `fieldwise` prints, with no cluster. */
export function outputOf(...args: readonly string[]): string {
  const [program = '', ...words] = built('cli', ...args);
  const env = { ...process.env, KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '' };
  return spawnSync(program, words, { env, encoding: 'utf8', maxBuffer: 2 ** 30 }).stdout;
}

/** Runs the commands in turn, round after round, so that a machine's changing speed falls on all of them alike. */
export function sideBySide(commands: readonly Command[], rounds = 5, warmUps = 1): Figures[] {
  const dir = mkdtempSync(join(tmpdir(), 'fieldwise-bench-'));
  try {
    // The first rounds only warm the caches.
    const runs = Array.from({ length: rounds + warmUps }, () => commands.map((command) => once(command, dir))).slice(
      warmUps,
    );
    return commands.map(({ name }, index) => {
      const median = (key: Exclude<keyof Figures, 'name'>): number =>
        runs.map((round) => round[index]?.[key] ?? NaN).sort((a, b) => a - b)[rounds >> 1] ?? NaN;
      return { name, seconds: median('seconds'), cpuSeconds: median('cpuSeconds'), megabytes: median('megabytes') };
    });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function once({ name, words, exits = [0, 1], env, before }: Command, dir: string): Figures {
  before?.();
  const report = join(dir, 'time');
  const timed = process.platform === 'linux' && existsSync(GNU_TIME);
  const [program = '', ...args] = timed ? [GNU_TIME, '-q', '-f', '%U %S %M', '-o', report, ...words] : words;
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, {
    stdio: ['ignore', 'ignore', 'pipe'],
    // Extra certificates add 60 ms to every start of Node 20.
    env: {
      ...process.env,
      NODE_EXTRA_CA_CERTS: undefined,
      KUBECONFIG: join(dir, 'none'),
      KUBERNETES_SERVICE_HOST: '',
      ...env,
    },
    maxBuffer: 2 ** 28,
  });
  const seconds = (performance.now() - start) / 1000;
  if (!exits.includes(status ?? -1)) throw new Error(`${name} exited with ${status}: ${String(stderr).slice(0, 500)}`);
  const [user = NaN, system = NaN, kilobytes = NaN] = timed ? readFileSync(report, 'utf8').split(' ').map(Number) : [];
  return { name, seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024 };
}

/** Prints each command's figures, and how the first compares with each of the others. */
export function printFigures(title: string, figures: readonly Figures[]): void {
  console.log(`\n${title}`);
  const [ours] = figures;
  for (const { name, seconds, cpuSeconds, megabytes } of figures) {
    const numbers =
      `${seconds.toFixed(3)} s`.padStart(10) +
      `${cpuSeconds.toFixed(2)} s CPU`.padStart(14) +
      `${megabytes.toFixed(0)} MB`.padStart(10);
    const ratios =
      ours && name !== ours.name
        ? `   ours: ${(ours.seconds / seconds).toFixed(2)} of its time, ${(ours.megabytes / megabytes).toFixed(2)} of its memory`
        : '';
    console.log(`  ${name.padEnd(34)}${numbers}${ratios}`);
  }
}
