import { FieldwiseError } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import type { Applier } from './flow.ts';
import type { SyncRequest } from './gitops/settings.ts';
import { kubectlClientSide } from './kubectl/client-side.ts';
import { kubectlServerSide } from './kubectl/server-side.ts';
import { apiClient } from './requests.ts';

/** kubectl's flags, and whether kubectl itself sends the request. */
interface ClientChoice {
  readonly client?: 'kubectl' | 'api';
  readonly fieldManager?: string;
  readonly forceConflicts?: boolean;
  readonly serverSide?: boolean;
}

export function chooseClient({ client, fieldManager, forceConflicts = false, serverSide }: ClientChoice): Applier {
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

type Controller = SyncRequest['controller'];

/** Each is the command line flag of the same name. */
export interface ApplierChoice extends Omit<ClientChoice, 'client'> {
  readonly client?: ClientChoice['client'] | Controller;
  readonly app?: string;
  readonly appFile?: readonly Manifest[];
  readonly syncOption?: readonly string[];
  readonly namespace?: string;
}

/** A client, or a GitOps controller whose settings have yet to be read. */
export type ChosenApplier = { readonly client: Applier } | { readonly sync: SyncRequest };

/** The flags that each controller does not take, with a hint for each. */
const NOT_TAKEN: Readonly<
  Record<Controller, readonly (readonly [key: keyof ApplierChoice, flag: string, hint: string])[]>
> = {
  argocd: [
    ['fieldManager', '--field-manager', 'Argo CD always writes as argocd-controller.'],
    ['forceConflicts', '--force-conflicts', 'Argo CD never meets a conflict: it is client-side, or it forces.'],
    ['serverSide', '--server-side', 'Argo CD is client-side unless it has --sync-option ServerSideApply=true.'],
  ],
  flux: [
    ['fieldManager', '--field-manager', 'Flux always writes as kustomize-controller.'],
    ['forceConflicts', '--force-conflicts', 'Flux always forces conflicts.'],
    ['serverSide', '--server-side', 'Flux always applies server-side.'],
    ['syncOption', '--sync-option', "Sync options are Argo CD's. Flux's settings come from --app or --app-file."],
  ],
};

const APP_NAMES: Readonly<Record<Controller, readonly [RegExp, string]>> = {
  argocd: [/^(?:[a-z\d-]+\/)?[a-z\d][a-z\d.-]*$/, "an Application's NAME or NAMESPACE/NAME"],
  flux: [/^[a-z\d-]+\/[a-z\d][a-z\d.-]*$/, "a Kustomization's NAMESPACE/NAME, such as flux-system/apps"],
};

function usage(message: string, hint: string): FieldwiseError {
  return new FieldwiseError('USAGE', message, { hint });
}

export function chooseApplier(choice: ApplierChoice): ChosenApplier {
  const { client = 'kubectl', app, appFile, syncOption } = choice;
  if (client === 'argocd' || client === 'flux') return { sync: syncRequest(client, choice) };
  const stray = syncOption ? '--sync-option' : appFile ? '--app-file' : app !== undefined && '--app';
  if (!stray) return { client: chooseClient({ ...choice, client }) };
  throw usage(
    `${stray} does not go with --client ${client}`,
    `Add --client argocd${syncOption ? '' : ' or --client flux'}.`,
  );
}

function syncRequest(controller: Controller, choice: ApplierChoice): SyncRequest {
  const { app, appFile, syncOption, namespace } = choice;
  for (const [key, flag, hint] of NOT_TAKEN[controller]) {
    if (choice[key] !== undefined) throw usage(`${flag} does not go with --client ${controller}`, hint);
  }
  const [pattern, wanted] = APP_NAMES[controller];
  if (app !== undefined && !pattern.test(app)) throw usage(`--app takes ${wanted}`, 'A file goes to --app-file.');
  const syncOptions = syncOption?.flatMap((words) => words.split(',').map((word) => word.trim())).filter(Boolean);
  return { controller, app, appObjects: appFile, syncOptions, namespace };
}
