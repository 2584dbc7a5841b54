// Values that a render cannot know: those that a chart draws at random, and the stand-ins for variables.
import type { LiveState } from '../../cluster/live-state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { mapScalars, withValuesAt } from '../../model/fields/edit.ts';
import { type Path, formatPath, startsWith, valueAt } from '../../model/fields/path.ts';
import { type Manifest, identityOf, objectKey } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, mapAt } from '../../model/object/value.ts';
import { type App, isStandIn } from '../repository/app.ts';
import { withObjects } from './manifests.ts';

function randomPaths({ varying = [] }: App, manifest: Manifest): Path[] {
  return varying.filter((one) => one.manifest === manifest && one.path.length).map(({ path }) => path);
}

function standInPaths(app: App, { object }: Manifest): Path[] {
  const paths: Path[] = [];
  if (app.standIns?.length) {
    mapScalars(object, (value, path) => {
      if (typeof value === 'string' && isStandIn(value, app)) paths.push(path);
      return value;
    });
  }
  return paths;
}

/** The head with the base's value wherever both draw one at random. */
export function withBaseDraws(after: App, before: App): App {
  if (!after.varying?.length) return after;
  const isNameDrawn = (app: App, one: Manifest): boolean =>
    randomPaths(app, one).some((path) => formatPath(path) === '.metadata.name');
  const unnamed = before.manifests.filter((one) => isNameDrawn(before, one));
  const named = new Map(before.manifests.map((one) => [objectKey(one.object), one]));
  const twinOf = (manifest: Manifest): Manifest | undefined => {
    if (!isNameDrawn(after, manifest)) return named.get(objectKey(manifest.object));
    const index = unnamed.findIndex(({ object }) => object['kind'] === manifest.object['kind']);
    return index < 0 ? undefined : unnamed.splice(index, 1)[0];
  };
  return withObjects(after, (manifest) => {
    const twin = twinOf(manifest);
    const drawn = twin ? randomPaths(before, twin) : [];
    const paths = randomPaths(after, manifest).filter((path) => drawn.some((one) => equal(one, path)));
    return withValuesOf(twin?.object, manifest.object, paths);
  });
}

/** The head with the live value in place of each unknown one that the change leaves as it was. */
export async function withLiveValues(after: App, before: App, live: LiveState): Promise<App> {
  const former = new Map(before.manifests.map(({ object }) => [objectKey(object), object]));
  const pathsIn = (manifest: Manifest): Path[] =>
    [...randomPaths(after, manifest), ...standInPaths(after, manifest)].filter((path) =>
      equal(valueAt(former.get(objectKey(manifest.object)), path), valueAt(manifest.object, path)),
    );
  const wanted = after.manifests.filter((one) => pathsIn(one).length);
  const answers = await live.read(wanted.map(({ object }) => identityOf(object)));
  return withObjects(after, (manifest) => {
    const found = answers[wanted.indexOf(manifest)];
    if (found?.status !== 'found' || found.caveats.length) return manifest.object;
    return withValuesOf(found.object, manifest.object, pathsIn(manifest));
  });
}

function withValuesOf(source: JsonMap | undefined, object: JsonMap, paths: readonly Path[]): JsonMap {
  const values = paths.map((path) => ({ path, value: valueAt(source, path) }));
  const known = values.filter(({ value }) => value !== undefined);
  return known.length ? mapAt(withValuesAt(object, known)) : object;
}

/** Whether each new render gives a workload another pod template. */
export function redrawsPods(app: App, manifest: Manifest): boolean {
  const rolls = /^(?:Deployment|StatefulSet|DaemonSet)$/.test(identityOf(manifest.object).kind);
  return rolls && randomPaths(app, manifest).some((path) => startsWith(path, ['spec', 'template']));
}

/** Why an error about a manifest proves nothing, if it does not. */
export function whyDoubtful(app: App, manifest: Manifest, error: Notice, isModel: boolean): Notice | undefined {
  if (!app.definition && at(manifest.object, 'sops', 'mac'))
    return {
      code: 'SOPS_ENCRYPTED',
      message:
        'it is encrypted with SOPS, and whatever applies it is taken to decrypt it; only its ciphertext is compared',
    };
  if (
    isModel &&
    error.message.includes('the claim has no StorageClass') &&
    at(manifest.object, 'spec', 'storageClassName') === undefined
  )
    return { code: 'NOT_CHECKED', message: "it can grow only if the cluster's default StorageClass allows that" };
  // A policy's denial does not say which fields it rests on.
  const isPolicy = error.code === 'ADMISSION_DENIED' && error.message.includes('ValidatingAdmissionPolicy');
  if (isPolicy && standInPaths(app, manifest).length)
    return {
      code: 'NOT_CHECKED',
      message: `with stand-ins for its unknown variables it is denied; give them with --var: ${error.message}`,
    };
  // An error names a list's item by its key, and a path here by its index.
  const bare = (field: string): string => `${field.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]/g, '')}.`;
  const field = bare(error.field ?? '');
  const holds = (path: Path): boolean =>
    error.code === 'IMMUTABLE_FIELD'
      ? !isModel && bare(formatPath(path)) === field
      : bare(formatPath(path)).startsWith(field);
  if (!error.field || !standInPaths(app, manifest).some(holds)) return undefined;
  return {
    code: 'NOT_CHECKED',
    field: error.field,
    message: 'holds a variable whose value is unknown, so the object is not fully checked',
  };
}
