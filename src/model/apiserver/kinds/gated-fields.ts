import type { Notice } from '../../errors/errors.ts';
import { type Path, formatPath } from '../../fields/path.ts';
import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, listAt, withAt } from '../../object/value.ts';
import { type GateName, FEATURE_GATES, perGates } from '../../schema/feature-gates.ts';
import type { Resource } from '../../schema/resource.ts';
import type { Context } from '../context.ts';
import { forEachStruct, keyedPath } from '../decode/structs.ts';

/** A field that the server drops while its feature gate is off. */
interface GatedField {
  readonly key: string;
  readonly gate: GateName;
  /** The first version that has the gate. */
  readonly since: number;
}

/** Where an object sets such a field. */
interface Use {
  /** The field, after its Go type. */
  readonly id: string;
  readonly gate: GateName;
  readonly path: Path;
}

/** The fields whose gates are off, by Go type. */
const gatedFieldsOf = perGates((gates) => {
  const byType = new Map<string, readonly GatedField[]>();
  for (const [gate, { since = 0, fields = [] }] of FEATURE_GATES) {
    for (const field of gates[gate] ? [] : fields) {
      const dot = field.lastIndexOf('.');
      const type = field.slice(0, dot);
      byType.set(type, [...(byType.get(type) ?? []), { key: field.slice(dot + 1), gate, since }]);
    }
  }
  return byType;
});

/** The server drops gated fields from these types only in their own kind, and not where another kind has a template of them. */
const OWN_KIND: ReadonlyMap<string, string> = new Map([
  ['batch.v1.JobSpec', 'Job'],
  ['core.v1.PersistentVolumeClaimSpec', 'PersistentVolumeClaim'],
  ['core.v1.PersistentVolumeClaimStatus', 'PersistentVolumeClaim'],
  ['core.v1.PersistentVolumeSpec', 'PersistentVolume'],
]);

/** An object without the fields of features that are off. As on the server, one that the live object uses stays. */
export function dropGated(
  object: JsonMap,
  { catalog, resource, live, subresource }: Context,
): { readonly object: JsonMap; readonly caveats: readonly Notice[] } {
  const uses = usesIn(object, resource);
  if (!uses.length) return { object, caveats: [] };

  const inUse = new Set(usesIn(live ?? {}, resource).map(({ id }) => id));
  // A Job's manager is dropped only from a new one. An update that names one is refused instead.
  if (live) inUse.add('batch.v1.JobSpec.managedBy');
  // An older server lets a kubelet's status in whatever its gates, and may drop fields on the next write to the object.
  // They are kept here, since a kubelet that writes one has the gate on.
  const isUnsureStatus = ({ path }: Use): boolean =>
    path[0] === 'status' && !resource.gates.GatedPodStatusDropped && ['Pod', 'Node'].includes(resource.kind);
  const unsure = live && !subresource ? uses.filter(isUnsureStatus) : [];
  const fresh = uses.filter((use) => !isUnsureStatus(use) && !inUse.has(use.id));
  // A later version may well have the gate on, and to drop the field would hide a change.
  const isKept = ({ gate }: Use): boolean => catalog.newer && catalog.featureGates?.[gate] === undefined;
  const notice = (code: Notice['code'], use: Use, kept: boolean): Notice => ({
    code,
    message: kept
      ? `is kept, though the feature gate ${use.gate} is off in Kubernetes 1.${resource.minor}; a cluster with it off may drop the field`
      : `is dropped, as the feature gate ${use.gate} is off; a cluster with --feature-gates ${use.gate}=true keeps it`,
    field: formatPath(keyedPath(use.path, object, resource.type)),
  });
  const dropped = fresh.filter((use) => !isKept(use)).map(({ path }) => path);
  return {
    object: dropped.toSorted(removalOrder).reduce<Json>(without, object) as JsonMap,
    caveats: [
      ...fresh.map((use) => notice('FEATURE_GATED', use, isKept(use))),
      ...unsure.map((use) => notice('STATUS_GATED', use, true)),
    ],
  };
}

/** Taking a volume out moves those after it, so volumes go last, and from the end. */
function removalOrder(left: Path, right: Path): number {
  const rank = (path: Path): number => (path.at(-1) === 'image' ? 1 / (1 + Number(path.at(-2))) : 0);
  return rank(left) - rank(right);
}

function usesIn(object: JsonMap, { origin, kind, minor, gates, type }: Resource): Use[] {
  const found: Use[] = [];
  if (origin !== 'built-in' || (kind === 'PersistentVolume' && !gates.GatedPersistentVolumeFieldsDropped)) return found;
  const gated = gatedFieldsOf(gates);
  forEachStruct(object, type, (struct, name, _type, path) => {
    // A CRD's schema is long to walk, and only its rules have a gate.
    if (name === 'apiextensions.v1.CustomResourceValidation') return gated.has('apiextensions.v1.ValidationRule');
    const fields = gated.get(name);
    if (!fields || (OWN_KIND.get(name) ?? kind) !== kind) return true;
    for (const { key, gate, since } of fields) {
      if (struct[key] !== undefined && minor >= since && !predatesGate(key, struct[key], path))
        found.push({ id: `${name}.${key}`, gate, path: [...path, key] });
    }
    return true;
  });
  return found;
}

/** Two fields have a value that needs no gate: the default proc mount, and the policy that makes an init container a sidecar. */
function predatesGate(key: string, value: Json, path: Path): boolean {
  if (key === 'procMount') return value === 'Default';
  return key === 'restartPolicy' && value === 'Always' && path.at(-2) === 'initContainers';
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
  return CONTAINER_LISTS.reduce(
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
