import type { Notice } from '../../errors/errors.ts';
import { type Path, formatPath } from '../../fields/path.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, listAt, withAt } from '../../object/value.ts';
import { isCrd } from '../../schema/crd.ts';
import type { Resource } from '../../schema/resource.ts';
import type { Context } from '../context.ts';
import { forEachStruct, keyedPath } from '../decode/structs.ts';
import GATED from '../../schema/generated/gates.json';

/** For each Go type, the fields that belong to a feature that is off by default. `containers.restartPolicy` is
 * that field only in the structs under `containers`. */
type Gates = Readonly<Record<string, readonly string[] | undefined>>;

const NO_GATES: readonly string[] = [];
/** A claim's own gates, each with the version that turned it on. Probing misses them, as a claim's template has none. */
const CLAIM_GATES: readonly (readonly [number, readonly string[]])[] = [
  [34, ['spec', 'volumeAttributesClassName']],
  [34, ['status', 'currentVolumeAttributesClassName']],
  [34, ['status', 'modifyVolumeStatus']],
  [32, ['status', 'allocatedResources']],
  [32, ['status', 'allocatedResourceStatuses']],
];
const BY_VERSION: Readonly<Record<string, Gates | undefined>> = GATED;

interface Gated {
  readonly id: string;
  readonly path: Path;
}

/** An object without the fields of features that are off. As on the server, one that the live object uses stays. */
export function dropGated(
  object: JsonMap,
  { catalog, resource, live }: Context,
): { readonly object: JsonMap; readonly caveats: readonly Notice[] } {
  const used = gatedFields(object, resource);
  if (!used.length) return { object, caveats: [] };

  const inUse = new Set(gatedFields(live ?? {}, resource).map(({ id }) => id));
  // A Job's manager is dropped only from a new one. An update that names one is refused instead.
  if (live) inUse.add('batch.v1.JobSpec.managedBy');
  const paths = used.filter(({ id }) => !inUse.has(id)).map(({ path }) => path);
  // A later version may well have the gate on, and to drop the field would hide a change.
  const kept = catalog.newer;
  const gate = `its feature gate is off by default in Kubernetes 1.${resource.minor}`;
  const message = kept
    ? `is kept, though ${gate}; a cluster with the gate off drops it`
    : `is dropped, as ${gate}; a cluster with the gate on keeps it`;
  return {
    object: kept ? object : (paths.toSorted(removalOrder).reduce<Json>(without, object) as JsonMap),
    caveats: paths.map((path) => ({
      code: 'FEATURE_GATED',
      message,
      field: formatPath(keyedPath(path, object, resource.type)),
    })),
  };
}

/** Taking a volume out moves those after it, so volumes go last, and from the end. */
function removalOrder(left: Path, right: Path): number {
  const rank = (path: Path): number => (path.at(-1) === 'image' ? 1 / (1 + Number(path.at(-2))) : 0);
  return rank(left) - rank(right);
}

function gatedFields(object: JsonMap, { origin, kind, minor, type }: Resource): Gated[] {
  const found: Gated[] = [];
  const gates = origin === 'built-in' && BY_VERSION[`1.${minor}`];
  // A CRD's schema is long to walk.
  if (!gates || (isCrd(object) && !Object.keys(gates).some((name) => name.startsWith('apiextensions.')))) return found;
  for (const [since, path] of kind === 'PersistentVolumeClaim' ? CLAIM_GATES : []) {
    if (minor < since && at(object, ...path) !== undefined) found.push({ id: path.join('.'), path });
  }
  forEachStruct(object, type, (struct, name, _type, path) => {
    // Probing misses this one too, as it leaves a value behind.
    if (minor < 33 && (struct['procMount'] ?? 'Default') !== 'Default')
      found.push({ id: name, path: [...path, 'procMount'] });
    // A Job's gates do not reach the template of one in a CronJob.
    if (name === 'batch.v1.JobSpec' && kind !== 'Job') return;
    for (const gate of gates[name] ?? NO_GATES) {
      const dot = gate.indexOf('.');
      const key = gate.slice(dot + 1);
      if (struct[key] === undefined) continue;
      // What makes an init container a sidecar has no gate, but its other restart policies do.
      const otherPolicy = key === 'restartPolicy' && struct[key] !== 'Always';
      const applies =
        dot < 0 || otherPolicy || path.findLast((step) => typeof step === 'string') === gate.slice(0, dot);
      if (applies) found.push({ id: `${name}.${key}`, path: [...path, key] });
    }
  });
  return found;
}

/** A volume that was an image goes altogether, and its mounts with it. */
function withoutVolume(spec: JsonMap, index: number): JsonMap {
  const name = at(listAt(spec, 'volumes')[index], 'name');
  // An empty list would differ from the live object's absent one.
  const withList = (map: JsonMap, key: string, items: Json[]): JsonMap =>
    withAt(map, [key], items.length ? items : undefined);
  const unmount = (container: Json): Json =>
    isMap(container)
      ? withList(
          container,
          'volumeMounts',
          listAt(container, 'volumeMounts').filter((mount) => at(mount, 'name') !== name),
        )
      : container;
  return ['containers', 'initContainers'].reduce(
    (rest, key) => withList(rest, key, listAt(spec, key).map(unmount)),
    withList(spec, 'volumes', listAt(spec, 'volumes').toSpliced(index, 1)),
  );
}

function without(value: Json, [step, ...rest]: Path): Json {
  if (isList(value)) return value.map((item, index) => (index === step ? without(item, rest) : item));
  if (isMap(value) && step === 'volumes' && rest.length === 2 && rest[1] === 'image')
    return withoutVolume(value, rest[0] as number);
  if (!isMap(value) || typeof step !== 'string' || value[step] === undefined) return value;
  if (step === 'procMount') return { ...value, procMount: 'Default' };
  const left = rest.length ? without(value[step], rest) : undefined;
  // A lifecycle that held only a stop signal goes with it.
  return withAt(value, [step], step === 'lifecycle' && isEmpty(left) ? undefined : left);
}
