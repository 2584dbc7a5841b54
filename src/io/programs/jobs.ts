// Runs kustomize, helm and jsonnet on private copies of their inputs, and remembers what they print.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { RenderHost, Job, JobResult } from '../../workflows/repository/host.ts';
import { leavesRepository } from '../../workflows/repository/tree.ts';
import type { Environment } from '../cluster/options.ts';
import { errorCode } from '../files/errors.ts';
import { type Cache, sha256 } from './cache.ts';
import { type Program, type Workspace, isMissingProgram, missingProgram, once } from './workspace.ts';

interface Command {
  readonly program: Program;
  readonly start: readonly string[];
  readonly version: string;
}

/** The ways to run each renderer, with the arguments that print its version. */
const COMMANDS: Readonly<Record<Job['program'], readonly (readonly [Program, start: string[], version: string[]])[]>> =
  {
    kustomize: [
      ['kustomize', ['build'], ['version']],
      ['kubectl', ['kustomize'], ['version', '--client']],
    ],
    helm: [['helm', [], ['version', '--short']]],
    jsonnet: [['jsonnet', [], ['--version']]],
  };
/** What a program, or the version manager that stands in for it, needs in order to start. */
const PASSED_ON = /^(?:PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|TMPDIR|XDG_\w+|(?:ASDF|MISE|AQUA|PROTO)_\w+)$/i;

export function createRunner(workspace: Workspace, cache: Cache): RenderHost['run'] {
  const commands = new Map<Job['program'], Promise<Command>>();
  const results = new Map<string, Promise<JobResult>>();
  const copies = new Map<string, Promise<string>>();
  const env = rendererEnvironment(workspace.env);

  async function findCommand(renderer: Job['program']): Promise<Command> {
    for (const [program, start, args] of COMMANDS[renderer]) {
      try {
        return { program, start, version: (await workspace.run(program, args, env)).stdout };
      } catch (error) {
        if (!isMissingProgram(error)) throw error;
      }
    }
    throw missingProgram(renderer);
  }

  async function copy(files: Job['files']): Promise<string> {
    const contents = await Promise.all(
      [...files].map(async ([path, file]) => [path, typeof file === 'string' ? file : await file.read()] as const),
    );
    const folder = await workspace.newFolder();
    const made = new Set([folder]);
    for (const [path, content] of contents) {
      const target = resolve(folder, path);
      if (!target.startsWith(folder + sep)) throw leavesRepository(path);
      try {
        if (!made.has(dirname(target))) mkdirSync(dirname(target), { recursive: true });
        made.add(dirname(target));
        writeFileSync(target, content);
      } catch (cause) {
        throw new FieldwiseError('CANNOT_COPY', `cannot make a temporary copy of ${path} (${errorCode(cause)})`, {
          cause,
        });
      }
    }
    return folder;
  }

  async function execute(job: Job, { program, start }: Command, filesKey: string): Promise<JobResult> {
    const folder = await once(copies, filesKey, () => copy(job.files));
    const texts = new Map((job.texts ?? []).map((text, index) => [`${index}.yaml`, text]));
    const textFolder = texts.size ? await copy(texts) : '';
    const args = job.args(
      folder,
      [...texts.keys()].map((name) => join(textFolder, name)),
    );
    // In another zone, a time that a chart rounds to the hour differs too.
    const TZ = job.repeat === 'later' ? 'Etc/GMT-14' : 'UTC';
    const helm = job.runsHelm ? ['--enable-helm', `--helm-command=${workspace.env['HELM_BIN'] || 'helm'}`] : [];
    const { exitCode, stdout, stderr } = await workspace.run(program, [...start, ...helm, ...args], { ...env, TZ });
    return exitCode ? { stderr: stderr.replaceAll(folder + sep, '') } : { stdout };
  }

  return async (job) => {
    const command = await once(commands, job.program, () => findCommand(job.program));
    const helm = job.runsHelm ? await once(commands, 'helm', () => findCommand('helm')) : undefined;
    const files = [...job.files].map(([path, file]) =>
      JSON.stringify([path, typeof file === 'string' ? [file] : file.id]),
    );
    const filesKey = sha256(files.sort().join());
    const args = job.args('', job.texts?.map(sha256) ?? []);
    const key = sha256(JSON.stringify([command, filesKey, args, job.repeat, helm, job.convert && 'converted']));
    return once(results, key, async () => {
      const stored = cache.read(key);
      // An entry ends with its key, so one that a crash cut short is not taken for a smaller render.
      if (stored?.subarray(-key.length).toString() === key)
        return { stdout: stored.subarray(0, -key.length).toString() };
      if (job.repeat === 'later') await setTimeout(1000);
      const result = await workspace.computing(() => execute(job, command, filesKey));
      if ('stderr' in result) return result;
      const stdout = job.convert?.(result.stdout) ?? result.stdout;
      cache.write(key, stdout + key);
      return { stdout };
    });
  };
}

/** A renderer gets none of the user's variables, no cluster, no plugins and no way to clone. */
function rendererEnvironment(env: Environment): Environment {
  const nowhere = resolve('/nonexistent/fieldwise');
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => PASSED_ON.test(name))),
    KUBECONFIG: nowhere,
    HELM_PLUGINS: nowhere,
    GIT_ALLOW_PROTOCOL: 'none',
    // These Go programs end too soon for garbage collection to pay, and the runs fill the cores already.
    GOGC: 'off',
    GOMEMLIMIT: '512MiB',
    GOMAXPROCS: '1',
  };
}
