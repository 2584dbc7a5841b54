import type { Rendering } from '../../appliers/helm/rendering.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { helmPlan } from '../../workflows/helm/helm-plan.ts';
import type { HelmPlanFlags } from '../commands/helm.ts';
import { printReport } from '../output.ts';
import { withClusterState } from './cluster-state.ts';
import { chartOnlyFlag, chartRenderer, readRendering } from './helm-chart.ts';
import { recordSettings, withHelmEnvironment } from './helm-settings.ts';
import { readFilter } from './input.ts';
import { planExitCode } from './plan.ts';

export async function runHelmPlan(name: string, chart: string | undefined, flags: HelmPlanFlags): Promise<ExitCode> {
  checkUsage(chart, flags);
  const { rollback, showSecrets } = flags;
  const input = {
    ...recordSettings(flags),
    name,
    rollback,
    showSecrets,
    rollbackOnFailure: flags.rollbackOnFailure ?? flags.atomic,
    filter: await readFilter(flags),
    flags: {
      ...flags,
      forceReplace: flags.forceReplace ?? flags.force,
      noHooks: !flags.hooks,
      helmVersion: flags.helmVersion && (Number(flags.helmVersion) as 3 | 4),
    },
  };
  const given = flags.manifest && (await readRendering(flags.manifest));
  const plan = await withClusterState(withHelmEnvironment(flags), (clusterState, cluster) => {
    const fromManifest = given && ((): Promise<Rendering> => Promise.resolve(given));
    const render = chart === undefined ? fromManifest : chartRenderer(chart, flags, clusterState, cluster);
    return helmPlan({ ...input, clusterState, render });
  });
  printReport(plan, flags);
  const code = planExitCode(plan, flags);
  // A release without objects can be refused too.
  return code !== EXIT.failed && plan.outcome.errors.length ? EXIT.refused : code;
}

function checkUsage(chart: string | undefined, flags: HelmPlanFlags): void {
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
}
