import { parsePattern } from '../../fields/pattern.ts';
import { readRules } from '../../io/rule-files.ts';
import { readSources } from '../../io/sources.ts';
import type { PlanReport } from '../../redact/plan.ts';
import { renderPlanText } from '../../report/text/plan.ts';
import { plan } from '../../workflows/plan.ts';
import type { PlanFlags } from '../commands/plan.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { printReport } from '../output.ts';
import { chooseClient } from './client.ts';
import { readManifests } from './input.ts';
import { withWorld } from './world.ts';

export async function runPlan(flags: PlanFlags): Promise<ExitCode> {
  const client = chooseClient(flags);
  const filter = { rules: await readRules(flags.rules ?? []), ignore: (flags.ignore ?? []).map(parsePattern) };
  const manifests = await readManifests(flags.filename);
  const previous = await readSources(flags.previous ?? []);
  const { showSecrets } = flags;
  const result = await withWorld(flags, (world) => plan({ manifests, previous, world, client, filter, showSecrets }));
  printReport(result, flags.output, renderPlanText);
  return planExitCode(result, flags);
}

/** It follows the actions, and not the caveats or the retained fields. */
export function planExitCode(
  { summary, staleRules }: PlanReport,
  { failOn, strict }: Pick<PlanFlags, 'failOn' | 'strict'>,
): ExitCode {
  if (summary.unknown) return EXIT.failed;
  if (summary.conflict || summary.invalid) return EXIT.refused;
  const changes = failOn === 'changes' && summary.create + summary.update + summary.delete > 0;
  return changes || (strict && staleRules.length) ? EXIT.findings : EXIT.clean;
}
