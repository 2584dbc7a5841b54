// The settings of a reconciliation, from the Kustomization and from the controller's own flags.
import * as v from 'valibot';
import { type Manifest, groupOf, identityOf, versionOf } from '../../model/object/identity.ts';
import { parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, listAt, mapAt, stringAt } from '../../model/object/value.ts';
import type { FoundApp } from '../gitops/settings.ts';
import { text, flag, texts, textMap, readShape, invalidSetting } from '../gitops/shape.ts';

export interface Kustomization {
  /** `NAMESPACE/NAME`, if it is known. */
  readonly owner?: string;
  readonly targetNamespace: string;
  readonly commonMetadata: Readonly<Record<'labels' | 'annotations', JsonMap>>;
  readonly force: boolean;
  readonly prune: boolean;
  readonly suspend: boolean;
  readonly decrypts: boolean;
  readonly ignore: readonly IgnoreRule[];
  /** The name prefixes of the controller's `--override-manager` flags. */
  readonly overrideManagers: readonly string[];
}

export interface IgnoreRule {
  readonly paths: readonly string[];
  readonly fits: (object: JsonMap) => boolean;
}

const TARGET = v.object({
  group: text,
  version: text,
  kind: text,
  name: text,
  namespace: text,
  labelSelector: text,
  annotationSelector: text,
});
const IGNORE = v.nullish(v.array(v.object({ paths: texts, target: v.nullish(TARGET, {}) })), []);
const KUSTOMIZATION = v.object({
  spec: v.nullish(
    v.object({
      targetNamespace: text,
      commonMetadata: v.nullish(v.object({ labels: textMap, annotations: textMap }), {}),
      force: flag,
      prune: flag,
      suspend: flag,
      decryption: v.nullish(v.object({ provider: text }), {}),
      ignore: IGNORE,
    }),
    {},
  ),
});

/** `deployment` is kustomize-controller's. */
export function readKustomization({ name, manifest }: FoundApp, deployment?: JsonMap): Kustomization {
  const { decryption, ignore, ...spec } = readShape(KUSTOMIZATION, manifest?.object ?? {}, manifest).spec;
  const args = listAt(deployment, 'spec', 'template', 'spec', 'containers').flatMap((one) => listAt(one, 'args'));
  const line = args.map((word) => stringAt(word)).join('\n');
  return {
    ...spec,
    owner: name.name ? `${name.namespace}/${name.name}` : undefined,
    // If the Kustomization was not found, it is assumed to decrypt, or the manifests would not be encrypted.
    decrypts: !manifest || decryption.provider === 'sops',
    ignore: rulesOf(ignore, 'spec.ignore', manifest),
    overrideManagers: [...line.matchAll(/^--override-manager[=\n](.+)$/gm)].map(([, prefix = '']) => prefix),
  };
}

/** A HelmRelease's `spec.driftDetection.ignore`, which has the same form as a Kustomization's `spec.ignore`. */
export function readDriftDetection(helmRelease: Manifest): IgnoreRule[] {
  const keys = ['spec', 'driftDetection', 'ignore'];
  return rulesOf(
    readShape(IGNORE, listAt(helmRelease.object, ...keys), helmRelease, keys),
    keys.join('.'),
    helmRelease,
  );
}

function rulesOf(ignore: v.InferOutput<typeof IGNORE>, setting: string, owner: Manifest | undefined): IgnoreRule[] {
  return ignore.map(({ paths, target }, index) => ({ paths, fits: matcher(target, `${setting}.${index}`, owner) }));
}

function matcher(
  target: v.InferOutput<typeof TARGET>,
  setting: string,
  owner: Manifest | undefined,
): IgnoreRule['fits'] {
  const read = <T>(key: string, parse: () => T, wanted: string, hint: string): T => {
    try {
      return parse();
    } catch {
      throw invalidSetting(`${setting}.target.${key}`, `is not ${wanted}`, owner, hint);
    }
  };
  const { labelSelector, annotationSelector, ...names } = target;
  const [labels, annotations] = Object.entries({ labelSelector, annotationSelector }).map(([key, source]) =>
    read(key, () => parseSelector(source), 'a selector', 'Write it as kubectl -l takes it, such as app=web,tier!=db.'),
  );
  const patterns = Object.entries(names).map(([key, source]) => {
    const compile = (): RegExp => new RegExp(`^(?:${source || '.*'})$`);
    return { key, pattern: read(key, compile, 'a regular expression', 'Flux reads it as one. Write .* for any text.') };
  });
  return (object) => {
    const { apiVersion, ...identity } = identityOf(object);
    const parts = { ...identity, group: groupOf(apiVersion), version: versionOf(apiVersion) };
    return (
      patterns.every(({ key, pattern }) => pattern.test(stringAt(parts, key))) &&
      selects(labels, object) &&
      selects(annotations, { metadata: { labels: mapAt(object, 'metadata', 'annotations') } })
    );
  };
}
