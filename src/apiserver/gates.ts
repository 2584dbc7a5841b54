import { type Path, formatPath } from '../fields/path.ts';
import type { Notice } from '../manifest/errors.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, listAt, withAt } from '../manifest/value.ts';
import { isCrd } from '../schema/crd.ts';
import GATED from '../schema/generated/gates.json';
import type { Type } from '../schema/type.ts';
import type { Context } from './context.ts';
import { forEachStruct, keyedPath } from './structs.ts';

/** For each Go type, the fields that belong to a feature that is off by default. `containers.restartPolicy` is
 * that field only in the structs under `containers`. */
type Gates = Readonly<Record<string, readonly string[] | undefined>>;

const NO_GATES: readonly string[] = [];
const BY_VERSION: Readonly<Record<string, Gates | undefined>> = GATED;

/** An object without the fields of features that are off. As on the server, one that the live object uses stays. */
export function dropGated(
  object: JsonMap,
  { catalog: { kubeVersion }, resource, live }: Context,
): { readonly object: JsonMap; readonly caveats: readonly Notice[] } {
  const gates = resource.origin === 'built-in' && !isCrd(object) && BY_VERSION[kubeVersion];
  const used = gates ? gatedFields(object, resource.type, gates) : [];
  if (!gates || !used.length) return { object, caveats: [] };

  const inUse = new Set(gatedFields(live ?? {}, resource.type, gates).map(({ id }) => id));
  const paths = used.filter(({ id }) => !inUse.has(id)).map(({ path }) => path);
  const message = `is dropped, as its feature gate is off by default in Kubernetes ${kubeVersion}; a cluster with the gate on keeps it`;
  return {
    object: paths.toSorted(removalOrder).reduce<Json>(without, object) as JsonMap,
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

function gatedFields(object: JsonMap, type: Type, gates: Gates): { readonly id: string; readonly path: Path }[] {
  const found: ReturnType<typeof gatedFields> = [];
  forEachStruct(object, type, (struct, name, _type, path) => {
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
  const unmount = (container: Json): Json =>
    isMap(container)
      ? { ...container, volumeMounts: listAt(container, 'volumeMounts').filter((mount) => at(mount, 'name') !== name) }
      : container;
  return {
    ...spec,
    volumes: listAt(spec, 'volumes').toSpliced(index, 1),
    containers: listAt(spec, 'containers').map(unmount),
    initContainers: listAt(spec, 'initContainers').map(unmount),
  };
}

function without(value: Json, [step, ...rest]: Path): Json {
  if (isList(value)) return value.map((item, index) => (index === step ? without(item, rest) : item));
  if (isMap(value) && step === 'volumes' && rest.length === 2 && rest[1] === 'image')
    return withoutVolume(value, rest[0] as number);
  if (!isMap(value) || typeof step !== 'string' || value[step] === undefined) return value;
  const left = rest.length ? without(value[step], rest) : undefined;
  // A lifecycle that held only a stop signal goes with it.
  return withAt(value, [step], step === 'lifecycle' && isEmpty(left) ? undefined : left);
}
