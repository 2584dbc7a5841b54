import { type BigIntStats, fstatSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { stringAt } from '../../model/object/value.ts';
import { selectContext } from '../cluster/kubeconfig.ts';
import type { ClusterFlags } from '../cluster/options.ts';
import { manifestFiles } from './read.ts';
import { homeOf } from './user-folders.ts';

/** Refuses to save a snapshot over its input, a kubeconfig or a credential, by whatever path or link it is named. */
export async function checkSnapshotTarget(
  path: string,
  sources: readonly string[],
  flags: ClusterFlags,
): Promise<void> {
  const target = statsOf(path);
  if (!target?.isFile()) return;
  const refuseAny = (files: readonly (string | undefined)[], what: string): void => {
    const all = files.map((file) => (file ? statsOf(file) : undefined));
    if (!all.some((stats) => stats?.ino === target.ino && stats.dev === target.dev)) return;
    const hint = 'Nothing was changed. Name another --output-file.';
    throw new FieldwiseError('UNSAFE_OUTPUT', `will not replace ${path}: it is ${what}`, { hint });
  };
  const { env } = process;
  refuseAny(sources.flatMap(manifestFiles), 'an input of this run');
  refuseAny(
    [flags.kubeconfig, ...(env['KUBECONFIG'] ?? '').split(delimiter), join(homeOf(env), '.kube', 'config')],
    'a kubeconfig',
  );
  const { cluster, user } = await selectContext(flags, env);
  const credentials = ['client-certificate', 'client-key', 'tokenFile'].map((key) => stringAt(user, key));
  refuseAny(
    [stringAt(cluster, 'certificate-authority'), ...credentials],
    'a certificate, key or token for the cluster',
  );
}

function statsOf(path: string): BigIntStats | undefined {
  try {
    return path === '-' ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
