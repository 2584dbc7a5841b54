import { orElse } from '../../../model/errors/errors.ts';
import { groupOf } from '../../../model/object/identity.ts';
import { type Json, at, isList, listAt, stringAt } from '../../../model/object/value.ts';
import { loadBundle } from '../../../model/schema/bundle.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';
import { joinPath, textOfFile } from '../tree.ts';
import type { BuildInputs } from './kustomize-inputs.ts';

/** The fields of a kustomization that need no schema, and `patches`. */
const PLAIN =
  /^(?:apiVersion|kind|metadata|resources|bases|components|namespace|name(?:Prefix|Suffix)|labels|common(?:Labels|Annotations)|images|replicas|(?:configMap|secret)Generator|generatorOptions|configurations|replacements|buildMetadata|sortOptions|patches)$/;

/** Whether a build has strategic merge patches, and it is certain that none of them reaches a built-in kind. */
export async function patchesOnlyCustomKinds({ kustomizations, originals }: BuildInputs): Promise<boolean> {
  let found = false;
  for (const [folder, content] of kustomizations) {
    if (!Object.keys(content).every((key) => PLAIN.test(key))) return false;
    for (const entry of listAt(content, 'patches')) {
      const file = originals.get(joinPath(folder, stringAt(entry, 'path')));
      const patches = documentsIn(file ? await textOfFile(file) : stringAt(entry, 'patch'));
      if (!patches.length || at(entry, 'options')) return false;
      // A list is a JSON patch.
      for (const patch of patches.filter((one) => !isList(one))) {
        if (!(await isCustom(at(entry, 'target') ?? { group: groupOf(stringAt(patch, 'apiVersion')) }))) return false;
        found = true;
      }
    }
  }
  return found;
}

function documentsIn(text: string): Json[] {
  try {
    return parseDocuments(text, '').map(({ value }) => value);
  } catch (error) {
    return orElse([])(error);
  }
}

/** A target's group and kind are regular expressions, so only plain names tell anything. */
async function isCustom(target: Json): Promise<boolean> {
  const [group, kind] = [stringAt(target, 'group'), stringAt(target, 'kind')];
  if (/^[\w-]+(?:\.[\w-]+)+$/.test(group) && !group.endsWith('.k8s.io')) return true;
  if (!/^\w+$/.test(kind) || kind === 'PodSecurityPolicy') return false;
  return !(await loadBundle()).resources.some((one) => one.kind === kind);
}
