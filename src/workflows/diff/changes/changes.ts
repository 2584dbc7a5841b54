import { type Path, formatPath } from '../../../model/fields/path.ts';
import { parseQuantity } from '../../../model/object/quantity.ts';
import {
  type Json,
  type JsonList,
  type JsonMap,
  equal,
  isList,
  isMap,
  listAt,
  own,
  stringAt,
  textsIn,
} from '../../../model/object/value.ts';
import { type Type, typeUnder } from '../../../model/schema/type.ts';
import { firstOf } from '../../../model/text/words.ts';
import { argsStartWithCredential, isCredentialArgument, namesCredential } from '../../redact/credential-names.ts';
import {
  type ItemPair,
  type KeyedAlignment,
  alignByFlag,
  alignByKey,
  alignByLikeness,
  isCommandLine,
  isPermutation,
} from './align.ts';

/** One difference, at the deepest path that covers it. */
export interface Change {
  readonly field: string;
  /** An index counts in the old list for a removed item, and in the new list otherwise. */
  readonly path: Path;
  /** `equivalent` is one quantity in two spellings, which the server stores apart. */
  readonly type: 'added' | 'removed' | 'changed' | 'reordered' | 'equivalent';
  /** For `reordered`, these hold the keys of the items, or the items themselves if they have none. */
  readonly before?: Json;
  readonly after?: Json;
  /** For an item that is added to a list with keys: its index in the new list. */
  readonly index?: number;
  /** The flag that a word of a container's `args` or `command` sets. */
  readonly flag?: string;
  /** The alert, panel, job or RBAC rule that the change is in, where `path` has only its index. */
  readonly within?: string;
  /** In a diff: the server would refuse to update the left side so. */
  readonly immutable?: true;
  /** Set when the value is a credential going by the `name` beside a `value`, or by the flag before an argument. */
  readonly credential?: true;
  /** For a string that holds YAML or JSON: the changes to its data. Empty if only its formatting differs. */
  readonly inside?: { readonly format: 'yaml' | 'json'; readonly changes: readonly Change[] };
  /** The renames of other objects that fully explain this change. */
  readonly follows?: readonly { readonly from: string; readonly to: string }[];
}

/** The keys that people know the items of some unkeyed lists by. */
const ITEM_NAMES = ['alert', 'record', 'title', 'job_name'];

function change(type: Change['type'], path: Path, before: Json | undefined, after: Json | undefined): Change {
  const field = formatPath(path);
  if (before === undefined) return { field, path, type, after };
  return after === undefined ? { field, path, type, before } : { field, path, type, before, after };
}

/** Every difference between two values. Without a type they are plain data. */
export function changesBetween(
  before: Json | undefined,
  after: Json | undefined,
  type: Type | undefined,
  path: Path = [],
): Change[] {
  if (before !== after && isMap(before) && isMap(after)) return mapChanges(before, after, type, path);
  if (equal(before, after)) return [];
  if (isList(before) && isList(after)) {
    const keyed = alignByKey(before, after, type?.list);
    return keyed ? keyedChanges(keyed, type?.list?.item, path) : listChanges(before, after, type?.list?.item, path);
  }
  if (before === undefined || after === undefined) {
    return [change(before === undefined ? 'added' : 'removed', path, before, after)];
  }
  return [change(isSameAmount(before, after, type) ? 'equivalent' : 'changed', path, before, after)];
}

function isSameAmount(before: Json, after: Json, type: Type | undefined): boolean {
  if (type?.scalar !== 'quantity' || typeof before !== 'string' || typeof after !== 'string') return false;
  const amount = parseQuantity(before)?.nanos;
  return amount !== undefined && amount === parseQuantity(after)?.nanos;
}

