import { FieldwiseError } from '../../manifest/errors.ts';
import { apiClient } from '../../plan/clients/api.ts';
import { kubectlServerSide } from '../../plan/clients/kubectl.ts';
import { kubectlClientSide } from '../../plan/clients/kubectl-client-side.ts';
import type { Client } from '../../plan/flow.ts';
import type { ClientFlags } from '../client-flags.ts';

/** The client that the flags describe. */
export function chooseClient({ client, fieldManager, forceConflicts = false, serverSide }: ClientFlags): Client {
  if (client === 'argocd' || client === 'flux') {
    throw new FieldwiseError('NOT_SUPPORTED', `--client ${client} is not supported yet`);
  }
  if (serverSide !== false)
    return (client === 'api' ? apiClient : kubectlServerSide)(fieldManager ?? 'kubectl', forceConflicts);
  if (client === 'api' || forceConflicts) {
    const flag = forceConflicts ? '--force-conflicts' : '--client api';
    throw new FieldwiseError('USAGE', `${flag} works only with server-side apply`, {
      hint: 'Leave out --server-side=false, or leave out this flag. A client-side apply never conflicts.',
    });
  }
  return kubectlClientSide(fieldManager ?? 'kubectl-client-side-apply');
}
