import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, built, printFigures, sideBySide } from './measure.ts';
import { writeRulesWorkload } from './rules-workload.ts';
import { writeAllChanged, writeWorkload } from './workload.ts';

const LOAD_WITH_JS_YAML =
  'for (const file of process.argv.slice(1)) require("js-yaml").loadAll(fs.readFileSync(file, "utf8"), { json: true })';
const ours = (name: string, ...args: readonly string[]): Command => ({ name, words: built('cli', ...args) });

/** `diff` beside diffyml, the fastest offline differ that we know, and beside only loading the files with js-yaml. */
export function benchDiff(scratch: string): void {
  const hasPeer = spawnSync('diffyml', ['--version']).status === 0;
  if (!hasPeer) console.log('\ndiffyml is not on the PATH, so diff is not compared with it.');
  const compare = (title: string, ...files: readonly string[]): void =>
    printFigures(
      title,
      sideBySide([
        ours('fieldwise diff', 'diff', ...files),
        { name: 'js-yaml, loading alone', words: [process.execPath, '-e', LOAD_WITH_JS_YAML, ...files], exits: [0] },
        ...(hasPeer ? [{ name: 'diffyml', words: ['diffyml', ...files] }] : []),
      ]),
    );
  for (const objects of [1000, 10_000]) {
    const dir = writeWorkload(scratch, objects);
    compare(`diff of ${objects} objects`, join(dir, 'left.yaml'), join(dir, 'right.yaml'));
  }
  const dir = writeWorkload(scratch, 10_000);
  compare('diff of 10000 objects that all differ', join(dir, 'left.yaml'), writeAllChanged(dir));
}

export function benchStartUp(): void {
  const example = 'test/cases/fixtures/hand-added-env-survives';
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

/** Each offline command at one size and at ten times that. */
export function benchGrowth(scratch: string): void {
  const commands = (objects: number): Command[] => {
    const [left, right] = ['left.yaml', 'right.yaml'].map((name) => join(writeWorkload(scratch, objects), name)) as [
      string,
      string,
    ];
    return [
      ours('diff', 'diff', left, right),
      { ...ours('plan', 'plan', '-f', right, '--live', left, '--force-conflicts'), exits: [1, 3] },
      { ...ours('defaults', 'defaults', '-f', left), exits: [0, 3] },
      { ...ours('defaults --strip', 'defaults', '--strip', '-f', left), exits: [0, 3] },
      ours('rewrite', 'rewrite', '-f', left),
    ];
  };
  const [small, large] = [1000, 10_000].map((objects) => sideBySide(commands(objects), 1));
  console.log('\nfrom 1000 to 10000 objects');
  for (const [index, { name, seconds, megabytes }] of (large ?? []).entries()) {
    const base = small?.[index] ?? { seconds: NaN, megabytes: NaN };
    console.log(
      `  ${name.padEnd(34)}${(seconds / base.seconds).toFixed(1)} times the time (${seconds.toFixed(1)} s), ${(megabytes / base.megabytes).toFixed(1)} times the memory`,
    );
  }
}
