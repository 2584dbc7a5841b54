// Finds the live objects that a command names as kubectl does: `deploy web`, `deploy/web`, or `deploy` with a selector.
import { type ManagerTable, BUILT_IN_MANAGERS, parseManagerTable } from '../../appliers/managers/table.ts';
import type { Gap, LiveState } from '../../cluster/live-state.ts';
import { resolveType, resolveTypes } from '../../cluster/resolve.ts';
import { savedTypes } from '../../cluster/saved/types.ts';
import { ALLOWED_GAP, acceptGaps, listReadable } from '../../cluster/unreadable.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupKind, identityOf, label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { ServedKind } from '../../model/schema/discovery.ts';
import type { KindName } from '../../model/schema/resource.ts';
import type { Host } from '../host.ts';
import { type OpenCluster, type StateOptions, openCluster } from '../options.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import { type Source, isPath, loadEach } from '../sources.ts';
import { type OwnershipInput, having } from './ownership.ts';

/** The options of every job about ownership. */
export interface ScopeOptions extends StateOptions, RedactOptions {
  /** More saved objects, read before those of `live`. */
  readonly filename?: readonly Source[];
  readonly managers?: readonly Source[];
  readonly allNamespaces?: boolean;
  readonly selector?: string;
}

export interface SelectOptions extends ScopeOptions {
  readonly all?: boolean;
  readonly having?: readonly string[];
}

interface Scope extends Omit<OwnershipInput, 'objects'>, OpenCluster {
  /** Undefined means all namespaces. */
  readonly namespace: string | undefined;
  readonly managers: ManagerTable;
}

interface Wanted {
  readonly type: string;
  /** Absent for all the objects that the options select. */
  readonly name?: string;
}

/** The cluster, the namespace to look in, and the known managers: the given ones, the user's own, then the built-in ones. */
export async function openScope(options: ScopeOptions, host: Host, listsAllKinds = false): Promise<Scope> {
  const tables = [...(options.managers ?? []), ...(host.files?.userManagers() ?? [])];
  const managers = [...(await loadEach(tables, host, parseManagerTable)), ...BUILT_IN_MANAGERS];
  const cluster = await openCluster({ ...options, live: savedIn(options) }, host, {
    listsAllKinds,
    needsObjects: true,
  });
  // The user has already chosen which objects to save, so only an explicit -n narrows those.
  const namespace = cluster.connection ? cluster.clusterState.namespace : options.namespace;
  return {
    ...cluster,
    namespace: options.allNamespaces ? undefined : namespace,
    managers,
    clusterFlags: host.cluster?.flags,
    helmRecords: await host.helmRecords?.(),
    showSecrets: options.showSecrets,
  };
}

function savedIn({ filename, live }: ScopeOptions): Source[] | undefined {
  return (filename ?? live) && [...(filename ?? []), ...(live ?? [])];
}

/** The objects that the words and the options name. Finding none is an error. */
export async function selectObjects(
  words: readonly string[],
  options: SelectOptions,
  host: Host,
): Promise<Scope & OwnershipInput> {
  const saved = savedIn(options);
  const wanted = parseWords(words, options, !!saved);
  const scope = await openScope(options, host);
  const { namespace, connection } = scope;
  const { live } = scope.clusterState;
  const types = await (connection ? connection.discovery() : savedTypes(live));
  const resolve = ({ type, name }: Wanted): ServedKind[] => {
    try {
      return name === undefined ? resolveTypes(types, type) : [resolveType(types, type)];
    } catch (error) {
      if (!saved) throw error;
      const files = saved.map((source) => (isPath(source) ? source : source.file));
      throw new FieldwiseError('UNKNOWN_TYPE', `there is no kind ${type} in ${files.join(' or ')}`, {
        hint: `Name an object as KIND/NAME. The kinds there are: ${types.resources.map(({ kind }) => kind).join(', ') || 'none'}`,
      });
    }
  };
  const queries = wanted.length
    ? wanted.flatMap((one) => resolve(one).map((resource) => ({ resource, name: one.name })))
    : types.resources.map((resource) => ({ resource, name: undefined }));
  const extent = { namespace, everything: !wanted.length };
  const found = await Promise.all(
    queries.map(({ resource: { apiVersion, kind, namespaced }, name }) =>
      name === undefined
        ? listReadable(live, [{ apiVersion, kind, namespace, labelSelector: options.selector }], extent)
        : readNamed(live, { apiVersion, kind }, namespaced ? namespace : '', name),
    ),
  );
  const gaps = found.flatMap((one) => one.gaps);
  const clusterState = acceptGaps(scope.clusterState, gaps);
  // An extracted manifest or a repair has no caveat in which to mention an accepted gap.
  for (const { code, message } of clusterState.caveats ?? []) if (code === ALLOWED_GAP) host.warn(message);
  const unique = new Map(found.flatMap((one) => one.objects).map((one) => [JSON.stringify(identityOf(one)), one]));
  const objects = having([...unique.values()], options.having ?? []);
  if (objects.length) return { ...scope, clusterState, objects };
  throw new FieldwiseError('NO_OBJECTS', `no object matches${namespace ? ` in the namespace ${namespace}` : ''}`, {
    hint: 'Check the type, -n, -l and --having.',
  });
}

function usage(message: string): FieldwiseError {
  return new FieldwiseError('USAGE', message, {
    hint: 'Name objects as with kubectl: deploy web, deploy/web, or deploy with -l SELECTOR, --all or -A.',
  });
}

function parseWords(words: readonly string[], options: SelectOptions, isSaved: boolean): Wanted[] {
  const [first, ...names] = words;
  // An unset shell variable must not select every object.
  if (options.selector?.trim() === '') throw usage('the selector of -l is empty');
  const selectsMany = options.all === true || options.selector !== undefined || options.allNamespaces === true;
  if (first === undefined) {
    if (isSaved) return [];
    throw usage('no object is named');
  }
  if (!first.includes('/') && !names.length) {
    if (selectsMany || isSaved) return first.split(',').map((type) => ({ type }));
    throw usage(`which ${first}?`);
  }
  if (/^all(?:\/|$)/.test(first)) throw usage('"all" stands for several types, and takes no name');
  if (selectsMany) throw usage('a name does not go with -l, --all or -A');
  if (words.every((word) => !word.includes('/'))) return names.map((name) => ({ type: first, name }));
  return words.map((word) => {
    const [, type, name] = /^([^/]+)\/([^/]+)$/.exec(word) ?? [];
    if (type === undefined) throw usage(`${word} is not TYPE/NAME`);
    return { type, name };
  });
}

/** Without a namespace, which happens only for saved objects, the name is looked for in every namespace. */
async function readNamed(
  live: LiveState,
  type: KindName,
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
