// The cluster, user and namespace in force: the kubeconfig's, or else those of the surrounding pod.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { stringAt } from '../../model/object/value.ts';
import { decode } from '../files/encoding.ts';
import { errorCode } from '../files/errors.ts';
import { type Selection, selectContext } from './kubeconfig.ts';
import type { ConnectOptions, Environment } from './options.ts';

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

export async function selectionOf(options: ConnectOptions, env: Environment): Promise<Selection> {
  return withPodDefaults(await selectContext(options, env), options, env);
}

/** The namespace that kubectl would use. It needs no more of the kubeconfig than the context. */
export async function contextNamespace(options: ConnectOptions, env: Environment): Promise<string> {
  return (await selectionOf(options, env)).namespace || 'default';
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
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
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
