import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, type Figures, built, sideBySide } from './measure.ts';
import { writeWorkload } from './workload.ts';

function outputOf(...args: readonly string[]): string {
  const [program = '', ...words] = built('cli', ...args);
  const env = { ...process.env, KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '' };
  return spawnSync(program, words, { env, encoding: 'utf8', maxBuffer: 2 ** 30 }).stdout;
}

function commandsFor(dir: string): Command[] {
  const file = (name: string): string => join(dir, name);
  const [left, right, live, rules] = [file('left.yaml'), file('right.yaml'), file('live.json'), file('rules.yaml')];
  writeFileSync(live, '');
  const created: { objects: { result?: object }[] } = JSON.parse(
    outputOf('plan', '-f', left, '--live', live, '--show-secrets', '-o', 'json'),
  );
  writeFileSync(live, JSON.stringify(created.objects.flatMap(({ result }) => result ?? [])));
  writeFileSync(rules, outputOf('diff', left, right, '--suggest-rules'));
  const plan = ['plan', '-f', right, '--live', live];
  return Object.entries({
    diff: ['diff', left, right],
    'diff --suggest-rules': ['diff', left, right, '--suggest-rules'],
    'diff --rules': ['diff', left, right, '--rules', rules],
    plan,
    'plan -o html': [...plan, '-o', 'html'],
    'plan --client argocd': [...plan, '--client', 'argocd', '--app', 'apps', '-n', 'default'],
    defaults: ['defaults', '-f', left],
    'defaults --strip': ['defaults', '--strip', '-f', left],
    rewrite: ['rewrite', '-f', left],
    blame: ['blame', '-f', live],
    extract: ['extract', '--clean', '-f', live],
    audit: ['audit', '-f', live],
  }).map(([name, args]) => ({ name, words: built('cli', ...args), exits: [0, 1, 3] }));
}

/** Each offline command at one size and at ten times that. */
export function benchGrowth(scratch: string): void {
  const [small = [], large = []] = [1000, 10_000].map((objects) => commandsFor(writeWorkload(scratch, objects)));
  console.log('\nfrom 1000 to 10000 objects');
  for (const [index, command] of large.entries()) {
    // The machine's speed drifts during a long run, so the short one is timed on both sides of it.
    const short = small[index] as Command;
    const [before, grown, after] = sideBySide([short, command, short], 1) as [Figures, Figures, Figures];
    const times = (key: 'seconds' | 'megabytes'): string => ((2 * grown[key]) / (before[key] + after[key])).toFixed(1);
    console.log(
      `  ${command.name.padEnd(34)}${times('seconds')} times the time (${grown.seconds.toFixed(1)} s), ${times('megabytes')} times the memory`,
    );
  }
}
