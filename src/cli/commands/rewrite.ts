import type { Command } from 'commander';
import type { RewriteOptions } from '../../workflows/rewrite/run.ts';
import { filenameFlag, overwriteFlag, recursiveFlag, repeatable } from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { printAll, warn } from '../terminal.ts';

const HELP = `
Exit codes: 0 done, 1 a rule is stale under --strict, 2 could not run.

Examples:
  helm template shop ./chart | fieldwise rewrite -f - --rules rules.yaml`;

export function addRewrite(program: Command, finish: Finish): void {
  program
    .command('rewrite')
    .description('run ignore and patch rules over manifests, and report those that did nothing')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(recursiveFlag())
    .addOption(repeatable('--rules <file>', 'ignore and patch rules (repeatable)'))
    .option('--output-dir <dir>', 'write one file for each object to this folder; if it is the input, edit in place')
    .addOption(overwriteFlag())
    .option('--output-template <template>', 'Go template for file names, such as {{.metadata.name}}-{{.kind}}.yaml')
    .option('--strict', 'exit 1 if a rule is stale')
    .option('--print-todo', 'report what the rules marked todo hide')
    .option('--show-secrets', 'do not mask the values of Secrets in the reports')
    .addHelpText('after', HELP)
    .action(async (flags: RewriteOptions & { readonly filename: string[] }) => {
      const { runRewrite } = await import('../../workflows/rewrite/run.ts');
      const { describeHidden, describeStale, formatTodos } = await import('../../report/parts/rules.ts');
      const spool = (await import('../../io/files/spool.ts')).createSpool();
      const { report, exitCode } = await withHost({}, (host) => runRewrite(flags.filename, flags, host, spool.add));
      await printAll(spool.contents());
      for (const message of describeStale(report.staleRules)) warn(message);
      if (flags.printTodo) process.stderr.write(formatTodos(report.todos));
      if (flags.rules?.length) process.stderr.write(`${describeHidden(report.hidden)}\n`);
      await finish({ exitCode });
    });
}
