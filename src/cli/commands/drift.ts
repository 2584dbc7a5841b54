import type { Command } from 'commander';
import type { DriftOptions } from '../../workflows/drift/run.ts';
import {
  type Flags,
  addAppFlags,
  addFilterFlags,
  addReviewFlags,
  addStateFlags,
  clientFlag,
  engineFlag,
  filenameFlag,
  kustomizeFlag,
  managerName,
  recursiveFlag,
  repeatable,
  truth,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { managersFlag } from '../ownership-flags.ts';
import { addSourceFlags } from './render.ts';

const HELP = `
Without --client, --field-manager, --server-side or --force-conflicts, the live objects say who applies them.
Exit codes: 0 no drift, 1 drift, 2 could not run or could not read. For problems of ownership, see fieldwise audit.

Examples:
  fieldwise drift -f deploy/ -n shop
  fieldwise drift --release shop -n shop
  fieldwise drift clusters/prod --app shop`;

export function addDrift(program: Command, finish: Finish): void {
  const command = program
    .command('drift')
    .description('show what differs from git, who changed it, and how to put it back')
    .argument('[path...]', "a cluster's entry point in a GitOps repository, such as clusters/prod")
    .addOption(filenameFlag())
    .addOption(kustomizeFlag())
    .addOption(recursiveFlag())
    .option('--release <name>', "compare with a Helm release's stored manifest")
    .addOption(clientFlag('who applies the manifests'))
    .option('--field-manager <name>', 'the name that the manifests are applied under', managerName)
    .option('--force-conflicts', 'the apply takes the fields that other managers own')
    .option('--server-side [boolean]', 'false for a client-side kubectl apply', truth)
    .addOption(
      repeatable('--app <name>', 'the app that applies the manifests; with a path, only this app (repeatable)'),
    );
  addAppFlags(command)
    .option('--no-extra', 'do not look for extra objects')
    .addOption(managersFlag())
    .addOption(engineFlag('auto: a dry run only where a webhook may be the cause'));
  addReviewFlags(addStateFlags(addFilterFlags(addSourceFlags(command))))
    .addHelpText('after', HELP)
    .action(async (paths: string[], flags: Flags<DriftOptions>) => {
      const { runDrift } = await import('../../workflows/drift/run.ts');
      await finish(await withHost(flags, (host) => runDrift(paths, flags, host)), flags);
    });
}
