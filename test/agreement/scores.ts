// Counts verdicts, prints them, and runs a scorer as a command.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Disagreement } from '../support/compare.ts';
import { type Cluster, startControlPlane } from '../support/control-plane.ts';
import { thirdParty } from '../support/third-party.ts';
import { BUILT_CLI, type Files, OWN_MANIFESTS, type Settings, writeFiles } from './session.ts';

export interface Verdict {
  /** The score that it counts toward. */
  readonly score: string;
  readonly name: string;
  /** What the server did, in a word. */
  readonly outcome: string;
  readonly fault: Disagreement | undefined;
  /** What shows the case alone: its input, and both answers. */
  readonly files: Files;
  readonly answers: unknown;
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** A line for each disagreement. */
export const faultsIn = (verdicts: readonly Verdict[]): string[] =>
  verdicts.flatMap(({ score, name, fault }) => (fault ? [`${score}, ${name}: ${JSON.stringify(fault)}`] : []));

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
export const OPTIONS = {
  cases: text('300'),
  seed: text(String(Date.now() % 1e6)),
  version: text('1.34.3'),
  manifests: text(thirdParty('corpus/apps') || OWN_MANIFESTS),
  cli: text(BUILT_CLI),
  save: text(''),
  min: text('99'),
};

interface Scorer {
  readonly bare: boolean;
  readonly play: (cluster: Cluster, settings: Settings) => Promise<Verdict[]>;
  /** The percentage that a score must reach, where that is not --min. */
  readonly minimum?: (score: string) => number | undefined;
}

/** Plays the cases on a control plane of its own and prints the scores. The exit code is 1 if one is too low. */
export async function runScorer(options: Record<keyof typeof OPTIONS, string>, scorer: Scorer): Promise<void> {
  const [seed, cases, min] = [Number(options.seed), Number(options.cases), Number(options.min)];
  if (![seed, cases, min].every(Number.isFinite) || cases < 1)
    throw new Error('--seed, --cases and --min take numbers');
  console.log(`Seed ${seed}, Kubernetes ${options.version}, manifests of ${options.manifests}`);
  const scratch = mkdtempSync(join(tmpdir(), 'fieldwise-agreement-'));
  const settings = { seed, cases, scratch, manifests: resolve(options.manifests), cli: resolve(options.cli) };
  const plane = await startControlPlane({ version: options.version, bare: scorer.bare });
  const verdicts = await scorer.play(plane, settings).finally(async () => {
    await plane.stop();
    rmSync(scratch, { recursive: true, force: true });
  });
  const passed = [...groupBy(verdicts, ({ score }) => score)].map(
    ([score, group]) => printScore(score, group) >= (scorer.minimum?.(score) ?? min),
  );
  if (options.save) for (const verdict of verdicts.filter(({ fault }) => fault)) save(options.save, verdict);
  process.exitCode = passed.length && passed.every(Boolean) ? 0 : 1;
}

/** Prints a score with its commonest faults, and gives its percentage. */
function printScore(score: string, verdicts: readonly Verdict[]): number {
  const faults = verdicts.filter(({ fault }) => fault);
  const agreed = verdicts.length - faults.length;
  const percent = (100 * agreed) / verdicts.length;
  const outcomes = [...groupBy(verdicts, ({ outcome }) => outcome)].map(([name, { length }]) => `${length} ${name}`);
  console.log(`${score}: ${percent.toFixed(1)}%, ${agreed} of ${verdicts.length} (${outcomes.join(', ')})`);
  const groups = [...groupBy(faults, ({ fault }) => fault!.where)].sort(([, a], [, b]) => b.length - a.length);
  for (const [where, group] of groups.slice(0, 8))
    console.log(`  ${String(group.length).padStart(4)}  ${where.slice(0, 140)}, as in ${group[0]!.name}`);
  return percent;
}

function save(folder: string, { score, name, fault, files, answers }: Verdict): void {
  const dir = join(folder, ...[score, name].map((part) => part.replace(/\W+/g, '-')));
  writeFiles(dir, files);
  writeFileSync(join(dir, 'answers.json'), JSON.stringify({ fault, answers }, null, 2));
}
