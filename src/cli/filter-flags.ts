import type { Command } from 'commander';
import { repeatable } from './flags.ts';

/** The flags that take things out of a report. */
export interface FilterFlags {
  readonly rules?: readonly string[];
  readonly ignore?: readonly string[];
  readonly strict?: boolean;
}

export function addFilterFlags(command: Command): Command {
  return command
    .addOption(repeatable('--rules <file>', 'ignore and patch rules (repeatable)'))
    .addOption(
      repeatable('--ignore <field>', 'hide the changes at or below a field; * is any key or item (repeatable)'),
    )
    .option('--strict', 'exit 1 if a rule is stale');
}
