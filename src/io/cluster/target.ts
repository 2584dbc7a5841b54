import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { decode } from '../files/encoding.ts';
import { errorCode } from '../files/errors.ts';
import { type Selection, selectContext } from './kubeconfig.ts';
import type { ConnectOptions, Environment } from './options.ts';
import { chooseProxy } from './proxy-choice.ts';

/** Which server to reach, how, and as whom. */
export interface Target extends Selection {
  readonly url: URL;
  /** The URL with its path prefix and nothing that could be secret, for messages. */
  readonly server: string;
  readonly ca: Buffer | undefined;
  readonly insecure: boolean;
  readonly proxy: URL | undefined;
}

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The cluster that the flags, the kubeconfig or the surrounding pod name, if any does. It only reads files. */
export async function findTarget(options: ConnectOptions, env: Environment): Promise<Target | undefined> {
  const selection = withPodDefaults(await selectContext(options, env), options, env);
  const { cluster, context, user } = selection;
  const address = stringAt(cluster, 'server');
  if (!address && !context && !options.cluster) return undefined;
  if (!address) throw invalidConfig('the cluster has no server');

  const ca = readPem(cluster, 'certificate-authority');
  const insecure = at(cluster, 'insecure-skip-tls-verify') === true;
  if (ca && insecure) throw invalidConfig('the cluster has both a certificate-authority and insecure-skip-tls-verify');
  const hasCertificate = stringAt(user, 'client-certificate') || stringAt(user, 'client-certificate-data');
  const scheme = address.includes('://') ? '' : ca || insecure || hasCertificate ? 'https://' : 'http://';
  const url = URL.canParse(scheme + address) ? new URL(scheme + address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw invalidConfig("the cluster's server is not an http or https URL");
  return {
    ...selection,
    namespace: selection.namespace || 'default',
    url,
    server: url.origin + url.pathname.replace(/\/+$/, ''),
    ca,
    insecure,
    proxy: chooseProxy(url, stringAt(cluster, 'proxy-url'), env),
  };
}

/** The namespace that kubectl would use. It needs no more of the kubeconfig than the context. */
export async function contextNamespace(options: ConnectOptions, env: Environment): Promise<string> {
  return withPodDefaults(await selectContext(options, env), options, env).namespace || 'default';
}

/** In a pod, its service account gives the namespace when nothing else does, and the cluster likewise. */
function withPodDefaults(selection: Selection, options: ConnectOptions, env: Environment): Selection {
  const [host, port] = [env['KUBERNETES_SERVICE_HOST'], env['KUBERNETES_SERVICE_PORT']];
  const file = (name: string): string => join(options.serviceAccountDir ?? SERVICE_ACCOUNT_DIR, name);
  if (!host || !port || !existsSync(file('token'))) return selection;

  const mounted = existsSync(file('namespace')) ? readNamedFile(file('namespace'), 'namespace').trim() : '';
  const namespace = selection.namespace || env['POD_NAMESPACE'] || mounted;
  const { cluster, user } = selection;
  if (selection.context || options.cluster || stringAt(cluster, 'server')) return { ...selection, namespace };
  const ownsTrust = !options.insecureSkipTlsVerify && existsSync(file('ca.crt'));
  return {
    context: '',
    namespace,
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      ...(ownsTrust && { 'certificate-authority': file('ca.crt') }),
      ...cluster,
    },
    user: options.token || options.user || options.clientCertificate ? user : { tokenFile: file('token'), ...user },
  };
}

export function invalidConfig(problem: string): FieldwiseError {
  return new FieldwiseError('KUBECONFIG_INVALID', `the kubeconfig cannot be used: ${problem}`, {
    hint: 'Correct it, or choose another context with --context. To see the entries in use: kubectl config view --minify',
  });
}

/** A certificate or key that an entry gives either as a file under `key`, or inline under `key-data`. */
export function readPem(entry: JsonMap, key: string): Buffer | undefined {
  const [path, data] = [stringAt(entry, key), stringAt(entry, `${key}-data`)];
  if (path && data) throw invalidConfig(`it has both ${key} and ${key}-data`);
  if (!path && !data) return undefined;
  const pem = Buffer.from(path ? readNamedFile(path, key) : decode(Buffer.from(data, 'base64')));
  if (pem.includes('-----BEGIN ')) return pem;
  throw invalidConfig(path ? `the ${key} ${path} is not in PEM format` : `${key}-data is not PEM in base64`);
}

/** The text of a file that the setting `key` names. */
export function readNamedFile(path: string, key: string): string {
  try {
    return decode(readFileSync(path));
  } catch (error) {
    const code = errorCode(error);
    // A key that was pasted where its path belongs must not be printed.
    const isContent = code === 'ENAMETOOLONG' || /-----BEGIN|LS0tLS1CRUdJT|eyJ[\w-]+\./.test(path);
    throw invalidConfig(isContent ? `${key} must be the path of a file` : `cannot read the ${key} ${path} (${code})`);
  }
}

/** What it takes to connect to a server, which need not be a cluster. */
export type Route = Pick<Target, 'server' | 'url' | 'proxy'> & Partial<Pick<Target, 'ca' | 'insecure' | 'cluster'>>;
