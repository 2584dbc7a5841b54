import type { Command } from 'commander';
import { type AdmissionFlags, addAdmissionFlags } from '../admission-flags.ts';
import { type ClientFlags, addClientFlags } from '../client-flags.ts';
import { type FilterFlags, addFilterFlags } from '../filter-flags.ts';
import { type ReviewFlags, addReviewFlags, filenameFlag, recursiveFlag, repeatable } from '../flags.ts';
import { type StateFlags, addStateFlags, engineFlag } from '../state-flags.ts';

export interface PlanFlags extends AdmissionFlags, ReviewFlags, StateFlags, ClientFlags, FilterFlags {
  readonly filename: readonly string[];
  readonly recursive?: boolean;
  readonly previous?: readonly string[];
}

const HELP = `
Exit codes: 0 nothing changes, 1 something changes, 3 the apply would be refused, 2 could not run or could not read.

Examples:
  fieldwise plan -f app/ --field-manager ci
  kubectl get -f app/ -o yaml --show-managed-fields --ignore-not-found > live.yaml
  fieldwise plan -f app/ --live live.yaml --field-manager ci
  kustomize build app/ | fieldwise plan -f - --client argocd --app shop
  kustomize build app/ | fieldwise plan -f - --client flux --app flux-system/shop`;

export function addPlan(program: Command): void {
  const command = program
    .command('plan')
    .description('show what an apply will change, fight over, or leave behind')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(recursiveFlag('the apply reads subfolders too, as the plan always does'))
    .addOption(repeatable('--previous <source>', 'the manifests that were applied last time (repeatable)'))
    .addOption(engineFlag());
  addAdmissionFlags(addReviewFlags(addStateFlags(addFilterFlags(addClientFlags(command)))))
    .addHelpText('after', HELP)
    .action(async (flags: PlanFlags) => {
      process.exitCode = await (await import('../actions/plan.ts')).runPlan(flags);
    });
}
