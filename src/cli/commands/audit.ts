import { type Command, Option } from 'commander';
import type { AuditOptions } from '../../workflows/ownership/audit/run.ts';
import { type Flags, addReviewFlags, addStateFlags, recursiveFlag, repeatable } from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { addScopeFlags, scopeFlag } from '../ownership-flags.ts';

const HELP = `
Exit codes: 0 no findings, 1 findings, 2 could not run, or could not read a kind.

Examples:
  fieldwise audit -n shop --manifest deploy/
  fieldwise audit -A --fail-on error -o json
  fieldwise audit -A --kube-version 1.36    also finds what an upgrade to that version breaks`;

export function addAudit(program: Command, finish: Finish): void {
  const failOn = new Option('--fail-on <severity>', 'the least severity that gives exit code 1');
  const command = program
    .command('audit')
    .description('find ownership problems, and the commands that fix them')
    .addOption(failOn.choices(['info', 'warning', 'error', 'never']).default('info'))
    .addOption(repeatable('-f, --filename <source>', 'the same as --live'))
    .addOption(recursiveFlag())
    .addOption(
      repeatable(
        '--manifest <source>',
        'the manifests that are applied, to see if they fight an autoscaler or have drifted',
      ),
    );
  addStateFlags(addScopeFlags(addReviewFlags(command)), scopeFlag())
    .addHelpText('after', HELP)
    .action(async (flags: Flags<AuditOptions>) => {
      const { runAudit } = await import('../../workflows/ownership/audit/run.ts');
      await finish(await withHost(flags, (host) => runAudit(flags, host)), flags);
    });
}
