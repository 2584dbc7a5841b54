import { FieldwiseError } from '../errors/errors.ts';

const KUSTOMIZATION = /(?:^|[\\/])(?:kustomization\.ya?ml|Kustomization)$/;
const CHART = /(?:^|[\\/])Chart\.yaml$/;
/** Flux's own Kustomization is an object like any other, whatever its file is called. */
const FLUX_OBJECT = /^apiVersion:\s*["']?kustomize\.toolkit\.fluxcd\.io\//m;

/** Throws if a file is a kustomization or a chart. What is applied is then its output, and not the files beside it. */
export function checkRendered(files: readonly string[], textOf: (file: string) => string): void {
  const file = files.find((one) => CHART.test(one) || (KUSTOMIZATION.test(one) && !FLUX_OBJECT.test(textOf(one))));
  if (file === undefined) return;
  const [tool, command] = CHART.test(file)
    ? ['Helm chart', 'helm template NAME']
    : ['Kustomize source', 'kustomize build'];
  throw new FieldwiseError('NOT_RENDERED', `${file} makes its folder a ${tool}, which fieldwise does not render`, {
    hint: `Give the rendered manifests instead, as a file, as - or as a pipe: <(${command} FOLDER)`,
  });
}
