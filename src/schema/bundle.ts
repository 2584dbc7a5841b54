import { FieldwiseError } from '../manifest/errors.ts';
import type { Definitions } from './openapi.ts';

/** What `npm run generate` records about one Kubernetes version. */
export interface Bundle {
  /** The minor version, such as `1.34`. */
  readonly kubeVersion: string;
  readonly resources: readonly BundledResource[];
  readonly definitions: Definitions;
}

export interface BundledResource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** False for a kind that is only a question to the server, such as a TokenReview. */
  readonly stored: boolean;
  readonly subresources: readonly string[];
  /** The name of its definition. */
  readonly type: string;
}

const BUNDLES: ReadonlyMap<string, () => Promise<{ readonly default: unknown }>> = new Map([
  ['1.34', () => import('./generated/1.34.json')],
]);

export const DEFAULT_KUBE_VERSION = '1.34';

/** The bundle whose version is closest to a cluster's. */
export function loadNearestBundle(version: string): Promise<Bundle> {
  const distance = (other: string): number => Math.abs(Number(other.split('.')[1]) - Number(version.split('.')[1]));
  return loadBundle([...BUNDLES.keys()].toSorted((left, right) => distance(left) - distance(right))[0]);
}

/** The bundle for a version such as `1.34` or `v1.34.3`. */
export async function loadBundle(version: string = DEFAULT_KUBE_VERSION): Promise<Bundle> {
  const load = BUNDLES.get(/^v?(\d+\.\d+)(?:\.\d+\S*)?$/.exec(version)?.[1] ?? '');
  if (load) return (await load()).default as Bundle;
  throw new FieldwiseError('UNKNOWN_KUBE_VERSION', `there is no model of Kubernetes ${version}`, {
    hint: `--kube-version takes ${[...BUNDLES.keys()].join(', ')}.`,
  });
}
