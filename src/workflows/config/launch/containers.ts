import type { Code } from '../../../model/errors/codes.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { type Manifest, identityOf, label } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type JsonMap, at, isMap, listAt, mapAt, stringAt } from '../../../model/object/value.ts';
import { decodeBase64 } from '../../../model/text/base64.ts';
import type { Profile } from '../profile.ts';

/** One container of a workload. */
export interface Container {
  readonly workload: Manifest;
  /** The pod or pod template: its `metadata` and `spec`. */
  readonly pod: JsonMap;
  readonly spec: JsonMap;
  readonly name: string;
  readonly image: string;
}

/** The containers of a workload whose image is the application's. Any other object has none. */
export function containersOf(workload: Manifest, profile: Profile): Container[] {
  const path = podTemplatePath(workload.object);
  if (!path || workload.object['kind'] === 'PodTemplate') return [];
  const pod = mapAt(workload.object, ...path);
  return listAt(pod, 'spec', 'containers')
    .filter(isMap)
    .map((spec) => ({ workload, pod, spec, name: stringAt(spec, 'name'), image: stringAt(spec, 'image') }))
    .filter((container) => hasImageOf(container, profile));
}

function hasImageOf({ image, spec }: Container, profile: Profile): boolean {
  const repository = image.replace(/@.*/, '').replace(/:[^/:]*$/, '');
  if (profile.repository.test(repository)) return true;
  // A mirrored image may keep only the last part of the name. An unrelated image may too, so the flags are checked.
  const words = [...listAt(spec, 'command'), ...listAt(spec, 'args')];
  return (
    repository.split('/').at(-1) === profile.program &&
    words.some((word) => typeof word === 'string' && word.includes(`-${profile.flags.file}`))
  );
}

/** An error about a container, with the file and line of its workload. */
export function containerError(container: Container, code: Code, message: string, hint?: string): FieldwiseError {
  const { object, source } = container.workload;
  return new FieldwiseError(code, `${label(identityOf(object))}, container ${container.name}: ${message}`, {
    source,
    hint,
  });
}

export type StoreKind = 'ConfigMap' | 'Secret';

/** The ConfigMaps and Secrets of the input, by kind and name. */
export type Stores = ReadonlyMap<string, readonly Manifest[]>;

export function indexStores(manifests: readonly Manifest[]): Stores {
  const stores = manifests.filter(({ object }) => {
    const { apiVersion, kind } = identityOf(object);
    return apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
  });
  return groupBy(stores, ({ object }) => `${identityOf(object).kind}/${identityOf(object).name}`);
}

/** The ConfigMap or Secret that a container means by this name, if it is in the input. */
export function findStore(stores: Stores, container: Container, kind: StoreKind, name: string): Manifest | undefined {
  const namespaceOf = ({ object }: Manifest): string => stringAt(object, 'metadata', 'namespace');
  const namespace = namespaceOf(container.workload);
  const sameName = stores.get(`${kind}/${name}`) ?? [];
  // As in an apply, the last copy wins.
  const exact = sameName.findLast((store) => namespaceOf(store) === namespace);
  if (exact) return exact;
  // Charts often leave the namespace to the installer, on some objects and not on others.
  const possible = sameName.filter((store) => !namespace || !namespaceOf(store));
  if (new Set(possible.map(namespaceOf)).size <= 1) return possible.at(-1);
  throw new FieldwiseError('AMBIGUOUS_REFERENCE', `${kind} ${name} is in several namespaces of the input`, {
    source: container.workload.source,
    hint: `Give ${label(identityOf(container.workload.object))} a namespace, or pass one namespace at a time.`,
  });
}

/** The text under a key, as a pod sees it. Only a volume can read a ConfigMap's `binaryData`. */
export function entryOf(store: Manifest, key: string, reader: 'volume' | 'environment'): string | undefined {
  const secret = stringAt(store.object, 'kind') === 'Secret';
  const [plain, encoded] = secret ? ['stringData', 'data'] : ['data', 'binaryData'];
  const sections = secret || reader === 'volume' ? [plain, encoded] : [plain];
  const section = sections.find((name) => Object.hasOwn(mapAt(store.object, name), key));
  if (!section) return undefined;
  const value = at(store.object, section, key) ?? '';
  const text = typeof value !== 'string' ? undefined : section === plain ? value : decodeBase64(value);
  if (text !== undefined) return text;
  const [expected, hint] =
    section === plain ? ['a string', 'Put it in quotes.'] : ['base64', `Encode it, or move it to ${plain}.`];
  throw new FieldwiseError('INVALID_DATA', `${label(identityOf(store.object))}: ${section}.${key} is not ${expected}`, {
    source: store.source,
    hint,
  });
}
