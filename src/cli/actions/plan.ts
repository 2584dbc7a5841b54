import { parsePattern } from '../../fields/pattern.ts';
import { readRules } from '../../io/rule-files.ts';
import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../manifest/errors.ts';
import { placement } from '../../plan/placement.ts';
import type { Plan } from '../../plan/result.ts';
import { savedState } from '../../ports/live-state.ts';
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
  return planExitCode(result, flags.failOn);
}

/** It follows the actions alone, and not the caveats or the retained fields. */
export function planExitCode({ summary }: Plan, failOn: PlanFlags['failOn']): ExitCode {
  if (summary.unknown) return EXIT.failed;
  if (summary.conflict || summary.invalid) return EXIT.refused;
  return failOn === 'changes' && summary.create + summary.update + summary.delete > 0 ? EXIT.findings : EXIT.clean;
}
