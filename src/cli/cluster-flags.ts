import { type Command, Option } from 'commander';
import { repeatable } from './flags.ts';

/** Declares kubectl's connection flags. The command's parsed options can be passed to `connect` as `ClusterFlags`. */
export function addClusterFlags(command: Command): Command {
  const flags = [
    new Option('--kubeconfig <file>', 'the kubeconfig to use, instead of KUBECONFIG or ~/.kube/config'),
    new Option('--context <name>', 'the kubeconfig context to use'),
    new Option('--cluster <name>', 'the kubeconfig cluster to use'),
    new Option('--user <name>', 'the kubeconfig user to use'),
    new Option('--as <user>', 'act as this user'),
    repeatable('--as-group <group>', 'act as a member of this group (repeatable)'),
    new Option('--as-uid <uid>', 'act with this UID'),
    new Option(
      '--request-timeout <duration>',
      'give up on a request after this long, such as 30s; 0 for never (default: after 60s of silence)',
    ),
    new Option('-s, --server <url>', "the API server's address"),
    new Option('--token <token>', 'a bearer token'),
    new Option('--client-certificate <file>', 'a client certificate'),
    new Option('--client-key <file>', "the client certificate's key"),
    new Option('--certificate-authority <file>', "the authority that signed the server's certificate"),
    new Option('--tls-server-name <name>', "the name to expect in the server's certificate"),
    new Option('--insecure-skip-tls-verify', "do not check the server's certificate"),
  ];
  for (const flag of flags) command.addOption(flag.helpGroup('Cluster options:'));
  return command;
}
