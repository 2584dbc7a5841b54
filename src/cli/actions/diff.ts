import { readSources } from '../../io/sources.ts';
import type { DocumentCache } from '../../manifest/yaml/read.ts';
import { redactDiff } from '../../redact/diff.ts';
import { renderDiffText } from '../../report/text/diff.ts';
import { loadBundle } from '../../schema/bundle.ts';
import { diff } from '../../workflows/diff.ts';
import type { DiffFlags } from '../commands/diff.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { printReport } from '../output.ts';

export async function runDiff(left: string, right: string, flags: DiffFlags): Promise<ExitCode> {
  const cache: DocumentCache = new Map();
  const result = diff({
    bundle: await loadBundle(flags.kubeVersion),
    left: await readSources([left], cache),
    right: await readSources([right], cache),
    crds: await readSources(flags.crds ?? []),
    namespace: flags.namespace,
    defaults: flags.defaults,
  });
  printReport(redactDiff(result, flags), flags.output, renderDiffText);
  return result.objects.length ? EXIT.findings : EXIT.clean;
}
