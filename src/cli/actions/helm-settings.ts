import type { Store } from '../../appliers/helm/history.ts';
import type { Storage } from '../../appliers/helm/record.ts';
import { unpackRecord } from '../../io/cluster/helm-records.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { HelmCommonFlags } from '../commands/helm.ts';

const DRIVERS: ReadonlyMap<string, Storage> = new Map([
  ['secret', 'Secret'],
  ['secrets', 'Secret'],
  ['configmap', 'ConfigMap'],
  ['configmaps', 'ConfigMap'],
]);

const setting = (name: string): string | undefined => process.env[`HELM_${name}`] || undefined;

/** The flags, with Helm's environment for those that were not given. Helm sets it for a plugin, from its own flags. */
export function withHelmEnvironment<T extends HelmCommonFlags>(flags: T): T {
  return {
    ...flags,
    namespace: flags.namespace ?? setting('NAMESPACE'),
    context: flags.context ?? flags.kubeContext ?? setting('KUBECONTEXT'),
    server: flags.server ?? setting('KUBEAPISERVER'),
    token: flags.token ?? setting('KUBETOKEN'),
    as: flags.as ?? setting('KUBEASUSER'),
    asGroup: flags.asGroup ?? setting('KUBEASGROUPS')?.split(','),
    certificateAuthority: flags.certificateAuthority ?? setting('KUBECAFILE'),
    tlsServerName: flags.tlsServerName ?? setting('KUBETLS_SERVER_NAME'),
    insecureSkipTlsVerify:
      flags.insecureSkipTlsVerify ??
      (/^(?:1|t|true)$/i.test(setting('KUBEINSECURE_SKIP_TLS_VERIFY') ?? '') || undefined),
  };
}

/** How to read release records, going by HELM_DRIVER. */
export function recordSettings(flags: HelmCommonFlags): Omit<Store, 'live'> {
  const driver = setting('DRIVER');
  const storage = DRIVERS.get(driver ?? '');
  if (driver && !storage) {
    throw new FieldwiseError('NOT_SUPPORTED', `HELM_DRIVER is ${driver}, but only secret and configmap can be read`, {
      hint: 'Unset it, to read the releases that are in Secrets or ConfigMaps.',
    });
  }
  const { kubeconfig, context } = withHelmEnvironment(flags);
  return { unpack: unpackRecord, storage, access: { kubeconfig, context } };
}

/** Helm's flags for the cluster and the user that ours name. Helm reads its environment for itself. */
export function helmClusterFlags(flags: HelmCommonFlags): string[] {
  const { cluster, user, asUid, clientCertificate, clientKey } = flags;
  if (cluster || user || asUid || clientCertificate || clientKey) {
    throw new FieldwiseError(
      'USAGE',
      'Helm has nothing like --cluster, --user, --as-uid, --client-certificate or --client-key',
      {
        hint: 'Put them in a kubeconfig context and name it with --context, so that Helm renders for the same cluster.',
      },
    );
  }
  const given = {
    kubeconfig: flags.kubeconfig,
    'kube-context': flags.context ?? flags.kubeContext,
    'kube-apiserver': flags.server,
    'kube-token': flags.token,
    'kube-as-user': flags.as,
    'kube-as-group': flags.asGroup,
    'kube-ca-file': flags.certificateAuthority,
    'kube-tls-server-name': flags.tlsServerName,
    'kube-insecure-skip-tls-verify': flags.insecureSkipTlsVerify ? 'true' : undefined,
  };
  return asArguments(given);
}

/** `--name=value` for each value. In one word, a value cannot pass for a flag. */
export function asArguments(flags: Readonly<Record<string, string | readonly string[] | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, values]) => [values ?? []].flat().map((value) => `--${name}=${value}`));
}
