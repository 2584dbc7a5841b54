// From a reference to a Flux source to the files of its artifact.
import * as v from 'valibot';
import { text, flag, texts, readShape } from '../../../appliers/gitops/shape.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, groupKind, identityOf, label } from '../../../model/object/identity.ts';
import { type Json, type JsonMap, at, equal, listAt, stringAt } from '../../../model/object/value.ts';
import { formatYaml } from '../../../model/yaml/write.ts';
import type { AppContext, ClusterObjects, Picked } from '../app.ts';
import { fitsPathGlob } from '../glob.ts';
import { givenSource, openRemote, urlKey } from '../remotes.ts';
import { readMap } from '../tools/chart.ts';
import {
  type Folder,
  type Tree,
  type TreeFile,
  filesBelow,
  folderOf,
  fromRoot,
  isWithin,
  joinPath,
  lastPart,
  locate,
  madeFile,
  notInSource,
  parentOf,
} from '../tree.ts';
import { withoutIgnored } from './ignore.ts';
import { mergeValues } from './values.ts';

export interface SourceRef {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export const FLUX_KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
const MAX_DEPTH = 10;

const SOURCE = v.object({
  url: text,
  ref: v.nullish(
    v.object({ branch: text, tag: text, semver: text, semverFilter: text, name: text, commit: text, digest: text }),
    {},
  ),
  ignore: text,
  insecure: flag,
  include: v.nullish(
    v.array(v.object({ repository: v.object({ name: v.string() }), fromPath: text, toPath: text })),
    [],
  ),
});
type Source = v.InferOutput<typeof SOURCE>;
const COPIES = v.array(v.object({ from: v.string(), to: v.string(), exclude: texts, strategy: text }));

/** A reference as an object states it. It is to the object's own namespace unless it names another. */
export function sourceRef(stated: Json | undefined, holder: JsonMap): SourceRef {
  const namespace = stringAt(stated, 'namespace') || identityOf(holder).namespace || 'flux-system';
  return { kind: stringAt(stated, 'kind'), namespace, name: stringAt(stated, 'name') };
}

export function findSource(
  { objects }: Pick<AppContext, 'objects'>,
  { kind, namespace, name }: SourceRef,
): Manifest | undefined {
  return objects.find(`${kind}.source.toolkit.fluxcd.io`, namespace, name);
}

export function readSource(source: Manifest): Source {
  return readShape(SOURCE, source.object['spec'], source, ['spec']);
}

export function sourceUnknown(ref: SourceRef): FieldwiseError {
  return new FieldwiseError('SOURCE_UNKNOWN', `no app renders its source, ${label(ref)}`, {
    hint: `Check the name. If it is defined elsewhere, give its files with --source ${givenName(ref)}=DIR.`,
  });
}

/** `--source` also takes a source by this name, as `flux build --local-sources` does. */
export function givenName({ kind, namespace, name }: SourceRef): string {
  return `${kind}/${namespace}/${name}`;
}

/** The files that Flux would have for a source. */
export async function openSource(context: AppContext, ref: SourceRef, depth = 0): Promise<Tree> {
  if (depth > MAX_DEPTH)
    throw new FieldwiseError('APP_CYCLE', `${label(ref)} includes itself, by way of other sources`);
  const given = givenSource(context, givenName(ref));
  if (!given && ref.kind === 'ExternalArtifact') return generateArtifact(context, ref, depth);
  const found = findSource(context, ref);
  const source = found && readSource(found);
  const tree = given ?? (await fetchSource(context, ref, source));
  let { root, ignoreFiles } = await withoutIgnored(tree.root, source?.ignore ?? '');
  const lost = tree === context.tree && source?.ignore ? lostEntryPoint(context, ref, root) : undefined;
  if (lost) {
    const message = `spec.ignore of ${label(ref)} excludes the cluster's own entry point ${lost}, so Flux could not sync it; it is rendered without spec.ignore`;
    context.caveat({ code: 'ENTRY_POINT_IGNORED', message });
    ({ root, ignoreFiles } = await withoutIgnored(tree.root, ''));
  }
  for (const file of ignoreFiles) context.use(file);
  if (!source?.include.length) return { ...tree, root };

  const files = [...filesBelow(root, '', { links: false })];
  for (const { repository, fromPath, toPath } of source.include) {
    const included = await openSource(context, { ...ref, name: repository.name }, depth + 1);
    for (const [path, file] of filesBelow(included.root, fromRoot(fromPath), { links: false }))
      files.push([fromRoot(`${toPath || repository.name}/${path}`), file]);
  }
  return { ...tree, root: folderOf(files) };
}

/** The folder of the Kustomization that applies the entry point, if its own source's artifact lacks it. */
function lostEntryPoint({ roots, tree, entry }: AppContext, ref: SourceRef, artifact: Folder): string | undefined {
  return roots
    .filter(({ object }) => equal({ ...sourceRef(at(object, 'spec', 'sourceRef'), object) }, { ...ref }))
    .flatMap(({ object }) => pathOf(object))
    .find((path) => isWithin(entry, path) && locate(tree.root, path) && !locate(artifact, path));
}

async function fetchSource(context: AppContext, ref: SourceRef, source: Source | undefined): Promise<Tree> {
  const given = source && givenSource(context, source.url);
  if (given) return given;
  const home = homeSource(context);
  if (home && equal({ ...home.ref }, { ...ref })) return home.tree;
  if (!source) throw sourceUnknown(ref);
  const { url, insecure } = source;
  const { commit, name, semver, semverFilter, tag, branch, digest } = source.ref;
  if (ref.kind === 'OCIRepository')
    return openRemote(context, {
      type: 'artifact',
      url,
      ref: digest || tag || 'latest',
      ...(semver && !digest && { semver, semverFilter, needsThreeNumbers: true }),
      insecure,
    });
  if (ref.kind !== 'GitRepository') {
    throw new FieldwiseError('SOURCE_UNKNOWN', `its source is ${label(ref)}, and a ${ref.kind} is not pulled`, {
      hint: `Give its files with --source ${givenName(ref)}=DIR.`,
    });
  }

  const wanted = commit || name || (tag ? `refs/tags/${tag}` : `refs/heads/${branch || 'master'}`);
  const range = commit || name ? '' : semver;
  const homeObject = home && findSource(context, home.ref);
  const homeSpec = homeObject && readSource(homeObject);
  if ([...context.repository.urls, homeSpec?.url ?? []].flat().some((one) => urlKey(one) === urlKey(url))) {
    // A source that is pinned, or follows another branch, does not get what this tree has.
    const isBranch = !range && wanted.startsWith('refs/heads/');
    const isReviewed = homeSpec
      ? equal(homeSpec.ref, source.ref) || (isBranch && followsSameBranch(homeSpec, wanted))
      : isBranch && (!branch || (await context.repository.defaultBranches()).includes(branch));
    if (isReviewed) return context.tree;
    const local = range
      ? undefined
      : await context.repository.revision(wanted.replace(/^refs\/heads\//, 'refs/remotes/origin/'));
    if (local) return local;
  }
  return openRemote(context, { type: 'git', url, ref: wanted, semver: range, needsThreeNumbers: !!range });
}

function followsSameBranch({ ref }: Source, wanted: string): boolean {
  return wanted === (ref.name || `refs/heads/${ref.branch || 'master'}`);
}

/**
 * The source that stands for the repository itself. A clone's remotes may not tell, as in a fork, so it is the likeliest
 * among the sources of the entry point's Kustomizations whose paths exist here.
 */
function homeSource(context: AppContext): Home | undefined {
  const { tree, objects } = context;
  const { byPath, findClone } = homeCandidates(context);
  const clone = objects.pick(findClone);
  const byUrl = clone && { ref: clone.ref, tree, rank: clone.ref.name === 'flux-system' ? 0 : 2 };
  const usual = { kind: 'GitRepository', namespace: 'flux-system', name: 'flux-system' };
  return (
    likeliest([byUrl, byPath].filter((one) => one !== undefined)) ??
    (findSource(context, usual) ? undefined : { ref: usual, tree })
  );
}

interface Home {
  readonly ref: SourceRef;
  readonly tree: Tree;
}

/** The lower its rank, the likelier. */
interface RankedHome extends Home {
  readonly rank: number;
}

const likeliest = (homes: readonly RankedHome[]): RankedHome | undefined =>
  homes.toSorted((left, right) => left.rank - right.rank)[0];

/** The likeliest of the entry point's sources by its path alone, and a search for the one that has a remote's URL. */
interface HomeCandidates {
  readonly byPath: RankedHome | undefined;
  readonly findClone: (objects: ClusterObjects) => (Picked & Pick<Home, 'ref'>) | undefined;
}

// Each app of an entry point asks, and there may be thousands, with a source each.
const knownCandidates = new WeakMap<readonly Manifest[], HomeCandidates>();

function homeCandidates(context: AppContext): HomeCandidates {
  const known = knownCandidates.get(context.roots);
  if (known) return known;
  const sources = context.roots.flatMap(({ object }) => {
    const ref = sourceRef(at(object, 'spec', 'sourceRef'), object);
    const isPulled = ref.kind === 'GitRepository' || ref.kind === 'OCIRepository' || ref.kind === 'Bucket';
    return groupKind(identityOf(object)) === FLUX_KUSTOMIZATION && isPulled
      ? { ref, path: pathOf(object)[0] ?? '' }
      : [];
  });
  const remotes = new Set(context.repository.urls.map(urlKey));
  const findClone: HomeCandidates['findClone'] = (objects) => {
    const clones = sources.flatMap(({ ref }) => {
      const manifest = findSource({ objects }, ref);
      return manifest && remotes.has(urlKey(stringAt(manifest.object, 'spec', 'url'))) ? { ref, manifest } : [];
    });
    return clones.find(({ ref }) => ref.name === 'flux-system') ?? clones[0];
  };
  const byPath = likeliest(sources.flatMap(({ ref, path }) => homeByPath(context, ref, path) ?? []));
  knownCandidates.set(context.roots, { byPath, findClone });
  return { byPath, findClone };
}

function homeByPath(context: AppContext, ref: SourceRef, path: string): RankedHome | undefined {
  const { tree } = context;
  if (ref.name !== 'flux-system' && !path) return undefined;
  if (locate(tree.root, path)) return { ref, tree, rank: ref.name === 'flux-system' ? 1 : 3 };
  const root = ref.kind !== 'GitRepository' && ref.name === 'flux-system' && packedFolder(context, path);
  return root ? { ref, tree: { ...tree, root }, rank: 1.5 } : undefined;
}

/** An artifact is often packed from one folder of a repository. It is the one above the entry point that has this path. */
function packedFolder({ tree, entry }: AppContext, path: string): Folder | undefined {
  for (let above = entry; above; above = parentOf(above)) {
    const folder = locate(tree.root, above)?.entry;
    if (folder?.type === 'folder' && locate(folder, path)) return folder;
  }
  return undefined;
}

/** The folder that a Kustomization builds; none if that leaves its source. */
export function pathOf(kustomization: JsonMap): string[] {
  try {
    return [fromRoot(stringAt(kustomization, 'spec', 'path'))];
  } catch {
    return [];
  }
}

/** What an ArtifactGenerator copies together from other sources. */
async function generateArtifact(context: AppContext, ref: SourceRef, depth: number): Promise<Tree> {
  const artifactIn = ({ object }: Manifest): Json | undefined =>
    listAt(object, 'spec', 'artifacts').find((one) => stringAt(one, 'name') === ref.name);
  const generator = context.objects
    .list('ArtifactGenerator.source.extensions.fluxcd.io')
    .find((one) => identityOf(one.object).namespace === ref.namespace && artifactIn(one));
  if (!generator) throw sourceUnknown(ref);
  const files = new Map<string, TreeFile>();
  let revision = '';
  for (const copy of readShape(COPIES, at(artifactIn(generator), 'copy'), generator, ['spec', 'artifacts', 'copy'])) {
    const [, alias, from = ''] = /^@([^/]+)\/(.*)$/.exec(copy.from) ?? [];
    const stated = listAt(generator.object, 'spec', 'sources').find((one) => stringAt(one, 'alias') === alias);
    if (!stated || copy.strategy === 'Extract') {
      const reason = stated ? 'the strategy Extract is not carried out here' : `${copy.from} names none of its sources`;
      throw new FieldwiseError('SOURCE_UNKNOWN', `cannot make ${label(ref)}: ${reason}`, { source: generator.source });
    }
    const tree = await openSource(context, sourceRef(stated, generator.object), depth + 1);
    revision ||= tree.revision;
    const copied = copiesOf(tree, fromRoot(from), copy.to.replace(/^@artifact/, ''), copy.exclude);
    if (!copied.length) throw notInSource(copy.from, generator.source.file);
    for (const [path, file] of copied) {
      const earlier = copy.strategy === 'Merge' ? files.get(path) : undefined;
      files.set(path, earlier ? await mergeFiles(context, earlier, file) : file);
    }
  }
  return { root: folderOf(files), revision };
}

/** As with `cp`: a folder is copied with its name, and a glob's matches without the part before the first wildcard. */
function copiesOf({ root }: Tree, from: string, to: string, exclude: readonly string[]): [string, TreeFile][] {
  const parts = from.split('/');
  const wildcard = parts.findIndex((part) => /[*?[]/.test(part));
  const base = wildcard < 0 ? from : parts.slice(0, wildcard).join('/');
  return [...filesBelow(root, base, { links: false })].flatMap(([path, file]): [string, TreeFile][] => {
    const full = joinPath(base, `./${path}`);
    const isExcluded = exclude.some((glob) => [full, path, lastPart(full)].some((one) => fitsPathGlob(glob, one)));
    if (isExcluded || !(wildcard < 0 ? isWithin(full, from) : fitsPathGlob(from, full))) return [];
    const keepsName = wildcard < 0 && (path || to.endsWith('/'));
    return [[fromRoot(`${to}/${keepsName ? lastPart(from) : ''}/${path}`), file]];
  });
}

async function mergeFiles(context: AppContext, earlier: TreeFile, later: TreeFile): Promise<TreeFile> {
  for (const file of [earlier, later]) context.use(file);
  const merged = formatYaml(mergeValues(await readMap(earlier), await readMap(later)));
  return madeFile(later.name, context.host.hash(merged), () => merged);
}
