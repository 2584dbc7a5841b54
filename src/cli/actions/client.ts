import { FieldwiseError } from '../../manifest/errors.ts';
import { apiClient } from '../../plan/clients/api.ts';
import { kubectlServerSide } from '../../plan/clients/kubectl.ts';
import type { Client } from '../../plan/flow.ts';
import type { ClientFlags } from '../client-flags.ts';

/** The client that the flags describe. */
export function chooseClient({
  client,
  fieldManager = 'kubectl',
  forceConflicts = false,
  serverSide,
}: ClientFlags): Client {
  if (serverSide === false) throw new FieldwiseError('NOT_SUPPORTED', 'client-side apply is not supported yet');
  if (client === 'argocd' || client === 'flux') {
    throw new FieldwiseError('NOT_SUPPORTED', `--client ${client} is not supported yet`);
  }
  return (client === 'api' ? apiClient : kubectlServerSide)(fieldManager, forceConflicts);
}
