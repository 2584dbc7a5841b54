// The fixes that reports may print. None is printed before `rehearseFixes` has run it.
import { type Holder, isHelm } from '../../../appliers/managers/roles.ts';
import type { Path } from '../../../model/fields/path.ts';
import type { Rehearsed } from '../../plan/result.ts';
import { type CommandTarget, type RepairCommand, disownCommand, migrateCommand } from './commands.ts';

/** Where an applier's next manifest is taken from. An `entry` lacks the fields that others have taken from it. */
export type Basis = 'manifest' | 'last-applied' | 'release' | 'entry';

/** What an applier's next apply does to the object. */
export interface StepResult extends Rehearsed {
  readonly manager: string;
  readonly basis: Basis;
}

/** One thing to do. Without a command, it is done in the user's own manifests or pipeline. */
export interface Step {
  readonly text: string;
  readonly command?: string;
  /** On the last step of a fix, and on a step that is an apply itself. */
  readonly result?: StepResult;
}

/** A step, with the changes that the rehearsal makes to follow it. */
export interface DraftStep extends Partial<RepairCommand> {
  readonly text: string;
  /** The fields to drop from the manifest. */
  readonly drops?: readonly Path[];
  /** The applier's setting to change. Changing Helm's takes an upgrade. */
  readonly sets?: 'helm-server-side' | 'argocd-no-replace';
}

export interface Fix {
  readonly steps: readonly DraftStep[];
  /** The fix is offered only if these fields keep their values, and those in `clears` lose theirs. */
  readonly keeps?: readonly Path[];
  readonly clears?: readonly Path[];
}

export const HELM_SWITCH: DraftStep = {
  text: 'Switch the release to server-side apply, with the chart unchanged: Helm 4, --server-side=true.',
  sets: 'helm-server-side',
};

/** The manager name that a client-side applier's tool uses for server-side apply. */
export function serverSideName({ manager, product }: Holder): string {
  return product === 'kubectl' ? 'kubectl' : product === 'ArgoCD' ? 'argocd-controller' : manager;
}

/** How a client-side applier becomes a server-side one. */
export function switchStep(target: CommandTarget, applier: Holder): DraftStep {
  // Helm chooses its method from the release record, not from managedFields, and migrates its entries itself.
  if (isHelm(applier)) return HELM_SWITCH;
  return {
    text: `Switch to server-side apply, and ${applier.product === 'ArgoCD' ? 'set the sync option ServerSideApply=true' : 'apply only that way from now on'}.`,
    ...migrateCommand(target, serverSideName(applier)),
  };
}

/** The ways to drop fields from an applier's manifest while they keep their live values, the shortest first. */
export function handOverFixes(target: CommandTarget, applier: Holder, paths: readonly Path[]): Fix[] {
  const clientSide = applier.method === 'client-side';
  const manager = clientSide ? serverSideName(applier) : applier.manager;
  const steps: DraftStep[] = [
    ...(clientSide ? [switchStep(target, applier)] : []),
    { text: 'Give up the claim.', ...disownCommand(target, manager, paths) },
    { text: 'Drop it from the manifest before the next apply, which would claim it again.', drops: paths },
  ];
  // Once another manager has changed the field, a switch with the chart unchanged conflicts on it.
  const inOneUpgrade: DraftStep = {
    ...HELM_SWITCH,
    text: 'Drop it from the chart, and in that same upgrade switch to server-side apply: Helm 4, --server-side=true.',
    drops: paths,
  };
  return [...(clientSide && isHelm(applier) ? [[inOneUpgrade]] : []), steps].map((one) => ({
    steps: one,
    keeps: paths,
  }));
}
