// The entry of `audit`.
import type { ClusterState } from '../../../cluster/state.ts';
import { allowHint, isAllowed } from '../../../cluster/unreadable.ts';
import type { Code } from '../../../model/errors/codes.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { namespaceNamed } from '../../../model/object/identity.ts';
import { inputCaveats } from '../../../model/object/input-caveats.ts';
import { count } from '../../../model/text/words.ts';
import { type Result, EXIT } from '../../exit.ts';
import type { Host } from '../../host.ts';
import type { AuditReport } from '../../redact/ownership.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { type Source, loadManifests, objectsOf, refuseUnrendered } from '../../sources.ts';
import { type ScopeOptions, openScope } from '../select.ts';
import { audit } from './audit.ts';
import { type Severity, SEVERITIES } from './case.ts';

export interface AuditOptions extends ScopeOptions {
  readonly manifest?: readonly Source[];
  readonly failOn?: Severity | 'never';
}

/** The ownership problems of a namespace, a cluster or saved objects. */
export async function runAudit(options: AuditOptions, host: Host): Promise<Result<Redacted<AuditReport>>> {
  const { manifest, failOn = 'info' } = options;
  const manifests = await loadManifests(manifest, 'desired', host, { required: !!manifest });
  // -f takes saved objects here, and users easily give it their manifests instead.
  await refuseUnrendered(options.filename ?? [], host);
  const scope = await openScope(options, host, true);
  const { clusterState, namespace } = scope;
  const report = await audit({
    ...scope,
    clusterState: { ...clusterState, caveats: [...(clusterState.caveats ?? []), ...inputCaveats(manifests)] },
    labelSelector: options.selector,
    kubeVersion: options.kubeVersion,
    featureGates: options.featureGates,
    manifests: objectsOf(manifests),
  });
  if (!report.summary.objects) await checkEmptyScope(clusterState, namespace);

  // Gaps are excused outside a snapshot's scope, and when forbidden with `--fail-on never`, unless no object was read.
  const isExcused = (code: Code): boolean =>
    report.summary.objects > 0 && (code === 'OUT_OF_SCOPE' || (code === 'CLUSTER_FORBIDDEN' && failOn === 'never'));
  const gaps = report.skipped.filter(({ kind, code }) => !isAllowed(clusterState.live, kind) && !isExcused(code));
  if (gaps.length) {
    host.warn(`the audit is incomplete, since ${count(gaps.length, 'kind')} could not be read. ${allowHint(gaps)}`);
    return { report, exitCode: EXIT.failed };
  }
  const failing = failOn === 'never' ? [] : SEVERITIES.slice(SEVERITIES.indexOf(failOn));
  return { report, exitCode: failing.some((severity) => report.summary[severity]) ? EXIT.findings : EXIT.clean };
}

/** Throws for a missing namespace or an empty file, so that a CI check does not pass on a typo. */
async function checkEmptyScope({ origin, live }: ClusterState, namespace: string | undefined): Promise<void> {
  if (origin === 'objects')
    throw new FieldwiseError('NO_OBJECTS', 'no saved object matches', { hint: 'Check the file, -n and -l.' });
  const [found] = namespace ? await live.read([namespaceNamed(namespace)]) : [];
  if (found?.status === 'absent')
    throw new FieldwiseError('NOT_FOUND', `there is no namespace ${namespace}`, { hint: 'Check -n.' });
}
