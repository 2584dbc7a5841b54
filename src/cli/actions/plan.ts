import { dirname, resolve } from 'node:path';
import { chooseApplier } from '../../appliers/choose.ts';
import { UNKNOWN_SETTING } from '../../appliers/gitops/mistyped.ts';
import { hasOpenGap, leavesUndecided } from '../../cluster/unreadable.ts';
import { STDIN_NAME, readSources, refuseUnrendered } from '../../io/files/read.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { plan } from '../../workflows/plan/plan.ts';
import type { PlanReport } from '../../workflows/redact/plan.ts';
import type { PlanFlags } from '../commands/plan.ts';
import { printReport } from '../output.ts';
import { warn } from '../terminal.ts';
import { withClusterState } from './cluster-state.ts';
import { readFilter, readRendered } from './input.ts';

export async function runPlan(flags: PlanFlags): Promise<ExitCode> {
  const applier = chooseApplier({ ...flags, appFile: flags.appFile && (await readSources(flags.appFile)) });
  const filter = await readFilter(flags);
  const given = await readRendered(flags.filename);
  const manifests =
    flags.recursive || (flags.client ?? 'kubectl') !== 'kubectl' ? given : notingSubfolders(given, flags.filename);
  refuseUnrendered(flags.previous ?? []);
  const previous = await readSources(flags.previous ?? []);
  const { showSecrets } = flags;
  const result = await withClusterState(flags, async (clusterState) => {
    const input = { manifests, previous, clusterState, filter, showSecrets };
    if ('client' in applier) return plan({ ...input, ...applier });
    return (await import('../../workflows/plan/sync/sync.ts')).planSync({ ...input, ...applier });
  });
  for (const message of misspeltSettings(result)) warn(message);
  printReport(result, flags);
  return planExitCode(result, flags);
}

const IN_SUBFOLDER = {
  code: 'SUBFOLDERS_INCLUDED',
  message: 'the plan includes objects in subfolders, which kubectl apply -f leaves out without -R; give -R to both',
};

function notingSubfolders(manifests: readonly Manifest[], sources: readonly string[]): Manifest[] {
  const named = new Set(sources.map((source) => resolve(source)));
  return manifests.map((manifest) => {
    const { source, notes = [] } = manifest;
    const path = resolve(source.file);
    const isNamed = source.file === STDIN_NAME || named.has(path) || named.has(dirname(path));
    return isNamed ? manifest : { ...manifest, notes: [...notes, { ...IN_SUBFOLDER, source }] };
  });
}

/** A setting that the controller passes over is worth a word even where only the exit code is read. */
function misspeltSettings({ caveats, objects }: PlanReport): string[] {
  const about = (notices: readonly Notice[], subject: string): string[] =>
    notices.flatMap(({ code, message }) => (code === UNKNOWN_SETTING ? subject + message : []));
  return [...about(caveats, ''), ...objects.flatMap((one) => about(one.caveats, `${describeSource(one.source)}: `))];
}

/** It follows the actions and what could not be read, and not the retained fields or any other caveat. */
export function planExitCode(
  { summary, objects, caveats, staleRules }: Omit<PlanReport, 'kind'>,
  { failOn, strict }: Pick<PlanFlags, 'failOn' | 'strict'>,
): ExitCode {
  if (objects.some(leavesUndecided) || hasOpenGap(caveats)) return EXIT.failed;
  if (summary.conflict || summary.invalid || summary.podsRefused) return EXIT.refused;
  const changes = failOn === 'changes' && summary.create + summary.update + summary.delete > 0;
  const warned = failOn === 'warnings' && objects.some(({ warnings }) => warnings.length);
  return changes || warned || (strict && staleRules.length) ? EXIT.findings : EXIT.clean;
}
