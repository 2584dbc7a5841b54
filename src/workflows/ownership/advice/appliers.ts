// Models the program that applies an object, and how it treats other managers' fields.
import { type Application, readApplication } from '../../../appliers/argocd/application.ts';
import { argoCdClient } from '../../../appliers/argocd/apply.ts';
import { SYNC_OPTIONS, modeOf } from '../../../appliers/argocd/sync-options.ts';
import type { Applier } from '../../../appliers/flow.ts';
import { fluxClient, isTakenByFlux } from '../../../appliers/flux/apply.ts';
import { readKustomization } from '../../../appliers/flux/kustomization.ts';
import { isSet, skipOf } from '../../../appliers/flux/switches.ts';
import type { FoundApp } from '../../../appliers/gitops/settings.ts';
import { helmClient } from '../../../appliers/helm/apply.ts';
import { releaseOf, withReleaseMetadata } from '../../../appliers/helm/marks.ts';
import { helmReleaseOf, withFluxLabels } from '../../../appliers/helm/writer.ts';
import { cannotPatch, kubectlClientSide, threeWayPatch } from '../../../appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../../appliers/kubectl/server-side.ts';
import { type Holder, HELM_CONTROLLER, isHelm } from '../../../appliers/managers/roles.ts';
import { ARGOCD_EXECUTABLE, ARGOCD_MANAGER, FLUX_MANAGER, planCommand } from '../../../appliers/recognize.ts';
import { apiClient } from '../../../appliers/requests.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import type { Entry } from '../../../model/fields/entries.ts';
import { lastAppliedText } from '../../../model/fields/last-applied.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { annotationWords } from '../../../model/object/metadata.ts';
import { type JsonMap, withAt } from '../../../model/object/value.ts';
import { extractManifest, recordedManifest } from '../extract.ts';
import type { Subject } from '../subject/subject.ts';

const NO_APP: FoundApp = { name: { namespace: '', name: '' }, caveats: [] };

/** The client that an applier uses on an object. A controller's settings are inferred from the object itself. */
export function clientFor(applier: Holder, subject: Subject): Applier {
  const { manager, method, product = 'kubectl' } = applier;
  const assumed = assumedSettings(applier, subject.object);
  if (assumed && subject.appClient?.controller?.managers.includes(manager)) return subject.appClient;
  if (assumed) {
    const client = isArgoCd(applier)
      ? argoCdClient(applicationOf(applier, subject.object))
      : fluxClient(readKustomization(NO_APP));
    return withCaveat(client, assumed);
  }
  if (isHelm(applier)) return helmClientFor(applier, subject);
  // An unknown manager is most often kubectl with --field-manager.
  if (method !== 'client-side') return (product === 'kubectl' ? kubectlServerSide : apiClient)(manager, false);
  if (recordedManifest(applier, subject)) return kubectlClientSide(manager);
  return withCaveat(patchingClient(manager, extractManifest(subject, [applier])), manifestGuessed(manager));
}

export const RELEASE_NOT_READ: Notice = {
  code: 'RELEASE_NOT_READ',
  message:
    "no readable record of its Helm release has it, so Helm's method and last manifest are guessed from managedFields, " +
    'which mislead after a rollback or an upgrade by Helm 3; allow listing Secrets, or add the records to --live',
};

function manifestGuessed(manager: string): Notice {
  const message = `the last manifest of ${manager} is not on the object, and is taken to hold the fields that it owns. If that manifest has other fields, dropping one removes it too, whoever owns it`;
  return { code: 'MANIFEST_GUESSED', message };
}

function helmClientFor(applier: Holder, subject: Subject): Applier {
  const { manager } = applier;
  const { release, object } = subject;
  const method = release?.method ?? (applier.method === 'client-side' ? 'csa' : 'ssa');
  const baseline = (): JsonMap => release?.manifest ?? extractManifest(subject, [applier]);
  const [name, helmRelease] = [releaseOf(object), manager === HELM_CONTROLLER && helmReleaseOf(object)];
  const client: Applier = {
    ...helmClient({ manager, method, baseline, fold: release?.fold, forceConflicts: manager === HELM_CONTROLLER }),
    prepare(manifest) {
      const labelled = helmRelease ? withFluxLabels(manifest, helmRelease) : manifest;
      return { object: name ? withReleaseMetadata(labelled, name) : labelled, caveats: [] };
    },
  };
  if (release) return client;
  return withCaveat(method === 'csa' ? withCaveat(client, manifestGuessed(manager)) : client, RELEASE_NOT_READ);
}

