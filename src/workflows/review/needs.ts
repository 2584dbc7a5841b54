// The objects that Flux must find before it applies an app: the apps in `dependsOn`, and the sources of its variables.
import type { ClusterState } from '../../cluster/state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Identity, identityOf, label, storageKey } from '../../model/object/identity.ts';
import { at, stringAt } from '../../model/object/value.ts';
import { emptyEntry } from '../plan/explain/explain.ts';
import { type App, appKey, dependenciesOf, isStandIn } from '../repository/app.ts';
import { keyInCluster } from './manifests.ts';
import type { Findings } from './result.ts';

/** An object that an app needs, and that no app renders. */
export interface Need extends Identity {
  readonly setting: 'dependsOn' | 'substituteFrom';
}

const WAITING_KINDS = ['Kustomization', 'HelmRelease'];

function unmetAmong(apps: readonly App[]): (app: App) => Need[] {
  const defined = new Set(apps.map(appKey));
  return (app) => {
    if (!app.definition || !WAITING_KINDS.includes(app.kind)) return [];
    const { apiVersion } = identityOf(app.definition.object);
    const dependencies = dependenciesOf(app, app.definition).filter((one) => !defined.has(appKey(one)));
    return [
      ...dependencies.map(({ kind, namespace, name }): Need => ({
        apiVersion,
        kind,
        namespace,
        name,
        setting: 'dependsOn',
      })),
      ...(app.missingSources ?? []).map((one): Need => ({ ...one, setting: 'substituteFrom' })),
    ].filter((need) => !isStandIn(label(need), app));
  };
}

/** The names of the Secrets that a controller may make from these apps' objects, such as an ExternalSecret. */
function secretsMadeBy(apps: readonly App[]): Set<string> {
  const makers = apps
    .flatMap(({ manifests }) => manifests.map(({ object }) => object))
    .filter((object) => /.Secret$/.test(stringAt(object, 'kind')));
  return new Set(makers.map((object) => stringAt(object, 'spec', 'target', 'name') || identityOf(object).name));
}

/** Returns the needs of an app that the change leaves unmet. What the base lacked too must come from elsewhere. */
export function newNeeds(head: readonly App[], base: readonly App[]): (app: App) => Need[] {
  const keyOf = (app: App, need: Need): string => keyInCluster(app, storageKey(need));
  const [before, after] = [unmetAmong(base), unmetAmong(head)];
  const known = new Set(base.flatMap((app) => before(app).map((need) => keyOf(app, need))));
  const made = secretsMadeBy(head);
  return (app) =>
    after(app).filter((need) => !known.has(keyOf(app, need)) && !(need.kind === 'Secret' && made.has(need.name)));
}

/**
 * The app's definition as a refused object, if a need is sure to be unmet, and a warning for each need that may be met
 * elsewhere. `deleted` tells whether the change deletes an object.
 */
export async function judgeNeeds(
  needs: readonly Need[],
  app: App | undefined,
  { live, origin }: ClusterState,
  deleted: (identity: Identity) => boolean,
): Promise<Pick<Findings, 'objects' | 'warnings'>> {
  const definition = app?.definition;
  if (!definition || !needs.length) return { objects: [], warnings: [] };
  const answers = await live.read(needs);
  const [errors, warnings]: [Notice[], Notice[]] = [[], []];
  for (const [index, need] of needs.entries()) {
    const status = answers[index]?.status;
    const names = `its ${need.setting} names ${label(need)}`;
    const isAbsent = status === 'absent' && origin !== 'objects';
    const why = deleted(need) ? 'this change deletes' : isAbsent && 'neither an app nor the cluster has';
    // A Secret is often made by a controller, and Flux does not apply a suspended app anyway.
    if (why && need.kind !== 'Secret' && !at(definition.object, 'spec', 'suspend'))
      errors.push({ code: 'NEED_MISSING', message: `${names}, which ${why}, so Flux does not apply the app` });
    else if (why || status !== 'found') {
      const message = `${names}, which ${why || 'no app defines'}; unless something else creates it, Flux does not apply the app`;
      warnings.push({ code: 'NEED_UNDEFINED', message });
    }
  }
  return { objects: errors.length ? [emptyEntry(definition, 'invalid', errors)] : [], warnings };
}
