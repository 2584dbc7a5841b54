import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, omit, stringAt, withAt } from '../../model/object/value.ts';
import { closest } from '../../model/text/suggest.ts';
import { errorCode } from '../files/errors.ts';
import { readText } from '../files/read.ts';
import { homeOf } from '../files/user-folders.ts';
import { type Kubeconfig, type Section, parseKubeconfig } from './kubeconfig-file.ts';
import type { ConnectOptions, Environment } from './options.ts';

/** The entries in force, in a kubeconfig's own spelling, with the flags applied and every path absolute. */
export interface Selection {
  /** Empty when no context names a cluster or a user. */
  readonly context: string;
  /** Empty when neither a flag nor the context names one. */
  readonly namespace: string;
  readonly cluster: JsonMap;
  readonly user: JsonMap;
}

const FILE_KEYS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Merges the kubeconfig files and the flags as kubectl does. With neither, the cluster is an empty map. */
export async function selectContext(options: ConnectOptions, env: Environment): Promise<Selection> {
  const files = await readFiles(options.kubeconfig, env);
  const name = options.context || files.find(({ config }) => config.currentContext)?.config.currentContext || '';
  const context = name ? required(files, 'contexts', name) : {};
  const cluster = options.cluster || stringAt(context, 'cluster');
  const user = options.user ? required(files, 'users', options.user) : find(files, 'users', stringAt(context, 'user'));
  // `kubectl config set-context NAME --namespace=…` is how a pod chooses a namespace, and keeps its own cluster.
  const inUse = cluster || stringAt(context, 'user') ? name : '';
  const needsCluster = options.cluster || (inUse && !options.server);
  return {
    context: inUse,
    namespace: options.namespace || stringAt(context, 'namespace'),
    cluster: withClusterFlags(
      needsCluster ? required(files, 'clusters', cluster) : (find(files, 'clusters', cluster) ?? {}),
      options,
    ),
    user: withUserFlags(user ?? {}, options),
  };
}

interface File {
  readonly path: string;
  readonly config: Kubeconfig;
}

async function readFiles(explicit: string | undefined, env: Environment): Promise<File[]> {
  const given = explicit || env['KUBECONFIG'] || join(homeOf(env), '.kube', 'config');
  // CI systems often put a kubeconfig's content where its path belongs, and that must not be printed.
  if (/\n|^\s*\{|^[\w+/]{400,}=*$/.test(given)) {
    throw new FieldwiseError('KUBECONFIG_UNREADABLE', `${explicit ? '--kubeconfig' : 'KUBECONFIG'} is not a path`, {
      hint: 'Write the kubeconfig to a file, and give the name of that file.',
    });
  }
  const files: File[] = [];
  for (const path of new Set(explicit ? [explicit] : given.split(delimiter).filter(Boolean))) {
    const content = await readText(path).catch(({ message, cause }: Error) => {
      if (!explicit && errorCode(cause) === 'ENOENT') return undefined;
      const hint = 'Check --kubeconfig and KUBECONFIG: they name the kubeconfig files to use.';
      throw new FieldwiseError('KUBECONFIG_UNREADABLE', message, { hint });
    });
    if (content !== undefined) files.push({ path, config: parseKubeconfig(content, path) });
  }
  return files;
}

/** The first file that has a name gives the whole entry, and the entry's paths are relative to that file. */
function find(files: readonly File[], section: Section, name: string): JsonMap | undefined {
  const file = files.find(({ config }) => config[section].has(name));
  const entry = file?.config[section].get(name);
  if (!file || !entry) return undefined;
  const command = stringAt(entry, 'exec', 'command');
  const isPath = command.includes('/') || command.includes(sep);
  return [...FILE_KEYS.map((key) => [key]), ...(isPath ? [['exec', 'command']] : [])].reduce((result, keys) => {
    const path = stringAt(entry, ...keys);
    return path ? withAt(result, keys, resolve(dirname(file.path), path)) : result;
  }, entry);
}

function required(files: readonly File[], section: Section, name: string): JsonMap {
  const entry = find(files, section, name);
  if (entry) return entry;
  const guess = closest(
    name,
    files.flatMap(({ config }) => [...config[section].keys()]),
  );
  const where = files.length ? files.map(({ path }) => path).join(', ') : 'any kubeconfig, since none was found';
  throw new FieldwiseError('KUBECONFIG_INVALID', `there is no ${section.slice(0, -1)} "${name}" in ${where}`, {
    hint: guess ? `Did you mean "${guess}"?` : `List them with: kubectl config get-${section}`,
  });
}

/** When any replacement is given, `keys` are dropped first, so that what the file says cannot outweigh a flag. */
function override(entry: JsonMap, flags: Readonly<Record<string, unknown>>, ...keys: readonly string[]): JsonMap {
  const given = Object.entries(flags).filter(([, value]) => value);
  return given.length ? { ...omit(entry, ...keys), ...(Object.fromEntries(given) as JsonMap) } : entry;
}

const absolute = (path: string | undefined): string | undefined => path && resolve(path);

function withClusterFlags(cluster: JsonMap, flags: ConnectOptions): JsonMap {
  const trust = {
    'certificate-authority': absolute(flags.certificateAuthority),
    'insecure-skip-tls-verify': flags.insecureSkipTlsVerify,
  };
  const trusting = override(cluster, trust, ...Object.keys(trust), 'certificate-authority-data');
  return override(trusting, { server: flags.server, 'tls-server-name': flags.tlsServerName }, 'tls-server-name');
}

function withUserFlags(user: JsonMap, flags: ConnectOptions): JsonMap {
  let result = override(user, { token: flags.token }, 'tokenFile', 'username', 'password');
  result = override(result, { 'client-certificate': absolute(flags.clientCertificate) }, 'client-certificate-data');
  result = override(result, { 'client-key': absolute(flags.clientKey) }, 'client-key-data');
  return override(result, { as: flags.as, 'as-uid': flags.asUid, 'as-groups': flags.asGroup?.length && flags.asGroup });
}
