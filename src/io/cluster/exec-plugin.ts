import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import { parseDocuments } from '../../model/yaml/read.ts';
import { decode } from '../files/encoding.ts';
import type { Environment } from './options.ts';
import { invalidConfig } from './selection.ts';
import type { Target } from './target.ts';

/** What a plugin issued. A part that it left out is an empty string. */
interface Issued {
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
  if (variables.some(([name]) => !name)) throw invalidConfig('a variable in exec.env has no name');
  // Some failures to start are thrown at once, in words that quote the arguments.
  const run = async (): Promise<[(number | string | null)[], Buffer]> => {
    const child = spawn(located(command, env), listAt(exec, 'args') as readonly string[], {
      env: {
        ...env,
        ...Object.fromEntries(variables),
        KUBERNETES_EXEC_INFO: formatJson({ kind: 'ExecCredential', apiVersion, spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    return Promise.all([once(child, 'close'), buffer(child.stdout)]);
  };
  const [[exitCode, signal], output] = await run().catch(({ code }: NodeJS.ErrnoException) => {
    if (code !== 'ENOENT') throw failure(`could not be started (${code})`, 'Check that it is a program you may run.');
    throw failure('was not found', stringAt(exec, 'installHint').trim() || 'Install it, or put it on the PATH.');
  });
  if (exitCode !== 0) throw failure(signal ? `was stopped by ${signal}` : `failed with exit code ${exitCode}`);

  const credential = printedValue(output);
  if (stringAt(credential, 'apiVersion') !== apiVersion || !/^(?:ExecCredential)?$/.test(stringAt(credential, 'kind')))
    throw failure(`printed no ExecCredential of ${apiVersion}`);
  const field = (name: string): string => stringAt(credential, 'status', name);
  const [token, cert, key] = [field('token'), field('clientCertificateData'), field('clientKeyData')];
  if (!cert !== !key) throw failure('gave only one of a certificate and its key');
  if (!token && !cert) throw failure('gave neither a token nor a certificate');
  const hasExpiry = (at(credential, 'status', 'expirationTimestamp') ?? null) !== null;
  // Go's zero time, which a plugin prints when it sets none, means that there is no expiry.
  const stated = hasExpiry ? Date.parse(field('expirationTimestamp')) : Infinity;
  if (Number.isNaN(stated)) throw failure('gave an expirationTimestamp that is not a time');
  return { token, cert, key, expires: stated > 0 ? stated : Infinity };
}

/** As in kubectl, a bare name is looked up on our own PATH. Node would use the one that `exec.env` gives the plugin. */
function located(command: string, env: Environment): string {
  const folders = basename(command) === command ? (env['PATH'] ?? '').split(delimiter).filter(isAbsolute) : [];
  return folders.map((folder) => join(folder, command)).find(isProgram) ?? command;
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** kubectl takes YAML as well as JSON. */
function printedValue(output: Buffer): Json | undefined {
  try {
    return parseDocuments(decode(output), '<plugin>')[0]?.value;
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return undefined;
  }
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
