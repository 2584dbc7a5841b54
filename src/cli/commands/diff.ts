import type { Command } from 'commander';
import { type ReportFlags, type SchemaFlags, addReportFlags, addSchemaFlags, namespaceFlag } from '../flags.ts';

export interface DiffFlags extends ReportFlags, SchemaFlags {
  readonly namespace?: string;
  readonly defaults: boolean;
}

const HELP = `
Two manifests differ exactly when the API server, creating each, would store something different.
Exit codes: 0 no differences, 1 differences, 2 no answer.

Example:
  helm template shop ./chart | fieldwise diff deployed/ -`;

export function addDiff(program: Command): void {
  const command = program
    .command('diff')
    .description('show how two sets of manifests really differ')
    .argument('<left>', 'the old manifests: a file, a folder, or - for stdin')
    .argument('<right>', 'the new manifests')
    .addOption(namespaceFlag())
    .option('--no-defaults', 'compare the manifests as they are written');
  addReportFlags(addSchemaFlags(command))
    .addHelpText('after', HELP)
    .action(async (left: string, right: string, flags: DiffFlags) => {
      process.exitCode = await (await import('../actions/diff.ts')).runDiff(left, right, flags);
    });
}
