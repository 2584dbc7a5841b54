// Chooses the next write in the life of one object.
import type { Write } from '../../../src/model/apiserver/requests.ts';
import type { Identity } from '../../../src/model/object/identity.ts';
import type { Resource } from '../../../src/model/schema/resource.ts';
import { edit, fragment, mergePatch } from './edits.ts';
import type { Random } from './random.ts';

interface Scenario {
  readonly resource: Resource;
  readonly target: Identity;
  /** A valid manifest in this version. */
  readonly seed: any;
  readonly live: any;
  /** What each manager last applied with success, by `applierKey`. */
  readonly applied: ReadonlyMap<string, any>;
}

export const applierKey = (manager: string, apiVersion: string, subresource = ''): string =>
  `${manager} ${apiVersion} ${subresource}`;

export function nextWrite({ resource, target, seed, live, applied }: Scenario, rng: Random): Write {
  const { type, apiVersion, kind } = resource;
  const edits = 1 + rng.below(3);
  const manager = rng.pick(['ci', 'ci', 'ci', 'ops', 'kubectl']);
  const strict = rng.chance(0.3);
  const force = rng.chance(0.5);
  if (!live) {
    const object = edit(seed, type, rng, edits);
    return rng.chance(0.7) ? { verb: 'apply', manager: 'ci', object } : { verb: 'create', manager, object, strict };
  }

  const roll = rng.below(100);
  if (roll < 10 && resource.replicasPath) return scaling(target, rng);
  const subresource = resource.hasStatus && rng.chance(0.2) ? 'status' : undefined;
  const edited = (object: any, count = edits): any => edit(object, type, rng, count, subresource !== undefined);
  if (roll < 60) {
    const first = subresource
      ? { apiVersion, kind, metadata: seed.metadata }
      : rng.chance(0.6)
        ? fragment(seed, rng)
        : seed;
    const last = applied.get(applierKey(manager, apiVersion, subresource));
    const object = edited(last && rng.chance(0.85) ? last : first, rng.below(4));
    return { verb: 'apply', manager, subresource, force, object };
  }
  const editor = rng.pick(['edit', 'edit', 'ci']);
  if (roll < 78) return { verb: 'update', manager: editor, subresource, strict, object: edited(live) };
  const patch = roll < 96 ? mergePatch(live, edited(live)) : { metadata: { managedFields: entriesFor(live, rng) } };
  return { verb: 'patch', type: 'merge', manager: editor, subresource, strict, target, patch };
}

/** A history ends with an earlier manifest sent again in its own spelling, as `kubectl replace` sends it. */
export function replacing(live: any, manifest: any): Write {
  const metadata = { ...manifest.metadata, resourceVersion: live.metadata.resourceVersion, managedFields: undefined };
  return { verb: 'update', manager: 'replace', object: JSON.parse(JSON.stringify({ ...manifest, metadata })) };
}

function entriesFor(live: any, rng: Random): unknown {
  const entries = live.metadata.managedFields ?? [];
  const updaters = Array.from({ length: 10 }, (_, index) => ({
    manager: `old-${index}`,
    operation: 'Update',
    apiVersion: live.apiVersion,
    time: `2020-01-0${1 + rng.below(3)}T00:00:00Z`,
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:metadata': { 'f:labels': { [`f:old-${index}`]: {} } } },
  }));
  const retired = { ...updaters[0], apiVersion: live.apiVersion.replace(/v\d$/, 'v0') };
  return rng.pick([
    [{}],
    [{}],
    [],
    null,
    entries.slice(1),
    [...entries, ...updaters],
    [...entries, retired],
    [{ manager: 'a' }],
  ]);
}

function scaling(target: Identity, rng: Random): Write {
  const spec: any = rng.chance(0.1) ? {} : { replicas: rng.below(4) };
  const metadata = { name: target.name, namespace: target.namespace };
  const object = { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata, spec };
  const request = { manager: rng.pick(['scaler', 'ci']), subresource: 'scale' } as const;
  return rng.pick<Write>([
    { ...request, verb: 'apply', object, force: rng.chance(0.5) },
    { ...request, verb: 'update', object },
    { ...request, verb: 'patch', type: 'merge', target, patch: { spec } },
  ]);
}
