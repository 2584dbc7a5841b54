import type { Notice } from '../../model/errors/errors.ts';
import { entriesOf, namesOf } from '../../model/fields/entries.ts';
import { has } from '../../model/fields/field-set.ts';
import { keysOf } from '../../model/fields/fields-v1.ts';
import { withMetadata } from '../../model/object/metadata.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import { HELM_CONTROLLER } from '../managers/roles.ts';
import { type ReleaseName, RELEASE_NAME_PATH } from './marks.ts';

export const HELM_MANAGER = 'helm';

const FLUX_NAME = 'helm.toolkit.fluxcd.io/name';
const FLUX_NAMESPACE = 'helm.toolkit.fluxcd.io/namespace';

/** The HelmRelease that an object's labels name, if any. */
export function helmReleaseOf(object: JsonMap): ReleaseName | undefined {
  const [name = '', namespace = ''] = [FLUX_NAME, FLUX_NAMESPACE].map((key) =>
    stringAt(object, 'metadata', 'labels', key),
  );
  return name ? { name, namespace } : undefined;
}

/** Whether a stored manifest may have Flux's labels. If not, it need not be parsed. */
export function mentionsFlux(manifest: string): boolean {
  return manifest.includes(FLUX_NAME);
}

/** An object with the labels that helm-controller's post-renderer adds. */
export function withFluxLabels(object: JsonMap, { name, namespace }: ReleaseName): JsonMap {
  return withMetadata(object, 'labels', { [FLUX_NAME]: name, [FLUX_NAMESPACE]: namespace });
}

/**
 * The field manager that writes a release, judged by its live objects. If both Helm and Flux have written them, or
 * neither, the stored manifest decides: only Flux adds its labels there.
 */
export function managerOf(live: readonly JsonMap[], stored: readonly JsonMap[]): string {
  const managers = new Set(live.flatMap((object) => entriesOf(object) ?? []).map(({ manager }) => manager));
  const [helm, flux] = [managers.has(HELM_MANAGER), managers.has(HELM_CONTROLLER)];
  return (helm === flux ? stored.some(helmReleaseOf) : flux) ? HELM_CONTROLLER : HELM_MANAGER;
}

/** Caveats for programs that embed Helm under their own manager name. Helm migrates only its own `Update` entries. */
export function otherWriters(live: readonly JsonMap[], manager: string): Notice[] {
  const keys = keysOf(RELEASE_NAME_PATH);
  const writers = live.flatMap((object) => {
    const owners = (entriesOf(object) ?? []).filter(({ fields }) => has(fields, keys));
    return owners.filter((entry) => entry.operation === 'Update' && entry.manager !== manager);
  });
  return namesOf(writers).map((writer) => ({
    code: 'OTHER_WRITER',
    message:
      `${writer} wrote objects of this release, and a server-side apply as ${manager} does not take its fields over: ` +
      'those that the chart drops stay, and one that it changes conflicts. ' +
      `Hand them over with fieldwise takeover --to ${manager}, or plan that program's own write with --field-manager`,
  }));
}
