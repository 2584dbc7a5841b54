import type { Command } from 'commander';
import type { PlanOptions } from '../../workflows/plan/run.ts';
import {
  type Flags,
  addAdmissionFlags,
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

const HELP = `
Exit codes: 0 nothing changes, 1 something changes, 3 the apply would be refused, 2 could not run or could not read.

Examples:
  fieldwise plan -f app/ --field-manager ci
  kubectl get -f app/ -o yaml --show-managed-fields --ignore-not-found > live.yaml
  fieldwise plan -f app/ --live live.yaml --field-manager ci
  kustomize build app/ | fieldwise plan -f - --client argocd --app shop
  fieldwise plan -k apps/prod --client flux --app flux-system/shop`;

export function addPlan(program: Command, finish: Finish): void {
  const command = program
    .command('plan')
    .description('show what an apply will change, fight over, or leave behind')
    .addOption(filenameFlag())
    .addOption(kustomizeFlag())
    .addOption(recursiveFlag('the apply reads subfolders too, as the plan always does'))
    .addOption(repeatable('--previous <source>', 'the manifests that were applied last time (repeatable)'))
    .addOption(engineFlag());
  addAdmissionFlags(addReviewFlags(addStateFlags(addFilterFlags(addAppFlags(addClientFlags(command))))))
    .addHelpText('after', HELP)
    .action(async (flags: Flags<PlanOptions> & { readonly filename?: string[] }) => {
      if (!flags.filename && !flags.kustomize)
        command.error("error: required option '-f, --filename <source>' or '-k, --kustomize <dir>' not specified");
      const { runPlan } = await import('../../workflows/plan/run.ts');
      await finish(await withHost(flags, (host) => runPlan(flags.filename ?? [], flags, host)), flags);
    });
}

/** The flags that say which program applies the manifests, and how. */
function addClientFlags(command: Command): Command {
  const client = clientFlag("whose requests to plan; api is a controller's one bare request");
  return command
    .option('--field-manager <name>', 'the name that the apply is made under (default: kubectl)', managerName)
    .option('--force-conflicts', 'take the fields that other managers own')
    .option('--server-side [boolean]', 'false plans a client-side kubectl apply (default: true)', truth)
    .addOption(client.default('kubectl'))
    .option('--app <name>', 'the Argo CD Application NAME, or the Flux Kustomization NAMESPACE/NAME');
}
