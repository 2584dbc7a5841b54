// A claim may ask for admin access to devices only in a namespace that is labelled for it.
import { identityOf, namespaceNamed } from '../../../object/identity.ts';
import { at, listAt } from '../../../object/value.ts';
import { type Hook, denial, either, on } from '../plugin.ts';

const LABEL = 'resource.kubernetes.io/admin-access';

function inRequests(...keys: readonly string[]): Hook {
  return (claim, { admission }) => {
    const index = listAt(claim, ...keys).findIndex((request) => at(request, 'exactly', 'adminAccess'));
    if (index < 0) return undefined;
    const [namespace] = admission.lookup(namespaceNamed(identityOf(claim).namespace)).objects;
    if (!namespace || at(namespace, 'metadata', 'labels', LABEL) === 'true') return undefined;
    const message = `needs the label ${LABEL}=true on the Namespace ${identityOf(namespace).name}`;
    return { errors: [denial([...keys, index, 'exactly', 'adminAccess'], message)] };
  };
}

export const checkAdminAccess = either(
  on('ResourceClaim.resource.k8s.io', 'create', inRequests('spec', 'devices', 'requests')),
  on('ResourceClaimTemplate.resource.k8s.io', 'create', inRequests('spec', 'spec', 'devices', 'requests')),
);
