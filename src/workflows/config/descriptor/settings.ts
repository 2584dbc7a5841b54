import { YAMLException } from 'js-yaml';
import { type Notice, FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, at, isMap } from '../../../model/object/value.ts';
import { closest } from '../../../model/text/suggest.ts';
import { loadAsText } from '../../../model/yaml/as-text.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';
import { splitFlag, strayArgument } from '../launch/command-line.ts';
import type { Profile } from '../profile.ts';
import type { Descriptor, Field } from './descriptor.ts';

/** One value that the file or a flag gives a field. */
export type Setting =
  | { readonly field: Field; readonly written: Written; readonly inNullBlock?: true }
  | { readonly field: Field; readonly flag: string; readonly text: string };

interface Settings {
  readonly settings: readonly Setting[];
  readonly caveats: readonly Notice[];
}

interface FileSettings extends Settings {
  /** What the file has under keys that the descriptor lacks. */
  readonly unlisted: readonly { readonly keys: readonly string[]; readonly value: Json }[];
}

function didYouMean(word: string, candidates: Iterable<string>, prefix = ''): string {
  const guess = closest(word, candidates);
  return guess ? ` (did you mean ${prefix}${guess}?)` : '';
}

function unknownKey(parents: readonly string[], key: string, descriptor: Descriptor, profile: Profile): Notice {
  const name = [...parents, key].join('.');
  const guess = key.includes('.') ? '' : didYouMean(name, [...descriptor.fields.keys(), ...descriptor.blocks]);
  // A typo such as `{password:abc}` makes a value part of the key, so a malformed key is not quoted.
  const what = /^[\w.-]+$/.test(key) ? `the key ${name}` : `a malformed key in ${parents.join('.') || 'the file'}`;
  const message = `${what} is not in the descriptor${guess}, so it is copied as written; ${profile.name} refuses it unless it is a hidden field`;
  return { code: 'UNKNOWN_KEY', message };
}

/** Matches the keys of a configuration file to the descriptor's fields. */
export function fileSettings(file: Written, descriptor: Descriptor, profile: Profile): FileSettings {
  const settings: Setting[] = [];
  const unlisted: { keys: string[]; value: Json }[] = [];
  const caveats: Notice[] = [];

  const visit = (block: Written, parents: readonly string[]): void => {
    if (!isMap(block.text)) {
      const what = parents.length ? `${parents.join('.')} in the configuration file` : 'the configuration file';
      throw new FieldwiseError('INVALID_CONFIG', `${what} must be a map`);
    }
    for (const [key, text] of Object.entries(block.text)) {
      const keys = [...parents, key];
      const name = keys.join('.');
      const written = { text, value: at(block.value, key) };
      // A key with a dot is not a path into nested blocks.
      const field = key.includes('.') ? undefined : descriptor.fields.get(name);
      if (field) settings.push({ field, written });
      else if (key.includes('.') || !descriptor.blocks.has(name)) {
        unlisted.push({ keys, value: written.value ?? text });
        caveats.push(unknownKey(parents, key, descriptor, profile));
      } else if (text !== null) visit(written, keys);
      else
        for (const inner of descriptor.fields.values())
          if (inner.name.startsWith(`${name}.`)) settings.push({ field: inner, written, inNullBlock: true });
    }
  };
  if (file.text !== null) visit(file, []);
  return { settings, unlisted, caveats };
}

/** Matches arguments to the descriptor's flags, as far as Go's flag package reads them. */
export function flagSettings(args: readonly string[], descriptor: Descriptor, profile: Profile): Settings {
  const settings: Setting[] = [];
  const caveats: Notice[] = [];
  let previous: string | undefined;
  for (let index = 0; index < args.length; index++) {
    const { name: flag, value } = splitFlag(args[index] ?? '') ?? {};
    if (flag === undefined) return { settings, caveats: [...caveats, strayArgument(previous, profile)] };
    previous = flag;
    const field = descriptor.flags.get(flag);
    if (!field && !profile.flags.withoutField.includes(flag)) {
      const message = `the flag -${flag} is not in the descriptor${didYouMean(flag, descriptor.flags.keys(), '-')}, so its effect is left out; ${profile.name} refuses it unless it is a hidden flag`;
      caveats.push({ code: 'UNKNOWN_FLAG', message });
      if (value === undefined && !/^--?[a-z]/i.test(args[index + 1] ?? '')) index++;
      continue;
    }
    const text = value ?? (field?.type === 'boolean' ? 'true' : args[++index]);
    if (text === undefined) throw new FieldwiseError('INVALID_FLAG', `-${flag} has no value`);
    if (field) settings.push({ field, flag, text });
  }
  return { settings, caveats };
}

/** Part of a configuration file, read twice: a Go program keeps `1.10` or `on` as text when the field is a string. */
export interface Written {
  /** With every scalar but null as the text that was written. */
  readonly text: Json;
  /** With scalars as YAML 1.1 types them. */
  readonly value: Json | undefined;
}

/** The first document of a configuration file, which is all that the program reads; undefined if there is none. */
export function readConfigText(file: string): Written | undefined {
  try {
    // `parseDocuments` runs first because it enforces the limits on size, depth and aliases.
    const value = parseDocuments(file, '')[0]?.value;
    const [text = null, ...rest] = loadAsText(file);
    return text === null && !rest.length && !/^\s*[^\s#]/m.test(file) ? undefined : { text, value };
  } catch (error) {
    if (error instanceof FieldwiseError)
      throw invalid(error.source?.line ?? 1, error.message.replace(/^:\d+: /, ''), error.hint);
    if (!(error instanceof YAMLException)) throw error;
    throw invalid(error.mark.line + 1, error.reason.startsWith('duplicated') ? 'a key is repeated' : 'not valid YAML');
  }
}

function invalid(line: number, problem: string, hint?: string): FieldwiseError {
  return new FieldwiseError('INVALID_CONFIG', `line ${line} of the configuration file: ${problem}`, { hint });
}
