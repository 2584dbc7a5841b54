// Pod templates and containers, in the built-in kinds that have them.
import { groupKind, identityOf } from './identity.ts';
import { type JsonMap, isMap, listAt, stringAt } from './value.ts';

const TEMPLATE = ['spec', 'template'];
const TEMPLATE_PATHS = new Map([
  ['Pod', []],
  ['PodTemplate', ['template']],
  ['ReplicationController', TEMPLATE],
  ['ReplicaSet.apps', TEMPLATE],
  ['Deployment.apps', TEMPLATE],
  ['StatefulSet.apps', TEMPLATE],
  ['DaemonSet.apps', TEMPLATE],
  ['Job.batch', TEMPLATE],
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

/** Where an object has a pod's `metadata` and `spec`; undefined for a kind that has none. */
export function podTemplatePath(object: JsonMap): readonly string[] | undefined {
  return TEMPLATE_PATHS.get(groupKind(identityOf(object)));
}

/** The lists of containers that a pod is created with. */
export const CONTAINER_LISTS: readonly string[] = ['containers', 'initContainers'];

export interface Container {
  readonly container: JsonMap;
  readonly name: string;
  /** Its path within the pod. */
  readonly path: readonly ['spec', string, { readonly name: string }];
}

/** A pod's init containers, containers and ephemeral containers. */
export function containersOf(pod: JsonMap): Container[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((key) =>
    listAt(pod, 'spec', key)
      .filter(isMap)
      .map((container): Container => {
        const name = stringAt(container, 'name');
        return { container, name, path: ['spec', key, { name }] };
      }),
  );
}

/** A pod with each of its containers and init containers changed. */
export function mapContainers(pod: JsonMap, change: (container: JsonMap, isInit: boolean) => JsonMap): JsonMap {
  const spec = { ...(pod['spec'] as JsonMap) };
  for (const key of CONTAINER_LISTS)
    if (spec[key]) spec[key] = listAt(spec, key).map((one) => (isMap(one) ? change(one, key !== 'containers') : one));
  return { ...pod, spec };
}
