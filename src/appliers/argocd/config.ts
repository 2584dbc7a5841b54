// The settings in argocd-cm, which hold for all Applications.
import * as v from 'valibot';
import { type Identity, type Manifest, groupOf } from '../../model/object/identity.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import { text, texts, textMap, readShape } from '../gitops/shape.ts';
import { type IgnoreRule, fitsGlob } from './ignore-differences.ts';
import type { Tracking } from './tracking.ts';

interface Config {
  readonly marks: Pick<Tracking, 'method' | 'labelKey' | 'installationId'>;
  readonly ignore: readonly IgnoreRule[];
  /** Why Argo CD excludes an object's kind; undefined if it does not. */
  readonly whyExcluded: (identity: Identity) => string | undefined;
}

/** The ways in which a rule names the fields to ignore. */
export const IGNORED_PATHS = { jsonPointers: texts, jqPathExpressions: texts, managedFieldsManagers: texts };
const PATHS = v.nullish(v.object(IGNORED_PATHS), {});
type IgnoredPaths = v.InferOutput<typeof PATHS>;
const CUSTOMIZATIONS = 'resource.customizations';
const SINGLE_KEY = v.nullish(v.record(v.string(), v.nullish(v.object({ ignoreDifferences: text }))), {});
const IGNORE_KEY = /^resource\.customizations\.ignoreDifferences\.(.+)$/;
const KIND_FILTER = v.object({ apiGroups: texts, kinds: texts, clusters: texts });
type KindFilter = v.InferOutput<typeof KIND_FILTER>;

const filterOf = (apiGroups: string[], kinds = ''): KindFilter => ({
  apiGroups,
  kinds: kinds.match(/\w+/g) ?? [],
  clusters: [],
});
const ALWAYS_EXCLUDED = [
  filterOf(['events.k8s.io', 'metrics.k8s.io']),
  filterOf([''], 'Event'),
  filterOf(['coordination.k8s.io'], 'Lease'),
];
/** The exclusions in the argocd-cm that Argo CD 3 ships with. */
const STOCK_EXCLUSIONS = [
  filterOf(['', 'discovery.k8s.io'], 'Endpoints EndpointSlice'),
  filterOf(['certificates.k8s.io'], 'CertificateSigningRequest'),
  filterOf(['cert-manager.io'], 'CertificateRequest'),
  filterOf(['cilium.io'], 'CiliumIdentity CiliumEndpoint CiliumEndpointSlice'),
  filterOf(
    ['kyverno.io', 'reports.kyverno.io', 'wgpolicyk8s.io'],
    `PolicyReport ClusterPolicyReport EphemeralReport ClusterEphemeralReport AdmissionReport ClusterAdmissionReport
     BackgroundScanReport ClusterBackgroundScanReport UpdateRequest`,
  ),
];

/** `server` is the URL of the destination's cluster, and empty if that is not known. */
export function readConfig(config: Manifest | undefined, server: string): Config {
  const { data } = readShape(v.object({ data: textMap }), config?.object ?? {}, config);
  const embedded = <S extends v.GenericSchema>(key: string, schema: S): v.InferOutput<S> =>
    readShape(schema, parseYaml(data[key] ?? '', `argocd-cm ${key}`), config, ['data', key]);
  const filters = (key: string): KindFilter[] => embedded(key, v.nullish(v.array(KIND_FILTER), []));
  const isHere = ({ clusters }: KindFilter): boolean => fitsAny(clusters, server);
  const exclusions = filters('resource.exclusions').filter(isHere);
  // If the destination cluster is not known, every inclusion may apply to it.
  const inclusions = filters('resource.inclusions').filter((filter) => !server || isHere(filter));
  // `resource.customizations` is read first, since a key for one kind overrides that kind's entry in it.
  const overrides = new Map<string, IgnoredPaths>();
  for (const [target, entry] of Object.entries(embedded(CUSTOMIZATIONS, SINGLE_KEY))) {
    const paths = parseYaml(entry?.ignoreDifferences ?? '', `argocd-cm ${CUSTOMIZATIONS} ${target}`);
    overrides.set(target, readShape(PATHS, paths, config, ['data', CUSTOMIZATIONS, target, 'ignoreDifferences']));
  }
  for (const key of Object.keys(data)) {
    const target = IGNORE_KEY.exec(key)?.[1];
    if (target) overrides.set(target === 'all' ? '*/*' : target.replace('_', '/'), embedded(key, PATHS));
  }
  const method = data['application.resourceTrackingMethod'];
  return {
    marks: {
      method: method === 'label' || method === 'annotation+label' ? method : 'annotation',
      labelKey: data['application.instanceLabelKey'] || 'app.kubernetes.io/instance',
      installationId: data['installationID'] ?? '',
    },
    ignore: [...overrides].map(([target, paths]) => ruleOf(target, paths)),
    whyExcluded(identity) {
      if (ALWAYS_EXCLUDED.some((filter) => covers(filter, identity))) return 'Argo CD always excludes its kind';
      if (!config && STOCK_EXCLUSIONS.some((filter) => covers(filter, identity)))
        return 'the argocd-cm that Argo CD 3 ships with excludes its kind; if yours does not, add it to --app-file';
      if (exclusions.some((filter) => covers(filter, identity)))
        return 'resource.exclusions in argocd-cm covers its kind';
      const isLeftOut = inclusions.some(isHere) && !inclusions.some((filter) => covers(filter, identity));
      return isLeftOut ? 'resource.inclusions in argocd-cm lacks its kind' : undefined;
    },
  };
}

/**
 * The rule for `GROUP/KIND` or `KIND`. Argo CD reads `managedFieldsManagers` only under an exact `GROUP/KIND` and under
 * the key for all kinds. It misses them under a glob, and under a core kind written without its slash.
 */
function ruleOf(target: string, paths: IgnoredPaths): IgnoreRule {
  const [kind = '', group = ''] = target.split('/').reverse();
  const hasManagers = target === '*/*' || (target.includes('/') && !/[*?{]/.test(target));
  const managedFieldsManagers = hasManagers ? paths.managedFieldsManagers : [];
  return { group, kind, name: '', namespace: '', ...paths, managedFieldsManagers };
}

/** A group is a glob, but a kind is a name or `*`. */
function covers({ apiGroups, kinds }: KindFilter, { apiVersion, kind }: Identity): boolean {
  return fitsAny(apiGroups, groupOf(apiVersion)) && (!kinds.length || kinds.includes('*') || kinds.includes(kind));
}

/** An empty list matches everything. */
function fitsAny(globs: readonly string[], text: string): boolean {
  return !globs.length || globs.some((glob) => fitsGlob(glob, text));
}
