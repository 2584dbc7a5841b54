import type { Source } from './errors.ts';
import { closest } from './suggest.ts';
import { type Json, type JsonMap, isList, isMap, stringAt } from './value.ts';

/** One object of the input. It may be any map: what lacks a kind or a name is for the command to judge. */
export interface Manifest {
  readonly object: JsonMap;
  readonly source: Source;
  /** Decided when the object is read, since a rule can rewrite its kind later. */
  readonly sensitive: boolean;
}

/** What names an object. A part that the object lacks is an empty string. */
export interface Identity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export function identityOf(object: JsonMap): Identity {
  return {
    apiVersion: stringAt(object, 'apiVersion'),
    kind: stringAt(object, 'kind'),
    namespace: stringAt(object, 'metadata', 'namespace'),
    name: stringAt(object, 'metadata', 'name'),
  };
}

/** The API group of an apiVersion; empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** A kind in kubectl's spelling, such as `Deployment.apps` or `Service`. */
export function groupKind({ apiVersion, kind }: Pick<Identity, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Equal for two identities exactly when they name one stored object, in whichever API version. */
export function storageKey(identity: Identity): string {
  return `${groupKind(identity)}\0${identity.namespace}\0${identity.name}`;
}

/** The `storageKey` of an object. */
export function objectKey(object: JsonMap): string {
  return storageKey(identityOf(object));
}

/** How reports and errors name an object: `Deployment shop/web`. */
export function label({ kind, namespace, name }: Omit<Identity, 'apiVersion'>): string {
  return `${kind || '(no kind)'} ${namespace ? `${namespace}/` : ''}${name || '(no name)'}`;
}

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
  const kind = stringAt(object, 'kind').toLowerCase();
  if ((kind.startsWith('sec') && closest(kind, ['secret'])) || Object.hasOwn(object, 'stringData')) return true;
  if (isMap(object['sops'])) return true;
  if (!kind && Object.hasOwn(object, 'data') && Object.hasOwn(object, 'metadata')) return true;
  if (kind === 'configmap' && stringAt(object, 'metadata', 'labels', 'owner') === 'helm') return true;
  // No other built-in kind has a place for a manifest, and most objects are of those.
  const group = groupOf(stringAt(object, 'apiVersion'));
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  return (isCustom || !kind || kind === 'configmap' || kind === 'template') && holdsSecret(object);
}

function holdsSecret(value: Json): boolean {
  if (typeof value === 'string')
    return value.startsWith(SOPS_PREFIX) || (mentionsValues(value) && mentionsSecret(value));
  if (isList(value)) return value.some(holdsSecret);
  if (!isMap(value)) return false;
  // Without values, it only refers to a Secret.
  const isSecret = value['kind'] === 'Secret' && VALUE_KEYS.some((key) => Object.hasOwn(value, key));
  return isSecret || Object.values(value).some(holdsSecret);
}

/** Whether YAML or JSON text, which need not parse, has `kind: Secret` in it. */
export function mentionsSecret(text: string): boolean {
  return NAMES_THE_KIND.test(text);
}

/** The same for the keys under which a Secret keeps its values. */
export function mentionsValues(text: string): boolean {
  return NAMES_THE_VALUES.test(text);
}

export function toManifest(object: JsonMap, source: Source): Manifest {
  return { object, source, sensitive: isSensitive(object) };
}
