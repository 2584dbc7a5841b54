// The Flux Operator makes the Kustomization that applies an entry point, so no file has it.
import { type Manifest, groupKind, identityOf } from '../../../model/object/identity.ts';
import { type Json, at, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import type { RenderContext } from '../host.ts';
import { patchManifests } from './kustomization.ts';
import { pathOf } from './sources.ts';

/** The Kustomization of the FluxInstance among these objects that syncs `path`, if there is one. */
export async function instanceRoot(
  manifests: readonly Manifest[],
  path: string,
  context: RenderContext,
): Promise<Manifest[]> {
  const instance = manifests.find(
    ({ object }) =>
      groupKind(identityOf(object)) === 'FluxInstance.fluxcd.controlplane.io' &&
      at(object, 'spec', 'sync') &&
      pathOf({ spec: mapAt(object, 'spec', 'sync') }).includes(path),
  );
  if (!instance) return [];
  const sync = mapAt(instance.object, 'spec', 'sync');
  const namespace = identityOf(instance.object).namespace || 'flux-system';
  const name = stringAt(sync, 'name') || namespace;
  const object = {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace },
    spec: {
      interval: '10m0s',
      path: stringAt(sync, 'path'),
      prune: true,
      sourceRef: { kind: stringAt(sync, 'kind'), name },
    },
  };
  // The other patches are for Flux's own objects, and one without a target would fail for want of them.
  const fits = (patch: Json): boolean =>
    at(patch, 'target')
      ? stringAt(patch, 'target', 'kind') === 'Kustomization'
      : /^kind: *Kustomization\b/m.test(stringAt(patch, 'patch'));
  const patches = listAt(instance.object, 'spec', 'kustomize', 'patches').filter(fits);
  const root = [{ ...instance, object }];
  if (!patches.length) return root;
  const patched = await patchManifests(root, { patches }, 'spec.kustomize', context);
  return patched.map((one) => ({ ...one, source: instance.source }));
}
