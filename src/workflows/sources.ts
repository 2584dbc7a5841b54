// The one loader of a job's input.
import { FieldwiseError, baseName } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import { formatJson } from '../model/object/json-text.ts';
import type { JsonMap } from '../model/object/value.ts';
import { AT_REVISION } from '../model/text/at-revision.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import type { DocumentCache } from '../model/yaml/read.ts';
import type { Files, Host } from './host.ts';
import type { SourceOptions } from './repository/app.ts';

/** YAML or JSON text, with the file name that reports and errors give for it. */
export interface SourceText {
  readonly file: string;
  readonly text: string;
}

/** One object or a list of objects, with the name that reports and errors give for them. */
export interface SourceObjects {
  readonly file: string;
  readonly objects: unknown;
}

/** A path (a file, a folder, a pipe, or `-` for standard input), text, or objects. */
export type Source = string | SourceText | SourceObjects;

/**
 * - `desired`: manifests as they will be applied. A kustomization or a chart stands for its output, not for its files.
 * - `literal`: the files as they are, for saved objects, CRDs, and manifests that are being edited.
 */
export type LoadMode = 'desired' | 'literal';

interface LoadOptions {
  /** Each path must hold a document, and all sources together an object, so that a gate cannot pass on a failed pipe. */
  readonly required?: boolean;
  readonly cache?: DocumentCache;
  /** How to render the desired sources that need it. */
  readonly render?: SourceOptions;
}

