// Sources from elsewhere: which URLs may be pulled, and what stands in for them.
import { compileRegex } from '../../model/cel/regex.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { highestIn, parseRange } from '../../model/text/semver.ts';
import type { Remote, RenderContext, TagChoice } from './host.ts';
import { type Tree, locate } from './tree.ts';

const HOST = String.raw`(?:\w[^\s/@]*@)?[\w[][\w.:[\]-]*`;
const url = (schemes: string): string => String.raw`(?:${schemes})://${HOST}(?:/\S*)?`;
const ALLOWED: Readonly<Record<Remote['type'], readonly [RegExp, string]>> = {
  git: [
    new RegExp(String.raw`^(?:${url('https?|ssh|git')}|\w[\w.-]*@\w[\w.-]*:[\w/~]\S*)$`),
    'https, http, ssh or git',
  ],
  // `@name` is a repository in the user's own Helm settings.
  chart: [new RegExp(String.raw`^(?:${url('https?|oci')}|@\w[\w.-]*)$`), 'https, http or oci'],
  artifact: [new RegExp(`^${url('oci')}$`), 'oci'],
  file: [new RegExp(`^${url('https?')}$`), 'https or http'],
};
const NAME = /^\w[\w./+@-]*$/;
const DIGEST = /^sha256:[\da-f]{64}$/;

/** A URL without the user, the password and the query, any of which may be a credential. */
export function printableUrl(text: string): string {
  return text.replace(/(?<=:\/\/)[^/]*@/, '').replace(/\?.*/s, '');
}

/** Equal for the spellings of one repository's URL: over HTTPS or SSH, with `.git` or without. */
export function urlKey(text: string): string {
  const bare = text.includes('://') ? text.replace(/^.*?:\/\//, '') : text.replace(':', '/');
  return bare
    .replace(/^[^/]*@/, '')
    .replace(/^([^/]*):(?:22|443)(?=\/)/, '$1')
    .replace(/(?:\.git)?\/*$/, '')
    .toLowerCase();
}

/** The tree that `--source` gives for a URL. */
export function givenSource({ settings }: RenderContext, address: string): Tree | undefined {
  return [...(settings.sources ?? [])].find(([given]) => urlKey(given) === urlKey(address))?.[1];
}

/** A source from `--source`, the cache or its server. */
export async function openRemote(context: RenderContext, remote: Remote): Promise<Tree> {
  const given = remote.type === 'chart' ? givenChart(context, remote) : givenSource(context, remote.url);
  if (given) return given;
  check(remote);
  const pulled = await context.host.pull(remote);
  if (pulled.mayBeStale) {
    const message = `${describeRemote(remote)} is as it was last pulled, and may have moved since`;
    context.caveat({ code: 'SOURCE_MAY_BE_STALE', message });
  }
  return pulled;
}

/** `--source` may name the chart itself, or its repository, as a folder of charts. */
function givenChart(context: RenderContext, remote: Remote & { type: 'chart' }): Tree | undefined {
  const tree = givenSource(context, `${remote.url.replace(/\/+$/, '')}/${remote.name}`);
  const repository = tree ?? givenSource(context, remote.url);
  if (!repository) return undefined;
  const inner = tree ? undefined : locate(repository.root, remote.name)?.entry;
  const message = `${describeRemote(remote)} is taken from --source, whatever version that holds`;
  context.caveat({ code: 'SOURCE_GIVEN', message });
  return inner?.type === 'folder' ? { ...repository, root: inner } : repository;
}

export function describeRemote(remote: Remote): string {
  const address = printableUrl(remote.url);
  if (remote.type === 'chart') return `the chart ${`${remote.name} ${remote.version}`.trim()} of ${address}`;
  return remote.type === 'file' ? address : `${address} at ${remote.semver || remote.ref}`;
}

/** The tag that a remote's range stands for, if any. */
export function highestTag(tags: readonly string[], remote: Remote & TagChoice): string | undefined {
  const [range, filter] = [parseRange(remote.semver ?? ''), compileRegex(remote.semverFilter ?? '')];
  if (!range || typeof filter === 'string') {
    const reason = range ? 'its semverFilter is not a valid regular expression' : 'that is not a range of versions';
    throw new FieldwiseError('PULL_FAILED', `cannot pull ${describeRemote(remote)}: ${reason}`, {
      hint: range ? undefined : 'Write it as 1.x or as >=1.2.0 <2.0.0.',
    });
  }
  const candidates = remote.needsThreeNumbers ? tags.filter((tag) => tag.split('.').length >= 3) : tags;
  return highestIn(
    range,
    candidates.filter((tag) => filter.matcher(tag).find()),
  );
}

function check(remote: Remote): void {
  const [pattern, schemes] = ALLOWED[remote.type];
  if (!pattern.test(remote.url)) {
    throw new FieldwiseError(
      'URL_NOT_ALLOWED',
      `${printableUrl(remote.url)} is not pulled: its URL must be ${schemes}`,
      {
        hint: 'To use a folder in its place, add --source URL=DIR.',
      },
    );
  }
  if (remote.type === 'file') return;
  const name = remote.type === 'chart' ? remote.name : remote.ref;
  if ((NAME.test(name) && !name.includes('..')) || (remote.type === 'artifact' && DIGEST.test(name))) return;
  throw new FieldwiseError('URL_NOT_ALLOWED', `${describeRemote(remote)} is not pulled: that is not a valid name`);
}
