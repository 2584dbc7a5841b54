import { randomUUID } from 'node:crypto';
import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { RunRequest, RunResult, Runner } from '../../workflows/config/program.ts';
import { runProcess } from './child-process.ts';
import { cannotStore, withPrivateFolder } from './private-folder.ts';

const ENGINES = ['docker', 'podman'];
const FILE_IN_CONTAINER = '/etc/fieldwise/config.yaml';
/** It cannot start with a dash, nor name one of podman's local transports with an absolute path. */
const IMAGE = /^[a-z\d][\w.-]*(:\d+)?(\/\w[\w.-]*)*(:\w[\w.-]*)?(@[a-z\d]+:[a-f\d]+)?$/i;
const ENGINE_FAILED = 125;
const OTHER_WAYS = 'To do without a container, use --descriptor FILE or --exec PROGRAM.';

/** Runs a program of this machine in place of the image's. */
export function localRunner(program: string, timeoutSeconds = 60): Runner {
  const notFoundHint = 'Give its path, or a name that is on the PATH.';
  return {
    run: (request) =>
      withFile(request, (path, signal) =>
        runProcess(program, argumentsOf(request, path), { timeoutSeconds, signal, notFoundHint }),
      ),
  };
}

/** Runs the image under docker, or else podman, with no network. The time allowed includes the image's download. */
export function containerRunner(timeoutSeconds = 600): Runner {
  return {
    run: async (request) => {
      if (!IMAGE.test(request.image))
        throw new FieldwiseError('INVALID_IMAGE', 'the image is not a valid reference', { hint: OTHER_WAYS });
      return withFile(request, async (path, signal) => {
        for (const engine of ENGINES) {
          const result = await runContainer(engine, request, path, { timeoutSeconds, signal });
          if (result) return result;
        }
        throw new FieldwiseError('PROGRAM_NOT_FOUND', 'neither docker nor podman is installed', { hint: OTHER_WAYS });
      });
    },
  };
}

/** Undefined when the engine is not installed. */
async function runContainer(
  engine: string,
  request: RunRequest,
  path: string | undefined,
  options: { readonly timeoutSeconds: number; readonly signal: AbortSignal },
): Promise<RunResult | undefined> {
  const name = `fieldwise-${randomUUID()}`;
  // Under SELinux, podman lets a container read only a file that is labelled for it.
  const mode = engine === 'podman' ? 'ro,Z' : 'ro';
  const args = [
    'run',
    '--rm',
    '--network=none',
    '--hostname=docker',
    `--name=${name}`,
    '--read-only',
    '--cap-drop=ALL',
    '--security-opt=no-new-privileges',
    ...(path ? ['--volume', `${path}:${FILE_IN_CONTAINER}:${mode}`] : []),
    request.image,
    ...argumentsOf(request, FILE_IN_CONTAINER),
  ];
  let result: RunResult;
  try {
    result = await runProcess(engine, args, options);
  } catch (error) {
    if (error instanceof FieldwiseError && error.code === 'PROGRAM_NOT_FOUND') return undefined;
    // A container outlives a client that is killed.
    await runProcess(engine, ['rm', '--force', name], { timeoutSeconds: 10 }).catch(() => undefined);
    throw error;
  }
  const unreachable = /^(docker: )?(cannot connect|failed to connect|permission denied while trying to connect)/im;
  if (result.exitCode !== ENGINE_FAILED && !(result.exitCode && unreachable.test(result.stderr))) return result;
  return { ...result, engineFailure: { message: `${engine} could not run ${request.image}`, hint: OTHER_WAYS } };
}

function argumentsOf({ args, file }: RunRequest, path: string | undefined): string[] {
  return [...(file ? [`${file.flag}=${path}`] : []), ...args];
}

/** Keeps the request's file, for the length of one run, in a folder that only this user can enter. */
function withFile<T>(
  { file }: RunRequest,
  use: (path: string | undefined, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withPrivateFolder(async (folder, signal) => {
    if (!file) return use(undefined, signal);
    const path = join(await folder().catch(cannotStore), 'config.yaml');
    await writeFile(path, file.text).catch(cannotStore);
    // An image's user is not this one. It reaches the file through a mount, so the folder stays closed.
    await chmod(path, 0o444);
    return use(path, signal);
  });
}