function mapChanges(before: JsonMap, after: JsonMap, type: Type | undefined, path: Path): Change[] {
  const found: { readonly key: string; readonly changes: Change[] }[] = [];
  const compare = (key: string, old: Json | undefined, now: Json | undefined): void => {
    const changes = old === now ? undefined : changesUnder(key, old, now, type, [...path, key]);
    if (!changes?.length) return;
    const isNamedBy = key === 'value' ? namesCredential : key === 'args' ? argsStartWithCredential : undefined;
    found.push({ key, changes: isNamedBy && [before, after].some(isNamedBy) ? changes.map(asCredential) : changes });
  };
  for (const key in before) compare(key, before[key], own(after, key));
  for (const key in after) if (!Object.hasOwn(before, key)) compare(key, undefined, after[key]);
  // On the way to a change, most maps differ under one key.
  if (found.length < 2) return found[0]?.changes ?? [];
  return found.sort((one, other) => (one.key < other.key ? -1 : 1)).flatMap(({ changes }) => changes);
}

function changesUnder(
  key: string,
  old: Json | undefined,
  now: Json | undefined,
  parent: Type | undefined,
  path: Path,
): Change[] {
  const type = typeUnder(parent, key);
  const empty = (old === undefined || now === undefined) && (old ?? now) ? emptyStandIn(parent, key) : undefined;
  const inside = empty ? changesBetween(old ?? empty, now ?? empty, type, path) : undefined;
  return inside?.length ? inside : changesBetween(old, now, type, path);
}

function asCredential(found: Change): Change {
  return { ...found, credential: true };
}

/** The empty map or list, for a field where absent and empty mean the same, such as `labels` but not `emptyDir`. */
function emptyStandIn(parent: Type | undefined, key: string): Json | undefined {
  const field = parent?.name ? parent.map?.fields.get(key) : undefined;
  if (!field || field.pointer || !field.omitEmpty || field.type.name) return undefined;
  return field.type.map ? {} : field.type.list && field.type.list.relation !== 'atomic' ? [] : undefined;
}

function keyedChanges({ pairs, order }: KeyedAlignment, item: Type | undefined, path: Path): Change[] {
  const changes: Change[] = [];
  for (const { step, old, now, index } of pairs)
    for (const found of changesBetween(old, now, item, [...path, step]))
      changes.push(old === undefined ? { ...found, index } : found);
  return order ? [...changes, change('reordered', path, order.before, order.after)] : changes;
}

// Lists may nest 1,000 deep, so each level must take little stack: the descent is a plain loop.
function listChanges(before: JsonList, after: JsonList, item: Type | undefined, path: Path): Change[] {
  if (isPermutation(before, after)) return [change('reordered', path, before, after)];
  const words = isCommandLine(path) ? alignByFlag(before, after) : undefined;
  const credentials = credentialArguments(before, after);
  const pairs = words?.pairs ?? alignByLikeness(before, after);
  const byItem: Change[][] = [];
  for (let index = 0; index < pairs.length; index++) {
    const pair = pairs[index] as ItemPair;
    byItem.push(ofItem(changesBetween(pair.old, pair.now, item, [...path, pair.step]), pair, credentials));
  }
  if (words?.moved) byItem.push([change('reordered', path, before, after)]);
  return byItem.flat();
}

function credentialArguments(...lists: readonly JsonList[]): ReadonlySet<Json | undefined> {
  return new Set(lists.flatMap((list) => list.filter((_, index) => isCredentialArgument(list, index))));
}

/** The changes to one item of an unkeyed list, with what a reader needs to know of that item. */
function ofItem(
  found: Change[],
  { old, now, flag }: ItemPair & { readonly flag?: string },
  credentials: ReadonlySet<Json | undefined>,
): Change[] {
  const within = old !== undefined && itemName(now);
  // An RBAC rule is known by its resources, which say nothing more about a change to them.
  const named = (one: Change): Change => (!within || one.path.at(-2) === 'resources' ? one : { within, ...one });
  const changes = within ? found.map(named) : found;
  const marked = credentials.has(old) || credentials.has(now) ? changes.map(asCredential) : changes;
  return flag ? marked.map((one) => ({ ...one, flag })) : marked;
}

/** What a reader knows an item of an unkeyed list by. */
function itemName(item: Json | undefined): string | undefined {
  if (!isMap(item)) return undefined;
  const resources = item['verbs'] ? textsIn(listAt(item, 'resources')) : [];
  if (resources.length) return `the rule for ${firstOf(resources, 3)}`;
  return ITEM_NAMES.map((key) => stringAt(item, key)).find(Boolean);
}
