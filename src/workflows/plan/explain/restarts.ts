import { startsWith } from '../../../model/fields/path.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { type JsonMap, at } from '../../../model/object/value.ts';
import type { Change } from '../../diff/changes/changes.ts';

/** Whether these changes make a built-in controller, or the kubelet, replace pods or containers that are running. */
export function restartsPods(before: JsonMap, after: JsonMap, changes: readonly Change[]): boolean {
  if (!changes.some(({ path }) => path[0] === 'spec')) return false;
  const template = changes.filter(({ path }) => startsWith(path, ['spec', 'template']));
  const replicas = Math.min(...[before, after].map((object) => Number(at(object, 'spec', 'replicas') ?? 1)));
  const rolls = at(after, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
  switch (groupKind(identityOf(after))) {
    case 'Deployment.apps':
      // The Deployment controller compares quantities by value. StatefulSets and DaemonSets compare their text.
      return replicas > 0 && !at(after, 'spec', 'paused') && template.some(({ type }) => type !== 'equivalent');
    case 'StatefulSet.apps': {
      const partition = Number(at(after, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
      return rolls && replicas > partition && template.length > 0;
    }
    case 'DaemonSet.apps':
      return rolls && template.length > 0;
    case 'Pod':
      return changes.some(({ path }) => startsWith(path, ['spec', 'containers']) && path.at(-1) === 'image');
    default:
      return false;
  }
}

/** Whether deleting an object and creating it again replaces pods, or runs them anew. */
export function hasPods(live: JsonMap): boolean {
  const kind = groupKind(identityOf(live));
  const counted = ['Deployment.apps', 'StatefulSet.apps', 'ReplicaSet.apps', 'ReplicationController'].includes(kind);
  return counted ? at(live, 'spec', 'replicas') !== 0 : ['DaemonSet.apps', 'Job.batch', 'Pod'].includes(kind);
}
