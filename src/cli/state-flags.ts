import { type Command, Option } from 'commander';
import type { EngineChoice } from '../cluster/engine.ts';
import type { ClusterFlags } from '../io/cluster/options.ts';
import { addClusterFlags } from './cluster-flags.ts';
import { type SchemaFlags, addSchemaFlags, namespaceFlag, repeatable } from './flags.ts';

/** The flags that say which cluster a command is about, real or saved. `withClusterState` takes them. */
export interface StateFlags extends ClusterFlags, SchemaFlags {
  readonly live?: readonly string[];
  readonly namespace?: string;
  readonly engine?: EngineChoice;
  readonly allowUnreadable?: readonly string[];
}

/** Declares them all but `--engine`, which only a command that plans writes has. */
export function addStateFlags(command: Command, namespace = namespaceFlag()): Command {
  const live = 'use no cluster, but a snapshot or objects saved with their managedFields (repeatable)';
  command.addOption(repeatable('--live <source>', live)).addOption(allowUnreadableFlag()).addOption(namespace);
  return addClusterFlags(addSchemaFlags(command));
}

export function allowUnreadableFlag(): Option {
  return repeatable(
    '--allow-unreadable <kind>',
    'do not exit 2 when this kind cannot be read; "all" for any (repeatable)',
  );
}

export function engineFlag(byDefault = 'auto with a cluster'): Option {
  const description = `who answers: the model, a dry run on the server, or the server where it can (default: ${byDefault})`;
  return new Option('--engine <name>', description).choices(['local', 'server', 'auto']);
}

/** For a command that touches no cluster unless `--engine` says so. */
export function addEngineFlags(command: Command): Command {
  return addClusterFlags(command.addOption(engineFlag('local, with no cluster')));
}
