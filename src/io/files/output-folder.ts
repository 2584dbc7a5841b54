// An output folder whose content is made from input files, which may lie inside it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { equal } from '../../model/object/value.ts';
import type { Files, Host, OutputFolder } from '../../workflows/host.ts';
import type { Edit } from '../../workflows/rewrite/edit-text.ts';
import { ENCRYPTED, isEncrypted } from '../../workflows/rewrite/encrypted.ts';
import { isErrorText } from '../../workflows/rewrite/error-text.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { outputFiles } from '../../workflows/rules/output-names.ts';
import { noObjects } from '../../workflows/sources.ts';
import { contains } from './folder-changes.ts';
import { type OutputDir, namesIn, openOutputDir, refusal, writeOutputDir } from './output-dir.ts';
import { manifestFiles, readFileText } from './read.ts';

export function openFolder(
  dir: string,
  { inputs, keep = [], overwrite }: Parameters<Files['openFolder']>[1],
  warn: Host['warn'],
): OutputFolder {
  const folder = openOutputDir(dir, { keep, overwrite });
  const isInPlace = (): boolean => inputs.some((path) => path !== '-' && namesIn(folder, path).length);

  async function writeFiles(files: readonly OutputFile[]): Promise<void> {
    if (!isInPlace()) return writeOutputDir(folder, files);
    const replaced = inputs.flatMap(manifestFiles).filter((path) => namesIn(folder, path).length);
    const { checkNoComments } = await import('../../workflows/rewrite/edit-text.ts');
    for (const path of replaced) checkNoComments(readFileText(path), path);
    await writeOutputDir(folder, files, replaced);
  }

  return {
    isEmpty: !folder.stamps.size,
    inputsAmong(manifests) {
      const earlierOutput = isInPlace() ? new Set() : filesInside(folder, manifests);
      const rest = manifests.filter(({ source }) => !earlierOutput.has(source.file));
      if (!rest.length) throw noObjects(inputs);
      checkInput(folder, rest);
      return rest;
    },
    checkInput: (manifests) => checkInput(folder, manifests),
    refusal: (reason, hint) => refusal(dir, reason, hint),
    async writeObjects(edits, template) {
      const filesOf = (some: readonly Edit[]): OutputFile[] =>
        outputFiles(
          some.flatMap(({ before, after }) => (after ? [{ ...before, object: after }] : [])),
          template,
        );
      if (template || !isInPlace()) return writeFiles(filesOf(edits));
      const originals = edits.map(({ before }) => before);
      const inside = filesInside(folder, originals);
      const isInside = ({ before }: Edit): boolean => inside.has(before.source.file);
      const { writeInPlace } = await import('./in-place.ts');
      const added = filesOf(edits.filter((edit) => !isInside(edit)));
      await writeInPlace(folder, withoutEncrypted(edits.filter(isInside), warn), added);
    },
    writeFiles,
    writeBeside: (files, more) => writeOutputDir({ ...folder, keep: [...more, ...keep] }, files),
  };
}

/** A failed command prints nothing, or its error message. Neither may replace the folder's content. */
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

/** The files of these objects that lie in the folder, or that a linked subfolder of it leads to. */
function filesInside(folder: OutputDir, manifests: readonly Manifest[]): Set<string> {
  const isInside = (path: string): boolean =>
    namesIn(folder, path).length > 0 || contains(resolve(folder.dir), resolve(path));
  const paths = [...new Set(manifests.map(({ source }) => source.file))];
  return new Set(paths.filter((path) => existsSync(path) && isInside(path)));
}

/** Leaves out the edits of each encrypted file that would change, since it could then not be decrypted. */
function withoutEncrypted(edits: readonly Edit[], warn: Host['warn']): Edit[] {
  const changed = edits.filter(
    ({ before, after }) => after && isEncrypted(before.object) && !equal(before.object, after),
  );
  const files = new Set(changed.map(({ before }) => before.source.file));
  for (const file of files) warn(`${file}: ${ENCRYPTED.message}`);
  return edits.filter(({ before }) => !files.has(before.source.file));
}
