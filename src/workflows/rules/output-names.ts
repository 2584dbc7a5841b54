import { FieldwiseError, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { formatManifest } from '../rewrite/encrypted.ts';
import { type OutputFile, manifestFiles } from '../rewrite/file-names.ts';
import type { Template } from '../../model/template/parse.ts';
import { renderTemplate } from '../../model/template/render.ts';

/** One file for each object, named by a template if there is one, and otherwise after its source file. */
export function outputFiles(manifests: readonly Manifest[], template?: Template): OutputFile[] {
  const files = template ? templateFiles(manifests, template) : manifestFiles(manifests);
  return manifests.map(({ source }, index) => ({ ...(files[index] as OutputFile), sources: [source.file] }));
}

function templateFiles(manifests: readonly Manifest[], template: Template): OutputFile[] {
  const owners = new Map<string, Manifest>();
  return manifests.map((manifest) => {
    const name = nameOf(manifest, template);
    const owner = owners.get(name);
    if (owner) {
      const other = `${label(identityOf(owner.object))} (${describeSource(owner.source)})`;
      const message = `${label(identityOf(manifest.object))} and ${other} would both be written to ${name}`;
      throw new FieldwiseError('BAD_OUTPUT_NAME', message, {
        source: manifest.source,
        hint: 'Add what tells them apart to the template, such as {{.kind}} or {{.metadata.namespace}}.',
      });
    }
    owners.set(name, manifest);
    return { name, text: formatManifest(manifest.object) };
  });
}

function nameOf({ object, source }: Manifest, template: Template): string {
  try {
    return renderTemplate(template, object);
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    throw new FieldwiseError(error.code, `${label(identityOf(object))}: ${error.message}`, {
      source,
      hint: error.hint,
    });
  }
}
