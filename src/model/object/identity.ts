import type { Notice, FileLine } from '../errors/errors.ts';
import { type JsonMap, at, isMap, stringAt, withAt } from './value.ts';

/** One object of the input. It may be any map: each command decides what to do if it lacks a kind or a name. */
export interface Manifest {
  readonly object: JsonMap;
  readonly source: FileLine;
  /** Whether its values are secret. Decided when the object is read, since a rule can rewrite its kind later. */
  readonly sensitive: boolean;
  /** Set if it was rendered with the settings of the Application whose sync is planned. */
  readonly isBuilt?: boolean;
  /** Caveats about how it was read. `inputCaveats` sums them up for a report. */
  readonly notes?: readonly (Notice & { readonly source: FileLine })[];
}

/** The fields that identify an object. A missing one is an empty string. */
export interface Identity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export function identityOf({ apiVersion, kind, metadata }: JsonMap): Identity {
  // This runs a dozen times for each object, and `stringAt` is several times slower than these plain reads.
  const { namespace, name } = isMap(metadata) ? metadata : {};
  return {
    apiVersion: typeof apiVersion === 'string' ? apiVersion : '',
    kind: typeof kind === 'string' ? kind : '',
    namespace: typeof namespace === 'string' ? namespace : '',
    name: typeof name === 'string' ? name : '',
  };
}

export const CRD_KIND = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' } as const;

/** Every API server creates these. */
export const BUILT_IN_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

export function namespaceNamed(name: string): Identity {
  return { apiVersion: 'v1', kind: 'Namespace', namespace: '', name };
}

/** The API group of an apiVersion; empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

// By kind, and then by version. As a key, a string that was just put together takes several times as long to look up.
const spellings = new Map<string, Map<string, string>>();
const MOST_SPELLINGS = 10_000;

/** A kind in kubectl's spelling, such as `Deployment.apps` or `Service`. */
export function groupKind({ apiVersion, kind }: Pick<Identity, 'apiVersion' | 'kind'>): string {
  const known = spellings.get(kind)?.get(apiVersion);
  if (known !== undefined) return known;
  const group = groupOf(apiVersion);
  const spelt = group ? `${kind}.${group}` : kind;
  if (spellings.size >= MOST_SPELLINGS) spellings.clear();
  spellings.set(kind, (spellings.get(kind) ?? new Map<string, string>()).set(apiVersion, spelt));
  return spelt;
}

/** Equal for two identities exactly when they name one stored object, in whichever API version. */
export function storageKey(identity: Identity): string {
  return `${groupKind(identity)}\0${identity.namespace}\0${identity.name}`;
}

/** The `storageKey` of an object. */
export function objectKey(object: JsonMap): string {
  return storageKey(identityOf(object));
}

/** An object that has only a `generateName`, with the name that the server makes of it and of five random characters. */
export function withGeneratedName(object: JsonMap, suffix = 'xxxxx'): JsonMap {
  const prefix = stringAt(object, 'metadata', 'generateName');
  return !prefix || at(object, 'metadata', 'name')
    ? object
    : withAt(object, ['metadata', 'name'], prefix.slice(0, 58) + suffix);
}

/** How reports and errors name an object: `Deployment shop/web`. */
export function label({ kind, namespace, name }: Omit<Identity, 'apiVersion'>): string {
  return `${kind || '(no kind)'} ${namespace ? `${namespace}/` : ''}${name || '(no name)'}`;
}
