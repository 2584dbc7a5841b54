import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const execute = promisify(execFile);
const ETCD = 'etcd=3.4.16';

const onPath = (name: string): string[] =>
  (process.env['PATH'] ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((dir) => join(dir, name))
    .filter((file) => existsSync(file));

/** The bin folder of a conda-forge package, given as `name=version`. It is installed into a cache on first use. */
export async function condaBin(spec: string): Promise<string> {
  const cache = join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'fieldwise-tools');
  const prefix = join(cache, spec.replace('=', '-'));
  const ready = (): boolean => existsSync(join(prefix, '.ready'));
  if (ready()) return join(prefix, 'bin');

  const [installer] = ['micromamba', 'mamba', 'conda'].flatMap(onPath);
  if (!installer) {
    throw new Error(
      `${spec} is needed and was not found. Install micromamba (or mamba, or conda) so that it can be taken from ` +
        'conda-forge, or set KUBEBUILDER_ASSETS to a folder that holds etcd, kube-apiserver and kubectl.',
    );
  }
  // Installing aside and renaming lets several runs share the cache without a lock. Go programs survive the move.
  const staging = `${prefix}.${process.pid}.${Math.random().toString(36).slice(2)}`;
  mkdirSync(cache, { recursive: true });
  process.stderr.write(`Installing ${spec} into ${prefix}\n`);
  try {
    await execute(installer, ['create', '-y', '-q', '-p', staging, '--override-channels', '-c', 'conda-forge', spec]);
    writeFileSync(join(staging, '.ready'), '');
    if (!ready()) {
      rmSync(prefix, { recursive: true, force: true });
      renameSync(staging, prefix);
    }
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return join(prefix, 'bin');
}

/** A program from KUBEBUILDER_ASSETS or the PATH if its version is right, and otherwise from conda-forge. */
async function find(name: string, spec: string, versionArgs: string[], wanted: RegExp): Promise<string> {
  const assets = process.env['KUBEBUILDER_ASSETS'];
  for (const file of [...(assets ? [join(assets, name)] : []), ...onPath(name)]) {
    const { stdout } = await execute(file, versionArgs).catch(() => ({ stdout: '' }));
    if (wanted.test(stdout)) return file;
  }
  return join(await condaBin(spec), name);
}

export const findEtcd = (): Promise<string> => find('etcd', ETCD, ['--version'], /Version: 3\.([4-9]|\d\d)/);

/** `kubectl`, `kube-apiserver` or `kube-controller-manager`, of a version such as `1.34.3`. */
export function findKubernetes(name: string, version: string): Promise<string> {
  const wanted = new RegExp(`v${version.replaceAll('.', '\\.')}\\b`);
  return name === 'kubectl'
    ? find(name, `kubernetes-client=${version}`, ['version', '--client'], wanted)
    : find(name, `kubernetes-server=${version}`, ['--version'], wanted);
}
