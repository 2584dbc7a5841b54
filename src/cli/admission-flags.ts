import { type Command, Option } from 'commander';
import { repeatable } from './flags.ts';

/** The flags of every command that predicts a deploy. */
export interface AdmissionFlags {
  readonly disableAdmissionPlugins?: readonly string[];
  readonly appliedBy?: string;
  readonly appliedByGroup?: readonly string[];
  readonly failOn: 'changes' | 'warnings' | 'refused';
}

export function addAdmissionFlags(command: Command): Command {
  return command
    .option('--applied-by <user>', 'who will apply, for policies and RBAC (default: you, if you may write the object)')
    .addOption(repeatable('--applied-by-group <group>', 'a group of that user (repeatable)'))
    .addOption(
      new Option('--disable-admission-plugins <names>', "as the API server's own flag, with commas").argParser(
        (names, earlier: readonly string[] | undefined) => [...(earlier ?? []), ...names.split(',').filter(Boolean)],
      ),
    )
    .addOption(
      new Option(
        '--fail-on <what>',
        'what gives exit code 1: any change, only a warning, or nothing short of a refusal',
      )
        .choices(['changes', 'warnings', 'refused'])
        .default('changes'),
    );
}
