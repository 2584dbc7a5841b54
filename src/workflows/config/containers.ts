import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, groupKind, identityOf, label } from '../../model/object/identity.ts';
import { type JsonMap, isMap, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { Profile } from './profile.ts';

/** One container of a workload. */
export interface Container {
  readonly workload: Manifest;
  /** The pod or pod template: its `metadata` and `spec`. */
  readonly pod: JsonMap;
  readonly spec: JsonMap;
  readonly name: string;
  readonly image: string;
}

const TEMPLATE = ['spec', 'template'];
const POD_PATHS = new Map([
  ['Deployment.apps', TEMPLATE],
  ['StatefulSet.apps', TEMPLATE],
  ['DaemonSet.apps', TEMPLATE],
  ['ReplicaSet.apps', TEMPLATE],
  ['ReplicationController', TEMPLATE],
  ['Job.batch', TEMPLATE],
  ['CronJob.batch', ['spec', 'jobTemplate', 'spec', 'template']],
  ['Pod', []],
]);

/** The containers of a workload whose image is the application's. Any other object has none. */
export function containersOf(workload: Manifest, profile: Profile): Container[] {
  const path = POD_PATHS.get(groupKind(identityOf(workload.object)));
  if (!path) return [];
  const pod = mapAt(workload.object, ...path);
  return listAt(pod, 'spec', 'containers')
    .filter(isMap)
    .map((spec) => ({ workload, pod, spec, name: stringAt(spec, 'name'), image: stringAt(spec, 'image') }))
    .filter((container) => hasImageOf(container, profile));
}

function hasImageOf({ image, spec }: Container, profile: Profile): boolean {
  const repository = image.replace(/@.*/, '').replace(/:[^/:]*$/, '');
  if (profile.repository.test(repository)) return true;
  // A mirrored image may keep only the last part of the name. An unrelated image may too, so the flags are checked.
  const words = [...listAt(spec, 'command'), ...listAt(spec, 'args')];
  return (
    repository.split('/').at(-1) === profile.program &&
    words.some((word) => typeof word === 'string' && word.includes(`-${profile.flags.file}`))
  );
}

/** An error about a container, with the file and line of its workload. */
export function containerError(container: Container, code: string, message: string, hint?: string): FieldwiseError {
  const { object, source } = container.workload;
  return new FieldwiseError(code, `${label(identityOf(object))}, container ${container.name}: ${message}`, {
    source,
    hint,
  });
}
