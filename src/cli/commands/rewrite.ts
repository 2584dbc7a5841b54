import type { Command } from 'commander';
import { filenameFlag, recursiveFlag, repeatable } from '../flags.ts';

export interface RewriteFlags {
  readonly filename: readonly string[];
  readonly rules?: readonly string[];
  readonly outputDir?: string;
  readonly overwrite?: boolean;
  readonly outputTemplate?: string;
  readonly strict?: boolean;
  readonly printTodo?: boolean;
  readonly showSecrets?: boolean;
}

const HELP = `
Exit codes: 0 done, 1 a rule is stale under --strict, 2 could not run.

Examples:
  helm template shop ./chart | fieldwise rewrite -f - --rules rules.yaml`;

export function addRewrite(program: Command): void {
  program
    .command('rewrite')
    .description('run ignore and patch rules over manifests, and report those that did nothing')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(recursiveFlag())
    .addOption(repeatable('--rules <file>', 'ignore and patch rules (repeatable)'))
    .option('--output-dir <dir>', 'write one file for each object to this folder; if it is the input, edit in place')
    .option('--overwrite', 'let --output-dir replace manifests that no earlier run wrote')
    .option('--output-template <template>', 'Go template for file names, such as {{.metadata.name}}-{{.kind}}.yaml')
    .option('--strict', 'exit 1 if a rule is stale')
    .option('--print-todo', 'report what the rules marked todo hide')
    .option('--show-secrets', 'do not mask the values of Secrets in the reports')
    .addHelpText('after', HELP)
    .action(async (flags: RewriteFlags) => {
      const { runRewrite } = await import('../actions/rewrite.ts');
      process.exitCode = await runRewrite(flags);
    });
}
