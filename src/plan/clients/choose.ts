import { FieldwiseError } from '../../manifest/errors.ts';
import type { Client } from '../flow.ts';
import { apiClient } from './api.ts';
import { kubectlClientSide } from './kubectl-client-side.ts';
import { kubectlServerSide } from './kubectl.ts';

/** kubectl's flags, and whether kubectl itself sends the request. */
export interface ClientChoice {
  readonly client?: 'kubectl' | 'api';
  readonly fieldManager?: string;
  readonly forceConflicts?: boolean;
  readonly serverSide?: boolean;
}

export function chooseClient({ client, fieldManager, forceConflicts = false, serverSide }: ClientChoice): Client {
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
