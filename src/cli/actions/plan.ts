import { chooseApplier } from '../../appliers/choose.ts';
import { UNKNOWN_SETTING } from '../../appliers/gitops/mistyped.ts';
import { readSources } from '../../io/sources.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import { PLAN_VIEWS } from '../../report/text/plan.ts';
import { plan } from '../../workflows/plan/plan.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { PlanFlags } from '../commands/plan.ts';
import { type ExitCode, EXIT } from '../exit.ts';
import { printReview } from '../output.ts';
import { warn } from '../terminal.ts';
import { readFilter, readManifests } from './input.ts';
import { withWorld } from './world.ts';

export async function runPlan(flags: PlanFlags): Promise<ExitCode> {
  const applier = chooseApplier({ ...flags, appFile: flags.appFile && (await readSources(flags.appFile)) });
  const filter = await readFilter(flags);
  const manifests = await readManifests(flags.filename);
  const previous = await readSources(flags.previous ?? []);
  const { showSecrets } = flags;
  const result = await withWorld(flags, async (world) => {
    const input = { manifests, previous, world, filter, showSecrets };
    if ('client' in applier) return plan({ ...input, ...applier });
    return (await import('../../workflows/plan/sync/sync.ts')).planSync({ ...input, ...applier });
  });
  for (const message of misspeltSettings(result)) warn(message);
  printReview(result, flags, PLAN_VIEWS);
  return planExitCode(result, flags);
}

/** A setting that the controller passes over is worth a word even where only the exit code is read. */
function misspeltSettings({ caveats, objects }: PlanReport): string[] {
  const about = (notices: readonly Notice[], subject: string): string[] =>
    notices.flatMap(({ code, message }) => (code === UNKNOWN_SETTING ? subject + message : []));
  return [...about(caveats, ''), ...objects.flatMap((one) => about(one.caveats, `${describeSource(one.source)}: `))];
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
