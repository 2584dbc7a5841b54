import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatYaml } from '../src/model/yaml/write.ts';
import { type Command, built, printFigures, sideBySide } from './measure.ts';
import { writeRulesWorkload } from './rules-workload.ts';
import { writeAllChanged, writeLive, writeWorkload } from './workload.ts';

const ours = (name: string, ...args: readonly string[]): Command => ({ name, words: built('cli', ...args) });

/** `diff` beside diffyml, the fastest offline differ that we know. */
export function benchDiff(scratch: string): void {
  const peer = process.env['FIELDWISE_DIFFYML'] ?? 'diffyml';
  const hasPeer = spawnSync(peer, ['--version']).status === 0;
  if (!hasPeer) console.log('\nTo compare diff with diffyml, put that on the PATH, or name it in FIELDWISE_DIFFYML.');
  const compare = (title: string, rounds: number, files: readonly string[]): void => {
    const peers = hasPeer ? [{ name: 'diffyml', words: [peer, ...files] }] : [];
    printFigures(title, sideBySide([ours('fieldwise diff', 'diff', ...files), ...peers], rounds));
  };
  for (const [objects, allDiffer] of [[1000], [10_000], [10_000, true]] as const) {
    const dir = writeWorkload(scratch, objects);
    const left = join(dir, 'left.yaml');
    const sides = [left, allDiffer ? writeAllChanged(left) : join(dir, 'right.yaml')];
    const title = `diff of ${objects} objects${allDiffer ? ' that all differ' : ''}`;
    // A short run varies more.
    const rounds = objects > 1000 ? 9 : 61;
    compare(title, rounds, sides);
  }
}

/** The commands that tell defaults from other fields, beside a plain `extract` of the same live objects. */
export function benchOwnership(scratch: string): void {
  const json = writeLive(join(writeWorkload(scratch, 1000), 'left.yaml'));
  const yaml = join(scratch, 'live.yaml');
  writeFileSync(yaml, formatYaml({ apiVersion: 'v1', kind: 'List', items: JSON.parse(readFileSync(json, 'utf8')) }));
  const commands = ['extract', 'blame', 'extract --clean', 'defaults --strip', 'why .spec.replicas'];
  for (const [format, file] of Object.entries({ YAML: yaml, JSON: json })) {
    const figures = sideBySide(
      commands.map((command) => ({ ...ours(command, ...command.split(' '), '-f', file), exits: [0] })),
      7,
      0,
    );
    console.log(`\n1000 live objects in ${format}`);
    for (const { name, seconds } of figures) {
      const ratio = seconds / (figures[0]?.seconds ?? NaN);
      console.log(
        `  ${name.padEnd(34)}${seconds.toFixed(3).padStart(8)} s   ${ratio.toFixed(1)} times a plain extract`,
      );
    }
  }
}

export function benchStartUp(): void {
  const example = 'test/agreement/cases/fixtures/hand-added-env-survives';
  const plan = ours(
    'plan of one Deployment',
    'plan',
    '-f',
    `${example}/manifest.yaml`,
    '--live',
    `${example}/live.yaml`,
  );
  const figures = sideBySide(
    [{ name: 'node', words: [process.execPath, '-e', '0'] }, ours('--version', '--version'), plan],
    31,
  );
  console.log('\nstart-up');
  for (const { name, seconds } of figures) {
    const extra = seconds - (figures[0]?.seconds ?? NaN);
    console.log(
      `  ${name.padEnd(34)}${(seconds * 1000).toFixed(0).padStart(7)} ms${extra ? `   ${(extra * 1000).toFixed(0)} ms over bare Node` : ''}`,
    );
  }
}

export function benchRules(scratch: string): void {
  const words = built('yaml-patch', ...writeRulesWorkload(join(scratch, 'rules')));
  printFigures('2000 objects and 50 rules', sideBySide([{ name: 'yaml-patch', words, exits: [0] }]));
}

export function benchStream(scratch: string): void {
  const text = readFileSync(join(writeWorkload(scratch, 10_000), 'left.yaml'), 'utf8');
  const [stream, rules] = [join(scratch, 'stream.yaml'), join(scratch, 'stream-rules.yaml')];
  writeFileSync(stream, text.repeat(Math.ceil(200e6 / text.length)));
  writeFileSync(rules, 'patch_rules:\n- remove_field: /metadata/labels\n');
  printFigures('a stream of 200 MB', sideBySide([ours('rewrite', 'rewrite', '-f', stream, '--rules', rules)], 1));
}
