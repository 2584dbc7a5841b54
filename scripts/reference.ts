// Prints docs/reference.md from the commands' own declarations: npm run generate:docs
import type { Command, Option } from 'commander';
import { addClusterFlags } from '../src/cli/flags.ts';
import { sentence } from '../src/cli/help.ts';
import { createProgram } from '../src/cli/program.ts';
import { sectionName, settableFlags } from '../src/cli/project-defaults.ts';

const program = createProgram();
const leaves = (command: Command): Command[] =>
  command.commands.length ? command.commands.flatMap(leaves) : [command];
const clusterFlags = addClusterFlags(createProgram().command('any')).options;
const isClusterFlag = ({ flags }: Option): boolean => clusterFlags.some((option) => option.flags === flags);
const cell = (text: string): string => text.replace(/[|*_<{]/g, '\\$&');

function table(command: Command, options: readonly Option[]): string {
  const help = command.createHelp();
  const rows = [
    ...help.visibleArguments(command).map((argument) => [argument.name(), help.argumentDescription(argument)]),
    ...options.map((option) => [option.flags, help.optionDescription(option)]),
  ];
  return rows.length
    ? `| | |\n| --- | --- |\n${rows.map(([term, text = '']) => `| \`${term}\` | ${cell(text)} |\n`).join('')}\n`
    : '';
}

/** What `--help` prints below the flags. */
function afterword(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text.slice(command.helpInformation().length).trim();
}

function section(command: Command): string {
  const name = sectionName(command);
  const options = command.options.filter((option) => !option.hidden && !isClusterFlag(option));
  const settable = settableFlags(program)
    .get(name)
    ?.map((option) => `\`${option.name()}\``);
  return [
    `## ${name}\n\n${sentence(command.description())}\n\n`,
    `\`\`\`text\nfieldwise ${name} ${command.usage()}\n\n${afterword(command)}\n\`\`\`\n\n`,
    table(command, options),
    command.options.some(isClusterFlag) ? 'It also takes the [cluster flags](#cluster-flags).\n\n' : '',
    settable ? `[Project defaults](setup.md#project-defaults) may set: ${settable.join(', ')}.\n\n` : '',
  ].join('');
}

const head = '# Command reference\n\nThis page is generated from the commands by `npm run generate:docs`.\n\n';
process.stdout.write(
  `${head}${leaves(program).map(section).join('')}## Cluster flags\n\n${table(program, clusterFlags).trimEnd()}\n`,
);