/** Argo CD's client and manifest with Replace=true removed from the sync options of the Application and the object. */
export function withoutReplace(manifest: JsonMap, { identity }: Subject): { client: Applier; manifest: JsonMap } {
  const options = annotationWords(manifest, SYNC_OPTIONS).filter((option) => option !== 'Replace=true');
  return {
    client: argoCdClient(readApplication(NO_APP, { syncOptions: [], namespace: identity.namespace })),
    manifest: withAt(manifest, ['metadata', 'annotations', SYNC_OPTIONS], options.join() || undefined),
  };
}

function isArgoCd({ manager, method }: Holder): boolean {
  return !!method && [ARGOCD_MANAGER, ARGOCD_EXECUTABLE].includes(manager);
}

function applicationOf({ method }: Holder, object: JsonMap): Application {
  // Only a replace leaves a client-side entry without the annotation.
  const way = method === 'server-side' ? ['ServerSideApply=true'] : lastAppliedText(object) ? [] : ['Replace=true'];
  return readApplication(NO_APP, { syncOptions: way, namespace: identityOf(object).namespace });
}

/** A caveat that lists the settings assumed for Argo CD or Flux. Undefined for any other applier. */
export function assumedSettings(applier: Holder, object: JsonMap): Notice | undefined {
  const assuming = (kind: string, settings: string, controller: 'argocd' | 'flux'): Notice => ({
    code: 'DEFAULTS_ASSUMED',
    message: `its ${kind} is not read, and is taken to ${settings}; to be sure: ${planCommand(controller, object)}`,
  });
  if (applier.method && applier.manager === FLUX_MANAGER)
    return assuming('Kustomization', 'run without spec.ignore, spec.force or --override-manager', 'flux');
  if (!isArgoCd(applier)) return undefined;
  const way = replaces(applier, object) ? 'with Replace=true' : applier.method;
  return assuming('Application', `sync ${way} and to ignore no differences`, 'argocd');
}

/** Whether an applier sends the whole object, and so deletes all that others have added. */
export function replaces(applier: Holder, object: JsonMap): boolean {
  return isArgoCd(applier) && modeOf(object, object, applicationOf(applier, object)).replace;
}

/** The label or annotation that makes an object's applier skip it, if there is one. */
export function skipSettingOf({ manager }: Holder, object: JsonMap): string | undefined {
  return manager === FLUX_MANAGER ? skipOf(object, object) : undefined;
}

/** Whether an applier takes a field from its owner instead of failing. */
export function forcesConflicts({ manager, method }: Holder): boolean {
  return method !== 'server-side' || [FLUX_MANAGER, ARGOCD_MANAGER, HELM_CONTROLLER].includes(manager);
}

/** Whether an applier makes an entry's fields its own, and so deletes those that its manifest lacks. */
export function takesOverEntry({ manager }: Holder, entry: Entry, object: JsonMap): boolean {
  return (
    manager === FLUX_MANAGER && isTakenByFlux(entry, []) && !isSet('ssa', 'Merge', object) && !skipOf(object, object)
  );
}

/** A tool that keeps its last manifest outside the object, and patches from that to the next. */
function patchingClient(manager: string, previous: JsonMap): Applier {
  return {
    manager,
    *apply(manifest, live = {}, catalog) {
      const target = identityOf(manifest);
      const patch = threeWayPatch(previous, manifest, live, catalog.findOrGuess(target, live));
      return typeof patch === 'string' ? cannotPatch(patch) : yield { verb: 'patch', target, manager, ...patch };
    },
  };
}

function withCaveat(client: Applier, caveat: Notice): Applier {
  return {
    ...client,
    *apply(manifest, live, catalog) {
      const outcome = yield* client.apply(manifest, live, catalog);
      return { ...outcome, caveats: [...outcome.caveats, caveat] };
    },
  };
}
