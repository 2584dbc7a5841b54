// What k8s-mf's commands share: where an object comes from, how managers are classed, and how results are written.
import { type Client, connect } from '../../../io/cluster/client.ts';
import { resolveType } from '../../../io/cluster/resolve.ts';
import { clusterWorld } from '../../../io/cluster/world.ts';
import { readText } from '../../../io/sources.ts';
import { type Entry, entriesOf } from '../../../managers/entries.ts';
import { COMMON_MANAGERS, findRule } from '../../../managers/table.ts';
import { FieldwiseError } from '../../../manifest/errors.ts';
import { identityOf, label } from '../../../manifest/identity.ts';
import { formatJson, goJson } from '../../../manifest/json-text.ts';
import { withoutRunOnKey } from '../../../manifest/read.ts';
import { toManifest } from '../../../manifest/sensitive.ts';
import { type JsonMap, isEmpty, isMap } from '../../../manifest/value.ts';
import { parseDocuments } from '../../../manifest/yaml/read.ts';
import { formatYaml } from '../../../manifest/yaml/write.ts';
import { printable } from '../../../report/printable.ts';
import { ANY, type Type } from '../../../schema/type.ts';
import { print } from '../../terminal.ts';

export interface GlobalFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
}

export interface ReadingFlags extends GlobalFlags {
  readonly file?: string;
  readonly output: string;
}

export const CATEGORY_NAMES = ['Applier', 'AdmissionController', 'AsyncController', 'Unknown'] as const;

export interface Classification {
  readonly display: string;
  readonly category: (typeof CATEGORY_NAMES)[number];
  readonly heuristic?: true;
}

export function classifyName(manager: string): Classification {
  const rule = findRule(COMMON_MANAGERS, manager);
  if (!rule) return { display: manager, category: 'Unknown' };
  const isController = rule.category === 'controller' || rule.category === 'autoscaler';
  return { display: rule.product ?? manager, category: isController ? 'AsyncController' : 'Applier' };
}

export function classify({ manager, operation, subresource }: Entry): Classification {
  const named = classifyName(manager);
  if (named.category !== 'Unknown' || (operation === 'Update' && subresource !== 'status')) return named;
  return { ...named, category: operation === 'Apply' ? 'Applier' : 'AsyncController', heuristic: true };
}

export function fail(message: string): never {
  throw new FieldwiseError('K8S_MF', message);
}

export function connectTo({ kubeconfig, context }: GlobalFlags): Promise<Client> {
  return connect({ kubeconfig, context });
}

/** The first document of a file. */
export async function readFirst(file: string): Promise<JsonMap> {
  const [first] = parseDocuments(await readText(file), file);
  if (!first || !isMap(first.value) || isEmpty(first.value)) fail(`${file} holds no object`);
  return withoutRunOnKey(toManifest(first.value, first.source)).object;
}

export async function readLive(flags: GlobalFlags, words: readonly string[]): Promise<[JsonMap, Client]> {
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
  const schemas = client && (await clusterWorld(client).schemasFor([object]));
  const type = schemas?.catalog.find(identityOf(object))?.type ?? ANY;
  return { object, type, entries: entriesOf(object) ?? fail('the managedFields are malformed') };
}

export function refOf(object: JsonMap): string {
  const { kind, namespace, name } = identityOf(object);
  return [kind || 'object', ...(namespace ? [namespace] : []), name].join('/');
}

export function printLines(lines: readonly string[]): void {
  print(lines.map((text) => `${printable(text)}\n`).join(''));
}

export function printObject(object: JsonMap, output: string): void {
  print(output === 'json' ? `${goJson(object, 2)}\n` : formatYaml(object));
}

/** JSON as Go writes a struct: in the order of its fields. */
export function structJson(value: unknown, indent = 0): string {
  return formatJson(value, indent).replace(/[<>&\u2028\u2029]/g, (character) => goJson(character).slice(1, -1));
}
