// A real, throw-away control plane on loopback: etcd and kube-apiserver, with no nodes. Scripts use it too, so it
// imports nothing from vitest.
import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseResponse, requestJson } from '../../src/io/cluster/transport.ts';
import { findEtcd, findKubernetes } from './binaries.ts';

export { condaBin } from './binaries.ts';

export interface ControlPlaneOptions {
  readonly version?: string;
  /** Turns off the admission plugins whose result depends on what else is in the cluster. On by default. */
  readonly bare?: boolean;
  /** Also runs kube-controller-manager. */
  readonly controllers?: boolean;
  /** Lets the server call admission webhooks. Only for a webhook that the test serves on 127.0.0.1. */
  readonly webhooks?: boolean;
  /** Records each request's metadata in the file `auditLog`, one JSON event a line. */
  readonly auditLog?: boolean;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
}

/** Where a running control plane is. Plain data, so that it can be handed to another process. */
export interface Address {
  readonly url: string;
  /** Its current context is the admin's. The context `viewer` has no rights until a test binds a role to that user. */
  readonly kubeconfig: string;
  /** The file with the server's certificate and its authority. The bearer tokens are `admin` and `viewer`. */
  readonly caFile: string;
  readonly auditLog: string | undefined;
  /** What to add to a child's environment so that it finds this cluster and its kubectl, and no other. */
  readonly env: Readonly<Record<string, string>>;
  readonly binaries: { readonly etcd: string; readonly 'kube-apiserver': string; readonly kubectl: string };
}

export interface Cluster extends Address {
  /** One request as the admin. A string body is sent as it is. A PATCH is an apply unless `contentType` says otherwise. */
  request(this: void, method: string, path: string, body?: unknown, contentType?: string): Promise<Reply>;
  kubectl(this: void, args: readonly string[], input?: string): Promise<Output>;
}

export interface ControlPlane extends Cluster {
  stop(this: void): Promise<void>;
}

export interface Reply {
  readonly code: number;
  readonly ok: boolean;
  /** Parsed when it is JSON, and otherwise text. */
  readonly body: any;
  /** The Warning headers, joined by commas. */
  readonly warning: string | undefined;
}

export interface Output {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

const WEBHOOK_PLUGINS = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'];
/** What a bare control plane runs without. */
export const CONTEXT_PLUGINS = [
  'ServiceAccount',
  'DefaultTolerationSeconds',
  'Priority',
  'StorageObjectInUseProtection',
  'DefaultStorageClass',
  'DefaultIngressClass',
  'LimitRanger',
  'RuntimeClass',
  'ResourceQuota',
  'PodSecurity',
  'PersistentVolumeClaimResize',
  'TaintNodesByCondition',
  'ValidatingAdmissionPolicy',
];
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { version = '1.34.3' } = options;
  const binaries = {
    etcd: await findEtcd(),
    'kube-apiserver': await findKubernetes('kube-apiserver', version),
    kubectl: await findKubernetes('kubectl', version),
  };
  const controllers = options.controllers && (await findKubernetes('kube-controller-manager', version));
  const [api, store, peer] = await freePorts(3);
  const { dir, start, failure, stop } = processGroup();
  const kubeconfig = join(dir, 'kubeconfig');
  const cluster = attach({
    url: `https://127.0.0.1:${api}`,
    kubeconfig,
    caFile: join(dir, 'certs/apiserver.crt'),
    auditLog: options.auditLog ? join(dir, 'audit.log') : undefined,
    env: {
      KUBECONFIG: kubeconfig,
      KUBERNETES_SERVICE_HOST: '',
      KUBECACHEDIR: join(dir, 'kubectl-cache'),
      PATH: dirname(binaries.kubectl) + delimiter + process.env['PATH'],
    },
    binaries,
  });
  writeFiles(dir, cluster);

