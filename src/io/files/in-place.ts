// Writes changed objects back to the files that they were read from.
import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { equal } from '../../model/object/value.ts';
import { type Edit, editText } from '../../workflows/rewrite/edit-text.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { fileError } from './errors.ts';
import { type NewFile, contains, realPath } from './folder-changes.ts';
import { type OutputDir, checkKept, commit, isEarlierOutput, refusal, withModes } from './output-dir.ts';
import { MARKER, digestOf, formatOutputRecord, saveOutputRecord } from './output-record.ts';

/** Changes the files whose objects change, adds the files of `added`, and touches nothing else in the folder. */
export async function writeInPlace(
  folder: OutputDir,
  edits: readonly Edit[],
  added: readonly OutputFile[],
): Promise<void> {
  const { dir, root, stamps } = folder;
  const taken = added.find(({ name }) => stamps.has(name));
  if (taken) throw refusal(dir, `input from outside it would be written over ${taken.name}`);
  const write = new Map<string, NewFile>(withModes(folder, added).map((file) => [file.name, file]));
  const remove = new Set<string>();
  const record = new Map(folder.record);
  for (const [file, ofFile] of groupBy(edits, ({ before }) => before.source.file)) {
    if (ofFile.every(({ before, after }) => equal(before.object, after))) continue;
    const path = realPath(file);
    if (!contains(root, path))
      throw refusal(
        dir,
        `${file} is a link to a file outside it`,
        'Run the command on the folder that holds the file.',
      );
    const name = relative(root, path);
    const content = editFile(file, ofFile);
    if (content) write.set(name, { name, content, like: statSync(path) });
    else remove.add(name);
    if (content && isEarlierOutput(folder, name)) record.set(name, digestOf(content));
  }
  checkKept(folder, [...write.keys(), ...remove]);
  const recordChanged = [...record].some(([name, digest]) => folder.record.get(name) !== digest);
  if (recordChanged && stamps.has(MARKER))
    write.set(MARKER, { name: MARKER, content: formatOutputRecord(record), like: statSync(join(root, MARKER)) });
  await commit(folder, [...write.values()], [...remove]);
  if (recordChanged && !stamps.has(MARKER)) saveOutputRecord(root, record);
}

/** The file's new bytes, in the encoding that it has. Undefined if nothing is left of it. */
function editFile(file: string, edits: readonly Edit[]): Buffer | undefined {
  const bytes = readBytes(file);
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  const encode = (text: string): Buffer => {
    const encoded = Buffer.from(text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return encoding === 'utf-16be' ? encoded.swap16() : encoded;
  };
  const text = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  if (!encode(text).equals(bytes))
    throw new FieldwiseError('CANNOT_EDIT', `cannot edit ${file} in place: it is not valid ${encoding.toUpperCase()}`, {
      hint: 'Nothing was changed. Save the file as UTF-8.',
    });
  const edited = editText(text, file, edits);
  return edited === undefined ? undefined : encode(edited);
}

function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw fileError('read', file, error);
  }
}
