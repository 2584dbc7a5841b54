// Puts changed objects back into the text of their file.
import { type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type Json, type JsonMap, equal, isList, isMap, own } from '../../model/object/value.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { formatYaml } from '../../model/yaml/write.ts';
import { commentsIn, editYaml } from './edit-yaml.ts';

/** The edit of one object. Without `after`, the object is removed. */
export interface Edit {
  readonly before: Manifest;
  readonly after: JsonMap | undefined;
}

/** A section's `---` line and the blank lines and comments that it starts with. */
const HEAD = /^(?:---.*\r?\n)?(?:[ \t]*(?:#.*)?\r?\n)*/;

/**
 * The text with these edits, which are one for each of its objects, in order. Sections between `---` lines in which
 * nothing changes stay as they are, and every comment is kept. Undefined if neither an object nor a comment is left.
 */
export function editText(text: string, file: string, edits: readonly Edit[]): string | undefined {
  const mark = text.startsWith('\ufeff') ? '\ufeff' : '';
  let [line, taken] = [1, 0];
  const sections = text
    .slice(mark.length)
    .split(/(?<=\n)(?=---)/)
    .map((section) => {
      const source = { file, line };
      const objects = objectsIn(section, source);
      const mine = edits.slice(taken, (taken += objects.length));
      line += linesIn(section);
      if (!objects.every((object, index) => equal(object, mine[index]?.before.object))) throw changedMeanwhile(file);
      return mine.every(({ before, after }) => equal(before.object, after))
        ? section
        : editSection(section, source, mine);
    });
  if (taken !== edits.length) throw changedMeanwhile(file);
  const edited = sections.join('');
  return /^(?:---|\s)*$/.test(edited) ? undefined : mark + edited;
}

function editSection(section: string, start: FileLine, edits: readonly Edit[]): string {
  const head = HEAD.exec(section)?.[0] ?? '';
  const source = { file: start.file, line: start.line + linesIn(head) };
  const body = editBody(section.slice(head.length).replaceAll('\r\n', '\n'), source, edits);
  if (!body && !head.includes('#')) return '';
  return head + (section.includes('\r\n') ? body.replaceAll('\n', '\r\n') : body);
}

function editBody(body: string, source: FileLine, edits: readonly Edit[]): string {
  const wanted = edits.flatMap(({ after }) => (after ? [after] : []));
  const comments = commentsIn(body);
  if (!wanted.length) return comments.map(({ text }) => `${text}\n`).join('');

  const before = parseDocuments(body, source.file).map(({ value }) => value);
  const after = replaceObjects(before, edits);
  const readsBack = (text: string): boolean => {
    try {
      return equal(objectsIn(text, source), wanted);
    } catch (error) {
      if (error instanceof FieldwiseError) return false;
      throw error;
    }
  };
  const isJson = before.length > 1 || (/^[\s[]*\{\s*"/.test(body) && !comments.length);
  const indent = /\n( +)/.exec(body)?.[1]?.length ?? (linesIn(body.trim()) > before.length ? 2 : 0);
  const [from = null, to = null] = [before[0], after[0]];
  const edited = isJson ? [after.map((value) => `${formatJson(value, indent)}\n`).join('')] : editYaml(body, from, to);
  // Editing below an anchor changes its aliases too. The fallback writes the document anew, without anchors.
  const text = [...edited, ...(comments.length ? [] : [formatYaml(to)])].find(readsBack);
  if (text === undefined)
    throw cannotEdit('this document cannot be changed without losing its comments', source, 'Edit it by hand');

  const kept = commentsIn(text).map((comment) => comment.text);
  for (const comment of comments) {
    const index = kept.indexOf(comment.text);
    const at = { file: source.file, line: source.line + linesIn(body.slice(0, comment.offset)) };
    if (index < 0) throw cannotEdit('this comment would be lost with the field it is on', at, 'Move or delete it');
    kept.splice(index, 1);
  }
  return text;
}

/** The documents with each object replaced, at whatever depth a `List` or Jsonnet's maps hold it. */
function replaceObjects(documents: readonly Json[], edits: readonly Edit[]): Json[] {
  let next = 0;
  const replace = (value: Json): Json[] => {
    if (isList(value)) return [value.flatMap(replace)];
    const edit = edits[next];
    if (!isMap(value) || !edit) return [value];
    const { apiVersion = null, kind = null } = edit.before.object;
    // The items of a typed list, such as a PodList, are read with the list's kind and apiVersion.
    if (equal(value, edit.before.object) || equal({ ...value, apiVersion, kind }, edit.before.object)) {
      next++;
      return edit.after ? [inOrderOf(value, edit.after)] : [];
    }
    const entries = Object.entries(value).flatMap(([key, child]) => replace(child).map((one) => [key, one] as const));
    return [Object.fromEntries(entries)];
  };
  return documents.flatMap(replace);
}

/** Orders the keys of `value` like those of `model`. New keys come last. */
function inOrderOf(model: Json | undefined, value: Json): Json {
  if (isList(model) && isList(value)) return value.map((item, index) => inOrderOf(model[index], item));
  if (!isMap(model) || !isMap(value)) return value;
  const keys = [...new Set([...Object.keys(model), ...Object.keys(value)])];
  const present = keys.filter((key) => own(value, key) !== undefined);
  return Object.fromEntries(present.map((key) => [key, inOrderOf(own(model, key), value[key] as Json)]));
}

/** Refuses a file with a comment, for a run that is about to replace it with files that have none. */
export function checkNoComments(text: string, file: string): void {
  const [first] = commentsIn(text);
  if (!first) return;
  const source = { file, line: 1 + linesIn(text.slice(0, first.offset)) };
  throw cannotEdit('this comment would be lost, as the file is written anew', source, 'Delete the comments');
}

function objectsIn(text: string, { file, line }: FileLine): JsonMap[] {
  return parseManifests(text.replaceAll('\r\n', '\n'), file, undefined, line).map(({ object }) => object);
}

function linesIn(text: string): number {
  return text.split('\n').length - 1;
}

function cannotEdit(message: string, source: FileLine, remedy: string): FieldwiseError {
  return new FieldwiseError('CANNOT_EDIT', message, {
    source,
    hint: `Nothing was changed. ${remedy}, or name another --output-dir.`,
  });
}

function changedMeanwhile(file: string): FieldwiseError {
  return new FieldwiseError('CANNOT_EDIT', `${file} changed during this run, or is named twice as input`, {
    hint: 'Nothing was changed. Run the command again, naming each file once.',
  });
}
