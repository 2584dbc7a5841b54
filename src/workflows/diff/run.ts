// The entry of `diff`, in its three forms: two sets, suggested rules for their differences, and one file for git.
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { loadBundle } from '../../model/schema/bundle.ts';
import { firstOf } from '../../model/text/words.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import type { DocumentCache } from '../../model/yaml/read.ts';
import { type Result, EXIT } from '../exit.ts';
import type { Host } from '../host.ts';
import { type FilterOptions, type StateOptions, asksServer, loadFilter, namespaceOf, openCluster } from '../options.ts';
import { type FileDiff, redactDiff, redactFileDiff } from '../redact/diff.ts';
import type { Redacted } from '../redact/redacted.ts';
import { type Source, STDIN_NAME, isPath, isStdin, loadManifests } from '../sources.ts';
import { type Diff, type DiffInput, diff } from './diff.ts';

export interface DiffOptions
  extends
    Omit<StateOptions, 'live'>,
    FilterOptions,
    Pick<DiffInput, 'defaults' | 'renames' | 'preset' | 'skipHooks' | 'showSecrets' | 'fromServer' | 'contents'> {}

type Sides = readonly [left: readonly Source[], right: readonly Source[]];

/** How two sets of manifests differ in what an API server would store. */
export async function runDiff(sides: Sides, options: DiffOptions, host: Host): Promise<Result<Redacted<Diff>>> {
  const input = { ...(await settingsOf(options, host)), ...(await loadSides(sides, options, host)) };
  const inputs = { left: nameOf(sides[0]), right: nameOf(sides[1]) };
  const report = redactDiff({ ...(await (await comparer(options, host))(input)), inputs }, options);
  const isFinding = report.objects.length || (options.strict && report.staleRules.length);
  return { report, exitCode: isFinding ? EXIT.findings : EXIT.clean };
}

/** The text of a rule file that hides every difference between the two sides. */
export async function runSuggestRules(sides: Sides, options: DiffOptions, host: Host): Promise<string> {
  if (await asksServer(options, host))
    throw new FieldwiseError('USAGE', '--suggest-rules works only with the model', { hint: 'Add --engine local.' });
  // Against an empty side, the rules would hide every object.
  const input = { ...(await settingsOf(options, host)), ...(await loadSides(sides, options, host, !options.contents)) };
  return (await import('./suggest/rules.ts')).suggestRules(input);
}

/** Two versions of a file, as manifests if they hold nothing else, and otherwise as text. */
export async function runFileDiff(
  path: string,
  texts: NonNullable<FileDiff['texts']>,
  options: DiffOptions,
  host: Host,
): Promise<Result<Redacted<Diff | FileDiff>>> {
  // git stops at the first exit code that is not 0.
  const exitCode = EXIT.clean;
  const [settings, compare] = [await settingsOf(options, host), await comparer(options, host)];
  const isObject = ({ object }: Manifest): boolean => !!identityOf(object).kind && !!identityOf(object).apiVersion;
  let problem: string | undefined;
  try {
    const [left, right] = [parseManifests(texts.before, `a/${path}`), parseManifests(texts.after, `b/${path}`)];
    if ((left.length || right.length) && [...left, ...right].every(isObject)) {
      const result = await compare({ ...settings, left, right, contents: true });
      // A rule that does nothing in this file may be needed for the next.
      return { report: redactDiff({ ...result, staleRules: [] }, options), exitCode };
    }
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    if (/\.(?:ya?ml|json)$/i.test(path)) problem = error.message;
  }
  return { report: redactFileDiff({ kind: 'file-diff', path, problem, texts }, options), exitCode };
}

function nameOf(side: readonly Source[]): string {
  const names = side.map((source) => (isStdin(source) ? STDIN_NAME : isPath(source) ? source : source.file));
  return firstOf([...new Set(names)], 3);
}

async function loadSides(
  [left, right]: Sides,
  render: DiffOptions,
  host: Host,
  required = false,
): Promise<Pick<DiffInput, 'left' | 'right'>> {
  const byLength: DocumentCache['byLength'] = new Map();
  return {
    left: await loadManifests(left, 'desired', host, { render, required, cache: { byLength, side: 'left' } }),
    right: await loadManifests(right, 'desired', host, { render, required, cache: { byLength, side: 'right' } }),
  };
}

async function settingsOf(options: DiffOptions, host: Host): Promise<Omit<DiffInput, 'left' | 'right'>> {
  return {
    ...options,
    bundle: await loadBundle(options.kubeVersion, options.featureGates),
    crds: await loadManifests(options.crds, 'literal', host),
    ...(await loadFilter(options, host)),
    namespace: await namespaceOf(options, host),
  };
}

/** Compares with the model, or on the server if `engine` says so. */
async function comparer(options: DiffOptions, host: Host): Promise<(input: DiffInput) => Diff | Promise<Diff>> {
  if (!(await asksServer(options, host))) return diff;
  const { diffOnServer } = await import('./on-server.ts');
  // The CRDs are in the input already, and a pipe cannot be read twice.
  return async (input) => diffOnServer(input, (await openCluster({ ...options, crds: [] }, host)).clusterState);
}
