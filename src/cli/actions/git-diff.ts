import { MANIFEST_FILE, readText } from '../../io/files/read.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { printable } from '../../report/parts/printable.ts';
import type { Diff, DiffInput } from '../../workflows/diff/diff.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { redactDiff } from '../../workflows/redact/diff.ts';
import { type FileDiff, redactFileDiff } from '../../workflows/redact/file-diff.ts';
import type { DiffFlags } from '../commands/diff.ts';
import { printReport } from '../output.ts';
import { print } from '../terminal.ts';

type Differ = (sides: Pick<DiffInput, 'left' | 'right' | 'contents'>) => Diff | Promise<Diff>;

/** Shows one file's change for git, which stops at the first exit code that is not 0. */
export async function runGitDiff(
  path: string,
  oldFile: string,
  newFile: string,
  diff: Differ,
  flags: DiffFlags,
): Promise<ExitCode> {
  if (!oldFile) {
    print(`* ${printable(path)} has a merge conflict\n\n`);
    return EXIT.clean;
  }
  const texts = await readVersions(oldFile, newFile);
  if (!texts) {
    print(`* ${printable(path)} is too large to compare\n\n`);
    return EXIT.clean;
  }
  const { result, problem } = await compare(path, texts.before, texts.after, diff);
  if (result) {
    if (flags.output === 'text') print(`${printable(path)}\n`);
    // A rule that does nothing in this file may well be needed for the next.
    printReport(redactDiff({ ...result, staleRules: [] }, flags), flags);
  } else {
    const format = flags.output === 'json' || flags.output === 'yaml' ? flags.output : 'text';
    printReport(redactFileDiff({ kind: 'file-diff', path, problem, texts }, flags), { output: format });
  }
  print('\n');
  return EXIT.clean;
}

/** Undefined if either is past the limit of a document. */
async function readVersions(oldFile: string, newFile: string): Promise<FileDiff['texts']> {
  // git names a missing side /dev/null on every system.
  const read = async (file: string): Promise<string> => (file === '/dev/null' ? '' : readText(file));
  try {
    return { before: await read(oldFile), after: await read(newFile) };
  } catch (error) {
    if (error instanceof FieldwiseError && error.code === 'TOO_LARGE') return undefined;
    throw error;
  }
}

async function compare(
  path: string,
  before: string,
  after: string,
  diff: Differ,
): Promise<{ result?: Diff; problem?: string }> {
  const isObject = ({ object }: Manifest): boolean => !!identityOf(object).kind && !!identityOf(object).apiVersion;
  try {
    const [left, right] = [parseManifests(before, `a/${path}`), parseManifests(after, `b/${path}`)];
    const all = [...left, ...right];
    return all.length && all.every(isObject) ? { result: await diff({ left, right, contents: true }) } : {};
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return MANIFEST_FILE.test(path) ? { problem: error.message } : {};
  }
}