  const etcdUrl = `http://127.0.0.1:${store}`;
  start('etcd', binaries.etcd, [
    '--data-dir=etcd',
    '--unsafe-no-fsync',
    `--listen-peer-urls=http://127.0.0.1:${peer}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
  ]);
  start('kube-apiserver', binaries['kube-apiserver'], [
    `--etcd-servers=${etcdUrl}`,
    `--secure-port=${api}`,
    ...serverFlags(options),
  ]);

  const answers = async (path: string): Promise<boolean> =>
    (await cluster.request('GET', path).catch(() => undefined))?.ok === true;
  const deadline = Date.now() + 180_000;
  while (!(await answers('/readyz')) || !(await answers('/api/v1/namespaces/default'))) {
    const reason = failure() ?? (Date.now() > deadline ? 'the API server was not ready after 180 s' : undefined);
    if (reason) {
      await stop();
      throw new Error(reason);
    }
    await sleep(250);
  }
  if (controllers) {
    start('kube-controller-manager', controllers, [
      '--kubeconfig=kubeconfig',
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=200',
      '--kube-api-burst=400',
      '--horizontal-pod-autoscaler-sync-period=2s',
      '--service-account-private-key-file=sa.key',
    ]);
  }
  return { ...cluster, stop };
}

/** The means to talk to a control plane that is running. */
export function attach(address: Address): Cluster {
  return {
    ...address,
    async request(method, path, body, contentType) {
      const type = contentType ?? (method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json');
      const payload = body === undefined ? '' : typeof body === 'string' ? body : requestJson(body);
      const headers = {
        authorization: 'Bearer admin',
        'content-type': type,
        'content-length': Buffer.byteLength(payload),
      };
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        httpsRequest(address.url + path, { method, headers, ca: readFileSync(address.caFile) }, resolve)
          .on('error', reject)
          .end(payload);
      });
      const [code, content] = [response.statusCode ?? 0, await text(response)];
      const isJson = content !== '' && response.headers['content-type']?.includes('json');
      return {
        code,
        ok: code < 300,
        body: isJson ? parseResponse(content) : content,
        warning: response.headers.warning,
      };
    },
    async kubectl(args, input = '') {
      const child = spawn(address.binaries.kubectl, args, { env: { ...process.env, ...address.env } });
      child.stdin.on('error', () => {}).end(input);
      const [[code], stdout, stderr] = await Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]);
      return { code, stdout, stderr };
    },
  };
}

function serverFlags({ bare = true, webhooks, auditLog, flags = [] }: ControlPlaneOptions): string[] {
  const off = [...(webhooks ? [] : WEBHOOK_PLUGINS), ...(bare ? CONTEXT_PLUGINS : [])];
  return [
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    // With webhooks off and services resolved through endpoints, a manifest cannot make the server dial out.
    '--endpoint-reconciler-type=none',
    '--enable-aggregator-routing',
    `--disable-admission-plugins=${off.join(',')}`,
    '--cert-dir=certs',
    '--service-account-key-file=sa.key',
    '--service-account-signing-key-file=sa.key',
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-cluster-ip-range=10.96.0.0/16',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--allow-privileged',
    ...(auditLog ? ['--audit-policy-file=audit-policy.json', '--audit-log-path=audit.log'] : []),
    ...flags,
  ];
}

function writeFiles(dir: string, { url, caFile }: Address): void {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const files = {
    'sa.key': privateKey.export({ type: 'sec1', format: 'pem' }),
    'tokens.csv': 'admin,admin,1,system:masters\nviewer,viewer,2\n',
    'audit-policy.json': JSON.stringify({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules: [{ level: 'Metadata' }],
    }),
    kubeconfig: JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'local', cluster: { server: url, 'certificate-authority': caFile } }],
      users: ['admin', 'viewer'].map((name) => ({ name, user: { token: name } })),
      contexts: [
        { name: 'local', context: { cluster: 'local', user: 'admin' } },
        { name: 'viewer', context: { cluster: 'local', user: 'viewer' } },
      ],
      'current-context': 'local',
    }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content, { mode: 0o600 });
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A folder, and processes that run in it. Both go on `stop`, and when this process exits or is signalled. */
function processGroup() {
  const dir = mkdtempSync(join(tmpdir(), 'fieldwise-plane-'));
  const children: ChildProcess[] = [];
  const exits: Promise<unknown>[] = [];
  let failure: string | undefined;

  const kill = (): void => {
    process.off('exit', kill);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    for (const child of children) child.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    kill();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  process.on('exit', kill);
  for (const signal of SIGNALS) process.on(signal, onSignal);

  return {
    dir,
    failure: () => failure,
    start: (name: string, program: string, args: readonly string[]): void => {
      const logFile = join(dir, `${name}.log`);
      const log = openSync(logFile, 'w');
      // Collecting garbage less often trades memory for CPU.
      const child = spawn(program, args, {
        cwd: dir,
        env: { ...process.env, GOGC: '300' },
        stdio: ['ignore', log, log],
      });
      closeSync(log);
      children.push(child);
      exits.push(new Promise((resolve) => child.on('close', resolve)));
      child.on('error', (error) => (failure ??= `${name} did not start: ${error.message}`));
      child.on('exit', () => {
        if (!child.killed) failure ??= `${name} stopped:\n${readFileSync(logFile, 'utf8').slice(-2000)}`;
      });
    },
    stop: async (): Promise<void> => {
      kill();
      await Promise.all(exits);
    },
  };
}
