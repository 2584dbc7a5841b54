import { type FileLine, FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { formatJson } from '../../../model/object/json-text.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import {
  type Json,
  type JsonMap,
  isEmpty,
  isMap,
  listAt,
  mapAt,
  omit,
  stringAt,
  withAt,
} from '../../../model/object/value.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { Output } from '../app.ts';
import type { Job, RenderContext } from '../host.ts';
import {
  type Folder,
  type TreeFile,
  joinPath,
  locate,
  madeFile,
  notInSource,
  relativePath,
  textOfFile,
} from '../tree.ts';
import type { ServedApis } from './capabilities.ts';
import { findVarying } from './helm.ts';
import { type BuildInputs, collectInputs, kustomizationIn, readKustomization } from './kustomize-inputs.ts';
import { patchesOnlyCustomKinds } from './kustomize-patches.ts';

export interface BuildOptions {
  /** Changes the folder's kustomization, as a controller does. A folder that has none gets one of all its YAML. */
  readonly edit?: (kustomization: JsonMap) => JsonMap;
  /** Kustomize's default, which Flux turns off: a kustomization may read only the files below its own folder. */
  readonly ownFolderOnly?: boolean;
  /** As `--enable-helm`, which Flux never sets. */
  readonly enablesHelm?: boolean;
  /** What the charts of `helmCharts` find in the cluster. */
  readonly served?: ServedApis;
}

const REPEATED_KEY = /mapping key .* already defined/;
const EMPTY_SCHEMA = 'empty-schema.json';
const ORIGIN = 'config.kubernetes.io/origin';

