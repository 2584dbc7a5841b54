import type { Command } from 'commander';
import { filenameFlag, repeatable } from '../flags.ts';
import type { RewriteFlags } from '../run-rewrite.ts';

export function addRewrite(program: Command): void {
  program
    .command('rewrite')
    .description('Run ignore and patch rules over manifests, and report the rules that did nothing.')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(repeatable('--rules <file>', 'ignore and patch rules (repeatable)'))
    .option('--output-dir <dir>', 'replace this folder with one file for each object, instead of printing them')
    .option('--output-template <template>', 'Go template for file names, such as {{.metadata.name}}-{{.kind}}.yaml')
    .option('--strict', 'exit 1 if a rule is stale')
    .option('--print-todo', 'report what the rules marked todo hide')
    .option('--show-secrets', 'do not mask the values of Secrets in the reports')
    .action(async (flags: RewriteFlags) => {
      const { runRewrite } = await import('../run-rewrite.ts');
      process.exitCode = await runRewrite(flags);
    });
}
