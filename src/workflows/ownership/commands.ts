// The commands that reports print, ready to paste into a POSIX shell.
import { type Path, formatPath } from '../../model/fields/path.ts';
import { type Identity, groupKind } from '../../model/object/identity.ts';
import { commandLine } from '../../model/text/shell-line.ts';
import type { Setting } from './subject.ts';

export interface Addressee extends Pick<Setting, 'clusterFlags'> {
  readonly identity: Identity;
}

/** A command on one object. `TYPE/NAME` is one word, so that a name that starts with a dash is not read as a flag. */
export function commandOn(
  { identity, clusterFlags = [] }: Addressee,
  verb: readonly string[],
  flags: readonly string[],
): string {
  const { namespace, name } = identity;
  const target = [`${groupKind(identity).toLowerCase()}/${name}`, ...(namespace ? ['-n', namespace] : [])];
  return commandLine([...verb, ...target, ...flags, ...clusterFlags]);
}

/** A path as a FIELD that names nothing else. */
function fieldFlags(paths: readonly Path[]): string[] {
  const spell = (step: Path[number]): string =>
    typeof step === 'string' && !/^[\w/-]+(?:\.[\w/-]+)*$/.test(step)
      ? `[${JSON.stringify(step)}]`
      : formatPath([step]);
  return paths.flatMap((path) => ['--field', path.map(spell).join('')]);
}

export function takeoverCommand(
  addressee: Addressee,
  to: string,
  from: readonly string[],
  paths: readonly Path[] = [],
): string {
  const flags = ['--to', to, ...from.flatMap((name) => ['--from', name]), ...fieldFlags(paths)];
  return commandOn(addressee, ['fieldwise', 'takeover'], flags);
}

export function disownCommand(addressee: Addressee, manager: string, paths: readonly Path[]): string {
  return commandOn(addressee, ['fieldwise', 'disown'], ['--manager', manager, ...fieldFlags(paths)]);
}

export function migrateCommand(addressee: Addressee, to: string): string {
  return commandOn(addressee, ['fieldwise', 'migrate'], ['--to', to]);
}
