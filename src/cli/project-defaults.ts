import { dirname, isAbsolute, join } from 'node:path';
import { type Command, type Option, InvalidArgumentError } from 'commander';
import { readText } from '../io/files/read.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { type Json, isList, isMap } from '../model/object/value.ts';
import { closest } from '../model/text/suggest.ts';
import { type Document, type Location, parseDocuments } from '../model/yaml/read.ts';

const FORMAT_VERSION = 1;
const PATHS = ['rules', 'crds', 'app-file', 'managers'];
/**
 * The file comes with a checkout, and so with a pull request. It may say how things are applied and what to hide, but
 * never which server to talk to, which program to run, where to write, or that secrets be shown or a prompt skipped.
 */
const SETTABLE = new Set(
  [
    PATHS,
    ['namespace', 'kube-version', 'feature-gates', 'engine', 'fail-on', 'allow-unreadable', 'recursive', 'max-length'],
    [
      'field-manager',
      'force-conflicts',
      'server-side',
      'client',
      'app',
      'sync-option',
      'applied-by',
      'applied-by-group',
    ],
    ['ignore', 'ignore-missing-schemas', 'preset', 'strict', 'skip-hooks', 'no-renames', 'no-defaults'],
  ].flat(),
);

/** A command as its section is named: `plan`, `helm plan`. */
export function sectionName(command: Command): string {
  return command.parent?.parent ? `${sectionName(command.parent)} ${command.name()}` : command.name();
}

/** The flags that a project may set, by section. A command that writes to a cluster has none. */
export function settableFlags(parent: Command): ReadonlyMap<string, readonly Option[]> {
  const sections = parent.commands.flatMap((command): (readonly [string, readonly Option[]])[] => {
    const options = command.options.filter((option) => SETTABLE.has(option.name()));
    const writes = command.options.some((option) => option.long === '--yes');
    return [
      ...(options.length && !writes ? [[sectionName(command), options] as const] : []),
      ...settableFlags(command),
    ];
  });
  return new Map(sections);
}

/** Gives a command the file's value for each flag that the command line left out, and names those flags. */
export async function applyProjectDefaults(file: string, program: Command, command: Command): Promise<string[]> {
  const sections = settableFlags(program);
  if (!sections.has(sectionName(command))) return [];
  const settings = parseDocuments(await readText(file), file).flatMap((document) => settingsIn(document, sections));
  const mine = settings.filter(
    ({ section, option }) =>
      section === sectionName(command) && command.getOptionValueSource(option.attributeName()) !== 'cli',
  );
  for (const { option, value } of mine) command.setOptionValueWithSource(option.attributeName(), value, 'config');
  return mine.map(({ option }) => `--${option.name()}`);
}

interface ProjectDefault {
  readonly section: string;
  readonly option: Option;
  readonly value: unknown;
}

function settingsIn(
  { value: root, source, lineOf }: Document,
  sections: ReturnType<typeof settableFlags>,
): ProjectDefault[] {
  const fail = (location: Location, message: string, hint?: string): never => {
    throw new FieldwiseError('INVALID_PROJECT_FILE', message, { source: { ...source, line: lineOf(location) }, hint });
  };
  const unknown = (location: Location, what: string, known: readonly string[]): never => {
    const meant = closest(String(location.at(-1)), known);
    return fail(
      location,
      `"${location.at(-1)}" is not ${what}`,
      meant ? `Did you mean "${meant}"?` : `It takes: ${known.join(', ')}.`,
    );
  };
  if (!isMap(root)) return fail([], 'expected a map with one section for each command, such as "plan:"');
  const { formatVersion = FORMAT_VERSION, ...rest } = root;
  if (formatVersion !== FORMAT_VERSION)
    fail(
      ['formatVersion'],
      `only formatVersion ${FORMAT_VERSION} can be read`,
      typeof formatVersion === 'number' ? 'Upgrade fieldwise.' : 'Write it as a number, without quotes.',
    );

  return Object.entries(rest).flatMap(([section, flags]) => {
    const options = sections.get(section) ?? unknown([section], 'a section of this file', [...sections.keys()]);
    if (flags !== null && !isMap(flags)) return fail([section], `"${section}" must be a map from flags to values`);
    return Object.entries(flags ?? {}).map(([name, value]) => {
      const option =
        options.find((one) => one.name() === name) ??
        unknown(
          [section, name],
          `a flag of "${section}" that this file may set`,
          options.map((one) => one.name()),
        );
      try {
        return { section, option, value: valueOf(option, value, dirname(source.file)) };
      } catch (error) {
        if (!(error instanceof InvalidArgumentError)) throw error;
        return fail([section, name], `"${name}" has a value that --${name} does not take`, error.message);
      }
    });
  });
}

function valueOf(option: Option, value: Json, folder: string): unknown {
  if (!option.required && !option.optional) {
    if (typeof value !== 'boolean') throw new InvalidArgumentError('It must be true or false.');
    return value !== option.negate;
  }
  const words = (isList(value) ? value : [value]).map((word) => {
    if (typeof word === 'object') throw new InvalidArgumentError('It must be a word, or a list of words.');
    // YAML reads 1.30 as the number 1.3.
    if (typeof word === 'number' && !Number.isInteger(word)) throw new InvalidArgumentError('Put it in quotes.');
    return PATHS.includes(option.name()) && !isAbsolute(String(word)) ? join(folder, String(word)) : String(word);
  });
  const parsed = words.reduce<unknown>(
    (earlier, word) => (option.parseArg ? option.parseArg(word, earlier) : word),
    undefined,
  );
  if (words.length > 1 && !Array.isArray(parsed)) throw new InvalidArgumentError('It takes one value, not a list.');
  return parsed;
}
