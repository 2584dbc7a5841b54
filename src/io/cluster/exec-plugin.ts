import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { FieldwiseError } from '../../manifest/errors.ts';
import { formatJson } from '../../manifest/json-text.ts';
import { type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../manifest/value.ts';
import type { Environment } from './options.ts';
import { parseResponse } from './response-json.ts';
import { type Target, invalidConfig } from './target.ts';

/** What a plugin issued. A part that it left out is an empty string. */
export interface Issued {
  readonly token: string;
  readonly cert: string;
  readonly key: string;
  /** In milliseconds since 1970. */
  readonly expires: number;
}

const V1 = 'client.authentication.k8s.io/v1';
const V1BETA1 = 'client.authentication.k8s.io/v1beta1';

/** Runs the user's credential plugin. Its stderr is the user's, since plugins prompt there; its stdout is never shown. */
export async function runPlugin(target: Target, env: Environment): Promise<Issued> {
  const exec = mapAt(target.user, 'exec');
  const [command, apiVersion] = [stringAt(exec, 'command'), stringAt(exec, 'apiVersion')];
  if (!command) throw invalidConfig("the user's exec has no command");
  if (apiVersion !== V1 && apiVersion !== V1BETA1) throw invalidConfig(`exec.apiVersion must be ${V1} or v1beta1`);
  const failure = (problem: string, hint = 'Log in again, and check that kubectl works with this context.'): Error =>
    new FieldwiseError('CREDENTIAL_PLUGIN_FAILED', `the credential plugin ${command} ${problem}`, { hint });

  const mode = stringAt(exec, 'interactiveMode') || (apiVersion === V1BETA1 ? 'IfAvailable' : '');
  if (!['Never', 'IfAvailable', 'Always'].includes(mode)) {
    throw invalidConfig('exec.interactiveMode must be Never, IfAvailable or Always');
  }
  const interactive = mode !== 'Never' && isatty(0);
  if (mode === 'Always' && !interactive) {
    throw failure('needs a terminal, and standard input is not one', 'Run this in a terminal, with nothing piped in.');
  }

  const spec = { ...(at(exec, 'provideClusterInfo') === true && { cluster: clusterInfo(target) }), interactive };
  const variables = listAt(exec, 'env').map((entry) => [stringAt(entry, 'name'), stringAt(entry, 'value')] as const);
  // Some failures to start are thrown at once, in words that quote the arguments.
  const run = async (): Promise<[(number | string | null)[], string]> => {
    const child = spawn(command, listAt(exec, 'args') as readonly string[], {
      env: {
        ...env,
        ...Object.fromEntries(variables),
        KUBERNETES_EXEC_INFO: formatJson({ kind: 'ExecCredential', apiVersion, spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    return Promise.all([once(child, 'close'), text(child.stdout)]);
  };
  const [[exitCode, signal], output] = await run().catch(({ code }: NodeJS.ErrnoException) => {
    if (code !== 'ENOENT') throw failure(`could not be started (${code})`, 'Check that it is a program you may run.');
    throw failure('was not found', stringAt(exec, 'installHint').trim() || 'Install it, or put it on the PATH.');
  });
  if (exitCode !== 0) throw failure(signal ? `was stopped by ${signal}` : `failed with exit code ${exitCode}`);

  const credential = parseResponse(output);
  if (stringAt(credential, 'apiVersion') !== apiVersion) throw failure(`printed no ExecCredential of ${apiVersion}`);
  const field = (name: string): string => stringAt(credential, 'status', name);
  const [token, cert, key] = [field('token'), field('clientCertificateData'), field('clientKeyData')];
  if (!cert !== !key) throw failure('gave only one of a certificate and its key');
  if (!token && !cert) throw failure('gave neither a token nor a certificate');
  return { token, cert, key, expires: Date.parse(field('expirationTimestamp')) || Infinity };
}

function clusterInfo({ cluster, ca }: Target): JsonMap {
  const shared = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
  const extension = listAt(cluster, 'extensions').find(
    (entry) => isMap(entry) && entry['name'] === 'client.authentication.k8s.io/exec',
  );
  return {
    ...Object.fromEntries(Object.entries(cluster).filter(([key, value]) => value && shared.includes(key))),
    ...(ca && { 'certificate-authority-data': ca.toString('base64') }),
    config: at(extension, 'extension') ?? null,
  };
}
