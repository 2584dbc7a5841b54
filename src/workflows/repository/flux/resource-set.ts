// The Flux Operator's ResourceSet. Its templates are not run, so it is an unknown app, and its words tell what may reach it.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { type Json, type JsonMap, at, isList, isMap, listAt, textsIn } from '../../../model/object/value.ts';
import type { AppContext, AppKind } from '../app.ts';
import { fitsWildcards } from '../glob.ts';

export const RESOURCE_SET: AppKind = {
  kind: 'ResourceSet.fluxcd.controlplane.io',
  defaultNamespace: 'flux-system',
  folders: () => [],
  render: refuseResourceSet,
};

const INPUT_PROVIDER = 'ResourceSetInputProvider.fluxcd.controlplane.io';

/** The kinds that a ResourceSet, or an app that it generates, takes inputs, values or files from. */
const CONSULTED_KINDS = [
  'ConfigMap',
  'Secret',
  ...['GitRepository', 'OCIRepository', 'HelmRepository', 'HelmChart', 'Bucket'].map(
    (kind) => `${kind}.source.toolkit.fluxcd.io`,
  ),
];

async function refuseResourceSet({ object, source }: Manifest, { objects }: AppContext): Promise<never> {
  // The lookups make a change to one of these objects reach the app.
  const hasSelector = listAt(object, 'spec', 'inputsFrom').some((one) => at(one, 'selector'));
  const isNamed = namesTest([object]);
  const providers = objects.list(INPUT_PROVIDER, (one) => hasSelector || isNamed(one));
  const isConsulted = namesTest([object, ...providers.map((one) => one.object)]);
  for (const kind of CONSULTED_KINDS) objects.list(kind, isConsulted);
  throw new FieldwiseError('NOT_FOLLOWED', 'what a ResourceSet generates is not rendered', {
    source,
    hint: 'Give the output of flux-operator build resourceset to fieldwise plan -f -.',
  });
}

/** Tells the objects whose name is a word in one of the specs. */
function namesTest(holders: readonly JsonMap[]): (manifest: Manifest) => boolean {
  const words = new Set(holders.flatMap(({ spec }) => wordsIn(spec)).flatMap((word) => word.split('/')));
  const patterns = [...words].filter((word) => word.includes('*') && /\w/.test(word));
  return ({ object }) => {
    const { name } = identityOf(object);
    return words.has(name) || patterns.some((pattern) => fitsWildcards(pattern, name));
  };
}

/** The paths that the apps of a ResourceSet may read, with `*` for each template. */
export function resourceSetPaths({ spec }: JsonMap): string[] {
  const inTemplates = textsIn(spec).flatMap(
    (text) => masked(text).match(/(?<=\b(?:path|chart): ["']?)[\w.*/-]+/g) ?? [],
  );
  const paths = [...statedPaths(spec).map(masked), ...inTemplates];
  // Any input may fill the start of such a path.
  const startsWithInput = paths.some((path) => /^(?:\.?\/)?\*/.test(path));
  const inputs = textsIn(at(spec, 'inputs')).filter((text) => startsWithInput || text.startsWith('./'));
  return [...paths, ...inputs];
}

function statedPaths(value: Json | undefined): string[] {
  if (isList(value)) return value.flatMap(statedPaths);
  return isMap(value)
    ? [
        ...[value['path'], value['chart']].filter((one) => typeof one === 'string'),
        ...Object.values(value).flatMap(statedPaths),
      ]
    : [];
}

function wordsIn(value: Json | undefined): string[] {
  return textsIn(value).flatMap((text) => masked(text).match(/[\w.*/-]+/g) ?? []);
}

function masked(text: string): string {
  return text.replaceAll(/<<[^<>]*>>/g, '*');
}
