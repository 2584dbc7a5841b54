// Pulls sources with the user's own programs and credentials. Each is kept as an archive, under its digest.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packTar } from 'modern-tar';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { listAt, stringAt } from '../../model/object/value.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import type { RenderHost, Pulled, Remote } from '../../workflows/repository/host.ts';
import { describeRemote, highestTag, printableUrl } from '../../workflows/repository/remotes.ts';
import { type Folder, filesBelow, folderOf, locate } from '../../workflows/repository/tree.ts';
import type { Environment } from '../cluster/options.ts';
import { type Cache, sha256 } from './cache.ts';
import { blobReader, gitEnvironment, leavesOf } from './git.ts';
import { diskFolder, unpackArchive } from './trees.ts';
import { type Program, type Workspace, isMissingProgram, once } from './workspace.ts';

type Of<T extends Remote['type']> = Extract<Remote, { type: T }>;
interface Download {
  readonly archive: Uint8Array;
  readonly revision: string;
}

const DIGEST = /sha256:[\da-f]{64}/;
const COMMIT = /^[\da-f]{40}(?:[\da-f]{24})?$/;
/** A program's own message may hold a URL with its password. */
const REASONS: readonly (readonly [RegExp, string])[] = [
  [/\b40[13]\b|unauthorized|denied|authentication|could not read Username|credential/i, 'it needs credentials'],
  [
    /no such host|resolve host|connection refused|failed to connect|couldn't connect|timeout|timed out|unreachable/i,
    'its server cannot be reached',
  ],
  [/certificate|x509|HTTP response to HTTPS/i, 'TLS failed'],
  [/not found|\b404\b|couldn't find|could not locate|no chart|unknown|not our ref/i, 'it was not found'],
];

export function createPuller(workspace: Workspace, cache: Cache, offline: boolean): RenderHost['pull'] {
  const pulls = new Map<string, Promise<Pulled>>();
  const indexes = new Map<string, Promise<string>>();
  let helmRepositories: Promise<Map<string, string>> | undefined;

  async function run(remote: Remote, program: Program, args: readonly string[], env?: Environment): Promise<string> {
    const { exitCode, stdout, stderr } = await workspace.run(program, args, env);
    if (!exitCode) return stdout + (program === 'git' || args[0] === 'list' ? '' : stderr);
    throw failed(remote, REASONS.find(([pattern]) => pattern.test(stderr))?.[1] ?? `${program} failed`, program);
  }

  async function git(remote: Of<'git'>): Promise<Download> {
    const env = { ...gitEnvironment(workspace.env), GIT_ALLOW_PROTOCOL: 'https:http:ssh:git' };
    const repository = ['--git-dir', await workspace.newFolder()];
    const inClone = (...args: string[]): Promise<string> => run(remote, 'git', [...repository, ...args], env);
    await inClone('init', '--quiet', '--bare', '--template=');
    const tags = async (): Promise<string[]> =>
      (await inClone('ls-remote', '--tags', '--refs', '--', remote.url)).match(/(?<=\trefs\/tags\/).+/g) ?? [];
    const ref = remote.semver ? gitRef(await tags(), remote) : remote.ref;
    await inClone('fetch', '--quiet', '--depth=1', '--no-tags', '--no-recurse-submodules', '--', remote.url, ref);
    const revision = (await inClone('rev-parse', 'FETCH_HEAD^{commit}')).trim();
    const listing = await inClone('ls-tree', '-r', '-z', revision);
    const leaves = await leavesOf(listing, blobReader(workspace, repository, env), (name) => ({ name }));
    return { archive: await pack(folderOf(leaves)), revision };
  }

  /** Helm uses a repository's credentials only when it is called by its name in the user's settings. */
  async function chartArguments(remote: Of<'chart'>): Promise<string[]> {
    const url = remote.url.replace(/\/+$/, '');
    if (url.startsWith('oci://')) {
      const pin = DIGEST.test(remote.version) ? `@${remote.version}` : '';
      return [...(remote.insecure ? ['--plain-http'] : []), '--', `${url}/${remote.name}${pin}`];
    }
    helmRepositories ??= workspace.run('helm', ['repo', 'list', '--output=json']).then(({ exitCode, stdout }) => {
      const listed = exitCode ? [] : listAt(parseYaml(stdout, 'the output of helm repo list'));
      return new Map(listed.map((one) => [stringAt(one, 'url').replace(/\/+$/, ''), stringAt(one, 'name')]));
    });
    const name = url.startsWith('@') ? url.slice(1) : (await helmRepositories).get(url);
    if (!name)
      return [
        `--repo=${url}`,
        `--repository-cache=${await workspace.newFolder()}`,
        `--repository-config=${join(await workspace.newFolder(), 'none')}`,
        '--',
        remote.name,
      ];
    const index = await once(indexes, name, async () => {
      const flag = `--repository-cache=${await workspace.newFolder()}`;
      await run(remote, 'helm', ['repo', 'update', flag, '--', name]);
      return flag;
    });
    return [index, '--', `${name}/${remote.name}`];
  }

  async function chart(remote: Of<'chart'>): Promise<Download> {
    const folder = await workspace.newFolder();
    const version = remote.version && !DIGEST.test(remote.version) ? [`--version=${remote.version}`] : [];
    const output = await run(remote, 'helm', [
      'pull',
      `--destination=${folder}`,
      ...version,
      ...(await chartArguments(remote)),
    ]);
    const [name] = readdirSync(folder);
    if (!name) throw failed(remote, 'helm saved no archive', 'helm');
    const archive = readFileSync(join(folder, name));
    return { archive, revision: DIGEST.exec(output)?.[0] ?? `sha256:${sha256(archive)}` };
  }

  async function artifact(remote: Of<'artifact'>): Promise<Download> {
    const flux = (...args: string[]): Promise<string> =>
      run(remote, 'flux', [...args, ...(remote.insecure ? ['--insecure-registry'] : [])]).catch((error: unknown) => {
        // Few apps need this program, so the others go on without it.
        throw isMissingProgram(error) ? new FieldwiseError('PULL_FAILED', error.message, { hint: error.hint }) : error;
      });
    const tags = async (): Promise<string[]> =>
      (await flux('list', 'artifacts', remote.url)).match(/(?<=^\S+:)[\w.-]+(?=\s)/gm) ?? [];
    const ref = remote.semver ? artifactTag(await tags(), remote) : remote.ref;
    const folder = await workspace.newFolder();
    const output = await flux(
      'pull',
      'artifact',
      `${remote.url}${DIGEST.test(ref) ? '@' : ':'}${ref}`,
      `--output=${folder}`,
    );
    return { archive: await pack(diskFolder(folder)), revision: /digest \S*(sha256:\w+)/.exec(output)?.[1] ?? '' };
  }

  /** Kustomize fetches it, as it would in a build, with the user's proxies and certificates. */
  async function file(remote: Of<'file'>): Promise<Download> {
    const folder = await workspace.newFolder();
    const secretGenerator = [{ name: 'file', files: [`file=${remote.url.replaceAll('=', '%3D')}`] }];
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ secretGenerator }));
    const output = await run(remote, 'kustomize', ['build', folder]).catch((error: unknown) => {
      if (isMissingProgram(error)) return run(remote, 'kubectl', ['kustomize', folder]);
      throw error;
    });
    const body = Buffer.from(stringAt(parseYaml(output, printableUrl(remote.url)), 'data', 'file'), 'base64');
    const archive = gzipSync(await packTar([{ header: { name: 'file', size: body.length }, body }]));
    return { archive, revision: `sha256:${sha256(body)}` };
  }

  function download(remote: Remote): Promise<Download> {
    if (remote.type === 'git') return git(remote);
    if (remote.type === 'chart') return chart(remote);
    return remote.type === 'artifact' ? artifact(remote) : file(remote);
  }

  function stored(key: string): Download | undefined {
    const [digest = '', revision = ''] = cache.read(key)?.toString().split(' ') ?? [];
    const archive = digest ? cache.read(`${digest}.tgz`) : undefined;
    return archive && sha256(archive) === digest ? { archive, revision } : undefined;
  }

  async function pull(remote: Remote, key: string): Promise<Pulled> {
    let found = offline || isPinned(remote) ? stored(key) : undefined;
    if (!found && offline) {
      throw new FieldwiseError(
        'OFFLINE',
        `${describeRemote(remote)} is not in the cache, and --offline fetches nothing`,
        {
          hint: 'Run once without --offline, or give its files with --source URL=DIR.',
        },
      );
    }
    if (!found) {
      found = await workspace.pulling(() => download(remote));
      const digest = sha256(found.archive);
      cache.write(`${digest}.tgz`, found.archive);
      cache.write(key, `${digest} ${found.revision}`);
    }
    const content = await unpackArchive(found.archive, printableUrl(remote.url).replace(/\/+$/, ''));
    const inner = remote.type === 'chart' ? locate(content, [...content.entries().keys()][0] ?? '')?.entry : undefined;
    const root = inner?.type === 'folder' ? inner : content;
    return { root, revision: found.revision, mayBeStale: offline && !isPinned(remote) };
  }

  return (remote) => {
    const key = sha256(
      JSON.stringify(
        Object.entries(remote)
          .filter(([, value]) => value)
          .sort(([left], [right]) => (left < right ? -1 : 1)),
      ),
    );
    return once(pulls, key, () => pull(remote, key));
  };
}

