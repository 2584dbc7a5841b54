import { renderHelmStatusText } from '../../report/text/helm-status.ts';
import { helmStatus } from '../../workflows/helm/helm-status.ts';
import type { HelmStatus } from '../../workflows/helm/result.ts';
import type { HelmStatusFlags } from '../commands/helm.ts';
import { type ExitCode, EXIT } from '../exit.ts';
import { printReport } from '../output.ts';
import { recordSettings, withHelmEnvironment } from './helm-settings.ts';
import { withWorld } from './world.ts';

export async function runHelmStatus(name: string | undefined, flags: HelmStatusFlags): Promise<ExitCode> {
  const { allNamespaces, check, fieldManager, showSecrets } = flags;
  const input = { ...recordSettings(flags), name, allNamespaces, check, fieldManager, showSecrets };
  const status = await withWorld({ engine: 'local', ...withHelmEnvironment(flags) }, (world) =>
    helmStatus({ ...input, world }),
  );
  printReport(status, flags.output, renderHelmStatusText);
  return exitCodeOf(status);
}

function exitCodeOf({ summary: { unreadableRecords, complete, verdicts } }: HelmStatus): ExitCode {
  if (unreadableRecords || !complete || verdicts?.unknown) return EXIT.failed;
  if (verdicts?.conflicts || verdicts?.invalid) return EXIT.refused;
  return verdicts?.changes || verdicts?.['restarts-pods'] ? EXIT.findings : EXIT.clean;
}
