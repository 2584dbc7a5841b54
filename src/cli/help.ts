// How every command's --help is laid out.
import type { Argument, HelpConfiguration, Option } from 'commander';
import { fitWindow } from './terminal.ts';

/** With less room than this beside the flags, a description goes below its flag. */
const MIN_DESCRIPTION_WIDTH = 40;
const PIPE_WIDTH = 80;

export const HELP_LAYOUT: HelpConfiguration = {
  minWidthToWrap: 0,
  subcommandTerm: (command) => command.name(),
  commandDescription: (command) => sentence(command.description()),
  argumentDescription: describe,
  optionDescription: describe,
  formatItem(term, termWidth, description, helper) {
    const width = helper.helpWidth ?? PIPE_WIDTH;
    const beside = width - termWidth - 4 >= MIN_DESCRIPTION_WIDTH;
    const margin = ' '.repeat(beside ? termWidth + 4 : 6);
    const text = helper.boxWrap(description, width - margin.length).replaceAll('\n', `\n${margin}`);
    return (beside ? `  ${term}`.padEnd(margin.length) + text : `  ${term}\n${margin}${text}`).trimEnd();
  },
};

/** Choices, remarks and the default share one pair of brackets. */
function describe({ description, argChoices, defaultValue }: Argument | Option): string {
  const [, text = description, remark] = /^(.*) \(([^()]*)\)$/.exec(description) ?? [];
  const remarks = [
    argChoices && `one of: ${argChoices.join(', ')}`,
    remark,
    defaultValue !== undefined && `default: ${String(defaultValue)}`,
  ].filter(Boolean);
  return remarks.length ? `${text} (${remarks.join('; ')})` : text;
}

/** Breaks the sentences around the flags to fit the window. Examples are indented, and stay whole. */
export function fitHelp(text: string): string {
  return text.replace(/^\S.*/gm, (line) => fitWindow(line, PIPE_WIDTH));
}

/** A command describes itself in the words of a list entry. */
export function sentence(words: string): string {
  return `${words.charAt(0).toUpperCase()}${words.slice(1)}${words.endsWith('.') ? '' : '.'}`;
}
