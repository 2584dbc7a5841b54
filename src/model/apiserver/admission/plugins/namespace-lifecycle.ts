import { identityOf, namespaceNamed } from '../../../object/identity.ts';
import { at } from '../../../object/value.ts';
import type { Plugin } from '../plugin.ts';

const field = '.metadata.namespace';

/** Nothing can be created in a namespace that does not exist, or that is being deleted. */
export const namespaceLifecycle: Plugin = {
  name: 'NamespaceLifecycle',
  mutate(object, { live, admission }) {
    const { namespace } = identityOf(object);
    if (live || !namespace) return undefined;
    const { objects, isComplete } = admission.lookup(namespaceNamed(namespace));
    if (!objects.length && isComplete) {
      const message = `is refused: the namespace ${namespace} does not exist; create it first`;
      return { errors: [{ code: 'NO_NAMESPACE', field, message }] };
    }
    if (!at(objects[0], 'metadata', 'deletionTimestamp')) return undefined;
    const message = `is refused: the namespace ${namespace} is being deleted; wait until it is gone, and create it again`;
    return { errors: [{ code: 'NAMESPACE_TERMINATING', field, message }] };
  },
};
