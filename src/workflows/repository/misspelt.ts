// An object that was meant to define an app, but that no controller would take. Passed over, it would hide its apps.
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, groupOf } from '../../model/object/identity.ts';
import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { closest } from '../../model/text/suggest.ts';

interface Definition {
  readonly group: string;
  readonly kind: string;
  /** Whether an object has the fields that mark this kind. */
  readonly fits: (object: JsonMap) => unknown;
}

const DEFINITIONS: readonly Definition[] = [
  { group: 'kustomize.toolkit.fluxcd.io', kind: 'Kustomization', fits: (one) => at(one, 'spec', 'sourceRef') },
  {
    group: 'helm.toolkit.fluxcd.io',
    kind: 'HelmRelease',
    fits: (one) => at(one, 'spec', 'chartRef') ?? at(one, 'spec', 'chart', 'spec', 'sourceRef'),
  },
  { group: 'argoproj.io', kind: 'Application', fits: (one) => at(one, 'spec', 'destination') },
  { group: 'argoproj.io', kind: 'ApplicationSet', fits: (one) => at(one, 'spec', 'template', 'spec', 'destination') },
];
const VERSION = /\/v\d+(?:(?:alpha|beta)\d+)?$/;
/** Other projects have kinds of the same names, in groups of their own. */
const NO_OTHER_PROJECT = /^[^.]*$|flux|argo|kustomize/i;

/** False for a text that cannot hold a definition, however its kind is spelt. */
export function mayDefineApp(text: string): boolean {
  return /\b(?:sourceRef|chartRef|repoURL)\b/.test(text);
}

/** The definition that an object is a misspelling of, if any. */
export function meantDefinition(object: JsonMap): Definition | undefined {
  const fitting = DEFINITIONS.find(({ fits }) => fits(object));
  if (!fitting) return undefined;
  const [apiVersion, kind] = [stringAt(object, 'apiVersion'), stringAt(object, 'kind')];
  const group = groupOf(apiVersion);
  if (DEFINITIONS.some((one) => one.group === group && one.kind === kind))
    return VERSION.test(apiVersion) ? undefined : fitting;
  const isNearGroup = closest(group, [fitting.group]);
  if (closest(kind, [fitting.kind])) return isNearGroup || NO_OTHER_PROJECT.test(group) ? fitting : undefined;
  // Argo's other projects share its group.
  return isNearGroup && (!kind || group !== 'argoproj.io' || /^app/i.test(kind)) ? fitting : undefined;
}

export function refuseMisspelt(manifests: readonly Manifest[]): void {
  for (const { object, source } of manifests) {
    const meant = meantDefinition(object);
    if (!meant) continue;
    const message = `the object has the fields of ${meant.kind}.${meant.group}, but its apiVersion or kind is misspelt`;
    throw new FieldwiseError('APP_MISSPELT', message, {
      source,
      hint: `Write kind: ${meant.kind}, and apiVersion: ${meant.group}/VERSION.`,
    });
  }
}
