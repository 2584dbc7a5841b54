// The objects that Flux must find before it applies an app: the apps in `dependsOn`, and the sources of its variables.
import type { ClusterState } from '../../cluster/state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Identity, identityOf, label, storageKey } from '../../model/object/identity.ts';
import { type App, appKey, dependenciesOf } from '../repository/app.ts';

/** An object that an app needs, and that no app renders. */
export interface Need extends Identity {
  readonly setting: 'dependsOn' | 'substituteFrom';
}

function unmetAmong(apps: readonly App[]): (app: App) => Need[] {
  const defined = new Set(apps.map(appKey));
  return (app) => {
    const { apiVersion } = identityOf(app.definition?.object ?? {});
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
    ];
  };
}

/** Returns the needs of an app that the change leaves unmet. What the base lacked too must come from elsewhere. */
export function newNeeds(head: readonly App[], base: readonly App[]): (app: App) => Need[] {
  const keyOf = ({ cluster }: App, need: Need): string => `${cluster}\0${storageKey(need)}`;
  const [before, after] = [unmetAmong(base), unmetAmong(head)];
  const known = new Set(base.flatMap((app) => before(app).map((need) => keyOf(app, need))));
  return (app) => after(app).filter((need) => !known.has(keyOf(app, need)));
}

/** `deleted` tells whether the change deletes an object. Without it or a complete state, a need may be met elsewhere. */
export async function judgeNeeds(
  needs: readonly Need[],
  { live, origin }: ClusterState,
  deleted: (identity: Identity) => boolean,
): Promise<{ readonly errors: Notice[]; readonly warnings: Notice[] }> {
  const answers = needs.length ? await live.read(needs) : [];
  const [errors, warnings]: [Notice[], Notice[]] = [[], []];
  for (const [index, need] of needs.entries()) {
    const status = answers[index]?.status;
    const names = `its ${need.setting} names ${label(need)}`;
    const isAbsent = status === 'absent' && origin !== 'objects';
    const why = deleted(need) ? 'this change deletes' : isAbsent && 'neither an app nor the cluster has';
    // A Secret is often made by a controller, from an object of another kind.
    if (why && need.kind !== 'Secret')
      errors.push({ code: 'NEED_MISSING', message: `${names}, which ${why}, so Flux does not apply the app` });
    else if (why || status !== 'found') {
      const message = `${names}, which ${why || 'no app defines'}; unless something else creates it, Flux does not apply the app`;
      warnings.push({ code: 'NEED_UNDEFINED', message });
    }
  }
  return { errors, warnings };
}