/** Whether it always stands for the same content. A chart's version is taken to, as Helm and Flux take it. */
function isPinned(remote: Remote): boolean {
  if (remote.type === 'chart')
    return DIGEST.test(remote.version) || /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]*)?$/.test(remote.version);
  return remote.type !== 'file' && !remote.semver && (COMMIT.test(remote.ref) || DIGEST.test(remote.ref));
}

function gitRef(tags: readonly string[], remote: Of<'git'>): string {
  const { semver = '', mayBeName } = remote;
  return mayBeName && !highestTag(tags, remote) ? semver : `refs/tags/${highest(tags, remote)}`;
}

function artifactTag(tags: readonly string[], remote: Of<'artifact'>): string {
  const { semver = '', mayBeName } = remote;
  return mayBeName && tags.includes(semver) ? semver : highest(tags, remote);
}

function highest(tags: readonly string[], remote: Of<'git' | 'artifact'>): string {
  const tag = highestTag(tags, remote);
  if (tag) return tag;
  throw failed(remote, 'no tag is in that range', remote.type === 'git' ? 'git' : 'flux');
}

function failed(remote: Remote, reason: string, program: Program): FieldwiseError {
  return new FieldwiseError('PULL_FAILED', `cannot pull ${describeRemote(remote)}: ${reason}`, {
    hint: `Check that your own ${program} can fetch it, or give its files with --source URL=DIR.`,
  });
}

/** Links are left out, as Flux leaves them out of an artifact. */
async function pack(folder: Folder): Promise<Uint8Array> {
  const entries = [...filesBelow(folder, '', { links: false })].map(async ([name, file]) => {
    const body = await file.read();
    return { header: { name, size: body.length, mtime: new Date(0) }, body };
  });
  return gzipSync(await packTar(await Promise.all(entries)), { level: 1 });
}
