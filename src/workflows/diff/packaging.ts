import type { Path } from '../../model/fields/path.ts';

// `release`, `version` and `app.kubernetes.io/instance` are missing on purpose: monitors and meshes select by them.
const LABELS: ReadonlySet<unknown> = new Set([
  'app.kubernetes.io/managed-by',
  'app.kubernetes.io/version',
  'argocd.argoproj.io/instance',
  'chart',
  'helm.sh/chart',
  'helm.toolkit.fluxcd.io/name',
  'helm.toolkit.fluxcd.io/namespace',
  'heritage',
  'kustomize.toolkit.fluxcd.io/name',
  'kustomize.toolkit.fluxcd.io/namespace',
  'tanka.dev/environment',
]);

const ANNOTATIONS: ReadonlySet<unknown> = new Set([
  ...LABELS,
  'alpha.config.kubernetes.io/transformations',
  'argocd.argoproj.io/tracking-id',
  'config.kubernetes.io/origin',
  'meta.helm.sh/release-name',
  'meta.helm.sh/release-namespace',
]);

/** Whether a path leads to a label or annotation that only says which chart, version or tool made the object. */
export function isPackaging(path: Path): boolean {
  const [metadata, map, key] = [path.at(-3), path.at(-2), path.at(-1)];
  const listed = map === 'labels' ? LABELS.has(key) : map === 'annotations' && ANNOTATIONS.has(key);
  // A StatefulSet's claim templates are immutable, so a chart label there is what makes an upgrade fail.
  return listed && metadata === 'metadata' && !path.includes('volumeClaimTemplates');
}
