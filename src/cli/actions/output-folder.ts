// What the commands and drop-ins that turn input files into an output folder share.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { contains } from '../../io/files/folder-changes.ts';
import { type OutputDir, namesIn, refusal, writeOutputDir } from '../../io/files/output-dir.ts';
import { noObjects, readFileText, readRequired, sourceFiles } from '../../io/files/read.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { equal } from '../../model/object/value.ts';
import type { Edit } from '../../workflows/rewrite/edit-text.ts';
import { ENCRYPTED, isEncrypted } from '../../workflows/rewrite/encrypted.ts';
import { isErrorText } from '../../workflows/rewrite/error-text.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { outputFiles } from '../../workflows/rules/output-names.ts';
import type { Template } from '../../workflows/rules/template/parse.ts';
import { warn } from '../terminal.ts';
import { warnOfInput } from './input.ts';

/** The objects of `-f`. An output folder that lies below a source folder is not input. */
export async function readInputFor(folder: OutputDir | undefined, sources: readonly string[]): Promise<Manifest[]> {
  const manifests = await readRequired(sources);
  warnOfInput(manifests);
  if (!folder) return manifests;
  const inside = isInPlace(folder, sources) ? new Set() : filesInside(folder, manifests);
  const inputs = manifests.filter(({ source }) => !inside.has(source.file));
  if (!inputs.length) throw noObjects(sources);
  checkInput(folder, inputs);
  return inputs;
}

/** Refuses to let the output of a failed command, which is nothing or its message, replace anything. */
export function checkInput({ dir, stamps }: OutputDir, inputs: readonly Manifest[]): void {
  const hint = 'Check the path, or the command that was to print the manifests.';
  const [first] = inputs;
  if (first && inputs.every(isErrorText))
    throw new FieldwiseError('NO_OBJECTS', 'the input is an error message, and holds no manifest', {
      source: first.source,
      hint: `Nothing was changed. ${hint}`,
    });
  if (stamps.size && inputs.every(({ object }) => !Object.keys(object).length))
    throw refusal(dir, 'the input holds no objects', hint);
}

/** Writes the results: each to the file that it came from if the folder is a source, and otherwise one to a file. */
export async function writeObjects(
  folder: OutputDir,
  sources: readonly string[],
  edits: readonly Edit[],
  template?: Template,
): Promise<void> {
  const filesOf = (some: readonly Edit[]): OutputFile[] =>
    outputFiles(
      some.flatMap(({ before, after }) => (after ? [{ ...before, object: after }] : [])),
      template,
    );
  if (template || !isInPlace(folder, sources)) return writeFiles(folder, sources, filesOf(edits));
  const inside = filesInside(
    folder,
    edits.map(({ before }) => before),
  );
  const isInside = ({ before }: Edit): boolean => inside.has(before.source.file);
  const { writeInPlace } = await import('../../io/files/in-place.ts');
  await writeInPlace(
    folder,
    withoutEncrypted(edits.filter(isInside)),
    filesOf(edits.filter((edit) => !isInside(edit))),
  );
}

/** Replaces the folder with these files. They may stand in for source files there, if no comment is lost with those. */
export async function writeFiles(
  folder: OutputDir,
  sources: readonly string[],
  files: readonly OutputFile[],
): Promise<void> {
  if (!isInPlace(folder, sources)) return writeOutputDir(folder, files);
  const replaced = sourceFiles(sources).filter((path) => namesIn(folder, path).length);
  const { checkNoComments } = await import('../../workflows/rewrite/edit-text.ts');
  for (const path of replaced) checkNoComments(readFileText(path), path);
  await writeOutputDir(folder, files, replaced);
}

/** Marks files as made from all of the input, as a configuration is, so that they are as private as any of it. */
export function madeFrom(inputs: readonly Manifest[], files: readonly OutputFile[]): OutputFile[] {
  const sources = pathsOf(inputs);
  return files.map((file) => ({ ...file, sources }));
}

export function pathsOf(manifests: readonly Manifest[]): string[] {
  return [...new Set(manifests.map(({ source }) => source.file))];
}

function isInPlace(folder: OutputDir, sources: readonly string[]): boolean {
  return sources.some((source) => source !== '-' && namesIn(folder, source).length);
}

/** The files of these objects that lie in the folder, or that a linked subfolder of it leads to. */
function filesInside(folder: OutputDir, manifests: readonly Manifest[]): Set<string> {
  const isInside = (path: string): boolean =>
    namesIn(folder, path).length > 0 || contains(resolve(folder.dir), resolve(path));
  return new Set(pathsOf(manifests).filter((path) => existsSync(path) && isInside(path)));
}

/** Leaves out the edits of each encrypted file that would change, since it could then not be decrypted. */
function withoutEncrypted(edits: readonly Edit[]): Edit[] {
  const changed = edits.filter(
    ({ before, after }) => after && isEncrypted(before.object) && !equal(before.object, after),
  );
  const files = new Set(changed.map(({ before }) => before.source.file));
  for (const file of files) warn(`${file}: ${ENCRYPTED.message}`);
  return edits.filter(({ before }) => !files.has(before.source.file));
}
