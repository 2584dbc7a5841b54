import { type Json, at, listAt, stringAt } from '../../../model/object/value.ts';
import { type Container, type StoreKind, type Stores, containerError, entryOf, findStore } from './containers.ts';
import { type Environment, expandReferences } from './environment.ts';

/** A file's text, or the reason why the manifests do not determine it. */
type MountedFile = { readonly text: string } | { readonly unknown: string };

/** A ConfigMap or Secret in a volume, with the keys that it lays out as files. */
interface Projection {
  readonly kind: StoreKind;
  readonly name: string;
  readonly spec: Json;
}

/** Reads the file that a container sees at a path. */
export function mountedFile(path: string, container: Container, stores: Stores, environment: Environment): MountedFile {
  const target = segments(path.startsWith('/') ? path : `${stringAt(container.spec, 'workingDir')}/${path}`);
  // The deepest mount hides the others, whatever their order.
  const found = listAt(container.spec, 'volumeMounts')
    .map((mount) => ({ mount, root: segments(stringAt(mount, 'mountPath')) }))
    .filter(({ root }) => root.every((segment, index) => segment === target[index]))
    .toSorted((left, right) => left.root.length - right.root.length)
    .at(-1);
  if (!found) return { unknown: 'no volume is mounted there, so it can only be in the image' };

  const volumeName = stringAt(found.mount, 'name');
  const subPath =
    stringAt(found.mount, 'subPath') ||
    expandReferences(stringAt(found.mount, 'subPathExpr'), 'subPathExpr', environment, container).text;
  const inVolume = [...segments(subPath), ...target.slice(found.root.length)].join('/');
  const volume = listAt(container.pod, 'spec', 'volumes').find((item) => stringAt(item, 'name') === volumeName);
  if (at(volume, 'emptyDir') !== undefined)
    return { unknown: `the volume ${volumeName} is an emptyDir, which is filled once the pod runs` };
  const projections = projectionsOf(volume);
  if (!projections.length) {
    const message = `the configuration file is on the volume ${volumeName}, which is neither a ConfigMap nor a Secret`;
    throw containerError(container, 'CONFIG_FILE_UNKNOWN', message, 'Only a file that the manifests hold can be read.');
  }
  return projectedFile(inVolume, projections, container, stores);
}

function projectedFile(
  path: string,
  projections: readonly Projection[],
  container: Container,
  stores: Stores,
): MountedFile {
  let absent: string | undefined;
  for (const { kind, name, spec } of projections.toReversed()) {
    const items = listAt(spec, 'items');
    const item = items.findLast((candidate) => segments(stringAt(candidate, 'path')).join('/') === path);
    if (items.length && !item) continue;
    const store = findStore(stores, container, kind, name);
    const text = store && entryOf(store, item ? stringAt(item, 'key') : path, 'volume');
    if (text !== undefined) return { text };
    if (!store) absent ??= `${kind} ${name}`;
    // This missing source lists the path, so its file would replace those of the earlier sources.
    if (!store && item) break;
  }
  if (!absent) {
    const names = projections.map(({ kind, name }) => `${kind} ${name}`);
    return { unknown: `nothing in ${names.join(' or ')} is mounted there` };
  }
  throw containerError(
    container,
    'CONFIG_SOURCE_MISSING',
    `the configuration file comes from ${absent}, which is not in the input`,
    "Add it to the input, in the workload's namespace.",
  );
}

function projectionsOf(volume: Json | undefined): Projection[] {
  return [volume, ...listAt(volume, 'projected', 'sources')].flatMap((source): Projection[] => {
    const [configMap, secret] = [at(source, 'configMap'), at(source, 'secret')];
    if (configMap) return [{ kind: 'ConfigMap', name: stringAt(configMap, 'name'), spec: configMap }];
    if (!secret) return [];
    return [{ kind: 'Secret', name: stringAt(secret, 'secretName') || stringAt(secret, 'name'), spec: secret }];
  });
}

function segments(path: string): string[] {
  const kept: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..') kept.pop();
    else if (segment && segment !== '.') kept.push(segment);
  }
  return kept;
}
