// Finds the live objects that an OBJECT names.
import type { Gap, LiveState } from '../../cluster/live-state.ts';
import { resolveType, resolveTypes } from '../../cluster/resolve.ts';
import { savedTypes } from '../../cluster/saved/types.ts';
import { ALLOWED_GAP, acceptGaps, listReadable } from '../../cluster/unreadable.ts';
import type { KubeClient } from '../../io/cluster/client.ts';
import type { Resource } from '../../io/cluster/discovery.ts';
import { unpackRecord } from '../../io/cluster/helm-records.ts';
import { readManagers } from '../../io/manager-files.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupKind, identityOf, label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { type OwnershipInput, having } from '../../workflows/ownership/ownership.ts';
import type { ObjectFlags } from '../object-flags.ts';
import { warn } from '../terminal.ts';
import { withClusterState } from './cluster-state.ts';
import { clusterFlagsOf } from './repeated-flags.ts';

interface Wanted {
  readonly type: string;
  /** Absent for all that the flags select. */
  readonly name?: string;
}

function usage(message: string): FieldwiseError {
  return new FieldwiseError('USAGE', message, {
    hint: 'Name objects as with kubectl: deploy web, deploy/web, or deploy with -l SELECTOR, --all or -A.',
  });
}

function parseWords(words: readonly string[], flags: ObjectFlags, saved: boolean): Wanted[] {
  const [first, ...names] = words;
  // An unset shell variable must not select every object.
  if (flags.selector?.trim() === '') throw usage('the selector of -l is empty');
  const wide = flags.all === true || flags.selector !== undefined || flags.allNamespaces === true;
  if (first === undefined) {
    if (saved) return [];
    throw usage('no object is named');
  }
  if (!first.includes('/') && !names.length) {
    if (wide || saved) return first.split(',').map((type) => ({ type }));
    throw usage(`which ${first}?`);
  }
  if (/^all(?:\/|$)/.test(first)) throw usage('"all" stands for several types, and takes no name');
  if (wide) throw usage('a name does not go with -l, --all or -A');
  if (words.every((word) => !word.includes('/'))) return names.map((name) => ({ type: first, name }));
  return words.map((word) => {
    const [, type, name] = /^([^/]+)\/([^/]+)$/.exec(word) ?? [];
    if (type === undefined) throw usage(`${word} is not TYPE/NAME`);
    return { type, name };
  });
}

/** Runs a task on the objects that the words and flags name. Finding none is an error. */
export async function withObjects<T>(
  words: readonly string[],
  flags: ObjectFlags,
  task: (input: OwnershipInput, cluster?: KubeClient) => Promise<T>,
): Promise<T> {
  const sources = [...(flags.filename ?? []), ...(flags.live ?? [])];
  const wanted = parseWords(words, flags, sources.length > 0);
  const managers = await readManagers(flags.managers);
  return withClusterState(
    { ...flags, live: sources.length ? sources : undefined, needsObjects: true },
    async (clusterState, cluster) => {
      const types = await (cluster ? cluster.discovery() : savedTypes(clusterState.live));
      // Saved objects were picked already, so only an explicit -n narrows them.
      const namespace = flags.allNamespaces ? undefined : cluster ? clusterState.namespace : flags.namespace;
      const resolve = ({ type, name }: Wanted): Resource[] => {
        try {
          return name === undefined ? resolveTypes(types, type) : [resolveType(types, type)];
        } catch (error) {
          if (cluster) throw error;
          throw new FieldwiseError('UNKNOWN_TYPE', `there is no ${type} in ${sources.join(' or ')}`, {
            hint: `The kinds there are: ${types.resources.map(({ kind }) => kind).join(', ') || 'none'}`,
          });
        }
      };
      const queries = wanted.length
        ? wanted.flatMap((one) => resolve(one).map((resource) => ({ resource, name: one.name })))
        : types.resources.map((resource) => ({ resource, name: undefined }));
      const found = await Promise.all(
        queries.map(({ resource: { apiVersion, kind, namespaced }, name }) =>
          name === undefined
            ? listReadable(clusterState.live, [{ apiVersion, kind, namespace, labelSelector: flags.selector }], {
                namespace,
                everything: !wanted.length,
              })
            : named(clusterState.live, { apiVersion, kind }, namespaced ? namespace : '', name),
        ),
      );
      const accepted = acceptGaps(
        clusterState,
        found.flatMap(({ gaps }) => gaps),
      );
      // A manifest or a repair has no caveats of its own to say it in.
      for (const { code, message } of accepted.caveats ?? []) if (code === ALLOWED_GAP) warn(message);
      const unique = new Map(
        found.flatMap((one) => one.objects).map((object) => [JSON.stringify(identityOf(object)), object]),
      );
      const objects = having([...unique.values()], flags.having ?? []);
      const setting = { managers, clusterFlags: clusterFlagsOf(flags), helmRecords: { unpack: unpackRecord } };
      if (objects.length) return task({ objects, clusterState: accepted, ...setting }, cluster);
      throw new FieldwiseError('NO_OBJECTS', `no object matches${namespace ? ` in the namespace ${namespace}` : ''}`, {
        hint: 'Check the type, -n, -l and --having.',
      });
    },
  );
}

/** The object of a name. Saved objects are searched in every namespace when none is given. */
async function named(
  live: LiveState,
  type: Pick<Resource, 'apiVersion' | 'kind'>,
  namespace: string | undefined,
  name: string,
): Promise<{ readonly objects: readonly JsonMap[]; readonly gaps: readonly Gap[] }> {
  const identity = { ...type, namespace: namespace ?? '', name };
  if (namespace === undefined) {
    const { objects, gaps } = await listReadable(live, [type], {});
    const matches = objects.filter((object) => identityOf(object).name === name);
    if (matches.length) return { objects: matches, gaps: [] };
    if (gaps.length) return { objects: [], gaps };
  } else {
    const [found] = await live.read([identity]);
    if (found?.status === 'found') return { objects: [found.object], gaps: [] };
    if (found?.status === 'unknown') return { objects: [], gaps: [{ ...found.reason, kind: groupKind(type) }] };
  }
  throw new FieldwiseError('NOT_FOUND', `there is no ${label(identity)}`, { hint: 'Check the name and -n.' });
}
