// Collects all that a kustomize build reads. Kustomize gets a copy of just that, with each path and URL in it
// rewritten to the file that was checked here, so it can neither leave the repository nor fetch anything.
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Json, type JsonMap, isList, isMap, listAt, omit, stringAt, textOf } from '../../../model/object/value.ts';
import { parseDocuments } from '../../../model/yaml/read.ts';

import { formatYamlStream } from '../../../model/yaml/write.ts';
import { KUSTOMIZATION_FILES } from '../../sources.ts';
import type { Remote, RenderContext } from '../host.ts';
import { openRemote, printableUrl } from '../remotes.ts';
import {
  type Folder,
  type Found,
  type TreeFile,
  fileAt,
  fromRoot,
  isWithin,
  joinPath,
  lastPart,
  locate,
  notInSource,
  relativePath,
  textOfFile,
} from '../tree.ts';
import type { ServedApis } from './capabilities.ts';
import { CHART_HOME, prepareChart } from './kustomize-charts.ts';

type Role = 'resource' | 'file' | 'keyedFile' | 'patch' | 'plugin';
/** Where paths stand, in lower case: Go reads a key in any case. */
interface Places {
  readonly [key: string]: Role | Places;
}
const GENERATOR: Places = { files: 'keyedFile', envs: 'file', env: 'file' };
const PATH: Places = { path: 'file' };
const IN_KUSTOMIZATION: Places = {
  resources: 'resource',
  bases: 'resource',
  components: 'resource',
  crds: 'file',
  configurations: 'file',
  openapi: PATH,
  patches: PATH,
  patchesjson6902: PATH,
  patchesstrategicmerge: 'patch',
  replacements: PATH,
  configmapgenerator: GENERATOR,
  secretgenerator: GENERATOR,
  generators: 'plugin',
  transformers: 'plugin',
  validators: 'plugin',
};
const IN_PLUGIN: Places = { ...GENERATOR, ...PATH, paths: 'patch', replacements: PATH, targetfilepath: 'file' };
/** What a folder of plugin settings may do. Anything else could change a path in them after it was checked. */
const KEEPS_PATHS = /^(?:apiVersion|kind|metadata|resources|bases|namespace|name(?:Prefix|Suffix)|commonAnnotations)$/;
const REMOTE = /^(?:[a-z][\w+.-]*::|[a-z][\w+.-]*:\/\/|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i;
const MAX_SOURCES = 100;
const MAX_DEPTH = 5;

/** A folder of a tree, which the copy has under `mount`. */
interface Place {
  readonly root: Folder;
  readonly mount: string;
  readonly folder: string;
  /** The kustomization file that is being read. */
  readonly namedBy: string;
}

export interface Overlay {
  readonly root: Folder;
  readonly path: string;
  /** The kustomization to build in place of the folder's own. */
  readonly content: JsonMap;
  readonly name: string;
  /** Kustomize's default: a kustomization may read only the files below its own folder. */
  readonly ownFolderOnly?: boolean;
  /** As `--enable-helm`. */
  readonly enablesHelm?: boolean;
  readonly served?: ServedApis;
}

export interface BuildInputs {
  /** The folder to build. */
  readonly top: string;

  /** The user's files, by their paths in the copy. */
  readonly originals: ReadonlyMap<string, TreeFile>;
  /** Each kustomization as it was rewritten, by its folder in the copy. */
  readonly kustomizations: ReadonlyMap<string, JsonMap>;
  /** The charts and values of `helmCharts`, by their paths in the copy. */
  readonly chartFiles: ReadonlyMap<string, TreeFile>;
}

export function kustomizationIn(root: Folder, folder: string): TreeFile | undefined {
  const [first, second] = KUSTOMIZATION_FILES.flatMap((name) => fileAt(root, joinPath(folder, name)) ?? []);
  if (!first || !second) return first;
  throw new FieldwiseError(
    'KUSTOMIZE_FAILED',
    `${first.name} and ${second.name} are two kustomizations in one folder`,
    {
      hint: 'Remove one of them.',
    },
  );
}

const parsed = new WeakMap<TreeFile, Promise<JsonMap>>();

export function readKustomization(file: TreeFile): Promise<JsonMap> {
  const read = async (): Promise<JsonMap> => {
    const value = parseDocuments(await textOfFile(file), file.name)[0]?.value ?? {};
    if (isMap(value)) return value;
    throw new FieldwiseError('KUSTOMIZE_FAILED', 'a kustomization must be a map', {
      source: { file: file.name, line: 1 },
    });
  };
  if (!parsed.has(file)) parsed.set(file, read());
  return parsed.get(file) as Promise<JsonMap>;
}

/** It goes on after a fault and throws the first at the end, so that an app that fails still knows its inputs. */
export async function collectInputs(context: RenderContext, overlay: Overlay): Promise<BuildInputs> {
  const originals = new Map<string, TreeFile>();
  const kustomizations = new Map<string, JsonMap>();
  const chartFiles = new Map<string, TreeFile>();
  const visited = new Set<string>();
  const mounts = new Map<string, string>();
  const faults: FieldwiseError[] = [];
  const inCopy = ({ mount }: Place, path: string): string => joinPath(mount, `./${path}`);
  const keep = (path: string, file: TreeFile): void => {
    // Helm would take such a file for a part of a checked chart.
    if (path.toLowerCase().includes(CHART_HOME))
      throw new FieldwiseError(
        'KUSTOMIZE_FAILED',
        `${file.name} lies in a folder with the reserved name ${CHART_HOME}`,
      );
    context.use(file);
    originals.set(path, file);
  };

  const note = (error: unknown): null => {
    if (!(error instanceof FieldwiseError)) throw error;
    faults.push(error);
    return null;
  };

  async function rewrite(value: Json, places: Role | Places | undefined, place: Place): Promise<Json> {
    if (!places) return value;
    if (isList(value)) {
      const items: Json[] = [];
      for (const item of value) items.push(await rewrite(item, places, place));
      return items;
    }
    if (typeof places === 'string') {
      if (typeof value !== 'string' || !value) return value;
      return follow(value, places, place).catch(note);
    }
    if (!isMap(value)) return value;
    const entries: [string, Json][] = [];
    for (const [key, child] of Object.entries(value)) {
      const inner = Object.hasOwn(places, folded(key)) ? places[folded(key)] : undefined;
      // Old kustomizations list plain paths under `patches`.
      const isOld = folded(key) === 'patches' && inner && isList(child) && child.some((one) => typeof one === 'string');
      entries.push([key, await rewrite(child, isOld ? 'patch' : inner, place)]);
    }
    return Object.fromEntries(entries);
  }

  async function follow(text: string, role: Role, place: Place): Promise<string> {
    if (role === 'keyedFile') {
      const split = text.indexOf('=');
      return `${split < 0 ? lastPart(text) : text.slice(0, split)}=${await follow(text.slice(split + 1), 'file', place)}`;
    }
    // Kustomize takes for a path what it cannot parse. With a comment before and a line break after, no file matches.
    if ((role === 'patch' || role === 'plugin') && /\n|^\s*\{/.test(text))
      return `# inline\n${role === 'plugin' ? await plugins(text, place.namedBy, place) : text}\n`;
    const [source, found] = await find(text, role, place);
    const path = inCopy(source, found.path);
    if (role === 'plugin') return `# inline\n${(await visitPlugins(source, found, place)).join('---\n')}`;
    if (found.entry.type === 'file') keep(path, found.entry);
    else if (role === 'resource') await visitFolder({ ...source, folder: found.path });
    else throw new FieldwiseError('KUSTOMIZE_FAILED', `${place.namedBy} names the folder ${text} where a file must be`);
    return relativePath(inCopy(place, place.folder), path);
  }

  async function find(text: string, role: Role, place: Place): Promise<[Place, Found]> {
    if (!REMOTE.test(text)) {
      const path = joinPath(place.folder, text);
      const found = locate(place.root, path);
      if (!found) throw notInSource(path, place.namedBy);
      if (overlay.ownFolderOnly && found.entry.type === 'file' && !isWithin(found.path, place.folder))
        throw new FieldwiseError('KUSTOMIZE_FAILED', `${place.namedBy} names ${text}, a file outside its own folder`, {
          hint: 'Kustomize refuses that by default. Move the file, or give its folder a kustomization and name that.',
        });
      return [place, found];
    }
    const [remote, path] = parseRemote(text, role);
    const { root } = await openRemote(context, remote);
    const key = JSON.stringify(remote);
    if (!mounts.has(key)) mounts.set(key, `remote-${mounts.size}`);
    if (mounts.size > MAX_SOURCES)
      throw new FieldwiseError('TOO_LARGE', `${overlay.name} has more than ${MAX_SOURCES} remote sources`);
    const found = locate(root, path);
    if (!found) throw notInSource(printableUrl(text), place.namedBy);
    return [{ ...place, root, mount: mounts.get(key) as string }, found];
  }

  async function open(place: Place): Promise<[JsonMap, Place]> {
    const file = kustomizationIn(place.root, place.folder);
    if (!file) throw notInSource(joinPath(place.folder, 'kustomization.yaml'), place.namedBy);
    keep(inCopy(place, `${place.folder}/kustomization.yaml`), file);
    return [await readKustomization(file), { ...place, namedBy: file.name }];
  }

  async function visitFolder(place: Place): Promise<void> {
    if (!visited.has(inCopy(place, place.folder))) await visitKustomization(...(await open(place)));
  }

  async function visitKustomization(content: JsonMap, place: Place): Promise<void> {
    visited.add(inCopy(place, place.folder));
    const helmKeys = Object.keys(content).filter((key) => folded(key).startsWith('helm'));
    const checked = (await rewrite(omit(content, ...helmKeys), IN_KUSTOMIZATION, place)) as JsonMap;
    const other = helmKeys.find((key) => key !== 'helmCharts' && key !== 'helmGlobals');
    if (content['helmCharts'] && !isList(content['helmCharts']))
      faults.push(new FieldwiseError('KUSTOMIZE_FAILED', `helmCharts of ${place.namedBy} must be a list`));
    if (other) faults.push(notRun(`${place.namedBy} has ${other}, for which kustomize would run a command`));
    const helmCharts: Json[] = [];
    for (const [index, stated] of listAt(content, 'helmCharts').entries())
      helmCharts.push(
        await visitChart(stated, index, stringAt(content, 'helmGlobals', 'chartHome'), place).catch(note),
      );
    const charts = helmCharts.length > 0 && { helmCharts, helmGlobals: { chartHome: CHART_HOME } };
    kustomizations.set(inCopy(place, place.folder), { ...checked, ...charts });
  }

  async function visitChart(stated: Json, index: number, home: string, place: Place): Promise<Json> {
    if (!overlay.enablesHelm) {
      throw new FieldwiseError('PLUGIN_NOT_RUN', `${place.namedBy} has helmCharts, which Flux does not build`, {
        hint: 'Use a HelmRelease.',
      });
    }
    const valuesFile = async (path: string): Promise<TreeFile> => {
      const [, { entry }] = await find(path, 'file', place);
      if (entry.type !== 'file') throw notInSource(`the file ${path}`, place.namedBy);
      context.use(entry);
      return entry;
    };
    const { entry, files } = await prepareChart(context, stated, index, {
      ...place,
      home,
      valuesFile,
      served: overlay.served,
    });
    for (const [path, file] of files) chartFiles.set(inCopy(place, `${place.folder}/${path}`), file);
    return entry;
  }

  /** The paths in a plugin's settings start at the kustomization that uses it, wherever the settings are. */
  async function plugins(text: string, name: string, user: Place): Promise<string> {
    const checked: Json[] = [];
    for (const { value } of parseDocuments(text, name)) {
      if (stringAt(value, 'apiVersion') !== 'builtin' || /^Helm|List$/.test(stringAt(value, 'kind')))
        throw notRun(`${name} sets up the kustomize plugin ${stringAt(value, 'kind')}`);
      checked.push(await rewrite(value, IN_PLUGIN, user));
    }
    return formatYamlStream(checked);
  }

  /** The settings in a file or a folder, to be written into the kustomization that uses them. */
  async function visitPlugins(source: Place, found: Found, user: Place, depth = 0): Promise<string[]> {
    if (found.entry.type === 'file') {
      context.use(found.entry);
      return [await plugins(await textOfFile(found.entry), found.entry.name, user)];
    }
    const [content, place] = await open({ ...source, folder: found.path });
    if (depth > MAX_DEPTH || !Object.keys(content).every((key) => KEEPS_PATHS.test(key)))
      throw notRun(`${place.namedBy} changes the settings of kustomize plugins, which then cannot be checked`);
    const texts: string[] = [];
    for (const entry of [...listAt(content, 'resources'), ...listAt(content, 'bases')])
      texts.push(...(await visitPlugins(...(await find(textOf(entry), 'plugin', place)), user, depth + 1)));
    return texts;
  }

  const place = { root: overlay.root, mount: 'source', folder: overlay.path, namedBy: overlay.name };
  await visitKustomization(overlay.content, place);
  if (faults[0]) throw faults[0];
  return {
    top: inCopy(place, place.folder),
    kustomizations,
    originals,
    chartFiles,
  };
}

/** Go also matches `ſ` to `s`, and the Kelvin sign to `k`. */
function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function notRun(reason: string): FieldwiseError {
  return new FieldwiseError('PLUGIN_NOT_RUN', `${reason}; no plugin or command of a repository is run`, {
    hint: 'If you trust it, build it yourself and give the output to fieldwise plan -f -.',
  });
}

/** A remote base such as `https://host/org/repo//path?ref=v1` with its path, or else the URL of one file. */
function parseRemote(text: string, role: Role): [Remote, string] {
  const [address = '', query] = text.replace(/^git::/, '').split('?');
  const parameters = new URLSearchParams(query);
  const ref = parameters.get('ref') ?? parameters.get('version');
  const isFile = role !== 'resource' || (!ref && /\.(?:ya?ml|json)$/.test(address));
  if (isFile && /^https?:/.test(text)) {
    // Any text can go into a ConfigMap, and so into a report: that of a cloud's metadata service too.
    if (role === 'resource' || text.startsWith('https:')) return [{ type: 'file', url: text }, 'file'];
    throw new FieldwiseError('URL_NOT_ALLOWED', `${printableUrl(text)} is not pulled: its URL must be https`);
  }
  const full = address.replace(/^github\.com[:/]/, 'https://github.com/');
  const [, host = '', rest = ''] = /^(\w+:\/\/[^/]*\/|[^/:]*[:/])?(.*)$/s.exec(full) ?? [];
  const forms = [/^(.*?_git\/[^/]+)(.*)$/, /^(.*?)\/\/(.*)$/, /^(.*?\.git)(\/.*|)$/, /^([^/]*\/[^/]*)(.*)$/];
  const [, repository = rest, path = ''] = forms.map((form) => form.exec(rest)).find(Boolean) ?? [];
  return [{ type: 'git', url: host + repository, ref: ref ?? 'HEAD' }, fromRoot(path)];
}
