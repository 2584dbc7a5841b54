import { type Notice, FieldwiseError } from '../errors/errors.ts';
import { type GateOverrides, FEATURE_GATES, checkOverrides } from './feature-gates.ts';
import type { Definitions } from './openapi.ts';
import type { KindName } from './resource.ts';

/** What `npm run generate` records about one Kubernetes version. */
export interface Bundle {
  /** The minor version, such as `1.34`. */
  readonly kubeVersion: string;
  readonly resources: readonly BundledResource[];
  readonly definitions: Definitions;
  /** For a version that has no bundle of its own: the one whose defaults and checks stand in. */
  readonly rulesFrom?: string;
  /** The same for its kinds and fields, unless a cluster has given its own. */
  readonly schemasFrom?: string;
  /** The feature gates that the user has set. */
  readonly featureGates?: GateOverrides;
}

/** Any other version's bundle, as it is stored: what differs from the default version's. */
export interface BundleDelta extends Pick<Bundle, 'kubeVersion' | 'resources' | 'definitions'> {
  /** The default version's resources that it lacks or has in another form, by `resourceKey`. */
  readonly without: readonly string[];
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
  /** Set for a kind that a cluster serves and the bundle lacks. */
  readonly unmodelled?: boolean;
  /** Set for a bundled kind whose defaults and checks the model lacks. */
  readonly schemaOnly?: boolean;
}

/** The newest version whose model was held to a real server. */
export const DEFAULT_KUBE_VERSION = '1.34';

const DELTAS: ReadonlyMap<string, () => Promise<{ readonly default: unknown }>> = new Map<
  string,
  () => Promise<{ readonly default: unknown }>
>([
  ['1.29', () => import('./generated/1.29.json')],
  ['1.30', () => import('./generated/1.30.json')],
  ['1.31', () => import('./generated/1.31.json')],
  ['1.32', () => import('./generated/1.32.json')],
  ['1.33', () => import('./generated/1.33.json')],
  ['1.35', () => import('./generated/1.35.json')],
  ['1.36', () => import('./generated/1.36.json')],
  ['1.37', () => import('./generated/1.37.json')],
]);

/** The versions that have a bundle, oldest first. */
export const BUNDLED_VERSIONS: readonly string[] = [...DELTAS.keys(), DEFAULT_KUBE_VERSION].sort();

/** The 34 of `1.34`. */
export const minorOf = (version: string): number => Number(version.split('.')[1]);

export const resourceKey = ({ apiVersion, kind }: KindName): string => `${apiVersion} ${kind}`;

/** The bundle whose version is closest to a cluster's. */
export async function loadNearestBundle(version: string, featureGates?: GateOverrides): Promise<Bundle> {
  const nearest = BUNDLED_VERSIONS.reduce((older, one) => (minorOf(one) <= minorOf(version) ? one : older));
  if (featureGates) checkOverrides(featureGates, minorOf(nearest));
  const [base, delta] = await Promise.all([import('./generated/1.34.json'), DELTAS.get(nearest)?.()]);
  const bundle = delta ? withDelta(base.default as Bundle, delta.default as BundleDelta) : (base.default as Bundle);
  return featureGates ? withFeatureGates(bundle, featureGates) : bundle;
}

function withDelta(base: Bundle, { kubeVersion, without, resources, definitions }: BundleDelta): Bundle {
  return {
    kubeVersion,
    resources: [...base.resources.filter((one) => !without.includes(resourceKey(one))), ...resources],
    definitions: { ...base.definitions, ...definitions },
  };
}

/** The bundle of a server that has these gates set. It lacks the kinds of those that are turned off. */
export function withFeatureGates(bundle: Bundle, featureGates: GateOverrides): Bundle {
  const unserved = FEATURE_GATES.flatMap(([name, { kinds = [] }]) => (featureGates[name] === false ? kinds : []));
  return {
    ...bundle,
    resources: bundle.resources.filter(({ kind }) => !unserved.includes(kind)),
    featureGates: { ...bundle.featureGates, ...featureGates },
  };
}

/** The bundle for a version such as `1.34` or `v1.34.3`. For one that has none, the nearest stands in. */
export async function loadBundle(
  version: string = DEFAULT_KUBE_VERSION,
  featureGates?: GateOverrides,
): Promise<Bundle> {
  const kubeVersion = /^v?(1\.[1-9]\d{1,2})(?:\.\d+\S*)?$/.exec(version)?.[1];
  if (!kubeVersion) {
    throw new FieldwiseError('UNKNOWN_KUBE_VERSION', `there is no model of Kubernetes ${version}`, {
      hint: `--kube-version takes ${BUNDLED_VERSIONS.join(', ')}. For another 1.NN, the nearest of those stands in.`,
    });
  }
  const nearest = await loadNearestBundle(kubeVersion, featureGates);
  if (nearest.kubeVersion === kubeVersion) return nearest;
  return { ...nearest, kubeVersion, rulesFrom: nearest.kubeVersion, schemasFrom: nearest.kubeVersion };
}

/** Whether the server is newer than the schemas at hand, and so may have kinds and fields that they lack. */
export function isOutgrown({ kubeVersion, schemasFrom = kubeVersion }: Bundle): boolean {
  return minorOf(kubeVersion) > minorOf(schemasFrom);
}

/** What every answer should say when another version's bundle stands in. */
export function standInCaveats({ kubeVersion, schemasFrom }: Bundle): Notice[] {
  const message = `there is no model of Kubernetes ${kubeVersion}, so the schemas, defaults and checks of ${schemasFrom} were used`;
  return schemasFrom ? [{ code: 'VERSION_NOT_MODELLED', message }] : [];
}
