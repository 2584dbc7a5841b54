// The host that jobs get in Node. Whatever a job may not need is imported when it is first used.
import type { ClusterState } from '../cluster/state.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import type { ClusterAccess, FullHost } from '../workflows/host.ts';
import type { ClusterFlags } from './cluster/options.ts';
import { FILES } from './files/read.ts';

/** Where a run's messages go. */
export interface Messages extends Pick<ClusterState, 'onProgress'> {
  readonly warn: (message: string) => void;
  readonly inform?: (message: string) => void;
}

/** A token is left out: it is a secret. */
const REPEATED_FLAGS = [
  'kubeconfig',
  'context',
  'cluster',
  'user',
  'server',
  'certificateAuthority',
  'clientCertificate',
  'clientKey',
  'tlsServerName',
  'as',
  'asGroup',
  'asUid',
] as const;

export function nodeHost(flags: ClusterFlags & { readonly namespace?: string }, messages: Messages): FullHost {
  const { warn } = messages;
  return {
    warn,
    files: {
      ...FILES,
      openFolder: async (dir, options) => (await import('./files/output-folder.ts')).openFolder(dir, options, warn),
    },
    cluster: clusterAccess(flags, messages),
    helmRecords: async () => ({ unpack: (await import('./cluster/helm-records.ts')).unpackRecord }),
    renderSources: async (paths, options) =>
      (await import('./programs/render-source.ts')).renderSources(paths, options),
    async withRepository(paths, options, task) {
      const { withRepository } = await import('./programs/repository.ts');
      const onProgress = (done: number, started: number, task = 'rendering apps'): void =>
        messages.onProgress?.(task, done, started);
      return withRepository(paths, options, (opened) => task({ ...opened, onProgress }));
    },
    async runner(program) {
      const { containerRunner, localRunner } = await import('./programs/runners.ts');
      return program ? localRunner(program) : containerRunner();
    },
  };
}

function clusterAccess(flags: ClusterFlags, { warn, inform, onProgress }: Messages): ClusterAccess {
  return {
    async connect({ ignoreWarnings }) {
      const [{ connect }, { connectionOf }] = [await import('./cluster/client.ts'), await import('./cluster/state.ts')];
      const client = await connect({ ...flags, onStall: inform, onWarning: ignoreWarnings ? undefined : warn });
      return connectionOf(client, onProgress);
    },
    isConfigured: async () => !!(await (await import('./cluster/target.ts')).findTarget(flags, process.env)),
    async defaultNamespace() {
      try {
        return await (await import('./cluster/selection.ts')).contextNamespace(flags, process.env);
      } catch (error) {
        // A job that needs no cluster goes on without a broken kubeconfig, unless the user named it.
        if (!(error instanceof FieldwiseError) || flags.kubeconfig || flags.context) throw error;
        warn(`${error.message}; objects without a namespace are taken to be in "default"`);
        return 'default';
      }
    },
    flags: asWords(flags),
  };
}

function asWords(flags: ClusterFlags): string[] {
  const spell = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const valued = REPEATED_FLAGS.flatMap((name) =>
    [flags[name] ?? []]
      .flat()
      .flatMap((value) => [spell(name), name === 'server' ? value.replace(/\/\/[^/]*@/, '//') : value]),
  );
  return [...valued, ...(flags.insecureSkipTlsVerify ? ['--insecure-skip-tls-verify'] : [])];
}
