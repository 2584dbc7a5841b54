import { parsePattern } from '../../fields/pattern.ts';
import { readRules } from '../../io/rule-files.ts';
import { readSources } from '../../io/sources.ts';
import type { DocumentCache } from '../../manifest/yaml/read.ts';
import { redactDiff } from '../../redact/diff.ts';
import { renderDiffText } from '../../report/text/diff.ts';
import { loadBundle } from '../../schema/bundle.ts';
import { type DiffInput, diff } from '../../workflows/diff.ts';
import { suggestRules } from '../../workflows/suggest-rules.ts';
import type { DiffFlags } from '../commands/diff.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { printReport } from '../output.ts';
import { print } from '../terminal.ts';

export async function runDiff(left: string, right: string, flags: DiffFlags): Promise<ExitCode> {
  const options = await optionsOf(flags);
  const cache: DocumentCache = new Map();
  const input = { ...options, left: await readSources([left], cache), right: await readSources([right], cache) };
  if (flags.suggestRules) {
    print(suggestRules(input));
    return EXIT.clean;
  }
  const result = diff(input);
  printReport(redactDiff(result, flags), flags.output, renderDiffText);
  return result.objects.length || (flags.strict && result.staleRules.length) ? EXIT.findings : EXIT.clean;
}

async function optionsOf(flags: DiffFlags): Promise<Omit<DiffInput, 'left' | 'right'>> {
  const { namespace, defaults, renames, preset, skipHooks, showSecrets } = flags;
  return {
    bundle: await loadBundle(flags.kubeVersion),
    crds: await readSources(flags.crds ?? []),
    rules: await readRules(flags.rules ?? []),
    ignore: flags.ignore?.map(parsePattern),
    namespace,
    defaults,
    renames,
    preset,
    skipHooks,
    showSecrets,
  };
}
