// Finds the changes that only follow the rename of another object.
import { type Path, formatPath, valueAt } from '../../../model/fields/path.ts';
import { firstBy, groupBy } from '../../../model/object/group-by.ts';
import { canonicalJson } from '../../../model/object/json-text.ts';
import { type Json, isMap, stringAt } from '../../../model/object/value.ts';
import type { Change } from '../changes/changes.ts';
import type { Pair, Subject } from './pair.ts';

interface Rename {
  readonly kind: string;
  readonly namespace: string;
  readonly from: string;
  readonly to: string;
}

/** The renames of one diff, by their two names. */
export type RenameIndex = ReadonlyMap<string, readonly Rename[]>;
type Follows = NonNullable<Change['follows']>;

/** The kind that a field refers to, by the last keys of its path. */
const REFERS_TO: readonly (readonly [RegExp, string])[] = [
  [/\.serviceAccount(?:Name)?$/, 'ServiceAccount'],
  [/\.configMap\w*\.name$/, 'ConfigMap'],
  [/\.(?:secretName|(?:secret\w*|imagePullSecrets)\.name)$/, 'Secret'],
  [/\.claimName$/, 'PersistentVolumeClaim'],
  [/\.(?:serviceName|service\.name)$/, 'Service'],
  [/\.(?:storage|priority|ingress|runtime)ClassName$/, 'Class'],
];
/** These may equal an object's name, but a change to one selects other pods, volumes or images. */
const NEVER_A_REFERENCE = /selector$|^image$|^volumeClaimTemplates$/i;
const BETWEEN_NAMES = /([^\w-]+)/;

export function indexRenames(pairs: readonly Pair[]): RenameIndex {
  const renames = pairs
    .filter(isRenamed)
    .map(({ left, right }) => ({ ...right.identity, from: left.identity.name, to: right.identity.name }));
  return groupBy(renames, ({ from, to }) => `${from}\0${to}`);
}

function isRenamed(pair: Pair): pair is Required<Record<keyof Pair, Subject>> {
  return !!pair.left && !!pair.right && pair.left.key !== pair.right.key;
}

/** Adds `follows` to the changes that renames explain. `after` is the object on the right side. */
export function markReferences(
  changes: readonly Change[],
  namespace: string,
  after: Json,
  renames: RenameIndex,
): readonly Change[] {
  if (!renames.size) return changes;
  const explain = (from: string, to: string, path: Path, holder: Json | undefined): Follows | undefined => {
    const keys = path.filter((step) => typeof step === 'string');
    if (keys.some((key) => NEVER_A_REFERENCE.test(key))) return undefined;
    const home = stringAt(holder, 'namespace') || namespace;
    const known = (old: string, now: string, kind: string): boolean =>
      !!renames
        .get(`${old}\0${now}`)
        ?.some((one) => one.kind.endsWith(kind) && (!one.namespace || !home || one.namespace === home));
    const stated = keys.at(-1) === 'name' ? stringAt(holder, 'kind') : '';
    const kind = stated || REFERS_TO.find(([field]) => field.test(formatPath(keys.slice(-2))))?.[1];
    if (known(from, to, kind ?? '')) return [{ from, to }];
    // A name inside a longer string is assumed to be a Service's host name.
    const swaps = kind ? undefined : swappedWords(from, to);
    return swaps?.every((swap) => known(swap.from, swap.to, 'Service')) ? swaps : undefined;
  };

  const marks = new Map<Change, Follows | undefined>();
  for (const change of changes) {
    const { path, before: old, after: now } = change;
    if (typeof old === 'string' && typeof now === 'string')
      marks.set(change, explain(old, now, path, valueAt(after, path.slice(0, -1))));
  }
  for (const [removed, added] of renamedItems(changes)) {
    const [from, to] = [stringAt(removed.before, 'name'), stringAt(added.after, 'name')];
    const follows = explain(from, to, [...added.path, 'name'], added.after);
    if (follows) marks.set(removed, follows).set(added, follows);
  }
  return changes.map((change) => (marks.get(change) ? { ...change, follows: marks.get(change) } : change));
}

/** The words that differ, if two texts are otherwise the same. */
function swappedWords(before: string, after: string): Follows | undefined {
  const [old, now] = [before.split(BETWEEN_NAMES), after.split(BETWEEN_NAMES)];
  if (old.length !== now.length) return undefined;
  const swaps = old.flatMap((from, at) => (from === now[at] ? [] : [{ from, to: now[at] ?? '' }]));
  return firstBy(swaps, ({ from, to }) => `${from}\0${to}`);
}

/** Pairs the removed and added list items that differ only in `name`, such as a binding's renamed subject. */
function renamedItems(changes: readonly Change[]): (readonly [Change, Change])[] {
  const itemOf = ({ before, after }: Change): Json | undefined => before ?? after;
  const items = changes.filter(
    (change) => isMap(change.path.at(-1)) && ['added', 'removed'].includes(change.type) && isMap(itemOf(change)),
  );
  const identical = groupBy(items, (change) =>
    canonicalJson([change.path.slice(0, -1), { ...(itemOf(change) as object), name: null }]),
  );
  return [...identical.values()].flatMap((group) => {
    const added = group.filter(({ type }) => type === 'added');
    const removed = group.filter(({ type }) => type === 'removed');
    return removed.flatMap((one, at) => (added[at] ? [[one, added[at]] as const] : []));
  });
}
