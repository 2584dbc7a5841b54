import type { ClusterFlags } from '../../io/cluster/options.ts';

/** A token is left out: it is a secret. */
const REPEATED = [
  'kubeconfig',
  'context',
  'cluster',
  'user',
  'server',
  'certificateAuthority',
  'clientCertificate',
  'clientKey',
  'tlsServerName',
  'as',
  'asGroup',
  'asUid',
] as const;

/** The flags that lead another command to the same cluster, as the same user. */
export function clusterFlagsOf(flags: ClusterFlags): string[] {
  const spell = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const valued = REPEATED.flatMap((name) =>
    [flags[name] ?? []]
      .flat()
      .flatMap((value) => [spell(name), name === 'server' ? value.replace(/\/\/[^/]*@/, '//') : value]),
  );
  return [...valued, ...(flags.insecureSkipTlsVerify ? ['--insecure-skip-tls-verify'] : [])];
}
