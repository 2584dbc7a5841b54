import { type Holder, isHelm } from '../../appliers/managers/roles.ts';
import type { Path } from '../../model/fields/path.ts';
import { type Addressee, disownCommand, migrateCommand } from './commands.ts';

/** One thing to do. Without a command, it is done in the user's own manifests or pipeline. */
export interface Step {
  readonly text: string;
  readonly command?: string;
}

/** The name under which a client-side applier's tool applies on the server. */
export function serverSideName({ manager, product }: Holder): string {
  return product === 'kubectl' ? 'kubectl' : product === 'ArgoCD' ? 'argocd-controller' : manager;
}

/** How a client-side applier becomes a server-side one. */
export function switchSteps(addressee: Addressee, applier: Holder, to = serverSideName(applier)): Step[] {
  // Helm goes by its release record, whatever the entries say, and folds its entries itself.
  if (isHelm(applier))
    return [{ text: 'Switch the release to server-side apply, with the chart unchanged: Helm 4, --server-side=true.' }];
  return [
    {
      text: `Switch to server-side apply, and ${applier.product === 'ArgoCD' ? 'set the sync option ServerSideApply=true' : 'apply only that way from now on'}.`,
      command: migrateCommand(addressee, to),
    },
  ];
}

/** The order in which fields leave an applier's manifest and keep their live values. */
export function handOverSteps(addressee: Addressee, applier: Holder, paths: readonly Path[]): Step[] {
  const clientSide = applier.method === 'client-side';
  const manager = clientSide ? serverSideName(applier) : applier.manager;
  return [
    ...(clientSide ? switchSteps(addressee, applier) : []),
    { text: 'Give up the claim.', command: disownCommand(addressee, manager, paths) },
    { text: 'Drop it from the manifest before the next apply, which would claim it again.' },
  ];
}
