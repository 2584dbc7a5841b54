// What an Application says about its sources, and where those lie.
import * as v from 'valibot';
import { flag, text, textMap, texts } from '../../../appliers/gitops/shape.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { type Json, type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import { fromRoot, isWithin } from '../tree.ts';

export const APPLICATION_KIND = 'Application.argoproj.io';
export const APPLICATION_SET_KIND = 'ApplicationSet.argoproj.io';

const listOf = <E extends v.ObjectEntries>(entries: E) => v.nullish(v.array(v.object(entries)), []);
export const ANY_MAP = v.custom<JsonMap>(isMap);
const VARIABLES = listOf({ name: text, value: text, code: flag });

export const HELM = v.object({
  releaseName: text,
  namespace: text,
  kubeVersion: text,
  apiVersions: texts,
  valueFiles: texts,
  ignoreMissingValueFiles: flag,
  values: text,
  valuesObject: v.nullish(ANY_MAP),
  parameters: listOf({ name: text, value: text, forceString: flag }),
  fileParameters: listOf({ name: text, path: text }),
  skipCrds: flag,
  skipTests: flag,
  skipSchemaValidation: flag,
});
export const KUSTOMIZE = v.object({
  namePrefix: text,
  nameSuffix: text,
  namespace: text,
  images: texts,
  replicas: listOf({ name: text, count: v.union([v.number(), v.string()]) }),
  commonLabels: textMap,
  forceCommonLabels: flag,
  labelWithoutSelector: flag,
  labelIncludeTemplates: flag,
  commonAnnotations: textMap,
  forceCommonAnnotations: flag,
  commonAnnotationsEnvsubst: flag,
  patches: v.nullish(v.array(ANY_MAP), []),
  components: texts,
  ignoreMissingComponents: flag,
});
export const DIRECTORY = v.object({
  recurse: flag,
  include: text,
  exclude: text,
  jsonnet: v.nullish(v.object({ libs: texts, extVars: VARIABLES, tlas: VARIABLES }), {}),
});
export const LOCATION = v.object({ repoURL: text, targetRevision: text, path: text, chart: text, ref: text });
export type Location = v.InferOutput<typeof LOCATION>;

export function isArgoDefinition(object: JsonMap): boolean {
  return [APPLICATION_KIND, APPLICATION_SET_KIND].includes(groupKind(identityOf(object)));
}

/** The same for a text, which need not parse. */
export function mentionsDefinition(text: string): boolean {
  return text.includes('argoproj.io/v1') && /kind: *["']?Application(?:Set)?\b/.test(text);
}

/** A kustomize patch has the kind of a definition, but only some of its fields. */
export function isComplete(definition: JsonMap): boolean {
  return !!(
    at(definition, 'spec', 'destination') ??
    at(definition, 'spec', 'template', 'spec', 'destination') ??
    (at(definition, 'spec', 'template') && at(definition, 'spec', 'generators'))
  );
}

/** The sources of an Application, or of an ApplicationSet's template. `sources` beats `source`. */
export function sourcesOf(definition: JsonMap): readonly Json[] {
  const spec = mapAt(at(definition, 'spec', 'template') ?? definition, 'spec');
  const several = listAt(spec, 'sources');
  return several.length ? several : [at(spec, 'sourceHydrator', 'drySource') ?? spec['source'] ?? []].flat();
}

/** The part of a path before its first wildcard or template. Empty if it leaves the repository. */
export function fixedPart(path: string): string {
  const parts = path.split('/');
  const open = parts.findIndex((part) => /[*?[{$]/.test(part));
  try {
    return fromRoot((open < 0 ? parts : parts.slice(0, open)).join('/'));
  } catch {
    return '';
  }
}

/** Whether a source of a definition lies in a folder, as far as its path is known without a template. */
export function namesFolderIn(definition: JsonMap, folder: string): boolean {
  const generated = listAt(definition, 'spec', 'generators').flatMap((one) => listAt(one, 'git', 'directories'));
  return [...sourcesOf(definition), ...generated].some((one) => isWithin(fixedPart(stringAt(one, 'path')), folder));
}

/** The folders that a definition names outright. The root of a source is more often that of another repository. */
export function foldersOf(definition: JsonMap): string[] {
  const paths = sourcesOf(definition).map((source) => stringAt(source, 'path'));
  return paths
    .filter((path) => !path.includes('{{'))
    .map(fixedPart)
    .filter(Boolean);
}
