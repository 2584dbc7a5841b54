import { type Command, Option } from 'commander';
import { type FilterFlags, addFilterFlags } from '../filter-flags.ts';
import { type ReviewFlags, addReviewFlags, addSchemaFlags, namespaceFlag, recursiveFlag } from '../flags.ts';
import { type StateFlags, addEngineFlags } from '../state-flags.ts';

export interface DiffFlags extends ReviewFlags, StateFlags, FilterFlags {
  readonly defaults: boolean;
  readonly renames: boolean;
  readonly preset?: 'packaging';
  readonly skipHooks?: boolean;
  readonly suggestRules?: boolean;
  readonly fromKubectl?: boolean;
  /** The file's path in the repository, when git is the caller. */
  readonly fromGit?: string;
}

const HELP = `
Two manifests differ exactly when the API server, creating each, would store something different.
Exit codes: 0 no differences, 1 differences, 2 could not run.

Examples:
  helm template shop ./chart | fieldwise diff deployed/ -
  fieldwise diff helm.yaml jsonnet/ --suggest-rules > rules.yaml
  fieldwise diff helm.yaml jsonnet/ --rules rules.yaml --strict
  KUBECTL_EXTERNAL_DIFF="fieldwise diff" kubectl diff -f app/
  GIT_EXTERNAL_DIFF="fieldwise diff" git diff`;

export function addDiff(program: Command): void {
  const command = program
    .command('diff')
    .description('show how two sets of manifests really differ')
    .argument('<left>', 'the old manifests: a file, a folder, or - for stdin')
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
      process.exitCode = await (await import('../actions/diff.ts')).runDiff(left, right, flags);
    });
}
