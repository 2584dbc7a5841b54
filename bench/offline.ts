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
  const compare = (title: string, rounds: number, files: readonly string[]): void =>
    printFigures(
      title,
      sideBySide(
        [
          ours('fieldwise diff', 'diff', ...files),
          { name: 'js-yaml, loading alone', words: [process.execPath, '-e', LOAD_WITH_JS_YAML, ...files], exits: [0] },
          ...(hasPeer ? [{ name: 'diffyml', words: ['diffyml', ...files] }] : []),
        ],
        rounds,
      ),
    );
  for (const [objects, allDiffer] of [[1000], [10_000], [10_000, true]] as const) {
    const dir = writeWorkload(scratch, objects);
    const left = join(dir, 'left.yaml');
    const sides = [left, allDiffer ? writeAllChanged(left) : join(dir, 'right.yaml')];
    const title = `diff of ${objects} objects${allDiffer ? ' that all differ' : ''}`;
    // A short run varies more.
    const rounds = objects > 1000 ? 5 : 21;
    compare(title, rounds, sides);
  }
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
