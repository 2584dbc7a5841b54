import { type Command, Option } from 'commander';
import type { RepairOptions } from '../workflows/ownership/repairs/run.ts';
import {
  type Flags,
  addClusterFlags,
  addReportFlags,
  addSchemaFlags,
  addStateFlags,
  allowUnreadableFlag,
  managerName,
  namespaceFlag,
  recursiveFlag,
  repeatable,
} from './flags.ts';

export interface RepairFlags extends Flags<RepairOptions> {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

const OBJECT = 'TYPE NAME, TYPE/NAME, or TYPE with -l, --all or -A';
const REPAIR_HELP = `
Exit codes: 0 done or nothing to do, 1 there is something to do and it was not written, 3 refused, 2 could not run.`;

export function managersFlag(): Option {
  return repeatable('--managers <file>', 'more managers, with their categories (repeatable)');
}

export function scopeFlag(): Option {
  return namespaceFlag('the namespace to look in');
}

export function addScopeFlags(command: Command): Command {
  return command
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('-l, --selector <selector>', 'only the objects with these labels')
    .addOption(managersFlag());
}

function addObjectFlags(command: Command): Command {
  return addScopeFlags(command)
    .option('--all', 'every object of the type in the namespace')
    .addOption(repeatable('--having <field>', 'only the objects that have this field (repeatable)'));
}

/** For a command that only reads, from a cluster or from files. */
export function addReadingFlags(command: Command, words = OBJECT): Command {
  const file = repeatable('-f, --filename <source>', 'objects saved with their managedFields (repeatable)');
  return addStateFlags(
    addObjectFlags(command.argument('[object...]', words).addOption(file).addOption(recursiveFlag())),
    scopeFlag(),
  );
}

/** For a command that writes entries. */
export function addWritingFlags(command: Command): Command {
  command
    .option('--dry-run', 'show what would be done, and write nothing')
    .option('-y, --yes', 'write without asking')
    .addHelpText('after', REPAIR_HELP);
  return addClusterFlags(addSchemaFlags(addReportFlags(command)));
}

export function addRepairFlags(command: Command): Command {
  const manifest = repeatable(
    '--manifest <source>',
    'what will be applied next, to show what that deletes (repeatable)',
  );
  command.argument('<object...>', OBJECT).addOption(scopeFlag()).addOption(allowUnreadableFlag());
  return addWritingFlags(addObjectFlags(command).addOption(manifest));
}

/** A mandatory flag that names a field manager. */
export function managerFlag(flags: string, description: string): Option {
  return new Option(flags, description).makeOptionMandatory().argParser(managerName);
}
