// An ApplicationSet is an app whose objects are its Applications.
import * as v from 'valibot';
import { ARGOCD_HOME } from '../../../appliers/argocd/application.ts';
import { flag, invalidSetting, readShape, text, texts } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { applyMergePatch } from '../../../model/merge/merge-patch.ts';
import { type Manifest, identityOf, label } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import { type JsonMap, at, isMap, listAt, mapAt, mapValues, withAt } from '../../../model/object/value.ts';
import { isTrue } from '../../../model/template/functions.ts';
import { MISSING_KEY } from '../../../model/template/render.ts';
import { parseYaml } from '../../../model/yaml/read.ts';
import type { AppContext, AppKind } from '../app.ts';
import { checkCount, generatorName, rowsOf } from './generators.ts';
import { type Expansion, mergeMaps } from './rows.ts';
import { ANY_MAP, APPLICATION_SET_KIND, foldersOf } from './spec.ts';
import { type Row, createTemplates } from './templates.ts';

const SPEC = v.object({
  goTemplate: flag,
  goTemplateOptions: texts,
  generators: v.array(ANY_MAP),
  template: ANY_MAP,
  templatePatch: text,
  syncPolicy: v.nullish(v.object({ preserveResourcesOnDeletion: flag }), {}),
});
type Spec = v.InferOutput<typeof SPEC>;
const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const METADATA = ['name', 'labels', 'annotations', 'finalizers'];

export const APPLICATION_SET: AppKind = {
  kind: APPLICATION_SET_KIND,
  defaultNamespace: ARGOCD_HOME,
  syncsCycles: true,
  folders: foldersOf,
  async render(set, context) {
    try {
      return { manifests: await expand(set, context) };
    } catch (error) {
      if (!(error instanceof FieldwiseError) || !['BAD_TEMPLATE', MISSING_KEY].includes(error.code)) throw error;
      const message = `${label(identityOf(set.object))} cannot be expanded: ${error.message}`;
      throw new FieldwiseError('BAD_TEMPLATE', message, { source: set.source, hint: error.hint });
    }
  },
};

async function expand(set: Manifest, context: AppContext): Promise<Manifest[]> {
  const spec = readShape(SPEC, set.object['spec'], set, ['spec']);
  const expansion = { ...createTemplates(spec.goTemplate, spec.goTemplateOptions, context.host.hash), set, context };
  const applications = new Map<string, Manifest>();
  for (const entry of spec.generators) {
    const own = mapAt(entry, generatorName(expansion, entry), 'template');
    const template = mergeMaps(spec.template, own, (old, next) => (isTrue(next) ? next : old));
    for (const row of await rowsOf(expansion, entry)) {
      const application = applicationOf(expansion, spec, template, row);
      const { name } = identityOf(application);
      if (!name || applications.has(name))
        throw invalidSetting(
          'spec.template.metadata.name',
          name ? `gives ${name} twice` : 'is empty',
          set,
          'Each Application needs a name of its own.',
        );
      checkCount(expansion, applications.set(name, toManifest(application, set.source)).size);
    }
  }
  return [...applications.values()];
}

function applicationOf({ set, fill, fillText }: Expansion, spec: Spec, template: JsonMap, row: Row): JsonMap {
  const metadata = mapValues(mapAt(template, 'metadata'), (value, key) => (METADATA.includes(key) ? value : undefined));
  let application = mapAt(
    fill({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec: mapAt(template, 'spec') }, row),
  );
  let finalizers = listAt(application, 'metadata', 'finalizers');
  if (!finalizers.length && !spec.syncPolicy.preserveResourcesOnDeletion) finalizers = [FINALIZER];

  const patch = parseYaml(fillText(spec.templatePatch, row), `the templatePatch in ${set.source.file}`) ?? {};
  if (!isMap(patch)) throw invalidSetting('spec.templatePatch', 'must give a map', set);
  // It is a strategic merge, and `finalizers` is the one list of an Application that is merged.
  const added = at(patch, 'metadata', 'finalizers');
  finalizers = added === null ? [] : [...new Set([...listAt(added), ...finalizers])];
  const project = at(application, 'spec', 'project');
  application = withAt(mapAt(applyMergePatch(application, patch)), ['spec', 'project'], project);
  application = withAt(application, ['metadata', 'finalizers'], finalizers.length ? finalizers : undefined);
  return withAt(application, ['metadata', 'namespace'], identityOf(set.object).namespace);
}
