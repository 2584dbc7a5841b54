import { type Command, Option } from 'commander';
import { type ReviewFlags, addReviewFlags, recursiveFlag, repeatable } from '../flags.ts';
import { type OwnershipFlags, addScopeFlags, scopeFlag } from '../object-flags.ts';
import { addStateFlags } from '../state-flags.ts';

export interface AuditFlags extends OwnershipFlags, ReviewFlags {
  readonly filename?: readonly string[];
  readonly manifest?: readonly string[];
  readonly failOn: 'info' | 'warning' | 'error' | 'never';
}

const HELP = `
Exit codes: 0 no findings, 1 findings, 2 could not run, or could not read a kind.

Examples:
  fieldwise audit -n shop --manifest deploy/
  fieldwise audit -A --fail-on error -o json`;

export function addAudit(program: Command): void {
  const failOn = new Option('--fail-on <severity>', 'the least severity that gives exit code 1');
  const command = program
    .command('audit')
    .description('find ownership problems, and the commands that fix them')
    .addOption(failOn.choices(['info', 'warning', 'error', 'never']).default('info'))
    .addOption(repeatable('-f, --filename <source>', 'the same as --live'))
    .addOption(recursiveFlag())
    .addOption(repeatable('--manifest <source>', 'the manifests that are applied, to see if they fight an autoscaler'));
  addStateFlags(addScopeFlags(addReviewFlags(command)), scopeFlag())
    .addHelpText('after', HELP)
    .action(async (flags: AuditFlags) => {
      process.exitCode = await (await import('../actions/audit.ts')).runAudit(flags);
    });
}
