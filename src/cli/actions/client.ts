import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../manifest/errors.ts';
import { chooseClient } from '../../plan/clients/choose.ts';
import type { Client } from '../../plan/flow.ts';
import type { SyncRequest } from '../../plan/gitops/settings.ts';
import type { ClientFlags } from '../client-flags.ts';

type Controller = SyncRequest['controller'];
type Flags = ClientFlags & { readonly namespace?: string };

/** Why a controller takes no such flag, and what does the job instead. */
const NOT_TAKEN: Readonly<
  Record<Controller, readonly (readonly [key: keyof ClientFlags, flag: string, hint: string])[]>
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

/** The program that the flags describe: a client, or a GitOps controller whose settings have yet to be read. */
export async function chooseApplier(flags: Flags): Promise<{ client: Client } | { sync: SyncRequest }> {
  const { client, app, appFile, syncOption } = flags;
  if (client === 'argocd' || client === 'flux') return { sync: await syncRequest(client, flags) };
  const stray = syncOption ? '--sync-option' : appFile ? '--app-file' : app !== undefined && '--app';
  if (!stray) return { client: chooseClient({ ...flags, client }) };
  throw usage(
    `${stray} does not go with --client ${client}`,
    `Add --client argocd${syncOption ? '' : ' or --client flux'}.`,
  );
}

async function syncRequest(controller: Controller, flags: Flags): Promise<SyncRequest> {
  const { app, appFile, syncOption, namespace } = flags;
  for (const [key, flag, hint] of NOT_TAKEN[controller]) {
    if (flags[key] !== undefined) throw usage(`${flag} does not go with --client ${controller}`, hint);
  }
  const [pattern, wanted] = APP_NAMES[controller];
  if (app !== undefined && !pattern.test(app)) throw usage(`--app takes ${wanted}`, 'A file goes to --app-file.');
  const syncOptions = syncOption?.flatMap((words) => words.split(',').map((word) => word.trim()));
  if (!appFile) return { controller, app, syncOptions, namespace };

  const { checkAppFile } = await import('../../plan/gitops/settings.ts');
  const appObjects = await readSources(appFile);
  checkAppFile(appObjects, appFile.join(' with '), controller);
  return { controller, app, appObjects, syncOptions, namespace };
}
