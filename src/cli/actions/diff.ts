import { listFiles, readRequired, readSources, readText, refuseUnrendered } from '../../io/files/read.ts';
import { readRules } from '../../io/rule-files.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { loadBundle } from '../../model/schema/bundle.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { createDocumentCache } from '../../model/yaml/read.ts';
import { type Diff, type DiffInput, diff } from '../../workflows/diff/diff.ts';
import { suggestRules } from '../../workflows/diff/suggest/suggest-rules.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { redactDiff } from '../../workflows/redact/diff.ts';
import { areKubectlFolders } from '../callers.ts';
import type { DiffFlags } from '../commands/diff.ts';
import { printReport } from '../output.ts';
import { print } from '../terminal.ts';
import { runGitDiff } from './git-diff.ts';
import { defaultNamespace } from './namespace.ts';

export async function runDiff(left: string, right: string, flags: DiffFlags): Promise<ExitCode> {
  const options = await optionsOf(flags);
  const compare = await comparer(flags);
  if (flags.fromGit !== undefined)
    return runGitDiff(flags.fromGit, left, right, (sides) => compare({ ...options, ...sides }), flags);
  const input = { ...options, ...(await readSides(left, right, flags)) };
  if (flags.suggestRules) {
    print(suggestRules(input));
    return EXIT.clean;
  }
  const result = await compare(input);
  printReport(redactDiff(result, flags), flags);
  return result.objects.length || (flags.strict && result.staleRules.length) ? EXIT.findings : EXIT.clean;
}

/** Compares with the model, or on the server if `--engine` says so. */
async function comparer(flags: DiffFlags): Promise<(input: DiffInput) => Diff | Promise<Diff>> {
  const live = flags.engine && (await import('./cluster-state.ts'));
  if (!live || !(await live.asksServer(flags))) return diff;
  if (flags.suggestRules) {
    throw new FieldwiseError('USAGE', '--suggest-rules works only with the model', { hint: 'Add --engine local.' });
  }
  const { diffOnServer } = await import('../../workflows/diff/diff-on-server.ts');
  // The CRDs have been read already, and a pipe cannot be read twice.
  return (input) => live.withClusterState({ ...flags, crds: [] }, (clusterState) => diffOnServer(input, clusterState));
}

async function readSides(left: string, right: string, flags: DiffFlags): Promise<Omit<DiffInput, 'bundle'>> {
  const cache = createDocumentCache();
  const fromServer = areKubectlFolders(left, right);
  if (!fromServer && !flags.fromKubectl) {
    refuseUnrendered([left, right]);
    // Against an empty side, the suggested rules would hide every object.
    const readSide = flags.suggestRules ? readRequired : readSources;
    return { left: await readSide([left], cache), right: await readSide([right], cache) };
  }
  // kubectl's files have no extension, and are gone by the time that anyone reads their names.
  const read = async (folder: string, name: string): Promise<Manifest[]> => {
    const files: Manifest[][] = [];
    for (const file of listFiles(folder)) files.push(parseManifests(await readText(file), name, cache));
    return files.flat();
  };
  return { left: await read(left, 'live'), right: await read(right, 'merged'), fromServer, contents: true };
}

async function optionsOf(flags: DiffFlags): Promise<Omit<DiffInput, 'left' | 'right'>> {
  const { defaults, renames, preset, skipHooks, showSecrets } = flags;
  return {
    bundle: await loadBundle(flags.kubeVersion),
    crds: await readSources(flags.crds ?? []),
    rules: await readRules(flags.rules ?? []),
    ignore: flags.ignore?.map(parsePattern),
    namespace: await defaultNamespace(flags),
    defaults,
    renames,
    preset,
    skipHooks,
    showSecrets,
  };
}
