import { identityOf, namespaceNamed } from '../../../object/identity.ts';
import { at } from '../../../object/value.ts';
import type { Plugin } from '../plugin.ts';

/** Nothing can be created in a namespace that does not exist, or that is being deleted. */
export const namespaceLifecycle: Plugin = {
  name: 'NamespaceLifecycle',
  mutate(object, { live, admission }) {
    const { namespace } = identityOf(object);
    if (live || !namespace) return undefined;
    const { objects, isComplete } = admission.lookup(namespaceNamed(namespace));
    if (!objects.length && isComplete)
      return { errors: [{ code: 'NO_NAMESPACE', message: `the namespace ${namespace} does not exist` }] };
    if (!at(objects[0], 'metadata', 'deletionTimestamp')) return undefined;
    const message = `the namespace ${namespace} is being deleted, so nothing can be created in it`;
    return { errors: [{ code: 'NAMESPACE_TERMINATING', message }] };
  },
};
