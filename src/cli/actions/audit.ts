import { readManagers } from '../../io/manager-files.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { namespaceNamed } from '../../model/object/identity.ts';
import { AUDIT_VIEWS } from '../../report/text/audit.ts';
import { audit } from '../../workflows/ownership/audit/audit.ts';
import { SEVERITIES } from '../../workflows/ownership/audit/case.ts';
import type { AuditFlags } from '../commands/audit.ts';
import { type ExitCode, EXIT } from '../exit.ts';
import { printReview } from '../output.ts';
import { readManifests } from './input.ts';
import { clusterFlagsOf } from './repeated-flags.ts';
import { withWorld } from './world.ts';

export async function runAudit(flags: AuditFlags): Promise<ExitCode> {
  const managers = await readManagers(flags.managers);
  const manifests = flags.manifest?.length ? await readManifests(flags.manifest) : [];
  const sources = [...(flags.filename ?? []), ...(flags.live ?? [])];
  const live = sources.length ? sources : undefined;
  const result = await withWorld({ ...flags, live, sweeps: true }, async (world, cluster) => {
    const namespace = flags.allNamespaces ? undefined : cluster ? world.namespace : flags.namespace;
    const report = await audit({
      world,
      namespace,
      labelSelector: flags.selector,
      manifests: manifests.map(({ object }) => object),
      managers,
      clusterFlags: clusterFlagsOf(flags),
    });
    if (world.origin === 'objects' || !namespace || report.summary.objects) return report;
    // A gate must not pass on a misspelt namespace.
    const [found] = await world.live.read([namespaceNamed(namespace)]);
    if (found?.status !== 'absent') return report;
    throw new FieldwiseError('NOT_FOUND', `there is no namespace ${namespace}`, { hint: 'Check -n.' });
  });
  printReview(result, flags, AUDIT_VIEWS);

  // Few users may list every kind, so a missing right spoils only an audit that saw nothing.
  const { summary, skipped } = result;
  const isExpected = (code: string): boolean => code === 'CLUSTER_FORBIDDEN' || code === 'OUT_OF_SCOPE';
  if (skipped.some(({ code }) => !isExpected(code) || !summary.objects)) return EXIT.failed;
  const failing = flags.failOn === 'never' ? [] : SEVERITIES.slice(SEVERITIES.indexOf(flags.failOn));
  return failing.some((severity) => summary[severity]) ? EXIT.findings : EXIT.clean;
}
