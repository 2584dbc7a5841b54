// How an object's real applier treats what others have written.
import type { Entry } from '../managers/entries.ts';
import { lastAppliedText } from '../managers/last-applied.ts';
import { HELM_CONTROLLER, type Holder, isHelm } from '../managers/roles.ts';
import type { Notice } from '../manifest/errors.ts';
import { identityOf } from '../manifest/identity.ts';
import type { JsonMap } from '../manifest/value.ts';
import { apiClient } from '../plan/clients/api.ts';
import { argoCdClient } from '../plan/clients/argocd.ts';
import { fluxClient, isTakenByFlux } from '../plan/clients/flux.ts';
import { helmClient } from '../plan/clients/helm.ts';
import { kubectlServerSide } from '../plan/clients/kubectl.ts';
import { cannotPatch, kubectlClientSide, threeWayPatch } from '../plan/clients/kubectl-client-side.ts';
import type { Client } from '../plan/flow.ts';
import { ARGOCD_EXECUTABLE, ARGOCD_MANAGER, FLUX_MANAGER } from '../plan/gitops/appliers.ts';
import { readApplication } from '../plan/gitops/argocd/application.ts';
import { readKustomization } from '../plan/gitops/flux/kustomization.ts';
import { exclusionOf, isSet } from '../plan/gitops/flux/switches.ts';
import type { FoundApp } from '../plan/gitops/settings.ts';
import { extractManifest, recordedManifest } from './extract.ts';
import type { Subject } from './subject.ts';

const NO_APP: FoundApp = { name: { namespace: '', name: '' }, caveats: [] };

/** The client that an applier uses on an object. A controller's settings are those that the object itself shows. */
export function clientFor(applier: Holder, subject: Subject): Client {
  const { manager, method, product = 'kubectl' } = applier;
  if (method && manager === FLUX_MANAGER) return assuming('Kustomization', fluxClient(readKustomization(NO_APP)));
  if (method && [ARGOCD_MANAGER, ARGOCD_EXECUTABLE].includes(manager)) {
    // Only a replace leaves a client-side entry without the annotation.
    const way =
      method === 'server-side' ? ['ServerSideApply=true'] : lastAppliedText(subject.object) ? [] : ['Replace=true'];
    const app = readApplication(NO_APP, { syncOptions: way, namespace: subject.identity.namespace });
    return assuming('Application', argoCdClient(app));
  }
  if (method !== 'client-side') {
    if (isHelm(applier)) return helmClient({ manager, method: 'ssa', forceConflicts: forcesConflicts(applier) });
    // A name that nobody knows is most often kubectl's --field-manager.
    return (product === 'kubectl' ? kubectlServerSide : apiClient)(manager, false);
  }
  if (!isHelm(applier) && recordedManifest(applier, subject)) return kubectlClientSide(manager);
  const previous = extractManifest(subject, [applier]);
  const client = isHelm(applier)
    ? helmClient({ manager, method: 'csa', baseline: () => previous })
    : patchingClient(manager, previous);
  const message = `the last manifest of ${manager} is not on the object, and is taken to hold the fields that it owns`;
  return withCaveat(client, { code: 'MANIFEST_GUESSED', message });
}

/** Whether an applier takes a field from its owner instead of failing. */
export function forcesConflicts({ manager, method }: Holder): boolean {
  return method !== 'server-side' || [FLUX_MANAGER, ARGOCD_MANAGER, HELM_CONTROLLER].includes(manager);
}

/** Whether an applier makes an entry's fields its own, and so deletes those that its manifest lacks. */
export function absorbs({ manager }: Holder, entry: Entry, object: JsonMap): boolean {
  if (manager !== FLUX_MANAGER) return false;
  return (
    isTakenByFlux(entry, []) &&
    !isSet('ssa', 'Merge', object) &&
    !isSet('ssa', 'IfNotPresent', object) &&
    !exclusionOf(object)
  );
}

/** A tool that keeps its last manifest outside the object, and patches from that to the next. */
function patchingClient(manager: string, previous: JsonMap): Client {
  return {
    manager,
    *apply(manifest, live = {}, catalog) {
      const target = identityOf(manifest);
      const patch = threeWayPatch(previous, manifest, live, catalog.findOrGuess(target, live));
      return typeof patch === 'string' ? cannotPatch(patch) : yield { verb: 'patch', target, manager, ...patch };
    },
  };
}

function assuming(kind: string, client: Client): Client {
  const message = `the settings of its ${kind}, such as force and ignored fields, are not read here; fieldwise plan --client ${client.controller?.name} reads them`;
  return withCaveat(client, { code: 'DEFAULTS_ASSUMED', message });
}

function withCaveat(client: Client, caveat: Notice): Client {
  return {
    ...client,
    *apply(manifest, live, catalog) {
      const outcome = yield* client.apply(manifest, live, catalog);
      return { ...outcome, caveats: [...outcome.caveats, caveat] };
    },
  };
}
