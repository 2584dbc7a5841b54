import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { decode } from '../files/encoding.ts';
import type { Selection } from './kubeconfig.ts';
import type { ConnectOptions, Environment } from './options.ts';
import { chooseProxy } from './proxy-choice.ts';
import { invalidConfig, readNamedFile, selectionOf } from './selection.ts';

/** Which server to reach, how, and as whom. */
export interface Target extends Selection {
  readonly url: URL;
  /** The URL with its path prefix and nothing that could be secret, for messages. */
  readonly server: string;
  readonly ca: Buffer | undefined;
  readonly insecure: boolean;
  readonly proxy: URL | undefined;
}

/** The cluster that the flags, the kubeconfig or the surrounding pod name, if any does. It only reads files. */
export async function findTarget(options: ConnectOptions, env: Environment): Promise<Target | undefined> {
  const selection = await selectionOf(options, env);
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

/** A certificate or key that an entry gives either as a file under `key`, or inline under `key-data`. */
export function readPem(entry: JsonMap, key: string): Buffer | undefined {
  const [path, data] = [stringAt(entry, key), stringAt(entry, `${key}-data`)];
  if (path && data) throw invalidConfig(`it has both ${key} and ${key}-data`);
  if (!path && !data) return undefined;
  const pem = Buffer.from(path ? readNamedFile(path, key) : decode(Buffer.from(data, 'base64')));
  if (pem.includes('-----BEGIN ')) return pem;
  throw invalidConfig(path ? `the ${key} ${path} is not in PEM format` : `${key}-data is not PEM in base64`);
}

/** What it takes to connect to a server, which need not be a cluster. */
export type Route = Pick<Target, 'server' | 'url' | 'proxy'> & Partial<Pick<Target, 'ca' | 'insecure' | 'cluster'>>;
