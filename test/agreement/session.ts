// A control plane and a built command line, as the agreement and admission scores use them. Nothing here blocks the
// event loop: a blocked process would not see the server close an idle connection, and would then send on it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Cluster, Reply } from '../support/control-plane.ts';

export const OWN_MANIFESTS = fileURLToPath(new URL('fixtures', import.meta.url));
export const BUILT_CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export interface Settings {
  readonly seed: number;
  readonly cases: number;
  /** A folder of manifests to start from. */
  readonly manifests: string;
  /** The script of the build that is scored. */
  readonly cli: string;
  /** A folder for the files that the command line reads. */
  readonly scratch: string;
}

export type Files = Readonly<Record<string, readonly unknown[]>>;

export const asStream = (objects: readonly unknown[]): string =>
  objects.map((object) => `---\n${JSON.stringify(object, null, 1)}\n`).join('');

export function writeFiles(dir: string, files: Files): void {
  mkdirSync(dir, { recursive: true });
  for (const [name, objects] of Object.entries(files)) writeFileSync(join(dir, name), asStream(objects));
}

/** Runs the command line on these files, and gives what it prints. Without a kubeconfig it can reach no cluster. */
export async function runCli({ cli, scratch }: Settings, args: readonly string[], files: Files, kubeconfig?: string) {
  writeFiles(scratch, files);
  const env = {
    ...process.env,
    KUBECONFIG: kubeconfig ?? join(scratch, 'no-cluster'),
    KUBERNETES_SERVICE_HOST: '',
    XDG_CACHE_HOME: join(scratch, 'cache'),
  };
  const child = spawn(process.execPath, [cli, ...args], { cwd: scratch, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  if (!stdout.startsWith('{'))
    throw new Error(`no JSON from ${args[0]} (exit ${code}): ${stderr.trim().slice(0, 500)}`);
  return stdout;
}

/** The objects in a folder of manifests, as kubectl reads them. */
export async function readManifests(cluster: Cluster, folder: string): Promise<any[]> {
  const args = ['patch', '--local', '--type=merge', '-p', '{}', '-f', folder, '-o', 'jsonpath={@}{"\\n"}'];
  const { code, stdout, stderr } = await cluster.kubectl(args);
  if (code !== 0) throw new Error(`${folder}: ${stderr}`);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 120_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await sleep(100);
  }
}

const rootOf = (apiVersion: string): string =>
  apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;

export type Api = ReturnType<typeof apiOf>;

/** Requests about whole objects of any kind, at the paths that the server's discovery gives. */
export function apiOf({ request }: Cluster) {
  const resources = new Map<string, any[]>();
  const resourceOf = ({ apiVersion, kind }: any) =>
    resources.get(apiVersion)?.find((one) => one.kind === kind && !one.name.includes('/'));
  const collectionOf = (object: any): string => {
    const { namespaced, name } = resourceOf(object);
    return `${rootOf(object.apiVersion)}${namespaced ? `/namespaces/${object.metadata.namespace}` : ''}/${name}`;
  };
  const pathOf = (object: any): string => `${collectionOf(object)}/${encodeURIComponent(object.metadata.name)}`;
  return {
    resourceOf,
    /** Asks for the kinds that these objects' API versions serve. Other requests need that first. */
    async discover(objects: readonly any[]): Promise<void> {
      for (const apiVersion of new Set<string>(objects.map((object) => object.apiVersion)))
        resources.set(apiVersion, (await request('GET', rootOf(apiVersion))).body.resources ?? []);
    },
    get: async (object: any): Promise<any> => (await request('GET', pathOf(object))).body,
    create: (object: any, query = ''): Promise<Reply> => request('POST', `${collectionOf(object)}?${query}`, object),
    update: (object: any, manager: string): Promise<Reply> =>
      request('PUT', `${pathOf(object)}?fieldManager=${manager}`, object),
    apply: (object: any, manager: string, query = ''): Promise<Reply> =>
      request('PATCH', `${pathOf(object)}?fieldManager=${manager}&${query}`, object),
    patch: (object: any, manager: string, patch: unknown, subresource = ''): Promise<Reply> =>
      request(
        'PATCH',
        `${pathOf(object)}${subresource}?fieldManager=${manager}`,
        patch,
        'application/merge-patch+json',
      ),
  };
}
