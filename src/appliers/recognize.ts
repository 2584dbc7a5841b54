// Recognizes the program that applies a live object, from its managedFields, labels and annotations.
import type { Notice } from '../model/errors/errors.ts';
import { listedEntries } from '../model/fields/entries.ts';
import type { JsonMap } from '../model/object/value.ts';
import { trackingIdOf } from './argocd/tracking.ts';
import { ownerOfLabels } from './flux/switches.ts';
import type { SyncRequest } from './gitops/settings.ts';
import { releaseOf } from './helm/marks.ts';
import { HELM_CONTROLLER } from './managers/roles.ts';

export const ARGOCD_MANAGER = 'argocd-controller';
/** Requests that name no manager are recorded under the program's name. */
export const ARGOCD_EXECUTABLE = 'argocd-application-controller';
export const FLUX_MANAGER = 'kustomize-controller';

interface KnownApplier {
  readonly name: 'argocd' | 'flux' | 'helm';
  readonly product: string;
  readonly managers: readonly string[];
  /** The Application, Kustomization or release that the object's metadata names, as an argument for `command`. */
  readonly ownerOf: (live: JsonMap) => string | undefined;
  readonly command: (owner: string | undefined) => string;
}

const APPLIERS: readonly KnownApplier[] = [
  {
    name: 'flux',
    product: 'Flux',
    managers: [FLUX_MANAGER],
    ownerOf: ownerOfLabels,
    command: (owner = 'NAMESPACE/NAME') => `fieldwise plan --client flux --app ${owner}`,
  },
  {
    name: 'argocd',
    product: 'Argo CD',
    managers: [ARGOCD_MANAGER, ARGOCD_EXECUTABLE],
    ownerOf: (live) => trackingIdOf(live)?.instance.replace('_', '/'),
    command: (owner = 'NAME') => `fieldwise plan --client argocd --app ${owner}`,
  },
  {
    name: 'helm',
    product: 'Helm',
    managers: ['helm', HELM_CONTROLLER],
    ownerOf(live) {
      const release = releaseOf(live);
      return release?.namespace ? `${release.name} -n ${release.namespace}` : undefined;
    },
    command: (owner = 'RELEASE') => `fieldwise helm plan ${owner}`,
  },
];

const MANAGERS = new Set(APPLIERS.flatMap(({ managers }) => managers));

/** The command that plans a live object as one of these programs applies it. */
export function planCommand(name: KnownApplier['name'], live: JsonMap): string {
  const { ownerOf, command } = APPLIERS.find((one) => one.name === name) as KnownApplier;
  const owner = ownerOf(live);
  // The command may be pasted into a shell, and an annotation can hold anything.
  return command(owner && /^[\w./-]+( -n [\w-]+)?$/.test(owner) ? owner : undefined);
}

/** The Application or Kustomization whose marks a live object has, if this manager is Argo CD's or Flux's. */
export function syncOf(manager: string, live: JsonMap): SyncRequest | undefined {
  const applier = APPLIERS.find(({ managers }) => managers.includes(manager));
  return applier && applier.name !== 'helm' ? { controller: applier.name, app: applier.ownerOf(live) } : undefined;
}

/** A caveat if the plan is for another program than the one that applies the live object. */
export function wrongClientCaveats(live: JsonMap | undefined, followed: KnownApplier['name'] | undefined): Notice[] {
  const real = live && applierOf(live);
  if (!live || !real || real.name === followed) return [];
  const command = planCommand(real.name, live);
  const message = `${real.product} applies this object, and it merges differently from the client in this plan; use: ${command}`;
  return [{ code: 'WRONG_CLIENT', message }];
}

function applierOf(live: JsonMap): KnownApplier | undefined {
  const entries = listedEntries(live).filter((entry) => !entry.subresource);
  // Labels and annotations get copied with a manifest, so they decide only if there are no managedFields.
  if (!entries.length) return APPLIERS.find((one) => one.ownerOf(live));
  if (!entries.some(({ manager }) => MANAGERS.has(manager))) return undefined;
  const writes = APPLIERS.flatMap((applier) =>
    entries.flatMap(({ manager, time = '' }) => (applier.managers.includes(manager) ? { applier, time } : [])),
  );
  return writes.toSorted((left, right) => right.time.localeCompare(left.time))[0]?.applier;
}
