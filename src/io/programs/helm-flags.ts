// Translates between our flags and Helm's flags and environment.
import type { Storage } from '../../appliers/helm/record.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { capabilitiesOf } from '../../model/schema/discovery.ts';
import type { ChartRenderer } from '../../workflows/helm/run.ts';
import type { Connection } from '../../workflows/host.ts';
import type { RecordAccess } from '../../workflows/ownership/subject/release.ts';
import { unpackRecord } from '../cluster/helm-records.ts';
import type { ClusterFlags } from '../cluster/options.ts';
import { type ChartRequest, renderChart } from './helm.ts';

export interface HelmClusterFlags extends ClusterFlags {
  readonly namespace?: string;
  readonly kubeContext?: string;
}

/** The flags that are only passed on to Helm, to render a chart. */
export interface ChartFlags {
  readonly helm?: string;
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly setString?: readonly string[];
  readonly setFile?: readonly string[];
  readonly setJson?: readonly string[];
  readonly setLiteral?: readonly string[];
  readonly reuseValues?: boolean;
  readonly resetValues?: boolean;
  readonly resetThenReuseValues?: boolean;
  readonly version?: string;
  readonly repo?: string;
  readonly postRenderer?: string;
  readonly postRendererArgs?: readonly string[];
  /** More flags, as Helm takes them. */
  readonly passedOn?: readonly string[];
}

const DRIVERS: ReadonlyMap<string, Storage> = new Map([
  ['secret', 'Secret'],
  ['secrets', 'Secret'],
  ['configmap', 'ConfigMap'],
  ['configmaps', 'ConfigMap'],
]);

const variable = (name: string): string | undefined => process.env[`HELM_${name}`] || undefined;

/** Fills in missing flags from Helm's environment, in which Helm hands its own flags to a plugin. */
export function withHelmEnvironment<T extends HelmClusterFlags>(flags: T): T {
  return {
    ...flags,
    namespace: flags.namespace ?? variable('NAMESPACE'),
    context: flags.context ?? flags.kubeContext ?? variable('KUBECONTEXT'),
    server: flags.server ?? variable('KUBEAPISERVER'),
    token: flags.token ?? variable('KUBETOKEN'),
    as: flags.as ?? variable('KUBEASUSER'),
    asGroup: flags.asGroup ?? variable('KUBEASGROUPS')?.split(','),
    certificateAuthority: flags.certificateAuthority ?? variable('KUBECAFILE'),
    tlsServerName: flags.tlsServerName ?? variable('KUBETLS_SERVER_NAME'),
    insecureSkipTlsVerify:
      flags.insecureSkipTlsVerify ??
      (/^(?:1|t|true)$/i.test(variable('KUBEINSECURE_SKIP_TLS_VERIFY') ?? '') || undefined),
  };
}

/** How to read release records, according to HELM_DRIVER. */
export function recordAccess({ kubeconfig, context }: ClusterFlags): RecordAccess {
  const driver = variable('DRIVER');
  const storage = DRIVERS.get(driver ?? '');
  if (!driver || storage) return { unpack: unpackRecord, storage, access: { kubeconfig, context } };
  throw new FieldwiseError('NOT_SUPPORTED', `HELM_DRIVER is ${driver}, but only secret and configmap can be read`, {
    hint: 'Unset it, to read the releases that are in Secrets or ConfigMaps.',
  });
}

/** Has the user's helm render a chart. */
export function chartRenderer(
  chart: string,
  flags: ChartFlags & HelmClusterFlags & Pick<ChartRequest, 'showSecrets'>,
): ChartRenderer {
  return ({ clusterState, connection }) => {
    const cluster = connection && { flags: clusterArguments(flags), apiVersions: () => apiVersionsOf(connection) };
    return async (operation) => {
      const request: ChartRequest = {
        program: flags.helm ?? variable('BIN') ?? 'helm',
        chart,
        values: flags.values ?? [],
        settings: setArguments(flags),
        reuse: reuseArgument(flags),
        chartFlags: chartArguments(flags),
        namespace: clusterState.namespace,
        kubeVersion: connection
          ? await connection.gitVersion()
          : `${(await clusterState.schemasFor([])).catalog.kubeVersion}.0`,
        cluster,
        showSecrets: flags.showSecrets,
      };
      return renderChart(request, operation);
    };
  };
}

/** The name of a flag that was given and that means nothing without a chart. */
export function chartOnlyFlag(flags: ChartFlags): string | undefined {
  const [first] = [...asArguments({ values: flags.values }), ...setArguments(flags), ...chartArguments(flags)];
  // --reuse-values needs no chart: it gives the stored manifest.
  return first?.split('=')[0] ?? reuseArgument({ ...flags, reuseValues: false });
}

function setArguments({ set, setString, setFile, setJson, setLiteral }: ChartFlags): string[] {
  return asArguments({
    set,
    'set-string': setString,
    'set-file': setFile,
    'set-json': setJson,
    'set-literal': setLiteral,
  });
}

function chartArguments({ version, repo, postRenderer, postRendererArgs, passedOn = [] }: ChartFlags): string[] {
  return [
    ...asArguments({ version, repo, 'post-renderer': postRenderer, 'post-renderer-args': postRendererArgs }),
    ...passedOn,
  ];
}

/** In Helm's own order of precedence. */
function reuseArgument({ resetValues, reuseValues, resetThenReuseValues }: ChartFlags): ChartRequest['reuse'] {
  if (resetValues) return '--reset-values';
  return reuseValues ? '--reuse-values' : resetThenReuseValues ? '--reset-then-reuse-values' : undefined;
}

/** Helm's flags for the cluster and the user that our flags name. Helm reads its environment for itself. */
function clusterArguments(flags: HelmClusterFlags): string[] {
  if (flags.cluster || flags.user || flags.asUid || flags.clientCertificate || flags.clientKey) {
    const message = 'Helm has nothing like --cluster, --user, --as-uid, --client-certificate or --client-key';
    throw new FieldwiseError('USAGE', message, {
      hint: 'Put them in a kubeconfig context and name it with --context, so that Helm renders for the same cluster.',
    });
  }
  return asArguments({
    kubeconfig: flags.kubeconfig,
    'kube-context': flags.context ?? flags.kubeContext,
    'kube-apiserver': flags.server,
    'kube-token': flags.token,
    'kube-as-user': flags.as,
    'kube-as-group': flags.asGroup,
    'kube-ca-file': flags.certificateAuthority,
    'kube-tls-server-name': flags.tlsServerName,
    'kube-insecure-skip-tls-verify': flags.insecureSkipTlsVerify ? 'true' : undefined,
  });
}

/** `--name=value` for each value. As part of one word, a value cannot be read as a flag. */
function asArguments(flags: Readonly<Record<string, string | readonly string[] | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, values]) => [values ?? []].flat().map((value) => `--${name}=${value}`));
}

async function apiVersionsOf(connection: Connection): Promise<string[]> {
  return capabilitiesOf((await connection.discovery()).resources);
}
