// What the replays share. They follow the controllers' own source, and use nothing of the clients that they test.
import patches from 'fast-json-patch';
import type { Cluster } from '../control-plane.ts';

export const stream = (objects: readonly unknown[]) => objects.map((object) => JSON.stringify(object)).join('\n');

const pluralOf = (kind: string) =>
  kind === 'Endpoints'
    ? 'endpoints'
    : `${kind
        .toLowerCase()
        .replace(/(?<![ae])y$/, 'ie')
        .replace(/s$/, 'se')}s`;

export const pathOf = ({ apiVersion, kind, metadata: { namespace, name } }: any) =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}/${name}`;

export async function get(cluster: Cluster, object: any): Promise<any> {
  const { ok, body } = await cluster.request('GET', pathOf(object));
  return ok ? body : undefined;
}

export async function jsonPatch(cluster: Cluster, object: any, manager: string, patch: unknown[]): Promise<any> {
  const url = `${pathOf(object)}?fieldManager=${manager}`;
  const { ok, body } = await cluster.request('PATCH', url, patch, 'application/json-patch+json');
  if (!ok) throw new Error(body.message);
  return body;
}

export function pointed(object: any, pointer: string): any {
  try {
    return patches.getValueByPointer(object, pointer);
  } catch {
    return undefined;
  }
}

/** A copy without what the pointers name. One that leads nowhere is passed over. */
export function without(object: any, pointers: readonly string[]): any {
  const copy = structuredClone(object);
  for (const path of pointers)
    if (pointed(copy, path) !== undefined) patches.applyOperation(copy, { op: 'remove', path });
  return copy;
}

/** The union of two FieldsV1 trees. An empty node stands for the path itself. */
export function unite(left: any, right: any): any {
  const spell = (node) => (Object.keys(node).length ? node : { '.': {} });
  const [a, b] = [spell(left), spell(right)];
  const keys = [...new Set([...Object.keys(a), ...Object.keys(b)])];
  if (String(keys) === '.') return {};
  return Object.fromEntries(keys.map((key) => [key, a[key] && b[key] ? unite(a[key], b[key]) : (a[key] ?? b[key])]));
}

/** Runs a task once for each group of items that have the same key. */
export async function inGroups<T>(
  items: readonly T[],
  keyOf: (item: T) => unknown,
  task: (group: T[]) => Promise<unknown>,
) {
  const groups = new Map<string, T[]>();
  for (const item of items)
    groups.set(JSON.stringify(keyOf(item)), [...(groups.get(JSON.stringify(keyOf(item))) ?? []), item]);
  for (const group of groups.values()) await task(group);
}

/** Runs a task for each item, a few at a time. */
export async function inTurn<T>(items: readonly T[], task: (item: T) => Promise<unknown>, width = 6) {
  const queue = items.values();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of queue) await task(item);
    }),
  );
}
