import { FieldwiseError, baseName } from '../../../model/errors/errors.ts';
import { type Manifest, groupOf, identityOf } from '../../../model/object/identity.ts';

function toolOf({ object, source }: Manifest): 'Kustomize' | 'Helm' | undefined {
  const { apiVersion, kind } = identityOf(object);
  if (groupOf(apiVersion) === 'kustomize.config.k8s.io') return 'Kustomize';
  if (kind) return undefined;
  const name = baseName(source);
  return /^kustomization\.ya?ml$/.test(name) ? 'Kustomize' : name === 'Chart.yaml' ? 'Helm' : undefined;
}

/** Throws if the input is a source that the controller would render first, and so not what it would apply. */
export function checkRendered(manifests: readonly Manifest[], controller: 'argocd' | 'flux'): void {
  for (const manifest of manifests) {
    const tool = toolOf(manifest);
    if (!tool) continue;
    const build = controller === 'flux' ? 'flux build kustomization NAME --path FOLDER' : 'kustomize build FOLDER';
    throw new FieldwiseError('NOT_RENDERED', `this file is ${tool}'s own, and fieldwise renders no ${tool} source`, {
      source: manifest.source,
      hint: `Pipe in the manifests: ${tool === 'Helm' ? 'helm template NAME FOLDER' : build} | fieldwise plan -f - --client ${controller}`,
    });
  }
}
