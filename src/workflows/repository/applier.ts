// Who applies an app, and with which settings.
import { type ChosenApplier, chooseClient } from '../../appliers/choose.ts';
import { HELM_MANAGER } from '../../appliers/helm/writer.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { at, listAt, stringAt } from '../../model/object/value.ts';
import type { HelmFlags } from '../helm/revision/prepare.ts';
import type { App } from './app.ts';

/** The controller of an app that is no Helm release. An overlay or a folder has none. */
export function controllerOf({ kind, definition, config }: App): ChosenApplier | undefined {
  if (kind === 'ApplicationSet')
    return {
      client: chooseClient({ client: 'api', fieldManager: 'argocd-applicationset-controller', forceConflicts: true }),
    };
  const controller = kind === 'Application' ? 'argocd' : kind === 'Kustomization' ? 'flux' : undefined;
  return (
    controller &&
    definition && { sync: { controller, appObjects: [definition, ...(config ? [config] : [])], isBuilt: true } }
  );
}

export function storageNamespace({ definition, namespace, release }: App): string {
  return stringAt(definition?.object, 'spec', 'storageNamespace') || namespace || (release?.namespace ?? '');
}

export function helmFlagsOf({ definition }: App, operation: string): HelmFlags {
  if (!definition) return { fieldManager: HELM_MANAGER };
  const settings = at(definition.object, 'spec', operation);
  const serverSide = at(settings, 'serverSideApply');
  return {
    fieldManager: HELM_CONTROLLER,
    serverSide:
      serverSide === false || serverSide === 'disabled' ? 'false' : serverSide === 'enabled' ? 'true' : undefined,
    forceReplace: at(settings, 'force') === true,
    disableTakeOwnership: at(settings, 'disableTakeOwnership') === true,
    noHooks: at(settings, 'disableHooks') === true,
    createNamespace: at(settings, 'createNamespace') === true,
  };
}

/** The namespace that an app's controller creates if it is absent, though no manifest defines it. */
export function createdNamespace(app: App | undefined): string | undefined {
  if (app?.release) return helmFlagsOf(app, 'install').createNamespace ? app.release.namespace : undefined;
  const options = listAt(app?.definition?.object, 'spec', 'syncPolicy', 'syncOptions');
  return options.includes('CreateNamespace=true') ? app?.defaultNamespace : undefined;
}
