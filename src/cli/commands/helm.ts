import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ChartFlags, HelmClusterFlags } from '../../io/programs/helm-flags.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { HelmPlanOptions, HelmStatusOptions } from '../../workflows/helm/run.ts';
import type { FullHost } from '../../workflows/host.ts';
import {
  type Flags,
  addAdmissionFlags,
  addFilterFlags,
  addReportFlags,
  addReviewFlags,
  addStateFlags,
  engineFlag,
  managerName,
  namespaceFlag,
  repeatable,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { addUpgradeFlags, passedOnFlags, unfollowedFlags } from './helm-upgrade-flags.ts';

interface HelmPlanFlags extends Flags<Omit<HelmPlanOptions, 'helmVersion'>>, ChartFlags {
  readonly force?: boolean;
  readonly atomic?: boolean;
  readonly hooks: boolean;
  readonly wait?: boolean;
  readonly kubeInsecureSkipTlsVerify?: boolean;
  readonly helmVersion?: '3' | '4';
}

const HELP = `
Examples:
  fieldwise helm status -A
  fieldwise helm plan web ./chart -n shop`;

const STATUS_HELP = `
Exit codes: 0 listed, 2 a record or a release cannot be read.
With --check also: 1 a switch changes values or restarts pods, 3 a switch would be refused.

Examples:
  fieldwise helm status -A
  fieldwise helm status -A --check`;

const PLAN_HELP = `
With a chart or --manifest, this plans helm upgrade --install. With neither, it applies the stored manifest again.
It takes every flag of helm upgrade. With a chart, --insecure-skip-tls-verify is for its download, as in Helm.

Exit codes: 0 nothing changes, 1 something changes, 3 Helm would fail or refuse, 2 could not run.

Examples:
  fieldwise helm plan web -n shop --server-side true
  fieldwise helm plan web ./chart -n shop -f values.yaml
  fieldwise helm plan web -n shop --rollback 3`;

export function addHelm(program: Command, finish: Finish): void {
  // Otherwise the program would take a chart's --version for its own, and exit 0 without a plan.
  program.enablePositionalOptions();
  const helm = program
    .command('helm')
    .description('see how Helm writes its releases, and rehearse the next write')
    .addHelpText('after', HELP);

  // Helm hands a plugin its -n in the environment, which must not lose to a project's default.
  helm.hook('preAction', (_helm, command) => {
    const isDefault = command.getOptionValueSource('namespace') === 'config';
    if (isDefault && process.env['HELM_NAMESPACE']) command.setOptionValue('namespace', undefined);
  });

  const status = helm
    .command('status')
    .description('show which releases still apply client-side')
    .argument('[release]', 'one release (default: all in the namespace)')
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('--check', 'rehearse the switch to server-side apply for each release');
  addCommonFlags(addReportFlags(status).addOption(engineFlag('local')))
    .addHelpText('after', STATUS_HELP)
    .action(async (release: string | undefined, flags: Flags<HelmStatusOptions>) => {
      const { runHelmStatus } = await import('../../workflows/helm/run.ts');
      await finish(await withHelmHost(flags, (options, host) => runHelmStatus(release, options, host)), flags);
    });

  const plan = helm
    .command('plan')
    .description('show what the next install, upgrade, rollback or switch will do')
    .argument('<release>', "the release's name")
    .argument('[chart]', 'a chart, for your own helm to render in a dry run')
    .addOption(repeatable('--manifest <source>', "rendered manifests, or the JSON of Helm's dry run (repeatable)"))
    .option('--rollback <revision>', 'plan a rollback to this revision; 0 is the one before the latest', revision);
  addFilterFlags(addCommonFlags(addReviewFlags(addAdmissionFlags(plan)).addOption(engineFlag())));
  addUpgradeFlags(plan);
  plan
    .addHelpText('after', PLAN_HELP)
    .action(async (release: string, chart: string | undefined, flags: HelmPlanFlags) => {
      const { runHelmPlan } = await import('../../workflows/helm/run.ts');
      const planned = await planOptions(chart, withUpgradeFlags(chart, flags, plan));
      await finish(await withHelmHost(planned, (options, host) => runHelmPlan(release, options, host)), flags);
    });
}

/** Runs a job with Helm's environment taken into account. */
async function withHelmHost<F extends HelmClusterFlags, T>(
  flags: F,
  job: (options: F, host: FullHost) => Promise<T>,
): Promise<T> {
  const { recordAccess, withHelmEnvironment } = await import('../../io/programs/helm-flags.ts');
  const options = withHelmEnvironment(flags);
  const records = recordAccess(options);
  return withHost(options, (host) => job(options, { ...host, helmRecords: () => Promise.resolve(records) }));
}

function withUpgradeFlags(chart: string | undefined, flags: HelmPlanFlags, plan: Command): HelmPlanFlags {
  // A line that trusts any chart repository must not come to trust any API server.
  const isForChart = chart !== undefined && flags.insecureSkipTlsVerify;
  return {
    ...flags,
    insecureSkipTlsVerify: flags.kubeInsecureSkipTlsVerify ?? (isForChart ? undefined : flags.insecureSkipTlsVerify),
    passedOn: [...passedOnFlags(plan), ...(isForChart ? ['--insecure-skip-tls-verify'] : [])],
    unfollowed: unfollowedFlags(plan),
    waits: flags.wait,
  };
}

/** Checks how the flags go together, and replaces Helm 3's names. */
async function planOptions(chart: string | undefined, flags: HelmPlanFlags): Promise<Flags<HelmPlanOptions>> {
  const { chartOnlyFlag, chartRenderer } = await import('../../io/programs/helm-flags.ts');
  if ([chart, flags.manifest, flags.rollback].filter((one) => one !== undefined).length > 1) {
    throw new FieldwiseError('USAGE', 'a chart, --manifest and --rollback each name the new manifest', {
      hint: 'Give at most one of them.',
    });
  }
  const stray = chart === undefined && chartOnlyFlag(flags);
  if (stray) {
    throw new FieldwiseError('USAGE', `${stray} is for rendering a chart, and no chart was given`, {
      hint: 'Name the chart after the release. Manifests that are rendered already go in --manifest.',
    });
  }
  return {
    ...flags,
    chart: chart === undefined ? undefined : chartRenderer(chart, flags),
    rollbackOnFailure: flags.rollbackOnFailure ?? flags.atomic,
    forceReplace: flags.forceReplace ?? flags.force,
    noHooks: !flags.hooks,
    helmVersion: flags.helmVersion && (Number(flags.helmVersion) as 3 | 4),
  };
}

function addCommonFlags(command: Command): Command {
  command.option(
    '--field-manager <name>',
    'the name that Helm writes under (default: helm, or helm-controller under Flux)',
    managerName,
  );
  const context = new Option('--kube-context <name>', "Helm's name for --context").conflicts('context');
  const namespace = namespaceFlag("the namespace of the release's records");
  return addStateFlags(command, namespace).addOption(context.helpGroup('Cluster options:'));
}

function revision(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a revision number, as helm history shows.');
  return Number(text);
}
