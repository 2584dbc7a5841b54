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
const clusterFlags = addClusterFlags(createProgram().command('any')).options;
const isClusterFlag = ({ flags }: Option): boolean => clusterFlags.some((option) => option.flags === flags);
const flagsOf = (command: Command): Option[] => command.options.filter((one) => !one.hidden && !isClusterFlag(one));

const row = (term: string, text: string): string => `| \`${term}\` | ${text.replace(/[|*_<{]/g, '\\$&')} |\n`;
const rowOf = (option: Option): string => row(option.flags, help.optionDescription(option));
const table = (rows: readonly string[]): string => (rows.length ? `| | |\n| --- | --- |\n${rows.join('')}\n` : '');
const codeList = (words: readonly string[]): string => words.map((word) => `\`${word}\``).join(', ');

/** The commonest row of each flag, if several commands have it. A command that words the flag otherwise has its own. */
const sharedRows = [...groupBy(commands.flatMap(flagsOf), (option) => option.name())]
  .sort(([left], [right]) => compareText(left, right))
  .flatMap(([, uses]) => {
    const [commonest = []] = [...groupBy(uses.map(rowOf), String).values()].sort((a, b) => b.length - a.length);
    return commonest.slice(1, 2);
  });

/** What `--help` prints below the flags. */
function afterword(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text.slice(command.helpInformation().length).trim();
}

function section(command: Command): string {
  const name = sectionName(command);
  const isShared = (option: Option): boolean => sharedRows.includes(rowOf(option));
  const shared = flagsOf(command).filter(isShared);
  const own = flagsOf(command).filter((option) => !isShared(option));
  const words = help.visibleArguments(command).map((one) => row(one.name(), help.argumentDescription(one)));
  const cluster = command.options.some(isClusterFlag) ? ', and the [cluster flags](#cluster-flags)' : '';
  const names = codeList(shared.map((option) => `--${option.name()}`));
  return [
    `## ${name}\n\n${sentence(command.description())}\n\n`,
    `\`\`\`text\nfieldwise ${name} ${command.usage()}\n\n${afterword(command)}\n\`\`\`\n\n`,
    table([...words, ...own.map(rowOf)]),
    names && `[Shared flags](#shared-flags): ${names}${cluster}.\n\n`,
  ].join('');
}

const settable = settableFlags(program);
const settableNames = [...new Set([...settable.values()].flat().map((option) => option.name()))].sort();

process.stdout.write(`# Command reference

This page is generated from the commands by \`npm run generate:docs\`.

${commands.map(section).join('')}## Shared flags

${table(sharedRows)}## Cluster flags

${table(clusterFlags.map(rowOf))}## Project defaults

A [project file](setup.md#project-defaults) may have these sections: ${codeList([...settable.keys()])}.

Each may set those of these flags that its command has: ${codeList(settableNames)}.
`);
