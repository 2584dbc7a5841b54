// Where k8s-mf's objects come from.
import { resolveType } from '../../../cluster/resolve.ts';
import { type KubeClient, connect } from '../../../io/cluster/client.ts';
import { connectedState } from '../../../io/cluster/state.ts';
import { readText } from '../../../io/files/read.ts';
import { type Entry, entriesOf } from '../../../model/fields/entries.ts';
import { identityOf, label } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import { type JsonMap, isEmpty, isMap } from '../../../model/object/value.ts';
import { type Type, ANY } from '../../../model/schema/type.ts';
import { withOneKind, checkSecretKeys } from '../../../model/yaml/manifests.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';
import { inform } from '../../terminal.ts';
import { fail } from './output.ts';

export interface GlobalFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
}

export interface ReadingFlags extends GlobalFlags {
  readonly file?: string;
  readonly output: string;
}

export function connectTo({ kubeconfig, context }: GlobalFlags): Promise<KubeClient> {
  return connect({ kubeconfig, context, onStall: inform });
}

/** The first document of a file. */
export async function readFirst(file: string): Promise<JsonMap> {
  const [first] = parseDocuments(await readText(file), file);
  const value = first && withOneKind(first);
  if (!first || !isMap(value) || isEmpty(value)) fail(`${file} holds no object`);
  return checkSecretKeys(toManifest(value, first.source)).object;
}

export async function readLive(flags: GlobalFlags, words: readonly string[]): Promise<[JsonMap, KubeClient]> {
  const [type, name, extra] = words;
  if (type === undefined || name === undefined || extra !== undefined) fail('give exactly TYPE NAME');
  const client = await connectTo(flags);
  const resource = resolveType(await client.discovery(), type);
  const id = { namespace: resource.namespaced ? flags.namespace || 'default' : '', name };
  const read = await client.get(resource, id);
  if (read.outcome === 'found') return [read.object, client];
  if (read.outcome === 'absent') fail(`${label({ ...id, kind: resource.kind })} not found`);
  throw read.error;
}

/** The object that TYPE NAME or -f names. As in the original, only a live one has a schema. */
export async function readObject(
  flags: ReadingFlags,
  words: readonly string[],
): Promise<{ readonly object: JsonMap; readonly type: Type; readonly entries: readonly Entry[] }> {
  if (!flags.file === !words.length) fail('give either TYPE NAME or --file');
  const [object, client] = flags.file ? [await readFirst(flags.file)] : await readLive(flags, words);
  const schemas = client && (await connectedState(client).schemasFor([object]));
  const type = schemas?.catalog.find(identityOf(object))?.type ?? ANY;
  return { object, type, entries: entriesOf(object) ?? fail('the managedFields are malformed') };
}
