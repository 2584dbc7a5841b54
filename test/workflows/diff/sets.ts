import type { Manifest } from '../../../src/model/object/identity.ts';
import { toManifest } from '../../../src/model/object/sensitive.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { type DiffInput, diff } from '../../../src/workflows/diff/diff.ts';
import { suggestRules } from '../../../src/workflows/diff/suggest/rules.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';

const bundle = await loadBundle(undefined);
type Options = Partial<DiffInput>;

const manifests = (objects: readonly any[]): Manifest[] =>
  objects.map((object, index) => toManifest(object, { file: 'set.yaml', line: index + 1 }));
const input = (left: readonly any[], right: readonly any[], options?: Options) => ({
  bundle,
  left: manifests(left),
  right: manifests(right),
  ...options,
});

export const diffOf = (left: readonly any[], right: readonly any[], options?: Options) =>
  diff(input(left, right, options));
export const suggest = (left: readonly any[], right: readonly any[], options?: Options) =>
  suggestRules(input(left, right, options));
export const rulesIn = (text: string) => parseRules(text, 'rules.yaml');

export const object = (kind: string, name: string, rest: object = {}, metadata: object = {}): any => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const configMap = (name: string, data: object, metadata?: object) =>
  object('ConfigMap', name, { data }, metadata);

export const service = (name: string, app = name, port = 80) =>
  object('Service', name, { spec: { selector: { app }, ports: [{ port }] } });

export const deployment = (name: string, container: object = {}, pod: object = {}, app = 'app') =>
  object('Deployment', name, {
    apiVersion: 'apps/v1',
    spec: {
      selector: { matchLabels: { app } },
      template: {
        metadata: { labels: { app } },
        spec: { containers: [{ name: 'main', image: 'shop:1', ...container }], ...pod },
      },
    },
  });

/** The CRD of `Thing`, stored as v1, with the same top-level fields in each version. */
export const thingCrd = (properties: object, ...versions: string[]) =>
  object('CustomResourceDefinition', 'things.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Thing', plural: 'things' },
      versions: ['v1', ...versions].map((name) => ({
        name,
        served: true,
        storage: name === 'v1',
        schema: { openAPIV3Schema: { type: 'object', properties } },
      })),
    },
  });