/** Kustomize's commonest complaints, in our own words: its own may quote a patch or a whole object. */
const KNOWN: readonly (readonly [pattern: RegExp, reason: string])[] = [
  [/requires helm V3|unknown shorthand flag: 'c'/, 'this version of kustomize cannot run this version of Helm'],
  [/unable to run: '\S+ template/, 'Helm cannot render one of its helmCharts'],
  [/cycle detected/, 'its kustomizations include each other in a cycle'],
  [/already registered id: ([\w.[\]/:-]+)/, 'it has an object twice'],
  [/(?:no matches for Id|no resource matches strategic merge patch) "?([\w.[\]/:-]+)/, 'a patch matches no object'],
  [/unknown field "([\w.-]+)"/, 'a kustomization has an unknown field'],
  [/(?:add|remove|replace|move|copy) operation does not apply|testing value/, 'a JSON patch does not apply'],
  [/unable to parse SM or JSON patch/, 'a patch cannot be parsed'],
  [REPEATED_KEY, 'a map has the same key twice'],
  [/MalformedYAMLError.* in File: ([\w./-]+)|yaml: /, 'a file is not valid YAML'],
  [/missing (?:metadata\.name|kind|Resource metadata)/, 'a file holds YAML that is no Kubernetes object'],
  [/does not exist; cannot merge or replace|behavior must be merge or replace/, "a generator's behavior does not fit"],
  [/expected kind/, 'a component is listed as a resource, or the other way round'],
  [/ID conflict/, 'two objects end up with one name'],
  [/nothing selected by|unable to find field|fieldPath/, 'a replacement does not apply'],
  [/cannot unmarshal/, 'a field of a kustomization has the wrong type'],
];

/** What `kustomize build` gives for a folder. Each object points to the file that it came from. */
export async function buildOverlay(
  context: RenderContext,
  root: Folder,
  folder: string,
  { edit = (same) => same, ...options }: BuildOptions = {},
): Promise<Output> {
  const found = locate(root, folder);
  if (found?.entry.type !== 'folder') throw notInSource(`the folder ${folder}`);
  const { path } = found;
  const file = kustomizationIn(root, path);
  if (file) context.use(file);
  const name = file?.name ?? (path || '.');
  const own = file
    ? await readKustomization(file)
    : { resources: resourcesBelow(root, path).map((one) => relativePath(path, one)) };
  const edited = edit(own);
  const metadata = listAt(edited, 'buildMetadata');
  const keepsOrigin = metadata.includes('originAnnotations');
  const content = keepsOrigin ? edited : { ...edited, buildMetadata: [...metadata, 'originAnnotations'] };
  const inputs = await collectInputs(context, { root, path, content, name, ...options });
  const hasChart = inputs.chartFiles.size > 0;
  const files = await filesOf(inputs);
  const byOrigin = new Map(
    [...inputs.originals].map(([at, one]) => [relativePath(inputs.top, at).replace(/^\.\//, ''), one]),
  );
  const build = async (repeat?: Job['repeat']): Promise<Manifest[]> => {
    const result = await context.host.run({
      program: 'kustomize',
      files,
      args: (copy) => ['--load-restrictor=LoadRestrictionsNone', `${copy}/${inputs.top}`],
      convert: (yaml) => asJson(yaml, name),
      runsHelm: hasChart,
      repeat,
    });
    if ('stderr' in result) throw await failure(result.stderr, name, inputs, context);
    const objects = objectsIn(result.stdout, name);
    return Promise.all(
      objects.filter(isMap).map(async (object) => {
        const source = (await originOf(object, byOrigin)) ?? { file: name, line: 1 };
        return toManifest(keepsOrigin ? object : withoutOrigin(object), source);
      }),
    );
  };
  const manifests = await build();
  if (!hasChart) return { manifests };
  const templates = [...inputs.chartFiles].filter(([at]) => /\/templates\/(?!NOTES|tests\/)|\/values[^/]*$/.test(at));
  const texts = await Promise.all(templates.map(([, one]) => textOfFile(one)));
  const inline = [...inputs.kustomizations.values()].map((one) => formatYaml(listAt(one, 'helmCharts')));
  return { manifests, hasChart, varying: await findVarying(context, manifests, [...texts, ...inline], build) };
}

function objectsIn(output: string, name: string): Json[] {
  if (output.startsWith('[')) return JSON.parse(output) as Json[];
  return parseDocuments(output, `the build of ${name}`).map(({ value }) => value);
}

/** A review reads every app's cached build, and JSON is much quicker to read. It cannot hold a `bigint`. */
function asJson(yaml: string, name: string): string {
  const objects = objectsIn(yaml, name);
  try {
    return JSON.stringify(objects);
  } catch {
    return yaml;
  }
}

/** An overlay that no controller builds. Whoever applies one with `helmCharts` has to build it with Helm enabled. */
export async function buildPlainOverlay(
  context: RenderContext,
  root: Folder,
  folder: string,
  ownFolderOnly?: boolean,
): Promise<Output> {
  const output = await buildOverlay(context, root, folder, { ownFolderOnly, enablesHelm: true });
  const message = 'it has helmCharts, so it needs kustomize build --enable-helm; kubectl apply -k and Flux refuse it';
  if (output.hasChart) context.caveat({ code: 'BUILD_OPTIONS_ASSUMED', message });
  return output;
}

async function filesOf(inputs: BuildInputs): Promise<Job['files']> {
  const files = new Map<string, TreeFile | string>([...inputs.originals, ...inputs.chartFiles]);
  // For its first strategic merge patch, kustomize loads the schemas of all built-in kinds, which takes five times as
  // long as the rest of a small build. They say nothing about custom kinds.
  const skipsSchemas = await patchesOnlyCustomKinds(inputs);
  if (skipsSchemas) files.set(EMPTY_SCHEMA, '{"definitions":{}}');
  for (const [folder, content] of inputs.kustomizations) {
    const openapi = skipsSchemas && folder === inputs.top && { openapi: { path: relativePath(folder, EMPTY_SCHEMA) } };
    const [name, whole] = [`${folder}/kustomization.yaml`, { ...content, ...openapi }];
    // The file is read only for a build that is not cached.
    files.set(
      name,
      madeFile(name, formatJson(whole), () => formatYaml(whole)),
    );
  }
  return files;
}

/** The paths of the YAML files below a folder. A subfolder that has a kustomization is listed whole instead. */
export function resourcesBelow(root: Folder, folder: string): string[] {
  const entry = locate(root, folder)?.entry;
  const entries = entry?.type === 'folder' ? [...entry.entries()] : [];
  return entries
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([name, child]) => {
      const path = joinPath(folder, `./${name}`);
      if (child.type !== 'folder') return /\.ya?ml$/.test(name) ? [path] : [];
      return kustomizationIn(root, path) ? [path] : resourcesBelow(root, path);
    });
}

function withoutOrigin(object: JsonMap): JsonMap {
  const rest = omit(mapAt(object, 'metadata', 'annotations'), ORIGIN);
  return withAt(object, ['metadata', 'annotations'], isEmpty(rest) ? undefined : rest);
}

async function originOf(object: JsonMap, byOrigin: ReadonlyMap<string, TreeFile>): Promise<FileLine | undefined> {
  const path = /^(?:path|configuredIn): ['"]?(.*?)['"]?$/m.exec(
    stringAt(object, 'metadata', 'annotations', ORIGIN),
  )?.[1];
  const file = path && byOrigin.get(path);
  if (!file) return undefined;
  const { kind, name } = identityOf(object);
  const ofKind = (await documentsOf(file)).filter((one) => one.kind === kind);
  const named = ofKind.find((one) => one.name === name) ?? ofKind.find((one) => one.name && name.includes(one.name));
  return { file: file.name, line: (named ?? ofKind[0])?.line ?? 1 };
}

interface Heading {
  readonly kind: string | undefined;
  readonly name: string | undefined;
  readonly line: number;
}

const headings = new WeakMap<TreeFile, Promise<Heading[]>>();

/** Where each document of a file starts. A look at the text is enough for that, and much quicker than a parse. */
function documentsOf(file: TreeFile): Promise<Heading[]> {
  const read = async (): Promise<Heading[]> => {
    let next = 1;
    return (await textOfFile(file)).split(/^(?=---(?:\s|$))/m).map((text) => {
      const lines = text.split('\n');
      const line =
        next +
        Math.max(
          0,
          lines.findIndex((one) => !/^(?:---|\s*#|\s*$)/.test(one)),
        );
      next += lines.length - 1;
      const metadata = text.slice(Math.max(0, text.search(/^metadata:/m)));
      return {
        kind: /^kind: *["']?(\w+)/m.exec(text)?.[1],
        name: /[\s{]name: *["']?([\w.:-]+)/.exec(metadata)?.[1],
        line,
      };
    });
  };
  if (!headings.has(file)) headings.set(file, read());
  return headings.get(file) as Promise<Heading[]>;
}

async function failure(stderr: string, name: string, inputs: BuildInputs, context: RenderContext): Promise<unknown> {
  const [pattern, reason] = KNOWN.find(([known]) => known.test(stderr)) ?? [];
  const blamed = [...stderr.matchAll(/accumulating resources from '\.\/([^']+)'/g)].at(-1)?.[1];
  const file = blamed && [...inputs.originals].find(([path]) => path.endsWith(`/${blamed}`))?.[1];
  // Our own parser says where a syntax error is.
  if (file && /yaml: /.test(stderr)) parseDocuments(await textOfFile(file), file.name);
  const places = pattern === REPEATED_KEY ? await repeatedKeysIn(inputs) : [file && file.name];
  const details = [pattern?.exec(stderr)?.[1], ...places].filter(Boolean).join(', ');
  const message = `kustomize could not build ${name}${reason ? `: ${reason}` : ''}${details && ` (${details})`}`;
  const hint = context.settings.showSecrets
    ? stderr.trim()
    : "Add --show-secrets to see kustomize's own message, which may quote values.";
  return new FieldwiseError('KUSTOMIZE_FAILED', message, { hint });
}

/** Kustomize's message names no file. */
async function repeatedKeysIn({ originals }: BuildInputs): Promise<string[]> {
  const places = [...originals.values()]
    .filter(({ name }) => /\.ya?ml$/.test(name))
    .map(async (file) =>
      parseDocuments(await textOfFile(file), file.name).flatMap(({ source, repeats = [] }) =>
        repeats.map(({ offset }) => `${file.name}:${source.line + offset}`),
      ),
    );
  // A file that a generator takes in need not be YAML at all.
  return (await Promise.allSettled(places)).flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
}
