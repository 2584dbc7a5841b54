import { type Command, InvalidArgumentError, Option } from 'commander';
import { managerName, repeatable } from './flags.ts';

/** The flags that say which program applies the manifests, and how. */
export interface ClientFlags {
  readonly client: 'kubectl' | 'api' | 'argocd' | 'flux';
  readonly fieldManager?: string;
  readonly forceConflicts?: boolean;
  readonly serverSide?: boolean;
  readonly app?: string;
  readonly appFile?: readonly string[];
  readonly syncOption?: readonly string[];
}

export function addClientFlags(command: Command): Command {
  const client = new Option('--client <name>', "whose requests to plan; api is a controller's one bare request");
  return command
    .option('--field-manager <name>', 'the name that the apply is made under (default: kubectl)', managerName)
    .option('--force-conflicts', 'take the fields that other managers own')
    .option('--server-side [boolean]', 'false plans a client-side kubectl apply (default: true)', truth)
    .addOption(client.choices(['kubectl', 'api', 'argocd', 'flux']).default('kubectl'))
    .option('--app <name>', 'the Argo CD Application NAME, or the Flux Kustomization NAMESPACE/NAME')
    .addOption(repeatable('--app-file <file>', 'a file that holds the Application or Kustomization (repeatable)'))
    .addOption(repeatable('--sync-option <key=value>', "an Argo CD sync option, over the Application's (repeatable)"));
}

function truth(word: string): boolean {
  if (word !== 'true' && word !== 'false') throw new InvalidArgumentError('It must be true or false.');
  return word === 'true';
}
