// What the programs of one run share: a private folder, the cores, and the signal that stops them.
import { setMaxListeners } from 'node:events';
import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Environment } from '../cluster/options.ts';
import { cannotStore, withPrivateFolder } from './private-folder.ts';
import { receiveSignals } from './signals.ts';
import { type ProcessResult, runProcess } from './child-process.ts';

const INSTALL = {
  git: 'Install git: https://git-scm.com/downloads',
  kustomize:
    'Install kustomize 5 (https://kubectl.docs.kubernetes.io/installation/kustomize/), or kubectl, which includes it.',
  kubectl: 'Install kubectl: https://kubernetes.io/docs/tasks/tools/',
  helm: 'Install Helm (https://helm.sh/docs/intro/install/), or give its path as HELM_BIN.',
  jsonnet: 'Install Jsonnet: https://github.com/google/go-jsonnet',
  flux: 'Install the Flux CLI (https://fluxcd.io/flux/installation/), or give the files with --source URL=DIR.',
};
export type Program = keyof typeof INSTALL;

const TIMEOUT_SECONDS = 300;
const PULLS_AT_ONCE = 8;

type Limited = <T>(task: () => Promise<T>) => Promise<T>;

export interface Workspace {
  readonly env: Environment;
  /** A new, empty folder. It is gone when the run ends. */
  readonly newFolder: () => Promise<string>;
  readonly run: (program: Program, args: readonly string[], env?: Environment) => Promise<ProcessResult>;
  /** Runs a task when a core is free. */
  readonly computing: Limited;
  /** The same for a task that mostly waits for a server. */
  readonly pulling: Limited;
  /** Throws if the run was told to stop. Work that waits for nothing must call it, or no signal would arrive. */
  readonly checkStop: () => Promise<void>;
  readonly onClose: (cleanUp: () => void) => void;
}

export function withWorkspace<T>(env: Environment, task: (workspace: Workspace) => Promise<T>): Promise<T> {
  return withPrivateFolder(async (folder, stopped) => {
    const ended = new AbortController();
    const signal = ended.signal;
    const end = (): void => ended.abort();
    stopped.addEventListener('abort', end);
    setMaxListeners(0, signal);
    const running = new Set<Promise<unknown>>();
    const checkOpen = (): void => {
      if (signal.aborted) throw new FieldwiseError('INTERRUPTED', 'the run was interrupted');
    };
    const limit = (size: number): Limited => {
      const waiting: (() => void)[] = [];
      let free = size;
      return async (work) => {
        if (free) free--;
        else await new Promise<void>((resolve) => waiting.push(resolve));
        let result;
        try {
          checkOpen();
          running.add((result = work()));
          return await result;
        } finally {
          if (result) running.delete(result);
          const next = waiting.shift();
          if (next) next();
          else free++;
        }
      };
    };
    let folders = 0;
    try {
      return await task({
        env,
        async newFolder() {
          checkOpen();
          try {
            const path = join(await folder(), String(++folders));
            mkdirSync(path);
            return path;
          } catch (cause) {
            return cannotStore(cause);
          }
        },
        run: (program, args, own = env) =>
          runProcess(program === 'helm' ? env['HELM_BIN'] || program : program, args, {
            timeoutSeconds: TIMEOUT_SECONDS,
            signal,
            notFoundHint: INSTALL[program],
            env: own,
          }).finally(checkOpen),
        computing: limit(availableParallelism()),
        pulling: limit(PULLS_AT_ONCE),
        checkStop: () => receiveSignals().then(checkOpen),
        onClose: (cleanUp) => signal.addEventListener('abort', cleanUp),
      });
    } finally {
      // After an error other renders are still under way, and must not write to the folder while it is removed.
      end();
      await Promise.allSettled(running);
    }
  });
}

export function missingProgram(program: Program): FieldwiseError {
  return new FieldwiseError('PROGRAM_NOT_FOUND', `cannot find the program ${program}`, { hint: INSTALL[program] });
}

export function isMissingProgram(error: unknown): error is FieldwiseError {
  return error instanceof FieldwiseError && error.code === 'PROGRAM_NOT_FOUND';
}

/** The result that a map has for a key, which the first call computes. */
export function once<K, V>(known: Map<K, V>, key: K, compute: () => V): V {
  if (!known.has(key)) known.set(key, compute());
  return known.get(key) as V;
}
