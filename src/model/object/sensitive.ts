import type { FileLine } from '../errors/errors.ts';
import { closest } from '../text/suggest.ts';
import { type Manifest, groupOf } from './identity.ts';
import { type Json, type JsonMap, isList, isMap, stringAt, textOf } from './value.ts';

/** Where a Secret keeps its values. */
export const VALUE_KEYS: readonly string[] = ['data', 'stringData'];
/** How a value that SOPS has encrypted starts. */
export const SOPS_PREFIX = 'ENC[AES256_GCM,';
const NAMES_THE_KIND = /\bkind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b/i;
const NAMES_THE_VALUES = /\b(?:data|stringData)\\*["']?\s*:/;

/**
 * Whether an object's values are secret: a Secret, even one with a misspelt kind, a Helm release record, an object
 * encrypted with SOPS, or one that carries a Secret's manifest, as an OpenShift Template or a ConfigMap of add-ons does.
 */
export function isSensitive(object: JsonMap): boolean {
  const kind = textOf(object['kind']).toLowerCase();
  if (kind === 'secret' || (kind.startsWith('sec') && closest(kind, ['secret'])) || Object.hasOwn(object, 'stringData'))
    return true;
  if (isMap(object['sops'])) return true;
  if (!kind && Object.hasOwn(object, 'data') && Object.hasOwn(object, 'metadata')) return true;
  if (kind === 'configmap' && stringAt(object, 'metadata', 'labels', 'owner') === 'helm') return true;
  // No other built-in kind has a field that can hold a manifest, so most objects need no search.
  const group = groupOf(textOf(object['apiVersion']));
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return (isCustom || !kind || kind === 'configmap' || kind === 'template') && holdsSecret(object);
}

function holdsSecret(value: Json): boolean {
  if (typeof value === 'string')
    return value.startsWith(SOPS_PREFIX) || (mentionsValues(value) && mentionsSecret(value));
  if (isList(value)) return value.some(holdsSecret);
  if (!isMap(value)) return false;
  // A map with `kind: Secret` and no values is only a reference to a Secret.
  const isSecret = value['kind'] === 'Secret' && VALUE_KEYS.some((key) => Object.hasOwn(value, key));
  return isSecret || Object.values(value).some(holdsSecret);
}

/** Whether YAML or JSON text, which need not parse, has `kind: Secret` in it. */
export function mentionsSecret(text: string): boolean {
  return NAMES_THE_KIND.test(text);
}

/** Whether such text has a `data` or `stringData` key. */
export function mentionsValues(text: string): boolean {
  return NAMES_THE_VALUES.test(text);
}

export function toManifest(object: JsonMap, source: FileLine): Manifest {
  return { object, source, sensitive: isSensitive(object) };
}
