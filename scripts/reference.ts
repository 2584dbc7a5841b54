// Prints docs/reference.md from the commands' own declarations: npm run generate:docs
import type { Command, Option } from 'commander';
import { addClusterFlags } from '../src/cli/flags.ts';
import { sentence } from '../src/cli/help.ts';
import { createProgram } from '../src/cli/program.ts';
import { sectionName, settableFlags } from '../src/cli/project-defaults.ts';
import { groupBy } from '../src/model/object/group-by.ts';
import { compareText } from '../src/model/text/text-order.ts';

const program = createProgram();
const help = program.createHelp();
const leaves = (command: Command): Command[] =>
  command.commands.length ? command.commands.flatMap(leaves) : [command];
const commands = leaves(program);
const flagsOf = (command: Command): Option[] => command.options.filter((one) => !one.hidden);

/** Flags that commands take together. A command that has all of a set links to it, and does not list them. */
const SETS: Record<string, readonly string[]> = {
  report: ['output', 'show-secrets', 'summary', 'full', 'max-length'],
  model: ['crds', 'kube-version', 'feature-gates'],
  admission: ['applied-by', 'applied-by-group', 'disable-admission-plugins'],
  selection: ['all-namespaces', 'selector', 'all', 'having'],
  cluster: addClusterFlags(createProgram().command('any')).options.map((option) => option.name()),
};

const textOf = (option: Option): string => help.optionDescription(option);
const rowKey = (option: Option): string => `${option.flags} ${textOf(option)}`;
const codeList = (words: readonly string[]): string => words.map((word) => `\`${word}\``).join(', ');

const linkTo = (name: string): string => `[${name}](#${name.replace(' ', '-')})`;

type Row = readonly [term: string, text: string];

/** Terms that have the same text share an item. */
function list(rows: readonly Row[]): string {
  const items = [...groupBy(rows, ([, text]) => text)].map(
    ([text, same]) => `- ${codeList(same.map(([term]) => term))}: ${text.replace(/[*_<{]/g, '\\$&')}\n`,
  );
  return items.length ? `${items.join('')}\n` : '';
}

/** The commonest wording of each flag that several commands have. A command that words it otherwise has its own item. */
const shared = new Map(
  [...groupBy(commands.flatMap(flagsOf), (option) => option.name())]
    .sort(([left], [right]) => compareText(left, right))
    .flatMap(([name, uses]) => {
      const [commonest = []] = [...groupBy(uses, rowKey).values()].sort((a, b) => b.length - a.length);
      return commonest.slice(1, 2).map((option) => [name, option] as const);
    }),
);

function isShared(option: Option): boolean {
  const usual = shared.get(option.name());
  return !!usual && rowKey(usual) === rowKey(option);
}

/** A flag that differs from the shared one only in its choices and its default gives only those. */
function ownText(option: Option): string {
  const usual = shared.get(option.name());
  const [meaning = '', details] = textOf(option).split(/ \((.*)\)$/);
  return usual && details && textOf(usual).startsWith(`${meaning} (`) ? details : textOf(option);
}

/** A command's arguments, and its flags that are not shared. */
function ownRows(command: Command): Row[] {
  return [
    ...help.visibleArguments(command).map((one): Row => [one.name(), help.argumentDescription(one)]),
    ...flagsOf(command)
      .filter((option) => !isShared(option))
      .map((option): Row => [option.flags, ownText(option)]),
  ];
}

/** The name of the first command that has this row. Later commands link to it. */
function firstWith([term, text]: Row): string {
  const has = (command: Command): boolean => ownRows(command).some((row) => row[0] === term && row[1] === text);
  return sectionName(commands.find(has) ?? program);
}

/** What `--help` prints between the flags and the examples. */
function notesOf(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text.slice(command.helpInformation().length, text.indexOf('\nExamples:')).trim();
}

function section(command: Command): string {
  const name = sectionName(command);
  const notes = notesOf(command);
  const first = sectionName(commands.find((other) => notesOf(other) === notes) ?? command);
  const sharedNames = flagsOf(command)
    .filter(isShared)
    .map((option) => option.name());
  const sets = Object.entries(SETS).filter(([, names]) => names.every((one) => sharedNames.includes(one)));
  const single = sharedNames.filter((one) => !sets.some(([, names]) => names.includes(one)));
  const links = sets.map(([set]) => `[${set}](#${set}-flags)`).join(', ');
  const rows = ownRows(command);
  const repeated = rows
    .filter((row) => firstWith(row) !== name)
    .map((row): Row => [row[0].replace(/^-\w, | <.*/g, ''), `as in ${linkTo(firstWith(row))}`]);
  return [
    `## ${name}\n\n`,
    help.visibleArguments(command).length ? `\`${name} ${command.usage()}\`\n\n` : '',
    `${sentence(command.description())}\n\n`,
    notes && `${first === name || !notes.startsWith('Exit codes') ? notes : `It exits as ${linkTo(first)} does.`}\n\n`,
    list([...rows.filter((row) => firstWith(row) === name), ...repeated]),
    sharedNames.length
      ? `[Shared](#shared-flags): ${[codeList(single.map((one) => `--${one}`)), links && `${links} flags`].filter(Boolean).join('; ')}.\n\n`
      : '',
  ].join('');
}

const sharedList = (names: readonly string[]): string =>
  list(names.flatMap((name) => shared.get(name) ?? []).map((option) => [option.flags, textOf(option)]));
const asInKubectl = (names: readonly string[]): string =>
  `As in kubectl: ${codeList(names.map((name) => `--${name}`))}. See [connecting](live.md#connecting).\n\n`;
const inSets = Object.values(SETS).flat();
const setSections = Object.entries(SETS).map(
  ([set, names]) =>
    `### ${set.charAt(0).toUpperCase()}${set.slice(1)} flags\n\n${set === 'cluster' ? asInKubectl(names) : sharedList(names)}`,
);
const settable = settableFlags(program);
const settableNames = [...new Set([...settable.values()].flat().map((option) => option.name()))].sort();

process.stdout.write(`# Command reference

\`npm run generate:docs\` writes this page from the commands. \`fieldwise COMMAND --help\` adds examples.

${commands.map(section).join('')}## Shared flags

${sharedList([...shared.keys()].filter((name) => !inSets.includes(name)))}${setSections.join('')}## Project defaults

A [project file](setup.md#project-defaults) may have these sections: ${codeList([...settable.keys()])}.

Each may set those of these flags that its command has: ${codeList(settableNames)}.
`);
