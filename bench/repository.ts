import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { condaBin } from '../test/support/binaries.ts';
import { type Command, built, printFigures, sideBySide } from './measure.ts';

const ENTRY = 'kubernetes/flux/cluster';

/** Renders the Kustomizations of the checkout of onedr0p/home-ops that FIELDWISE_HOME_OPS names. */
export async function benchRender(scratch: string): Promise<void> {
  const given = process.env['FIELDWISE_HOME_OPS'];
  if (!given) return console.log('\nrender: skipped. Set FIELDWISE_HOME_OPS to a checkout of onedr0p/home-ops.');
  const top = resolve(given);
  const bins = await Promise.all(['kustomize=5.8.1', 'flux=2.8.8'].map(condaBin));
  const PATH = [...bins, process.env['PATH']].join(delimiter);
  const words = built('cli', 'render', join(top, ENTRY), '--offline', '--skip-charts');
  const [cold, warm] = [join(scratch, 'cold'), join(scratch, 'warm')];
  const flux = [
    ...'flux build kustomization cluster-apps --recursive --dry-run'.split(' '),
    `--path=${join(top, 'kubernetes/apps')}`,
    `--kustomization-file=${join(top, ENTRY, 'ks.yaml')}`,
    `--local-sources=GitRepository/flux-system/flux-system=${top}`,
  ];
  const emptyCache = (): void => rmSync(cold, { recursive: true, force: true });
  const commands: Command[] = [
    { name: 'fieldwise, empty cache', words, env: { PATH, XDG_CACHE_HOME: cold }, before: emptyCache },
    { name: 'flux build -r', words: flux, env: { PATH } },
    { name: 'fieldwise, all cached', words, env: { PATH, XDG_CACHE_HOME: warm } },
  ];
  printFigures(
    "render of home-ops' Kustomizations, without charts",
    sideBySide(
      commands.map((one) => ({ ...one, exits: [0] })),
      3,
    ),
  );
}

/** Reviews an edit of one file in a clone of the same repository. Each run has a new edit, so only the base is cached. */
export async function benchReview(scratch: string): Promise<void> {
  const given = process.env['FIELDWISE_HOME_OPS'];
  if (!given) return console.log('\nreview: skipped. Set FIELDWISE_HOME_OPS to a checkout of onedr0p/home-ops.');
  const top = join(scratch, 'home-ops');
  execFileSync('git', ['clone', '--quiet', '--shared', resolve(given), top]);
  const PATH = [await condaBin('kustomize=5.8.1'), process.env['PATH']].join(delimiter);
  const file = join(top, 'kubernetes/apps/default/home-assistant/app/externalsecret.yaml');
  const original = readFileSync(file, 'utf8');
  let edits = 0;
  const edit = (): void =>
    writeFileSync(file, original.replace('\nmetadata:\n', `$&  labels: { edit: "${++edits}" }\n`));
  const [cold, warm] = [join(scratch, 'review-cold'), join(scratch, 'review-warm')];
  const commands: Command[] = [
    {
      name: 'review, base cached',
      words: built('cli', 'review', join(top, ENTRY), '--offline', '--base', 'HEAD'),
      env: { PATH, XDG_CACHE_HOME: warm },
      before: edit,
      exits: [1],
    },
    {
      name: 'render, empty cache',
      words: built('cli', 'render', join(top, ENTRY), '--offline', '--skip-charts'),
      env: { PATH, XDG_CACHE_HOME: cold },
      before: () => rmSync(cold, { recursive: true, force: true }),
      exits: [0],
    },
  ];
  printFigures('review of a one-file change to home-ops', sideBySide(commands, 9));
}
