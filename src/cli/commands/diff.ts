import { type Command, Option } from 'commander';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { printable } from '../../report/parts/printable.ts';
import type { DiffOptions } from '../../workflows/diff/run.ts';
import type { SourceText } from '../../workflows/sources.ts';
import { areKubectlFolders } from '../callers.ts';
import {
  type Flags,
  addEngineFlags,
  addFilterFlags,
  addReviewFlags,
  addSchemaFlags,
  namespaceFlag,
  recursiveFlag,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { print } from '../terminal.ts';

interface DiffFlags extends Flags<DiffOptions> {
  readonly suggestRules?: boolean;
  readonly fromKubectl?: boolean;
  /** The file's path in the repository, when git is the caller. */
  readonly fromGit?: string;
}

const HELP = `
Two manifests differ exactly when the API server, creating each, would store something different.
Exit codes: 0 no differences, 1 differences, 2 could not run.

Examples:
  fieldwise diff main:apps/prod apps/prod
  helm template shop ./chart | fieldwise diff deployed/ -
  fieldwise diff helm.yaml jsonnet/ --suggest-rules > rules.yaml
  fieldwise diff helm.yaml jsonnet/ --rules rules.yaml --strict
  KUBECTL_EXTERNAL_DIFF="fieldwise diff" kubectl diff -f app/
  GIT_EXTERNAL_DIFF="fieldwise diff" git diff`;

export function addDiff(program: Command, finish: Finish): void {
  const command = program
    .command('diff')
    .description('show how two sets of manifests really differ')
    .argument('<left>', 'the old manifests: a file, a folder, an overlay, a chart, REF:PATH, or - for stdin')
    .argument('<right>', 'the new manifests')
    .addOption(recursiveFlag())
    .addOption(namespaceFlag())
    .option('--no-defaults', 'compare the manifests as they are written')
    .option('--no-renames', 'do not pair objects that have different names');
  addFilterFlags(command)
    .addOption(new Option('--preset <name>', 'hide chart, version and tool labels').choices(['packaging']))
    .addOption(new Option('--from-kubectl').hideHelp())
    .addOption(new Option('--from-git <path>').hideHelp())
    .option('--skip-hooks', "leave out Helm's hooks and tests")
    .addOption(
      new Option('--suggest-rules', 'print a rule file that closes this diff, instead of the report').conflicts(
        'output',
      ),
    );
  addEngineFlags(addReviewFlags(addSchemaFlags(command)))
    .addHelpText('after', HELP)
    .action(async (left: string, right: string, flags: DiffFlags) => {
      if (flags.fromGit !== undefined) return diffForGit(flags.fromGit, left, right, flags, finish);
      const { runDiff, runSuggestRules } = await import('../../workflows/diff/run.ts');
      const fromServer = areKubectlFolders(left, right);
      const fromKubectl = fromServer || flags.fromKubectl;
      const sides: Parameters<typeof runDiff>[0] = fromKubectl
        ? [await kubectlFiles(left, 'live'), await kubectlFiles(right, 'merged')]
        : [[left], [right]];
      const options = { ...flags, fromServer, contents: fromKubectl };
      if (flags.suggestRules) print(await withHost(flags, (host) => runSuggestRules(sides, options, host)));
      else await finish(await withHost(flags, (host) => runDiff(sides, options, host)), flags);
    });
}

/** kubectl's files have no extension, and are deleted before anyone could look them up, so they share one name. */
async function kubectlFiles(folder: string, name: string): Promise<SourceText[]> {
  const { listFiles, readText } = await import('../../io/files/read.ts');
  const texts: SourceText[] = [];
  for (const file of listFiles(folder)) texts.push({ file: name, text: await readText(file) });
  return texts;
}

/** Shows one file's change, when git is the caller. */
async function diffForGit(
  path: string,
  oldFile: string,
  newFile: string,
  flags: DiffFlags,
  finish: Finish,
): Promise<void> {
  if (!oldFile) return print(`* ${printable(path)} has a merge conflict\n\n`);
  const { readText } = await import('../../io/files/read.ts');
  // git names a missing side /dev/null on every system.
  const read = async (file: string): Promise<string> => (file === '/dev/null' ? '' : readText(file));
  let texts;
  try {
    texts = { before: await read(oldFile), after: await read(newFile) };
  } catch (error) {
    if (!(error instanceof FieldwiseError) || error.code !== 'TOO_LARGE') throw error;
    return print(`* ${printable(path)} is too large to compare\n\n`);
  }
  const { runFileDiff } = await import('../../workflows/diff/run.ts');
  const result = await withHost(flags, (host) => runFileDiff(path, texts, flags, host));
  const [isText, isData] = [result.report.kind === 'file-diff', flags.output === 'json' || flags.output === 'yaml'];
  if (!isText && flags.output === 'text') print(`${printable(path)}\n`);
  await finish(result, isText && !isData ? { output: 'text' } : flags);
  print('\n');
}
