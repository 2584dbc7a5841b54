import { hasOpenGap } from '../../cluster/unreadable.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { helmStatus } from '../../workflows/helm/helm-status.ts';
import type { HelmStatus } from '../../workflows/helm/result.ts';
import type { HelmStatusFlags } from '../commands/helm.ts';
import { printReport } from '../output.ts';
import { withClusterState } from './cluster-state.ts';
import { recordSettings, withHelmEnvironment } from './helm-settings.ts';

export async function runHelmStatus(name: string | undefined, flags: HelmStatusFlags): Promise<ExitCode> {
  const { allNamespaces, check, fieldManager, showSecrets } = flags;
  const input = { ...recordSettings(flags), name, allNamespaces, check, fieldManager, showSecrets };
  const status = await withClusterState(
    { engine: 'local', needsObjects: true, ...withHelmEnvironment(flags) },
    async (clusterState) => {
      const found = await helmStatus({ ...input, clusterState });
      if (!check || found.releases.length || clusterState.origin !== 'objects') return found;
      throw new FieldwiseError('NO_OBJECTS', 'the saved objects have no release to check', {
        hint: 'Check -n or give -A, and save the records too: kubectl get secrets -l owner=helm -o yaml',
      });
    },
  );
  printReport(status, flags);
  return exitCodeOf(status);
}

function exitCodeOf({ summary: { unreadableRecords, verdicts }, caveats }: HelmStatus): ExitCode {
  if (unreadableRecords || hasOpenGap(caveats) || verdicts?.unknown) return EXIT.failed;
  if (verdicts?.conflicts || verdicts?.invalid) return EXIT.refused;
  return verdicts?.changes || verdicts?.['restarts-pods'] ? EXIT.findings : EXIT.clean;
}
