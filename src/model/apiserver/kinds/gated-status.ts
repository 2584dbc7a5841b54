import type { Notice } from '../../errors/errors.ts';
import { formatPath } from '../../fields/path.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { forEachStruct, keyedPath } from '../decode/structs.ts';

const ALL_ON = 33;
/** The gated fields that only a kubelet writes, by Go type, each with the version that turned its gate on. */
const GATED: Readonly<Record<string, Readonly<Record<string, number>> | undefined>> = {
  'core.v1.PodStatus': { resize: 33 },
  'core.v1.ContainerStatus': {
    resources: 33,
    allocatedResources: 33,
    allocatedResourcesStatus: 33,
    user: 33,
    volumeMounts: 31,
  },
  'core.v1.NodeStatus': { runtimeHandlers: 31, features: 33 },
};

/**
 * A caveat for each of them in a status. An older server lets them in through the subresource whatever its gates, and
 * may drop them on the next write to the object. They are kept, since a kubelet that writes one has the gate on.
 */
export function gatedStatus(object: JsonMap, { resource, subresource }: Context): Notice[] {
  const { kind, minor, type } = resource;
  const caveats: Notice[] = [];
  if (subresource || minor >= ALL_ON || (kind !== 'Pod' && kind !== 'Node')) return caveats;
  const message = `is kept, though its feature gate is off by default in Kubernetes 1.${minor}; a cluster with the gate off may drop it`;
  forEachStruct({ status: object['status'] ?? null }, type, (struct, name, _type, path) => {
    for (const [key, since] of Object.entries(GATED[name] ?? {})) {
      if (minor >= since || struct[key] === undefined) continue;
      caveats.push({ code: 'STATUS_GATED', field: formatPath(keyedPath([...path, key], object, type)), message });
    }
  });
  return caveats;
}
