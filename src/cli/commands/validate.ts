import { type Command, Option } from 'commander';
import type { ValidateOptions } from '../../workflows/validate/run.ts';
import {
  type Flags,
  addAdmissionFlags,
  addReviewFlags,
  addSchemaFlags,
  filenameFlag,
  kustomizeFlag,
  namespaceFlag,
  recursiveFlag,
  repeatable,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';

const HELP = `
Exit codes: 0 all is valid, 3 an object or its pods would be refused, 1 a warning with --fail-on warnings,
2 could not run, or a kind has no schema.

Examples:
  fieldwise validate deploy/
  fieldwise validate -k apps/prod --kube-version 1.33 --crds crds/ --fail-on warnings
  helm template shop ./chart | fieldwise validate -f - --ignore-missing-schemas`;

export function addValidate(program: Command, finish: Finish): void {
  const command = program
    .command('validate')
    .description("give the API server's verdict on each object, with no cluster")
    .argument('[source...]', 'the same as -f')
    .addOption(filenameFlag())
    .addOption(kustomizeFlag())
    .addOption(recursiveFlag())
    .option(
      '--changed-files',
      'validate the overlays or the chart that use each file, and pass over files that are no manifests',
    )
    .option('--ignore-missing-schemas', 'do not exit 2 for a kind whose CRD is not at hand')
    .addOption(
      repeatable(
        '--live <source>',
        "a snapshot or saved objects, for a cluster's namespaces, CRDs and policies (repeatable)",
      ),
    )
    .addOption(namespaceFlag());
  const failOn = new Option('--fail-on <what>', 'with warnings, a warning gives exit code 1')
    .choices(['warnings', 'refused'])
    .default('refused');
  addAdmissionFlags(addReviewFlags(addSchemaFlags(command)), failOn)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: Flags<ValidateOptions> & { readonly filename?: string[] }) => {
      const sources = [...(flags.filename ?? []), ...words];
      if (!sources.length && !flags.kustomize)
        command.error('error: name what to validate: a file, a folder, or - for stdin');
      const { runValidate } = await import('../../workflows/validate/run.ts');
      await finish(await withHost(flags, (host) => runValidate(sources, flags, host)), flags);
    });
}
