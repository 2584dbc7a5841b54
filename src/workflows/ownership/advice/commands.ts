// The commands that reports print, ready to paste into a POSIX shell.
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { type Pattern, parsePattern } from '../../../model/fields/pattern.ts';
import { type Identity, groupKind } from '../../../model/object/identity.ts';
import { commandLine } from '../../../model/text/shell-line.ts';
import type { OwnershipContext } from '../subject/subject.ts';

export interface CommandTarget extends Pick<OwnershipContext, 'clusterFlags'> {
  readonly identity: Identity;
}

/** A command on one object. `TYPE/NAME` is one word, so that a name that starts with a dash is not read as a flag. */
export function commandOn(
  { identity, clusterFlags = [] }: CommandTarget,
  verb: readonly string[],
  flags: readonly string[],
): string {
  const { namespace, name } = identity;
  const target = [`${groupKind(identity).toLowerCase()}/${name}`, ...(namespace ? ['-n', namespace] : [])];
  return commandLine([...verb, ...target, ...flags, ...clusterFlags]);
}

export type RepairRequest =
  | {
      readonly command: 'takeover';
      readonly to: string;
      readonly from: readonly string[];
      readonly fields: readonly Pattern[];
    }
  | { readonly command: 'disown'; readonly manager: string; readonly fields: readonly Pattern[] }
  | { readonly command: 'migrate'; readonly to: string };

/** A repair as it is printed, and the request that the printed command makes. */
export interface RepairCommand {
  readonly command: string;
  readonly repair: RepairRequest;
}

/** A path as a FIELD that matches no other field. */
function fieldOf(path: Path): string {
  const spell = (step: Path[number]): string =>
    typeof step === 'string' && !/^[\w/-]+(?:\.[\w/-]+)*$/.test(step)
      ? `[${JSON.stringify(step)}]`
      : formatPath([step]);
  return path.map(spell).join('');
}

function repeated(flag: string, values: readonly string[]): string[] {
  return values.flatMap((value) => [flag, value]);
}

export function takeoverCommand(
  target: CommandTarget,
  to: string,
  from: readonly string[],
  paths: readonly Path[] = [],
): RepairCommand {
  const fields = paths.map(fieldOf);
  const flags = ['--to', to, ...repeated('--from', from), ...repeated('--field', fields)];
  return {
    command: commandOn(target, ['fieldwise', 'takeover'], flags),
    repair: { command: 'takeover', to, from, fields: fields.map(parsePattern) },
  };
}

export function disownCommand(target: CommandTarget, manager: string, paths: readonly Path[]): RepairCommand {
  const fields = paths.map(fieldOf);
  return {
    command: commandOn(target, ['fieldwise', 'disown'], ['--manager', manager, ...repeated('--field', fields)]),
    repair: { command: 'disown', manager, fields: fields.map(parsePattern) },
  };
}

export function migrateCommand(target: CommandTarget, to: string): RepairCommand {
  return { command: commandOn(target, ['fieldwise', 'migrate'], ['--to', to]), repair: { command: 'migrate', to } };
}
