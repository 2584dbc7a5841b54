// The kubectl commands that put an object back. They are for bash and zsh.
import { lastAppliedText } from '../../model/fields/last-applied.ts';
import type { Write } from '../../model/apiserver/requests.ts';
import { type Identity, groupOf, identityOf, versionOf } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { Json, JsonMap } from '../../model/object/value.ts';
import { commandLine } from '../../model/text/shell-line.ts';
import { versionTests } from './patch.ts';

/** Linux takes no argument of more than 128 KiB, and a character may have three bytes. */
const MAX_ARGUMENT = 40_000;

/** The API version is named, since a patch's paths depend on it. */
function targetOf({ apiVersion, kind, namespace, name }: Identity): string[] {
  const group = groupOf(apiVersion);
  const type = group ? `${kind}.${versionOf(apiVersion)}.${group}` : kind;
  return [`${type.toLowerCase()}/${name}`, ...(namespace ? ['-n', namespace] : [])];
}

/** `printf` is built into the shell, and so takes an argument of any length. */
function piped(input: Json, words: readonly string[]): string {
  return `${commandLine(['printf', '%s', formatJson(input)])} | ${commandLine(words)}`;
}

export function patchCommand(live: JsonMap, patch: readonly JsonMap[], clusterFlags: readonly string[]): string {
  const words = ['kubectl', 'patch', ...targetOf(identityOf(live)), ...clusterFlags, '--type=json'];
  const text = formatJson(patch);
  return text.length > MAX_ARGUMENT
    ? piped(patch, [...words, '--patch-file=/dev/stdin'])
    : commandLine([...words, '-p', text]);
}

/** `kubectl delete` takes no precondition, so a patch that only tests goes first. */
export function deleteCommand(live: JsonMap, clusterFlags: readonly string[]): string {
  const deletion = commandLine(['kubectl', 'delete', ...targetOf(identityOf(live)), ...clusterFlags]);
  return `${patchCommand(live, versionTests(live, false), clusterFlags)} && ${deletion}`;
}

/**
 * Creates an object with the request that its applier would send, so that the next apply finds the owners that it
 * expects. If somebody else has made it since, a create fails and an apply conflicts with every value that differs.
 */
export function createCommand(
  manifest: JsonMap,
  { verb, manager }: Write,
  { object, dropsFields }: { readonly object: JsonMap; readonly dropsFields: boolean },
  clusterFlags: readonly string[],
): string {
  const way =
    verb === 'apply' ? ['apply', '--server-side'] : ['create', ...(lastAppliedText(object) ? ['--save-config'] : [])];
  const flags = ['--field-manager', manager, ...(dropsFields ? ['--validate=warn'] : []), ...clusterFlags];
  return piped(manifest, ['kubectl', ...way, ...flags, '-f', '-']);
}
