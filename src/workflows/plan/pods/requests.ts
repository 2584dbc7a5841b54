// The requests that a built-in controller sends, and the quota that they use.
import { type Charge, chargesOf } from '../../../model/apiserver/admission/quota/plugin.ts';
import { serviceAccountUser } from '../../../model/apiserver/admission/user.ts';
import type { Admission, Server } from '../../../model/apiserver/context.ts';
import type { Outcome } from '../../../model/apiserver/requests.ts';
import { write } from '../../../model/apiserver/write.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';

export type AdmittingServer = Server & { readonly admission: Admission };

export function create(object: JsonMap, controller: string, server: AdmittingServer): Outcome {
  const user = serviceAccountUser('kube-system', `${controller}-controller`);
  const request = { verb: 'create', object, manager: 'kube-controller-manager' } as const;
  return write(request, undefined, {
    ...server,
    skipsOwnership: true,
    skipsWarnings: true,
    admission: { ...server.admission, user },
  });
}

export function chargesFor(outcome: Outcome | undefined, server: AdmittingServer): Charge[] {
  const object = outcome?.status === 'stored' ? outcome.object : outcome?.attempted;
  if (!object || server.admission.disabledPlugins?.includes('ResourceQuota')) return [];
  const resource = server.catalog.findOrGuess(identityOf(object));
  return chargesOf(object, { ...server, resource, live: undefined, subresource: undefined });
}
