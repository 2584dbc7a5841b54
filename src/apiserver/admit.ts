import { withoutEntries } from '../managers/entries.ts';
import { type JsonMap, at, equal, isMap, listAt, mapAt, omit, withAt } from '../manifest/value.ts';
import type { Problem } from '../merge/conform.ts';
import { checkMetadata } from './checks/metadata.ts';
import { decode } from './codec.ts';
import { type Context, refuse } from './context.ts';
import { checkCustomResource } from './custom/check.ts';
import { immutableChanges } from './immutable.ts';
import { rulesFor } from './kinds/index.ts';
import type { Outcome } from './requests.ts';

const SET_BY_SERVER = [
  'uid',
  'resourceVersion',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];

/**
 * The last steps of every write: the kind's own rules, the checks, and storage. `object` is decoded and has its new
 * entries; `sent` is the same object before it was decoded.
 */
export function admit(object: JsonMap, sent: JsonMap, context: Context): Outcome {
  const { resource, live, subresource } = context;
  const rules = rulesFor(resource);
  const prepared = !live
    ? prepareCreate(object, sent, context)
    : subresource === 'status'
      ? prepareStatus(object, live, context)
      : prepareUpdate(object, live, context);
  const { object: stored, problems, unknown } = decode(prepared, resource, 'storage');
  const faults = [
    ...problems,
    ...failedPreconditions(object, live),
    ...checkMetadata(stored, context),
    ...(live ? immutableChanges(stored, live, resource) : []),
    ...(resource.origin === 'crd' ? checkCustomResource(prepared, live, resource.type) : []),
    ...(rules.check?.(stored, live) ?? []),
  ];
  const result = live ? withVersion(stored, live, context) : stored;
  if (faults.length) return refuse(faults, result);
  return { status: 'stored', object: result, dropped: unknown, caveats: rules.caveats?.(result, live) ?? [] };
}

function prepareCreate(object: JsonMap, sent: JsonMap, { resource }: Context): JsonMap {
  const { create, countsGenerations = resource.origin !== 'built-in', createsStatus } = rulesFor(resource);
  const metadata = omit(mapAt(object, 'metadata'), ...SET_BY_SERVER, 'selfLink');
  const fresh = { ...object, metadata: countsGenerations ? { ...metadata, generation: 1 } : metadata };
  const bare = resource.hasStatus && !createsStatus ? omit(fresh, 'status') : fresh;
  return create?.(bare, sent) ?? bare;
}

function prepareUpdate(object: JsonMap, live: JsonMap, { resource }: Context): JsonMap {
  const carried = [...SET_BY_SERVER, 'generation'].map((key) => ['metadata', key]);
  const kept = [...carried, ...(resource.hasStatus ? [['status']] : [])].reduce(
    (result, path) => withAt(result, path, at(live, ...path)),
    object,
  );
  return rulesFor(resource).update?.(kept, live) ?? kept;
}

/** A status write keeps nothing else of a custom resource. Built-in kinds mostly let it change metadata too. */
function prepareStatus(object: JsonMap, live: JsonMap, context: Context): JsonMap {
  const { resource } = context;
  const { statusResets = [['spec']] } = rulesFor(resource);
  const copy = (to: JsonMap, from: JsonMap, paths: readonly (readonly string[])[]): JsonMap =>
    paths.reduce((result, path) => withAt(result, path, at(from, ...path)), to);
  const base =
    resource.origin === 'built-in'
      ? copy(object, live, [...statusResets, ...[...SET_BY_SERVER, 'generation'].map((key) => ['metadata', key])])
      : live;
  return copy(base, object, [['status'], ['metadata', 'managedFields']]);
}

function failedPreconditions(object: JsonMap, live: JsonMap | undefined): Problem[] {
  return ['uid', 'resourceVersion'].flatMap((key) => {
    const [sent, stored] = [object, live].map((one) => at(one, 'metadata', key));
    if (!sent || !stored || sent === stored) return [];
    const message = "is not the live object's; take it out of the manifest";
    return [{ code: 'STALE_OBJECT', path: ['metadata', key], message }];
  });
}

/** A write that changes nothing but times is not stored. Any other gets a resourceVersion that only a server knows. */
function withVersion(object: JsonMap, live: JsonMap, { resource }: Context): JsonMap {
  const timeless = (one: JsonMap): JsonMap[] =>
    listAt(one, 'metadata', 'managedFields')
      .filter(isMap)
      .map((entry) => omit(entry, 'time'));
  const [mine, theirs] = [timeless(object), timeless(live)];
  const sameEntries = mine.length === theirs.length && mine.every((a) => theirs.some((b) => equal(a, b)));
  if (sameEntries && equal(withoutEntries(object), withoutEntries(live))) return live;

  const { generationCovers, countsGenerations = resource.origin !== 'built-in' } = rulesFor(resource);
  const covered = (one: JsonMap): JsonMap =>
    generationCovers?.(one) ?? omit(one, 'metadata', ...(resource.hasStatus ? ['status'] : []));
  const generation = at(live, 'metadata', 'generation');
  const next = countsGenerations && typeof generation === 'number' && !equal(covered(object), covered(live));
  const counted = next ? withAt(object, ['metadata', 'generation'], generation + 1) : object;
  return withAt(counted, ['metadata', 'resourceVersion'], undefined);
}