/** The file that an object from standard input is said to come from. */
export const STDIN_NAME = '<stdin>';
/** A line that is not blank, a comment or a separator. An empty `List` has one, and so counts as an answer. */
const CONTENT = /^(?!---)[ \t]*[^\s#]/m;
export const KUSTOMIZATION_FILES: readonly string[] = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const CHART_FILE = 'Chart.yaml';
/** A Flux Kustomization, or what a generator has made, is an object like any other, whatever its file is called. */
const OTHER_OBJECT = /^apiVersion: *(?![\s"']*kustomize\.config\.k8s\.io\/)\S/m;

export const isPath = (source: Source): source is string => typeof source === 'string';
export const isStdin = (source: Source): boolean => source === '-' || source === '/dev/stdin';
export const objectsOf = (manifests: readonly Manifest[]): JsonMap[] => manifests.map(({ object }) => object);

/** The objects of these sources, in the order given. */
export async function loadManifests(
  sources: readonly Source[] | undefined = [],
  mode: LoadMode,
  host: Host,
  { required, cache, render = {} }: LoadOptions = {},
): Promise<Manifest[]> {
  const parts: Manifest[][] = [];
  if (sources.filter(isStdin).length > 1) throw stdinTwice();
  const paths: string[] = [];
  for (const path of mode === 'desired' ? sources.filter(isPath) : [])
    if (await needsRendering(path, host, render)) paths.push(path);
  const rendered = paths.length ? await host.renderSources?.(paths, render) : [];
  for (const source of sources) {
    const manifests = isPath(source) ? rendered?.[paths.indexOf(source)] : undefined;
    if (required && manifests?.length === 0) throw noObjects([source]);
    if (manifests) parts.push(manifests);
    else
      for await (const { file, text } of loadTexts([source], mode, host, { required }))
        parts.push(parseManifests(text, file, cache));
  }
  if (required && !parts.some((part) => part.length)) throw noObjects(sources);
  return parts.flat();
}

/** The text of each file of these sources. */
export async function* loadTexts(
  sources: readonly Source[],
  mode: LoadMode,
  host: Host,
  { required }: LoadOptions = {},
): AsyncGenerator<SourceText> {
  if (mode === 'desired') await refuseUnrendered(sources, host);
  if (sources.filter(isStdin).length > 1) throw stdinTwice();
  for (const source of sources) {
    if (!isPath(source)) {
      yield textOf(source);
      continue;
    }
    let hasContent = false;
    for (const file of filesOf(host).list(source)) {
      const text = await filesOf(host).read(file);
      hasContent ||= CONTENT.test(text);
      yield { file: isStdin(file) ? STDIN_NAME : file, text };
    }
    if (required && !hasContent) throw noObjects([source]);
  }
}

/** The same objects as a required, literal load, in batches, so that a long stream never has to fit in memory. */
export async function* streamManifests(sources: readonly Source[], host: Host): AsyncGenerator<Manifest[]> {
  for (const source of sources) {
    if (!isPath(source)) {
      yield await loadManifests([source], 'literal', host);
      continue;
    }
    let hasContent = false;
    for (const file of filesOf(host).list(source)) {
      for await (const { text, start } of filesOf(host).stream(file)) {
        hasContent ||= CONTENT.test(text);
        yield parseManifests(text, start.file, undefined, start.line);
      }
    }
    if (!hasContent) throw noObjects([source]);
  }
}

/** What `parse` finds in sources that are one file each, such as rule files. */
export async function loadEach<T>(
  sources: readonly Source[] | undefined = [],
  host: Host,
  parse: (text: string, file: string) => readonly T[],
): Promise<T[]> {
  const parts: (readonly T[])[] = [];
  for (const source of sources) {
    const { file, text } = isPath(source) ? { file: source, text: await filesOf(host).read(source) } : textOf(source);
    parts.push(parse(text, file));
  }
  return parts.flat();
}

/** Whether a source is an overlay, a chart or `REF:PATH`, or a folder that the controller builds. */
export async function needsRendering(source: Source, host: Host, { build }: SourceOptions = {}): Promise<boolean> {
  if (!isPath(source) || !host.renderSources) return false;
  const type = filesOf(host).typeOf(source);
  if (type !== 'folder') return !type && AT_REVISION.test(source);
  return (await holdsOneOf(source, [...KUSTOMIZATION_FILES, CHART_FILE], host)) || !!build?.('Directory');
}

/** Throws unless each folder of `-k` has a kustomization. */
export async function checkOverlays(folders: readonly string[], host: Host): Promise<void> {
  for (const folder of folders) {
    if (filesOf(host).typeOf(folder) ? await holdsOneOf(folder, KUSTOMIZATION_FILES, host) : AT_REVISION.test(folder))
      continue;
    throw new FieldwiseError('USAGE', `-k needs a folder with a kustomization file, and ${folder} is none`, {
      hint: 'Give plain manifests and charts to -f.',
    });
  }
}

async function holdsOneOf(folder: string, names: readonly string[], host: Host): Promise<boolean> {
  const { typeOf, read } = filesOf(host);
  for (const file of names.map((name) => `${folder}/${name}`))
    if (typeOf(file) === 'file' && (await toolOf(file, () => read(file)))) return true;
  return false;
}

/** What a file makes of its folder, if it is a kustomization or a chart's. */
async function toolOf(file: string, read: () => string | Promise<string>): Promise<'chart' | 'overlay' | undefined> {
  const name = baseName({ file, line: 0 });
  if (name === CHART_FILE) return 'chart';
  return KUSTOMIZATION_FILES.includes(name) && !OTHER_OBJECT.test(await read()) ? 'overlay' : undefined;
}

/** Throws if a folder holds a kustomization or a chart at any depth, or if a text is named as the file of one. */
export async function refuseUnrendered(sources: readonly Source[], host: Pick<Host, 'files'>): Promise<void> {
  for (const source of sources) {
    for (const file of isPath(source) ? filesOf(host).listBelow(source) : [source.file]) {
      const tool = await toolOf(file, () => (isPath(source) ? filesOf(host).read(file) : textOf(source).text));
      if (!tool) continue;
      const [what, command] =
        tool === 'chart' ? ['a Helm chart', 'helm template NAME'] : ['an overlay', 'kustomize build'];
      throw new FieldwiseError('NOT_RENDERED', `${file} makes its folder ${what}, which is not rendered here`, {
        hint: `Most commands render a folder that is named itself. Elsewhere, give its output: <(${command} FOLDER)`,
      });
    }
  }
}

/** Objects go through JSON, as they would on their way to a server. */
export function textOf(source: SourceText | SourceObjects): SourceText {
  const { file } = source;
  return { file, text: 'text' in source ? source.text.replaceAll('\r\n', '\n') : jsonOf(source.objects, file) };
}

function jsonOf(value: unknown, name: string): string {
  // JSON makes `{}` of a Promise or a Map, and any two of those would compare as equal.
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (value && typeof value === 'object' && !['Object', 'Array', 'Module'].includes(type)) {
    const hint = type === 'Promise' ? 'Await it first.' : 'Give text, or a plain object.';
    throw new FieldwiseError('NOT_AN_OBJECT', `${name} is of the type ${type}, which holds no manifest`, { hint });
  }
  try {
    if (typeof value === 'object' && value !== null) return formatJson(value);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new FieldwiseError('NOT_AN_OBJECT', `${name} is neither text nor an object that JSON can hold`);
}

function filesOf({ files }: Pick<Host, 'files'>): Files {
  if (files) return files;
  throw new FieldwiseError('USAGE', 'a path cannot be read here', { hint: 'Give text or objects instead.' });
}

export function noObjects(sources: readonly Source[]): FieldwiseError {
  const names = sources.filter(isPath).map((path) => (isStdin(path) ? 'standard input' : path));
  if (!names.length) return new FieldwiseError('NO_OBJECTS', 'the input has no objects');
  return new FieldwiseError('NO_OBJECTS', `there are no objects in ${names.join(' or ')}`, {
    hint: 'Check the path, or the command that was to print them. In a folder, only .yaml, .yml and .json files are read.',
  });
}

export function stdinTwice(): FieldwiseError {
  return new FieldwiseError('STDIN_TWICE', 'standard input (-) is named twice, but can be read only once', {
    hint: 'Give one of them as a file, or as a pipe: <(command)',
  });
}
