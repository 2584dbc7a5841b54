import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A program that is called as `PROGRAM DIR OBJECTS`, and writes DIR/left.yaml and DIR/right.yaml. */
const WRITER =
  process.env['FIELDWISE_WORKLOAD'] ?? fileURLToPath(new URL('../../shared/tools/workload', import.meta.url));

export const WORKLOAD_NAME = existsSync(WRITER)
  ? 'manifests of public applications'
  : "copies of the project's example";

/** Writes a pair of this many objects, of which one in twenty differs, and gives its folder. */
export function writeWorkload(parent: string, objects: number): string {
  const dir = join(parent, `pair-${objects}`);
  if (existsSync(dir)) return dir;
  mkdirSync(dir, { recursive: true });
  if (existsSync(WRITER)) execFileSync(process.execPath, [WRITER, dir, String(objects)]);
  else writeCopies(dir, objects);
  return dir;
}

function writeCopies(dir: string, objects: number): void {
  const [, example = ''] = readFileSync(new URL('../examples/diff/after.yaml', import.meta.url), 'utf8').split('---\n');
  const left = Array.from(
    { length: objects },
    (_, index) => `---\n${example.replace(/name: web\n.*\n/, `name: object-${index}\n`)}`,
  );
  writeFileSync(join(dir, 'left.yaml'), left.join(''));
  writeFileSync(
    join(dir, 'right.yaml'),
    left.map((text, index) => (index % 20 ? text : text.replace('web:1.5', 'web:2'))).join(''),
  );
}

/** Writes a file whose documents are another's, each edited, and gives its path. */
function writeEdited(from: string, suffix: string, edit: (text: string, index: number) => string): string {
  const file = from.replace(/\.yaml$/, `-${suffix}.yaml`);
  const documents = readFileSync(from, 'utf8')
    .split(/^---\n/m)
    .slice(1);
  writeFileSync(file, documents.map((text, index) => `---\n${edit(text, index)}`).join(''));
  return file;
}

/** Writes a side in which every object differs: by an image if it has one, and else in its metadata. */
export function writeAllChanged(left: string): string {
  const image = /^( +(?:- )?image:) \S+$/m;
  const labelled = (metadata: string): string =>
    /^ {2}labels:\n {4}\S/m.test(metadata)
      ? metadata.replace(/^ {2}labels:\n/m, '$&    example.com/changed: all\n')
      : metadata.replace('\n', '\n  finalizers:\n  - example.com/changed\n');
  return writeEdited(left, 'changed', (text) =>
    image.test(text)
      ? text.replace(image, '$1 registry.example.com/next:2')
      : text.replace(/^metadata:\n(?:(?: .*)?\n)*/m, labelled),
  );
}

/** The workload repeats its objects under new names. A comment in each top-level block makes all their texts differ. */
export function writeUnrepeated(side: string): string {
  return writeEdited(side, 'unrepeated', (text, index) => text.replace(/^\w+:\n/gm, `$&  # ${index}\n`));
}
