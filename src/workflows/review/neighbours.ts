// What the change to one app means for the others of its cluster.
import type { Notice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import {
  type Manifest,
  BUILT_IN_NAMESPACES,
  groupKind,
  identityOf,
  label,
  namespaceNamed,
  storageKey,
} from '../../model/object/identity.ts';
import { type Json, isList, mapAt } from '../../model/object/value.ts';
import { definedKind, isCrd, servedVersions } from '../../model/schema/crd.ts';
import { firstOf } from '../../model/text/words.ts';
import { impactWarnings } from '../plan/impact/impact.ts';
import { type Impact, type PlannedObject, isRefused, podsFail } from '../plan/result.ts';
import { appKindOf } from '../repository/kinds.ts';
import { type App, isStandIn } from '../repository/app.ts';
import { createdNamespace } from '../repository/applier.ts';
import { lastingObjects } from './manifests.ts';
import type { Pair } from './pairs.ts';

/** Which apps of one cluster have each object, by its key. */
export interface Holders {
  readonly before: ReadonlyMap<string, readonly Held[]>;
  readonly after: ReadonlyMap<string, readonly Held[]>;
  /** The namespaces that the base has objects in. */
  readonly usedBefore: ReadonlySet<string>;
  /** Those that exist without a manifest: the server's own, those that a controller creates, and those of root apps. */
  readonly provided: ReadonlySet<string | undefined>;
  /** What the head has, by namespace and by `groupKind`. */
  readonly inNamespace: ReadonlyMap<string, readonly Held[]>;
  readonly ofKind: ReadonlyMap<string, readonly Held[]>;
}

interface Held {
  readonly key: string;
  readonly pair: Pair;
  readonly manifest: Manifest;
}

export function holdersOf(pairs: readonly Pair[]): Holders {
  const heldIn = (side: 'before' | 'after'): Held[] =>
    pairs.flatMap((pair) => [...lastingObjects(pair[side])].map(([key, manifest]) => ({ key, pair, manifest })));
  const namespaceOf = ({ manifest }: Held): string => identityOf(manifest.object).namespace;
  const [before, after] = [heldIn('before'), heldIn('after')];
  return {
    before: groupBy(before, ({ key }) => key),
    after: groupBy(after, ({ key }) => key),
    usedBefore: new Set(before.map(namespaceOf)),
    provided: new Set([
      ...BUILT_IN_NAMESPACES,
      ...pairs.flatMap((pair) => [pair.before, pair.after].map(createdNamespace)),
      ...pairs.filter((pair) => !pair.after?.parent?.definition).map(({ namespace }) => namespace),
    ]),
    inNamespace: groupBy(after, namespaceOf),
    ofKind: groupBy(after, ({ manifest }) => groupKind(identityOf(manifest.object))),
  };
}

const has = (held: readonly Held[] | undefined, pair: Pair): boolean => !!held?.some((one) => one.pair === pair);

/** The app that an object leaves, if another takes it up. */
export function giverOf({ before, after }: Holders, key: string): Pair | undefined {
  const isTaken = after.get(key)?.some(({ pair }) => !has(before.get(key), pair));
  return isTaken
    ? before.get(key)?.find(({ pair }) => pair.after?.status !== 'unknown' && !has(after.get(key), pair))?.pair
    : undefined;
}

/** The apps whose base must be applied for this app's head: those that had an object which is new to it. */
export function formerHolders({ before }: Holders, pair: Pair): Pair[] {
  return [...lastingObjects(pair.after).keys()]
    .filter((key) => !has(before.get(key), pair))
    .flatMap((key) => before.get(key)?.map((held) => held.pair) ?? []);
}

/** An entry with what it means for other apps. `doomed` has the moving objects that their former apps would delete. */
export function withNeighbours(
  entry: PlannedObject,
  pair: Pair,
  holders: Holders,
  doomed: ReadonlySet<string>,
): PlannedObject {
  const key = storageKey(entry);
  const others = (holders.after.get(key) ?? []).filter((held) => held.pair !== pair);
  const warn = (code: Notice['code'], message: string): PlannedObject => ({
    ...entry,
    warnings: [...entry.warnings, { code, message }],
  });
  if (entry.action === 'delete') {
    if (others.length) return warn('STILL_WANTED', `is deleted, though ${namesOf(others)} still has it`);
    const contents = contentsOf(holders.before.get(key)?.[0]?.manifest, holders);
    return contents.length
      ? warn('STILL_WANTED', `is deleted with the objects that ${namesOf(contents)} still has there`)
      : entry;
  }
  const unserved = entry.action === 'update' ? unservedBy(key, holders).filter((held) => held.pair !== pair) : [];
  if (unserved.length) {
    const versions = [...new Set(unserved.map(({ manifest }) => identityOf(manifest.object).apiVersion))].join(', ');
    return warn('STILL_WANTED', `stops serving ${versions}, so ${namesOf(unserved)} can no longer sync`);
  }
  if (!has(holders.after.get(key), pair) || has(holders.before.get(key), pair)) return entry;
  const giver = giverOf(holders, key);
  if (!giver) {
    // Apps often share the Namespace that they are in.
    const isFought = others.length > 0 && entry.kind !== 'Namespace';
    return isFought ? warn('SHARED_OBJECT', `is also in ${namesOf(others)}, so the apps overwrite each other`) : entry;
  }
  const caveats = entry.caveats.filter(({ code }) => !/^(?:SHARED_OBJECT|WRONG_CLIENT)$/.test(code));
  const from = `moves here from ${label(giver)}`;
  if (!doomed.has(key)) return { ...entry, caveats: [...caveats, { code: 'MOVED', message: `it ${from}` }] };
  const when = entry.recreated
    ? ' before it can be created here'
    : giver.before?.release
      ? ', whichever app syncs first'
      : ' if that syncs first';
  const { object = {} } = holders.after.get(key)?.[0]?.manifest ?? {};
  const holdsMore =
    appKindOf(object) || /^(?:Namespace|PersistentVolumeClaim|CustomResourceDefinition)$/.test(entry.kind);
  const warning: Notice = {
    code: 'MOVE_MAY_DELETE',
    message: `${from}, which deletes it${holdsMore ? ', with all that it holds,' : ''}${when}`.replace(',,', ','),
  };
  return { ...entry, caveats, warnings: [...entry.warnings, warning] };
}

/** What the head has in a Namespace, or of a CRD's kind. */
function contentsOf(container: Manifest | undefined, { inNamespace, ofKind }: Holders): readonly Held[] {
  const object = container?.object ?? {};
  const { kind, name } = identityOf(object);
  if (kind === 'Namespace') return inNamespace.get(name) ?? [];
  return isCrd(object) ? (ofKind.get(definedKind(object)) ?? []) : [];
}

/** The head's objects whose version a CRD serves in the base, and not in the head. */
function unservedBy(key: string, holders: Holders): Held[] {
  const [old, now] = [holders.before, holders.after].map((all) => all.get(key)?.[0]?.manifest);
  if (!old || !now || !isCrd(now.object)) return [];
  const dropped = servedVersions(old.object).filter((one) => !servedVersions(now.object).includes(one));
  return contentsOf(now, holders).filter(({ manifest }) => dropped.includes(identityOf(manifest.object).apiVersion));
}

/** An entry without its impact on objects that a later app deletes, or changes and so has its own verdict for. */
export function withLastingImpact(
  entry: PlannedObject,
  holders: Holders,
  laterEntry: (key: string) => PlannedObject | undefined,
): PlannedObject {
  if (!entry.impact) return entry;
  const lasts = (hurt: Impact): boolean => {
    const own = laterEntry(storageKey(hurt));
    const [old, now] = [holders.before, holders.after].map((all) => all.get(storageKey(hurt))?.[0]?.manifest.object);
    if (own && isRefused(own)) return true;
    // An entry is made under the new CRD, so it never shows a pruned field. Only the manifests tell if the loss is meant.
    if (hurt.effect === 'loses-field')
      return own?.action !== 'delete' && !(now && hasField(old, hurt.field) && !hasField(now, hurt.field));
    if (!own || own.action === 'unchanged') return true;
    return (
      own.action !== 'delete' && hurt.effect === 'pods-refused' && (own.pods?.outcome !== 'admitted' || podsFail(own))
    );
  };
  const impact = entry.impact.filter(lasts);
  const warnings = entry.warnings.filter(({ code }) => code !== 'HURTS_LIVE_OBJECTS');
  return { ...entry, impact: impact.length ? impact : undefined, warnings: [...warnings, ...impactWarnings(impact)] };
}

/** Whether a value has a field such as `.spec.disks[0].zone`, in any item of each list. */
function hasField(value: Json | undefined, field: string): boolean {
  if (!field) return true;
  if (isList(value))
    return field.startsWith('[') && value.some((item) => hasField(item, field.replace(/^[^\]]*\]/, '')));
  return Object.entries(mapAt(value)).some(
    ([key, child]) => field.startsWith(`.${key}`) && hasField(child, field.slice(key.length + 1)),
  );
}

function namesOf(held: readonly Held[]): string {
  return firstOf([...new Set(held.map(({ pair }) => label(pair)))], 3);
}

/** A warning for each namespace that is new to the repository, and that nothing creates. */
export function undefinedNamespaces(entries: readonly PlannedObject[], app: App, holders: Holders): Notice[] {
  const { usedBefore, provided, before, after } = holders;
  return [...new Set(entries.filter(({ action }) => action === 'create').map(({ namespace }) => namespace))]
    .filter((name) => name && !usedBefore.has(name) && !provided.has(name) && !isStandIn(name, app))
    .filter((name) => ![before, after].some((held) => held.has(storageKey(namespaceNamed(name)))))
    .map((name) => ({
      code: 'NEED_UNDEFINED',
      message: `the namespace ${name} is new here, and no app defines it; unless it exists already, nothing can be created there`,
    }));
}
