import { FieldwiseError, baseName } from '../../../model/errors/errors.ts';
import { type Manifest, groupOf, identityOf } from '../../../model/object/identity.ts';

function toolOf({ object, source }: Manifest): 'Kustomize' | 'Helm' | undefined {
  const { apiVersion, kind } = identityOf(object);
  if (groupOf(apiVersion) === 'kustomize.config.k8s.io') return 'Kustomize';
  if (kind) return undefined;
  const name = baseName(source);
  return /^kustomization\.ya?ml$/.test(name) ? 'Kustomize' : name === 'Chart.yaml' ? 'Helm' : undefined;
}

/** Throws for a kustomization or a `Chart.yaml` that was named or piped in as a manifest. */
export function checkRendered(manifests: readonly Manifest[], controller: 'argocd' | 'flux'): void {
  for (const manifest of manifests) {
    const tool = toolOf(manifest);
    if (!tool) continue;

    throw new FieldwiseError('NOT_RENDERED', `this file is ${tool}'s own, and no manifest`, {
      source: manifest.source,
      hint: `Name its folder, which is then rendered: fieldwise plan -f FOLDER --client ${controller}`,
    });
  }
}
