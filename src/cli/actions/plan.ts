import { parsePattern } from '../../fields/pattern.ts';
import { readRules } from '../../io/rule-files.ts';
import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../manifest/errors.ts';
import { placement } from '../../plan/placement.ts';
import { savedState } from '../../ports/live-state.ts';
import type { PlanReport } from '../../redact/plan.ts';
import { renderPlanText } from '../../report/text/plan.ts';
import { loadBundle } from '../../schema/bundle.ts';
import { createCatalog } from '../../schema/catalog.ts';
import { plan } from '../../workflows/plan.ts';
import type { PlanFlags } from '../commands/plan.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { printReport } from '../output.ts';
import { chooseClient } from './client.ts';
import { readManifests } from './input.ts';

export async function runPlan(flags: PlanFlags): Promise<ExitCode> {
  const client = chooseClient(flags);
  if (!flags.live) {
    throw new FieldwiseError('NOT_SUPPORTED', 'planning against a live cluster is not supported yet', {
      hint: 'Save the live objects with kubectl get -o yaml --show-managed-fields, and pass the file as --live.',
    });
  }
  const filter = { rules: await readRules(flags.rules ?? []), ignore: (flags.ignore ?? []).map(parsePattern) };
  const bundle = await loadBundle(flags.kubeVersion);
  const manifests = await readManifests(flags.filename);
  const saved = await readSources(flags.live);
  const known = [...(await readSources(flags.crds ?? [])), ...saved, ...manifests];
  const catalog = createCatalog(
    bundle,
    known.map(({ object }) => object),
  );
  const place = placement(catalog, flags.namespace ?? 'default', saved);
  const result = await plan({
    manifests,
    previous: await readSources(flags.previous ?? []),
    live: savedState(saved, place),
    client,
    catalog,
    place,
    filter,
    showSecrets: flags.showSecrets,
  });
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
