// The settings in argocd-cm, which hold for all Applications.
import * as v from 'valibot';
import { type Identity, type Manifest, groupOf } from '../../model/object/identity.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import { readShape, textMap, texts } from '../gitops/shape.ts';
import { fitsGlob } from './glob.ts';
import type { IgnoreRule } from './ignore-differences.ts';
import type { Tracking } from './tracking.ts';

interface Config {
  readonly marks: Pick<Tracking, 'method' | 'labelKey' | 'installationId'>;
  readonly ignore: readonly IgnoreRule[];
  /** Why Argo CD does not touch an object's kind, if it does not. */
  readonly whyExcluded: (identity: Identity) => string | undefined;
}

/** The ways in which a rule names the fields to ignore. */
export const IGNORED_PATHS = { jsonPointers: texts, jqPathExpressions: texts, managedFieldsManagers: texts };
const IGNORE_KEY = /^resource\.customizations\.ignoreDifferences\.(?:(.*)_)?([^_]+)$/;
const KIND_FILTER = v.object({ apiGroups: texts, kinds: texts, clusters: texts });
type KindFilter = v.InferOutput<typeof KIND_FILTER>;

/** `server` is the URL of the destination's cluster, and empty if that is not known. */
export function readConfig(config: Manifest | undefined, server: string): Config {
  const { data } = readShape(v.object({ data: textMap }), config?.object ?? {}, config);
  const embedded = <S extends v.GenericSchema>(key: string, schema: S): v.InferOutput<S> =>
    readShape(schema, parseYaml(data[key] ?? '', `argocd-cm ${key}`), config, ['data', key]);
  const filters = (key: string): KindFilter[] => embedded(key, v.nullish(v.array(KIND_FILTER), []));
  const isHere = ({ clusters }: KindFilter): boolean => fitsAny(clusters, server);
  const exclusions = filters('resource.exclusions').filter(isHere);
  // On a cluster that is not known, any of them may let a kind in.
  const inclusions = filters('resource.inclusions').filter((filter) => !server || isHere(filter));
  const method = data['application.resourceTrackingMethod'];
  return {
    marks: {
      method: method === 'label' || method === 'annotation+label' ? method : 'annotation',
      labelKey: data['application.instanceLabelKey'] || 'app.kubernetes.io/instance',
      installationId: data['installationID'] ?? '',
    },
    ignore: Object.keys(data).flatMap((key) => {
      const [, group = '', kind] = IGNORE_KEY.exec(key) ?? [];
      if (!kind) return [];
      const target = kind === 'all' ? { group: '*', kind: '*' } : { group, kind };
      return { ...target, name: '', namespace: '', ...embedded(key, v.nullish(v.object(IGNORED_PATHS), {})) };
    }),
    whyExcluded(identity) {
      if (exclusions.some((filter) => covers(filter, identity)))
        return 'resource.exclusions in argocd-cm covers its kind';
      const isLeftOut = inclusions.some(isHere) && !inclusions.some((filter) => covers(filter, identity));
      return isLeftOut ? 'resource.inclusions in argocd-cm lacks its kind' : undefined;
    },
  };
}

/** A group is a glob, but a kind is a name or `*`. */
function covers({ apiGroups, kinds }: KindFilter, { apiVersion, kind }: Identity): boolean {
  return fitsAny(apiGroups, groupOf(apiVersion)) && (!kinds.length || kinds.includes('*') || kinds.includes(kind));
}

/** An empty list fits all. */
function fitsAny(globs: readonly string[], text: string): boolean {
  return !globs.length || globs.some((glob) => fitsGlob(glob, text));
}
