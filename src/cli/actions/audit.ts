import type { ClusterState } from '../../cluster/state.ts';
import { allowHint, isAllowed } from '../../cluster/unreadable.ts';
import { unpackRecord } from '../../io/cluster/helm-records.ts';
import { refuseUnrendered } from '../../io/files/read.ts';
import { readManagers } from '../../io/manager-files.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { namespaceNamed } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { count } from '../../model/text/words.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { audit } from '../../workflows/ownership/audit/audit.ts';
import { SEVERITIES } from '../../workflows/ownership/audit/case.ts';
import type { AuditFlags } from '../commands/audit.ts';
import { printReport } from '../output.ts';
import { warn } from '../terminal.ts';
import { withClusterState } from './cluster-state.ts';
import { readRendered } from './input.ts';
import { clusterFlagsOf } from './repeated-flags.ts';

export async function runAudit(flags: AuditFlags): Promise<ExitCode> {
  const managers = await readManagers(flags.managers);
  const manifests = flags.manifest?.length ? await readRendered(flags.manifest) : [];
  const sources = [...(flags.filename ?? []), ...(flags.live ?? [])];
  const live = sources.length ? sources : undefined;
  refuseUnrendered(flags.filename ?? []);
  const options = { ...flags, live, sweeps: true, needsObjects: true };
  const { result, gaps } = await withClusterState(options, async (clusterState, cluster) => {
    const namespace = flags.allNamespaces ? undefined : cluster ? clusterState.namespace : flags.namespace;
    const report = await audit({
      clusterState: { ...clusterState, caveats: [...(clusterState.caveats ?? []), ...inputCaveats(manifests)] },
      namespace,
      labelSelector: flags.selector,
      manifests: manifests.map(({ object }) => object),
      managers,
      helmRecords: { unpack: unpackRecord },
      clusterFlags: clusterFlagsOf(flags),
    });
    if (!report.summary.objects) await checkScope(clusterState, namespace);
    // A snapshot's scope is the user's choice, and `--fail-on never` is no gate. Neither excuses an audit of nothing.
    const isExcused = (code: string): boolean =>
      report.summary.objects > 0 &&
      (code === 'OUT_OF_SCOPE' || (code === 'CLUSTER_FORBIDDEN' && flags.failOn === 'never'));
    return {
      result: report,
      gaps: report.skipped.filter(({ kind, code }) => !isAllowed(clusterState.live, kind) && !isExcused(code)),
    };
  });
  printReport(result, flags);

  if (gaps.length) {
    warn(`the audit is incomplete, since ${count(gaps.length, 'kind')} could not be read. ${allowHint(gaps)}`);
    return EXIT.failed;
  }
  const failing = flags.failOn === 'never' ? [] : SEVERITIES.slice(SEVERITIES.indexOf(flags.failOn));
  return failing.some((severity) => result.summary[severity]) ? EXIT.findings : EXIT.clean;
}

/** For an audit that saw no object. A gate must not pass on a misspelt namespace, or on the wrong file. */
async function checkScope({ origin, live }: ClusterState, namespace: string | undefined): Promise<void> {
  if (origin === 'objects')
    throw new FieldwiseError('NO_OBJECTS', 'no saved object matches', { hint: 'Check the file, -n and -l.' });
  const [found] = namespace ? await live.read([namespaceNamed(namespace)]) : [];
  if (found?.status === 'absent')
    throw new FieldwiseError('NOT_FOUND', `there is no namespace ${namespace}`, { hint: 'Check -n.' });
}
